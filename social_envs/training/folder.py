"""The training folder. Whenever a process is killed, it holds a whole checkpoint and a model that `hf:` loads."""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from social_envs.core.errors import UsageError
from social_envs.evaluation.settings import describe_differences
from social_envs.evaluation.store import RunFolder, replacing
from social_envs.evaluation.training_report import FORMAT, INFO, LAST_BATCH, METRICS, read_info
from social_envs.training.settings import PACE, Settings

WARM_UP = "sft"
_CHECKPOINT = "checkpoint.pt"


class TrainingFolder:
    def __init__(self, path: str | os.PathLike[str], settings: Settings, inputs: dict[str, str | None]) -> None:
        """`inputs` are digests of what the settings only name, such as the starting model's weights."""
        self._files = RunFolder(path)
        self.path, self.locked = self._files.path, self._files.locked
        self.info: dict[str, Any] = {
            "format": FORMAT,
            "settings": settings.model_dump(mode="json", exclude=PACE),
            "inputs": inputs,
            "versions": {name: version(name) for name in ("social-envs", "torch", "transformers", "peft")},
            "trained_on": [],
            "result": None,  # until the run is finished
        }

    def result(self) -> dict[str, Any] | None:
        """What an earlier run of these settings ended in, if it did. Anything else in the folder is refused."""
        if not (self.path / INFO).exists():
            if any(file.name != WARM_UP for file in self.path.glob("[!.]*")):
                raise UsageError(f"{self.path} holds files that are no training run's. Choose a new or empty folder.")
            return None
        stored = read_info(self.path)
        before, now = (
            info["settings"] | {f"the {n}'s content": d for n, d in info["inputs"].items()}
            for info in (stored, self.info)
        )
        if now["warm_up"]:  # the model is then in this folder, which may have been moved
            del now["model"]
        if changes := {name: (before.get(name), now[name]) for name in now if before.get(name) != now[name]}:
            raise UsageError(
                f"{self.path} holds a run with other settings ({'; '.join(describe_differences(changes))}). "
                f"Choose another folder. To train its model further, pass --model {self.path}."
            )
        result: dict[str, Any] | None = stored["result"]
        return result

    def checkpoint(self) -> dict[str, Any] | None:
        if not (path := self.path / _CHECKPOINT).exists():
            return None
        try:
            state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, UnpicklingError):
            raise UsageError(f"{path} is damaged. Restore it, or delete it to train from the start.") from None
        return state

    def save(self, state: dict[str, Any], save_model: Callable[[Path], None]) -> None:
        """The checkpoint comes last, so the model is never older than it."""
        self.save_info()
        shutil.rmtree(draft := self.path / ".draft", ignore_errors=True)
        save_model(draft)
        torch.save(state, draft / _CHECKPOINT)
        for file in sorted(filter(Path.is_file, draft.rglob("*")), key=lambda file: file.name == _CHECKPOINT):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
            (target := self.path / file.relative_to(draft)).parent.mkdir(exist_ok=True)
            file.replace(target)
        shutil.rmtree(draft)

    def save_info(self) -> None:
        self._files.save_json(INFO, self.info)

    def rewrite_metrics(self, rows: Iterable[dict[str, Any]]) -> None:
        self._write_lines(METRICS, rows)

    def add_metrics(self, row: dict[str, Any]) -> None:
        with (self.path / METRICS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

    def save_last_batch(self, talks: Iterable[dict[str, Any]]) -> None:
        self._write_lines(LAST_BATCH, talks)

    def _write_lines(self, name: str, rows: Iterable[dict[str, Any]]) -> None:
        with replacing(self.path / name) as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
