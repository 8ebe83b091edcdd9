"""Folders of results. One process writes to one at a time, and a file there is never half written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TextIO, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from social_envs.core.errors import UsageError
from social_envs.core.paths import user_path

InfoT = TypeVar("InfoT", bound=BaseModel)


class FolderBusyError(UsageError):
    """Another run holds the folder's lock."""


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path)

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """The right to write. The system releases the lock when its holder dies."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise FolderBusyError(f"Another run is using {self.path}. Wait for it, or choose another folder.") from None
        except OSError as error:
            raise UsageError(f"Can't write to {self.path} ({error.strerror}). Choose another folder.") from None
        with lock:
            yield self

    def save_json(self, name: str, value: object) -> None:
        with replacing(self.path / name) as file:
            file.write(json.dumps(value, indent=2) + "\n")  # ASCII, which holds even a path that is no UTF-8

    def read_info(self, name: str, model: type[InfoT], latest_format: int) -> InfoT:
        """The file that says what the folder holds. Raises OSError if there is none."""
        try:
            data = json.loads((self.path / name).read_bytes())
            if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > latest_format:
                raise UsageError(f"{self.path} was written by a later version of social-envs. Upgrade to open it.")
            info = model.model_validate(data)
            info.model_dump_json()  # JSON can spell text that UTF-8 can't hold
            return info
        except UsageError:
            raise
        except (ValueError, RecursionError) as error:
            raise UsageError(
                f"{self.path / name} is damaged ({fault_in_words(error)}). Restore it, or start anew in another folder."
            ) from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write a file so that readers see the old one or the whole new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", errors="replace") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file under the new name
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def fault_in_words(error: Exception) -> str:
    """Why data was turned down, in one short line."""
    if not isinstance(error, ValidationError):
        return str(error)[:200]
    first = error.errors()[0]
    place, message = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return (f"{place}: {message}" if place else message)[:200]
