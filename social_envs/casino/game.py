"""CaSiNo as a `Game`."""

from collections.abc import Mapping
from typing import Any, ClassVar

from social_envs.casino import scoring
from social_envs.casino.briefs import CONTEXT, own_card_text, write_brief
from social_envs.casino.rules import Plan, World
from social_envs.casino.scenario import Card, Scenario, shipped
from social_envs.casino.talk import follow
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.state import AGENTS, Brief, State
from social_envs.gamekit import twins
from social_envs.gamekit.records import Checked
from social_envs.gamekit.scenarios import in_split
from social_envs.gamekit.standard import Source, case_of


class Task(twins.Task[Scenario]):
    @property
    def cards(self) -> tuple[Card, Card]:
        return self.scenario.cards_in(self.world)

    @property
    def values(self) -> World:
        first, second = self.cards
        return first.values, second.values


class CasinoGame(twins.TwinGame[Task]):
    metrics: ClassVar = {
        name: name
        for name in ("success", "agreement", "nash_surplus", "pareto_optimal", "own_points", "partner_points", "reward")
    }
    task_type = Task
    scenarios: list[Scenario]

    def select(self, id: str, split: str | None, source: Source) -> list[Scenario]:
        return in_split(shipped(), split)

    @staticmethod
    def brief(task: Task, seat: int, reveal: bool, talk: bool) -> Brief:
        return write_brief(task.cards, seat, reveal, talk)

    def case(self, state: State[Task]) -> Case:
        return case_of(state, CONTEXT, map(own_card_text, state.task.cards))

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        scenario, world = state.task
        outcome = scoring.score(state.task.values, state.turns, state.records, verdict)
        return outcome | {"scenario": scenario.id, "world": world, "holder": AGENTS[scenario.holder]}

    def check_record(self, task: Task, text: str) -> Checked[Plan]:
        return scoring.check_record(task.values, text)

    def difference_told(self, state: State[Task]) -> bool:
        holder = state.task.scenario.holder
        told = follow((turn.agent, turn.text) for turn in state.turns).told[holder]
        return state.task.values[holder] in told and self.twin(state.task).values[holder] not in told

    def load_scenario(self, data: Mapping[str, Any]) -> Scenario:
        return Scenario.from_dict(data)
