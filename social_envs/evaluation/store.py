"""The run folder. Its files may have been damaged or edited, so all that is read from them is checked."""

import os
from collections.abc import Iterator
from functools import cached_property

from pydantic_core import from_json, to_json

from social_envs.core.errors import UsageError
from social_envs.evaluation.bare_lines import Filler
from social_envs.evaluation.episode import Episode, TaskKey, checked, key_of
from social_envs.evaluation.files import Folder
from social_envs.evaluation.line_log import LineLog
from social_envs.evaluation.outcomes import outcome_fault
from social_envs.evaluation.run_info import FORMAT, RunInfo


class RunFolder(Folder):
    """Its files are read once. From then on it sees only the changes that it makes itself."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self.log_path = self.path / "episodes.jsonl"
        self._info: RunInfo | None = None
        self._index: LineLog[TaskKey, Episode] | None = None

    def started(self) -> bool:
        return (self.path / "run.json").exists() or self.log_path.exists()

    def info(self) -> RunInfo:
        try:
            self._info = self._info or self.read_info("run.json", RunInfo, FORMAT)
        except OSError as error:
            way_out = "Restore that file" if self.log_path.exists() else "Name one that eval made"
            raise UsageError(f"{self.path} is no run folder (run.json: {error.strerror}). {way_out}.") from None
        return self._info

    def save_info(self, info: RunInfo) -> None:
        self.save_json("run.json", info.model_dump(mode="json"))
        self._info = info

    def index(self) -> LineLog[TaskKey, Episode]:
        """The latest episode of each task. Each is read from disk when it is asked for."""
        if self._index is None:
            if self.started():
                self.info()  # a fault of run.json is no fault of a line
            self._index = LineLog(self.log_path, lambda line: _key(self._read(line), self.info()), self._read)
        return self._index

    def episodes(self) -> Iterator[Episode]:
        return iter(self.index().values())

    def append(self, episode: Episode) -> None:
        self.index().append(key_of(episode), to_json({**episode, "run": self.info().id}))

    def _read(self, line: bytes) -> Episode:
        return self._filler.filled(from_json(line))

    @cached_property
    def _filler(self) -> Filler:
        """With run.json as it was when the log was opened: a new judge gave none of the verdicts there."""
        return Filler(self.info())


def _key(line: Episode, info: RunInfo) -> TaskKey:
    episode = checked(Episode, line)
    key = key_of(episode)
    if episode.get("run", info.id) != info.id or episode["env"] != info.settings.env:
        raise ValueError("it is from another run than run.json")
    if not info.plans(key, episode["family"]) or episode["task"].get("world", key.world) != key.world:
        raise ValueError("run.json plans no such task")
    outcome = episode["outcome"]
    if (outcome or episode["status"] == "scored") and not (outcome and episode["finished"] and episode.get("judging")):
        raise ValueError("a scored episode is finished, and has an outcome and its judging")
    for each in [outcome, *(verdict["outcome"] for verdict in episode.get("earlier") or ())]:
        if each is not None and (fault := outcome_fault(each, info.metrics, info.scales)):
            raise ValueError(fault)
    return key
