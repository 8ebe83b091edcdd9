"""run.json: what a run is to play, and how its game is measured."""

import platform
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from itertools import product
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from social_envs.evaluation.episode import TaskKey
from social_envs.evaluation.measures import BOTH_WORLDS, Scale
from social_envs.evaluation.settings import Checked, Settings

FORMAT = 1

_SUMMARY_FIELDS = {  # the metrics stand beside them
    *("env", "agent", "partner", "judge", "folder", "trained_on", "metrics", "length", "replies", "usage"),
    *("tasks", "scored", "unscored", "unscored_reasons", "first_error", "by_family", "seekers", "holders"),
    *("failures", "deciding_fact", "judge_agreement", "ratings", "high_goal_failures", BOTH_WORLDS),
}


class RunInfo(Checked):
    model_config = ConfigDict(extra="ignore")

    format: int = FORMAT
    id: str  # each episode carries it, so that another run's can't pass for this one's
    settings: Settings
    metrics: dict[str, str] = Field(min_length=1)  # as the game declares them
    scales: dict[str, Scale]  # of the metrics that are no shares
    worlds: int = Field(ge=1, le=1000)
    paired: bool
    roles: tuple[Literal[0, 1], ...] = Field(min_length=1, max_length=2)  # the seats under test
    plays: int = Field(ge=1)  # of each scenario, in each world and seat
    scenarios: dict[str, str]  # the family of each, in the order of play
    trained_on: list[str]  # those of the scenarios that the agent was trained on
    versions: dict[str, str] = Field(
        default_factory=lambda: {"social_envs": version("social-envs"), "python": platform.python_version()}
    )

    @model_validator(mode="after")
    def _can_be_summed_up(self) -> Self:
        if taken := sorted(self.metrics.keys() & _SUMMARY_FIELDS):
            raise ValueError(f"The metric {taken[0]!r} is named like a field of the summary, and needs another name")
        if empty := [name for name, (low, high) in self.scales.items() if low >= high]:
            raise ValueError(f"The scale of {empty[0]!r} must run from a lower number to a higher one")
        return self

    @property
    def tasks(self) -> dict[str, int]:
        """How many are planned, by family."""
        each = self.worlds * len(set(self.roles)) * self.plays
        return {family: number * each for family, number in Counter(self.scenarios.values()).items()}

    @property
    def metric_scales(self) -> dict[str, Scale | None]:
        """The run's metrics, the headline first, each with its scale or with None for a share."""
        return {name: self.scales.get(name) for name in self.metrics} | dict.fromkeys([BOTH_WORLDS] * self.paired)

    def task_keys(self) -> Iterator[TaskKey]:
        for repeat in range(self.plays):
            for scenario, world, role in product(self.scenarios, range(self.worlds), self.roles):
                yield TaskKey(scenario, world, role, repeat)

    def plans(self, key: TaskKey, family: str) -> bool:
        in_range = 0 <= key.world < self.worlds and key.role in self.roles and 0 <= key.repeat < self.plays
        return in_range and self.scenarios.get(key.scenario) == family
