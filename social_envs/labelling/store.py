"""A label set: a folder with its settings in labels.json, and a line for each utterance in labels.jsonl."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, field_validator, model_validator

from social_envs.core.errors import UsageError
from social_envs.credit.attribution import check_weights
from social_envs.evaluation.settings import describe_differences
from social_envs.evaluation.store import RunFolder, replacing

FORMAT = 1
log = logging.getLogger("social_envs")

RowKey = tuple[str, str, int]


class LabelInfo(BaseModel):
    format: int = FORMAT
    settings: dict[str, JsonValue]  # all that can change a label
    weights: dict[str, float]  # by dimension
    bounds: tuple[float, float] | None  # of every label, where the rubric fixes them
    run: str | None = None  # a digest of how the talks were played; None for a log

    @model_validator(mode="after")
    def _can_be_weighed(self) -> Self:
        check_weights(self.weights, self.weights)
        return self


class _Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class _Seen(BaseModel):
    """What a reward model reads of an observation."""

    messages: list[_Message]


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    env: str
    scenario: str
    split: str | None
    episode: str
    agent: str
    turn: int
    observation: dict[str, Any]
    utterance: str
    labels: dict[str, float | None]  # None where a label is missing
    scores: dict[str, float] = {}  # from which the labels were worked out
    reasoning: dict[str, str] = {}
    errors: dict[str, str] = {}  # why a label is missing
    unusable: int = 0  # how many runs of `label` got no usable answer about it
    digest: str  # of what was labelled, so that a talk which has changed since is labelled anew

    @field_validator("observation")
    @classmethod
    def _holds_messages(cls, observation: dict[str, Any]) -> dict[str, Any]:
        _Seen.model_validate(observation)
        return observation

    @property
    def key(self) -> RowKey:
        return self.episode, self.agent, self.turn


class LabelSet:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self._info, self._log = self.path / "labels.json", self.path / "labels.jsonl"

    def info(self) -> LabelInfo:
        try:
            data = json.loads(self._info.read_bytes())
            if data["format"] > FORMAT:
                raise UsageError(f"{self.path} was written by a later version of social-envs. Upgrade to open it.")
            return LabelInfo.model_validate(data)
        except OSError as error:
            found = (file for place in ("*", "labels/*") for file in self.path.glob(f"{place}/labels.json"))
            inside = ", ".join(sorted(str(file.parent) for file in found))
            way_out = f"Name one of: {inside}." if inside else "Name a folder that `social-envs label` made."
            raise UsageError(f"{self.path} is no label set (labels.json: {error.strerror}). {way_out}") from None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, KeyError, TypeError):
            raise UsageError(f"{self._info} is damaged. Restore it, or label into another folder.") from None

    def rows(self) -> list[Row]:
        """The latest line of each utterance."""
        if not self._log.exists():
            return []
        rows, damaged = {}, []
        with self._log.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
            for number, line in enumerate(file, start=1):
                try:
                    row = Row.model_validate_json(line)
                    rows[row.key] = row
                except ValidationError:
                    if line.strip() and line.endswith("\n"):  # a last line that was cut short is no news
                        damaged.append(number)
        if damaged and not rows:
            raise UsageError(f"No line of {self._log} is a label. If it holds some, save it as UTF-8. Else move it.")
        if damaged:
            log.warning("Damaged lines of %s are left out: %d, from line %d on.", self._log, len(damaged), damaged[0])
        return list(rows.values())

    @contextmanager
    def writing(self, info: LabelInfo) -> Iterator[tuple[dict[RowKey, Row], Callable[[list[Row]], None]]]:
        """The rows so far, and a function that saves more at once. Afterwards the file has each utterance once."""
        with RunFolder(self.path).locked() as folder:
            before = self.info() if self._info.exists() or self._log.exists() else info
            rows = {row.key: row for row in self.rows()}
            if any(label is not None for row in rows.values() for label in row.labels.values()):
                self._check(before, info)
            elif before != info:  # as after a wrong address for the labeller: there is nothing to keep apart
                rows.clear()

            def save(new: list[Row]) -> None:
                rows.update((row.key, row) for row in new)
                with self._log.open("a", encoding="utf-8") as file:
                    file.writelines(f"{row.model_dump_json()}\n" for row in new)

            def tidy() -> None:
                with replacing(self._log) as file:
                    file.writelines(f"{rows[key].model_dump_json()}\n" for key in sorted(rows))

            folder.save_json(self._info.name, info.model_dump(mode="json"))
            tidy()  # so that nothing is joined to a line that was cut short
            try:
                yield rows, save
            finally:
                tidy()

    def _check(self, before: LabelInfo, now: LabelInfo) -> None:
        if named := differences(before.settings, now.settings):
            raise UsageError(f"{self.path} holds labels with other settings ({named}). Choose another with --out.")
        if before.run and now.run and before.run != now.run:
            raise UsageError(f"{self.path} holds the labels of another run. Choose another folder with --out.")


def differences(here: Mapping[str, Any], there: Mapping[str, Any]) -> str:
    """In words. Empty if there are none."""
    pairs = {name: (here.get(name), there.get(name)) for name in {**here, **there}}
    return "; ".join(describe_differences({name: pair for name, pair in pairs.items() if pair[0] != pair[1]}))
