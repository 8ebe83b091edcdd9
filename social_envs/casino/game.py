"""CaSiNo as a `Game`."""

import os
from collections.abc import Mapping
from functools import lru_cache
from random import Random
from typing import Any, ClassVar, NamedTuple

from social_envs.casino import scoring
from social_envs.casino.briefs import CONTEXT, card_text, write_brief
from social_envs.casino.records import read_record
from social_envs.casino.rules import NAMES, World
from social_envs.casino.scenario import SPLITS, Card, Scenario, shipped
from social_envs.casino.talk import follow
from social_envs.core.errors import UsageError, suggest
from social_envs.core.game import PairedGame
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.seeds import derive_seed
from social_envs.core.state import AGENTS, Brief, State


class Task(NamedTuple):
    scenario: Scenario
    world: int

    @property
    def cards(self) -> tuple[Card, Card]:
        return self.scenario.cards_in(self.world)

    @property
    def values(self) -> World:
        first, second = self.cards
        return first.values, second.values


class CasinoGame(PairedGame[Task]):
    metrics: ClassVar = {
        name: name
        for name in ("success", "agreement", "nash_surplus", "pareto_optimal", "own_points", "partner_points", "reward")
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
    ) -> None:
        if scenarios is not None:
            raise UsageError(f"{id} reads no scenario files. Leave scenarios out; resample=True draws fresh pairs.")
        if split not in (None, *SPLITS, "all"):
            raise UsageError(f"No split {split!r}. {suggest(str(split), (*SPLITS, 'all'))}")
        splits = SPLITS if split == "all" else [split or "train"]
        super().__init__(id, [scenario for name in splits for scenario in shipped(name)], max_turns)
        self.resample, self.reveal = resample, reveal

    def task(self, index: int, world: int, seed: int) -> Task:
        scenario = self.scenarios[index]
        if self.resample:
            scenario = scenario.resampled(Random(derive_seed(seed, scenario.id)))
        return Task(scenario, world)

    def briefs(self, task: Task) -> dict[str, Brief]:
        return _briefs(task.cards, self.reveal, self.max_turns > 0)

    def case(self, state: State[Task]) -> Case:
        cards = zip(AGENTS, state.task.cards, strict=True)
        return Case(
            context=CONTEXT,
            names=dict(zip(AGENTS, NAMES, strict=True)),
            cards={agent: f"Your points a unit, and why:\n{card_text(card)}" for agent, card in cards},
            turns=state.turns,
            records={record.agent: record.text for record in state.records},
            seed=state.seed,
        )

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        scenario, world = state.task
        outcome = scoring.score(state.task.values, state.turns, state.records, verdict)
        return outcome | {"scenario": scenario.id, "world": world, "holder": AGENTS[scenario.holder]}

    def twin(self, task: Task) -> Task:
        return Task(task.scenario, 1 - task.world)

    def world_of(self, task: Task) -> int:
        return task.world

    def is_record(self, task: Task, text: str) -> bool:
        try:
            read_record(text)
        except ValueError:
            return False
        return True

    def record_failures(self, task: Task, text: str) -> list[str]:
        return scoring.record_failures(task.values, text)

    def difference_told(self, state: State[Task]) -> bool:
        holder = state.task.scenario.holder
        told = follow((turn.agent, turn.text) for turn in state.turns).told[holder]
        return state.task.values[holder] in told and self.twin(state.task).values[holder] not in told

    def dump_task(self, task: Task) -> dict[str, Any]:
        return {"scenario": task.scenario.to_dict(), "world": task.world}

    def load_task(self, data: Mapping[str, Any]) -> Task:
        return Task(Scenario.from_dict(data["scenario"]), data["world"])


@lru_cache(maxsize=4096)
def _briefs(cards: tuple[Card, Card], reveal: bool, talk: bool) -> dict[str, Brief]:
    return {agent: write_brief(cards, seat, reveal, talk) for seat, agent in enumerate(AGENTS)}
