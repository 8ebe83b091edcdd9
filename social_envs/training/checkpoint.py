"""A training's state on disk. Whenever the process is killed, the last whole one is still there."""

import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from zipfile import BadZipFile, ZipFile

import torch
from safetensors import SafetensorError

from social_envs.core.errors import UsageError
from social_envs.training.recipe import Recipe

SAVING_SHARE = 0.05  # of the time, at most
_DAMAGE = (BadZipFile, zlib.error, UnpicklingError, EOFError, OSError, RuntimeError, ValueError, LookupError, TypeError)


class Checkpoint:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.path, self._recipe, self._next = folder / "checkpoint.pt", recipe, 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            with ZipFile(self.path) as archive:
                if archive.testzip():  # torch writes checksums, but doesn't read them
                    raise BadZipFile
            state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
            stored = state["recipe"]
        except _DAMAGE:
            raise UsageError(f"{self.path} is damaged. Restore it, or delete it to train from the start.") from None
        self._recipe.check_against(stored, self.path)
        return state

    def save(self, state: Mapping[str, Any], save_beside: Callable[[Path], None] = lambda draft: None) -> None:
        """`save_beside` writes the files that must never be older than the checkpoint."""
        started = time.monotonic()
        with drafting(self.path) as draft:
            save_beside(draft)
            torch.save({**state, "recipe": self._recipe.model_dump()}, draft / self.path.name)
        self._next = started + (time.monotonic() - started) / SAVING_SHARE


@contextmanager
def drafting(last: Path) -> Iterator[Path]:
    """A folder to write in. Once all are whole, its files move up beside `last`, and that one last of all."""
    shutil.rmtree(draft := last.with_name(".draft"), ignore_errors=True)
    try:
        draft.mkdir()
        yield draft
        for file in sorted(filter(Path.is_file, draft.rglob("*")), key=lambda file: file.name == last.name):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
            (target := last.parent / file.relative_to(draft)).parent.mkdir(exist_ok=True)
            file.replace(target)
    except (OSError, RuntimeError, SafetensorError) as error:  # each library has its own for a full disk
        raise UsageError(f"Can't save in {last.parent} ({error}). Make room there, and run it again.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
