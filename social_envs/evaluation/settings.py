"""The settings of a run: everything that can change its results, and nothing that can't."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from social_envs.agents.options import ModelOptions
from social_envs.core.errors import UsageError, suggest
from social_envs.core.outcome import RULES

SELF = "self"  # as the partner's spec: the agent plays both seats
CONCURRENCY, TIMEOUT, ATTEMPTS = 16, ModelOptions.timeout, ModelOptions.attempts


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                raise UsageError(
                    f"No option {name!r}. {suggest(str(first['loc'][-1]), Sampling.model_fields)}"
                ) from None
            given = f"{name} is {first['input']!r}. " if name else ""
            raise UsageError(f"{given}{first['msg'].removeprefix('Value error, ')}.") from None


class Sampling(Checked):
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    extra: dict[str, JsonValue] = {}


class Judging(Checked):
    judges: tuple[str, ...] = (RULES,)
    options: Sampling = Sampling()
    ratings: bool = False
    fingerprint: str | None = None

    @property
    def label(self) -> str:
        return " + ".join(name for name in self.judges if name != RULES) or RULES


class Settings(Checked):
    env: str
    agent: str
    partner: str
    judging: Judging = Judging()
    agent_options: Sampling = Sampling()
    partner_options: Sampling = Sampling()
    agent_fingerprint: str | None = None  # of local weights or a function's code, which can change under one name
    partner_fingerprint: str | None = None
    split: str | None = None
    scenarios: str  # a digest of their content, so that an edited file is noticed and a moved one isn't
    limit: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=1, ge=1)
    resample: bool = False
    max_turns: int = Field(default=20, ge=0, le=10**6)
    reveal: bool = False
    seed: int = 0

    @property
    def judge(self) -> str:
        """Who scores the run. Without talk, no model is asked."""
        return self.judging.label if self.max_turns else RULES

    def differences(self, other: "Settings") -> dict[str, tuple[Any, Any]]:
        """By name, each setting's value here and in `other`, where they differ."""
        here, there = (dict(_flat(settings.model_dump(mode="json"))) for settings in (self, other))
        names = dict.fromkeys([*here, *there])
        return {name: (here.get(name), there.get(name)) for name in names if here.get(name) != there.get(name)}


class Pace(Checked):
    """How a run is carried out. These may change when it is resumed."""

    concurrency: int = Field(ge=1)
    timeout: float = Field(gt=0)
    attempts: int = Field(ge=1)


def describe_differences(differences: Mapping[str, tuple[Any, Any]]) -> list[str]:
    return [
        f"{name}: {json.dumps(a, ensure_ascii=False)} vs {json.dumps(b, ensure_ascii=False)}"
        for name, (a, b) in differences.items()
    ]


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and name != "extra":
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
