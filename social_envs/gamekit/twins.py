"""The usual paired game, whose task is a scenario in one of its two worlds."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from random import Random
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from social_envs.core.game import PairedGame, Scenario
from social_envs.core.seeds import derive_seed
from social_envs.core.state import AGENTS, Brief
from social_envs.gamekit.records import Checked
from social_envs.gamekit.standard import StandardGame

ScenarioT = TypeVar("ScenarioT")


class Task(NamedTuple, Generic[ScenarioT]):
    scenario: ScenarioT
    world: int


TaskT = TypeVar("TaskT", bound=Task[Any])


class TwinGame(StandardGame[TaskT], PairedGame[TaskT]):
    """Its scenarios must be hashable. For `resample`, they need a method `resampled(rng)`."""

    supports: ClassVar[tuple[str, ...]] = ("resample", "reveal")
    task_type: ClassVar[Any] = Task  # or a subclass that adds properties

    @staticmethod
    @abstractmethod
    def brief(task: TaskT, seat: int, reveal: bool, talk: bool) -> Brief:
        """What one seat is told. It is cached, so it depends on nothing else."""

    @abstractmethod
    def check_record(self, task: TaskT, text: str) -> Checked[Any]: ...

    @abstractmethod
    def load_scenario(self, data: Mapping[str, Any]) -> Scenario:
        """The reverse of a scenario's `to_dict`."""

    def task(self, index: int, world: int, seed: int) -> TaskT:
        scenario: Any = self.scenarios[index]
        if self.resample:
            scenario = scenario.resampled(Random(derive_seed(seed, scenario.id)))
        return self._task(scenario, world)

    def briefs(self, task: TaskT) -> dict[str, Brief]:
        return _briefs(self.brief, task, self.reveal, self.max_turns > 0)

    def world_of(self, task: TaskT) -> int:
        return task.world

    def twin(self, task: TaskT) -> TaskT:
        return self._task(task.scenario, 1 - task.world)

    def is_record(self, task: TaskT, text: str) -> bool:
        return self.check_record(task, text).readable

    def record_failures(self, task: TaskT, text: str) -> list[str]:
        return self.check_record(task, text).failures

    def dump_task(self, task: TaskT) -> dict[str, Any]:
        return {"scenario": task.scenario.to_dict(), "world": task.world}

    def load_task(self, data: Mapping[str, Any]) -> TaskT:
        return self._task(self.load_scenario(data["scenario"]), data["world"])

    def _task(self, scenario: Scenario, world: int) -> TaskT:
        task: TaskT = self.task_type(scenario, world)
        return task


@lru_cache(maxsize=2048)
def _briefs(brief: Any, task: Task[Any], reveal: bool, talk: bool) -> dict[str, Brief]:
    return {agent: brief(task, seat, reveal, talk) for seat, agent in enumerate(AGENTS)}
