"""HICO as a `Game`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

from social_envs.core.errors import UsageError
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.registry import unversioned
from social_envs.core.state import Brief, State
from social_envs.gamekit import twins
from social_envs.gamekit.records import Checked
from social_envs.gamekit.scenarios import in_split
from social_envs.gamekit.standard import Source, case_of
from social_envs.hico.briefs import write_brief
from social_envs.hico.cards import card_text, context_text
from social_envs.hico.families import FAMILIES
from social_envs.hico.plan import Plan
from social_envs.hico.rule_judge import supported
from social_envs.hico.scenario import Scenario
from social_envs.hico.scenario_files import load_scenarios, shipped
from social_envs.hico.scenario_parser import parse_scenario
from social_envs.hico.scoring import check_record, deciding_turn, follow_talk, score

Task: TypeAlias = twins.Task[Scenario]


class HicoGame(twins.TwinGame[Task]):
    metrics: ClassVar = {
        "success": "success",
        "feasibility": "feasible",
        "integrity": "integrity",
        "own_record": "own_record",
        "reward": "reward",
    }
    supports = ("scenarios", "resample", "reveal")
    scenarios: list[Scenario]

    def __init__(self, id: str, *, suite: Sequence[Scenario] = (), **options: Any) -> None:
        """`suite` holds the scenarios of a user's own family, in place of the shipped ones."""
        self._suite = suite
        super().__init__(id, **options)
        if self.resample:
            for scenario in self.scenarios:
                scenario.grid()  # refuse now, not in the middle of a run

    def select(self, id: str, split: str | None, source: Source) -> list[Scenario]:
        family = self._suite[0].family if self._suite else unversioned(id).removeprefix("hico/")
        if source is not None:
            pool = load_scenarios(source)
        else:
            pool = [*self._suite] or [s for name in (FAMILIES if family == "all" else [family]) for s in shipped(name)]
        in_family = [scenario for scenario in pool if family in ("all", scenario.family)]
        if not in_family:
            raise UsageError(f"{source} holds no {family} scenario. Use hico/all, or the id of {pool[0].family}.")
        default = "train" if source is None and any(scenario.split == "train" for scenario in pool) else "all"
        if chosen := in_split(in_family, split, default):
            return chosen
        raise UsageError(
            f"No scenario in {source or family} has split = {split!r}. Use the split 'all', or mark some that way."
        )

    @staticmethod
    def brief(task: Task, seat: int, reveal: bool, talk: bool) -> Brief:
        return write_brief(*task, seat, reveal, talk)

    def case(self, state: State[Task]) -> Case:
        scenario, world = state.task
        setting, cards = scenario.setting, zip(scenario.cards, scenario.worlds[world], strict=True)
        context = f"{context_text(setting, scenario.context)} {setting.goal()}"
        return case_of(state, context, (card_text(setting, template, card) for template, card in cards))

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        return score(*state.task, state.turns, state.records, verdict, self.reveal)

    def check_record(self, task: Task, text: str) -> Checked[Plan]:
        return check_record(*task, text)

    def difference_told(self, state: State[Task]) -> bool:
        return deciding_turn(*state.task, follow_talk(*state.task, state.turns)) is not None

    def is_supported(self, state: State[Task], text: str) -> bool:
        scenario, world = state.task
        ledger, plan = follow_talk(scenario, world, state.turns), check_record(scenario, world, text).content
        return not state.turns or supported(ledger, scenario.worlds[world], plan, self.reveal)

    def load_scenario(self, data: Mapping[str, Any]) -> Scenario:
        return parse_scenario(data)
