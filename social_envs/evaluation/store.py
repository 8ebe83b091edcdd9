"""The run folder. Whenever a process is killed, what it had finished is still there."""

import json
import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, BinaryIO, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json, to_json

from social_envs.core.errors import UsageError
from social_envs.evaluation.episode import Episode, TaskKey, key_of
from social_envs.evaluation.settings import Settings
from social_envs.evaluation.statistics import Scale

FORMAT = 1
log = logging.getLogger("social_envs")


class FolderBusyError(UsageError):
    """Another run holds the folder's lock."""


class RunInfo(BaseModel):
    """The content of run.json."""

    format: int = FORMAT
    settings: Settings
    tasks: dict[str, int]  # how many are planned, by family
    metrics: dict[str, str]  # as the game declares them
    scales: dict[str, Scale] = {}  # of the metrics that are no shares
    worlds: int = 2
    paired: bool = True
    roles: tuple[int, ...] = (0, 1)  # the seats under test
    trained_on: list[str] = []  # those of the run's scenarios that the agent was trained on
    versions: dict[str, str] = Field(
        default_factory=lambda: {"social_envs": version("social-envs"), "python": platform.python_version()}
    )


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.log_path = self.path / "episodes.jsonl"
        self._log: BinaryIO | None = None
        self._damaged: set[int] = set()  # the lines that have been warned of

    def started(self) -> bool:
        return (self.path / "run.json").exists() or self.log_path.exists()

    def info(self) -> RunInfo:
        try:
            data = json.loads((self.path / "run.json").read_bytes())
            if data["format"] > FORMAT:
                raise UsageError(f"{self.path} was written by a later version of social-envs. Upgrade to open it.")
            return RunInfo.model_validate(data)
        except OSError as error:
            raise UsageError(
                f"{self.path} is no run folder (run.json: {error.strerror}). Name one that eval made."
            ) from None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, KeyError, TypeError):
            raise UsageError(
                f"{self.path / 'run.json'} is damaged. Restore it, or start anew in another folder."
            ) from None

    def save_info(self, info: RunInfo) -> None:
        self.save_json("run.json", info.model_dump(mode="json"))

    def save_json(self, name: str, value: object) -> None:
        with replacing(self.path / name) as file:
            file.write(json.dumps(value, indent=2) + "\n")  # ASCII, which holds even a path that is no UTF-8

    def episodes(self) -> Iterator[Episode]:
        """The latest line of each task, in the order of tasks. Only one is in memory at a time."""
        offsets = self.index()
        if offsets:
            with self.log_path.open("rb") as file:
                yield from (_read_at(file, offsets[key]) for key in sorted(offsets))

    def index(self) -> dict[TaskKey, int]:
        """Where in the log each task's latest line starts."""
        offsets: dict[TaskKey, int] = {}
        if not self.log_path.exists():
            return offsets
        with self.log_path.open("rb") as file:
            offset = 0
            for number, line in enumerate(file, start=1):
                if episode := _parse(line):
                    offsets[key_of(episode)] = offset
                elif line.strip() and line.endswith(b"\n") and number not in self._damaged:
                    self._damaged.add(number)
                    log.warning("Line %d of %s is damaged, and is left out.", number, self.log_path)
                offset += len(line)
        return offsets

    def episode_at(self, offset: int) -> Episode:
        with self.log_path.open("rb") as file:
            return _read_at(file, offset)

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
            try:
                yield self
            finally:
                if self._log:
                    self._log.close()

    def append(self, episode: Episode) -> None:
        if self._log is None:
            self._log = self.log_path.open("a+b")
            _mend_tail(self._log)
        self._log.write(to_json(episode) + b"\n")
        self._log.flush()


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """Write a file so that readers see the old one or the whole new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file under the new name
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


_BOM = "\ufeff".encode()


def _read_at(file: BinaryIO, offset: int) -> Episode:
    file.seek(offset)
    episode: Episode = from_json(file.readline().removeprefix(_BOM))
    return episode


def _parse(line: bytes) -> Episode | None:
    try:
        episode: Any = from_json(line.removeprefix(_BOM))
    except ValueError:
        return None
    return episode if isinstance(episode, dict) and episode.keys() >= Episode.__required_keys__ else None  # type: ignore[return-value]


def _mend_tail(file: BinaryIO) -> None:
    """Finish a last line that lacks only its line break, or drop one that was cut short."""
    file.seek(0)
    start, last = 0, b""
    for line in file:
        start, last = start + len(last), line
    if last and not last.endswith(b"\n"):
        if _parse(last):
            file.write(b"\n")
        else:
            file.truncate(start)
