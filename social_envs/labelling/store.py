"""A label set: its settings in labels.json, a line for each utterance in labels.jsonl, and each talk in talks.jsonl."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, JsonValue, PrivateAttr, model_validator
from pydantic_core import from_json

from social_envs.core.errors import UsageError
from social_envs.core.policy import Observation
from social_envs.core.state import State
from social_envs.core.view import before_turn
from social_envs.credit.attribution import check_weights
from social_envs.evaluation.files import Folder
from social_envs.evaluation.line_log import LineLog
from social_envs.evaluation.settings import describe_differences
from social_envs.labelling.stored_talk import StoredTalk, TalkKey, state_of, talk_key

FORMAT = 1
INFO, LOG, TALKS = "labels.json", "labels.jsonl", "talks.jsonl"

RowKey = tuple[str, str, int]


class LabelInfo(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: int = FORMAT
    settings: dict[str, JsonValue]  # all that can change a label
    weights: dict[str, float]  # by dimension
    bounds: tuple[float, float] | None  # of every label, where the rubric fixes them
    run: str | None = None  # a digest of how the talks were played; None for a log

    @model_validator(mode="after")
    def _can_be_weighed(self) -> Self:
        check_weights(self.weights, self.weights)
        if self.bounds and self.bounds[0] >= self.bounds[1]:
            raise ValueError("bounds run from a lower number to a higher one")
        return self


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, strict=True)

    env: str
    scenario: str
    split: str | None
    episode: str
    agent: str
    turn: int
    utterance: str
    labels: dict[str, float | None]  # None where a label is missing
    scores: dict[str, float] = {}  # from which the labels were worked out
    reasoning: dict[str, str] = {}
    errors: dict[str, str] = {}  # why a label is missing
    unusable: int = 0  # how many runs of `label` got no usable answer about it
    digest: str  # of what was labelled, so that a talk which has changed since is labelled anew
    _talk: State[None] = PrivateAttr()

    @property
    def observation(self) -> Observation:
        """What the player had. It is made when asked for, as a talk's observations grow with its length squared."""
        return before_turn(self._talk, self.turn)

    @property
    def key(self) -> RowKey:
        return self.episode, self.agent, self.turn


Rows = LineLog[RowKey, Row]
Talks = LineLog[TalkKey, StoredTalk]
Save = Callable[[Iterable[Row]], None]


class LabelSet(Folder):
    def info(self) -> LabelInfo:
        try:
            return self.read_info(INFO, LabelInfo, FORMAT)
        except OSError as error:
            found = (file for place in ("*", "labels/*") for file in self.path.glob(f"{place}/{INFO}"))
            inside = ", ".join(sorted(str(file.parent) for file in found))
            way_out = f"Name one of: {inside}." if inside else "Name a folder that `social-envs label` made."
            raise UsageError(f"{self.path} is no label set ({INFO}: {error.strerror}). {way_out}") from None

    def rows(self) -> list[Row]:
        """The latest line of each utterance."""
        rows, talks = list(self._open().values()), self.talks()
        for key, own in groupby(rows, lambda row: row.key[:2]):
            talk = talks.get(key)
            state = state_of(talk) if talk else None
            for row in own:
                if not (talk and state and talk["digest"] == row.digest and _speaks(row, state)):
                    raise UsageError(
                        f"{self.path / TALKS} lacks turn {row.turn} of {row.episode}. Run `social-envs label` again."
                    )
                row._talk = state
        return rows

    def talks(self) -> Talks:
        return LineLog(self.path / TALKS, talk_key, from_json)

    @contextmanager
    def writing(self, info: LabelInfo) -> Iterator[tuple[Rows, Save]]:
        """The rows on disk, and a function that saves more at once. Afterwards the file has each utterance once."""
        with self.locked():
            before = self.info() if (self.path / INFO).exists() or (self.path / LOG).exists() else info
            rows = self._open()
            if any(label is not None for row in rows.values() for label in row.labels.values()):
                self._check(before, info)
            elif before != info:  # as after a wrong address for the labeller: there is nothing to keep apart
                rows.tidy(without=rows)

            def save(new: Iterable[Row]) -> None:
                for row in new:
                    rows.append(row.key, row.model_dump_json().encode())

            self.save_json(INFO, info.model_dump(mode="json"))
            try:
                yield rows, save
            finally:
                rows.tidy()

    def _open(self) -> Rows:
        return LineLog(self.path / LOG, lambda line: Row.model_validate_json(line).key, Row.model_validate_json)

    def _check(self, before: LabelInfo, now: LabelInfo) -> None:
        if named := differences(before.settings, now.settings):
            raise UsageError(f"{self.path} holds labels with other settings ({named}). Choose another with --out.")
        if before.run and now.run and before.run != now.run:
            raise UsageError(f"{self.path} holds the labels of another run. Choose another folder with --out.")


def _speaks(row: Row, talk: State[None]) -> bool:
    return 0 <= row.turn < len(talk.turns) and talk.turns[row.turn].agent == row.agent


def differences(here: Mapping[str, Any], there: Mapping[str, Any]) -> str:
    """In words. Empty if there are none."""
    pairs = {name: (here.get(name), there.get(name)) for name in {**here, **there}}
    return "; ".join(describe_differences({name: pair for name, pair in pairs.items() if pair[0] != pair[1]}))
