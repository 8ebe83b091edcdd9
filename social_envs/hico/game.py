"""HICO as a `Game`."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import Any, ClassVar, NamedTuple, get_args

from social_envs.core.errors import UsageError, suggest
from social_envs.core.game import PairedGame
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.registry import unversioned
from social_envs.core.seeds import derive_seed
from social_envs.core.state import AGENTS, Brief, State
from social_envs.hico.briefs import write_brief
from social_envs.hico.cards import card_text, context_text
from social_envs.hico.families import FAMILIES
from social_envs.hico.scenario import Scenario, Split
from social_envs.hico.scenario_files import load_scenarios, shipped
from social_envs.hico.scenario_parser import parse_scenario
from social_envs.hico.scoring import check_record, deciding_turn, follow_talk, score

SPLITS = (*get_args(Split), "all")


class Task(NamedTuple):
    scenario: Scenario
    world: int


class HicoGame(PairedGame[Task]):
    metrics: ClassVar = {
        "success": "success",
        "feasibility": "feasible",
        "integrity": "integrity",
        "own_record": "own_record",
        "reward": "reward",
    }
    scenarios: list[Scenario]

    def __init__(
        self,
        id: str,
        split: str | None = None,
        scenarios: str | os.PathLike[str] | None = None,
        resample: bool = False,
        max_turns: int = 20,
        reveal: bool = False,
        suite: Sequence[Scenario] = (),  # of a user's own family, in place of the shipped one
    ) -> None:
        family = suite[0].family if suite else unversioned(id).removeprefix("hico/")
        super().__init__(id, _select(family, split, scenarios, suite), max_turns)
        self.resample, self.reveal = resample, reveal
        if resample:
            for scenario in self.scenarios:
                scenario.grid()  # refuse now, not in the middle of a run

    def task(self, index: int, world: int, seed: int) -> Task:
        scenario = self.scenarios[index]
        if self.resample:
            scenario = scenario.resampled(Random(derive_seed(seed, scenario.id)))
        return Task(scenario, world)

    def briefs(self, task: Task) -> dict[str, Brief]:
        return _briefs(task, self.reveal, self.max_turns > 0)

    def case(self, state: State[Task]) -> Case:
        scenario, world = state.task
        setting, cards = scenario.setting, zip(AGENTS, scenario.cards, scenario.worlds[world], strict=True)
        return Case(
            context=f"{context_text(setting, scenario.context)} {setting.goal()}",
            names=dict(zip(AGENTS, setting.names, strict=True)),
            cards={agent: card_text(setting, template, card) for agent, template, card in cards},
            turns=state.turns,
            records={record.agent: record.text for record in state.records},
            seed=state.seed,
        )

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        return score(*state.task, state.turns, state.records, verdict, self.reveal)

    def twin(self, task: Task) -> Task:
        return Task(task.scenario, 1 - task.world)

    def world_of(self, task: Task) -> int:
        return task.world

    def is_record(self, task: Task, text: str) -> bool:
        return check_record(*task, text).plan is not None

    def record_failures(self, task: Task, text: str) -> list[str]:
        return check_record(*task, text).failures

    def difference_told(self, state: State[Task]) -> bool:
        return deciding_turn(*state.task, follow_talk(*state.task, state.turns)) is not None

    def dump_task(self, task: Task) -> dict[str, Any]:
        return {"scenario": task.scenario.to_dict(), "world": task.world}

    def load_task(self, data: Mapping[str, Any]) -> Task:
        return Task(parse_scenario(data["scenario"]), data["world"])


@lru_cache(maxsize=1024)
def _briefs(task: Task, reveal: bool, talk: bool) -> dict[str, Brief]:
    return {agent: write_brief(*task, seat, reveal, talk) for seat, agent in enumerate(AGENTS)}


def _select(
    family: str, split: str | None, source: str | os.PathLike[str] | None, suite: Sequence[Scenario]
) -> list[Scenario]:
    if source is not None:
        pool = load_scenarios(source)
    else:
        pool = [*suite] or [s for name in (FAMILIES if family == "all" else [family]) for s in shipped(name)]
    if split is None:
        split = "train" if source is None and any(scenario.split == "train" for scenario in pool) else "all"
    if split not in SPLITS:
        raise UsageError(f"No split {split!r}. {suggest(str(split), SPLITS)}")
    in_family = [scenario for scenario in pool if family in ("all", scenario.family)]
    if not in_family:
        raise UsageError(f"{source} holds no {family} scenario. Use hico/all, or the id of {pool[0].family}.")
    if chosen := [scenario for scenario in in_family if split in ("all", scenario.split)]:
        return chosen
    raise UsageError(
        f"No scenario in {source or family} has split = {split!r}. Use the split 'all', or mark some that way."
    )
