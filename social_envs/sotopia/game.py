"""SOTOPIA as a `Game`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from social_envs.core.errors import UsageError, suggest
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.registry import unversioned
from social_envs.core.state import AGENTS, Brief, State, Turn
from social_envs.gamekit.outcomes import invalid_moves
from social_envs.gamekit.scenarios import in_split
from social_envs.gamekit.standard import Source, StandardGame, case_of
from social_envs.sotopia.actions import read_action
from social_envs.sotopia.briefs import write_brief
from social_envs.sotopia.dimensions import OVERALL_SCALE, SOTOPIA, overall
from social_envs.sotopia.markup import GOAL_TAGS, JUDGE, shown_to
from social_envs.sotopia.scenarios import Character, Scenario, Task, shipped_characters, shipped_scenarios

PASSES_TO_END = 3
PAIRINGS = 5  # of each scenario


class SotopiaGame(StandardGame[Task]):
    metrics: ClassVar = {"goal": "goal", "overall": "reward"}
    scales: ClassVar = {"goal": SOTOPIA["goal"][:2], "overall": OVERALL_SCALE}
    rated = True  # only an LLM judge's ratings can score it
    plain_form = staticmethod(read_action)
    scenarios: list[Scenario]

    def __init__(self, id: str, *, hidden_tags: Sequence[str] = (), **options: Any) -> None:
        super().__init__(id, **options)
        if self.max_turns == 0:
            raise UsageError(f"{id} has no records, so there is nothing to rate without a talk. Raise max_turns.")
        for tag in hidden_tags:
            if tag not in GOAL_TAGS:
                raise UsageError(f"No goal tag {tag!r}. {suggest(tag, GOAL_TAGS)}")
        self.hidden_tags = hidden_tags
        self.variants = PAIRINGS if _is_hard(id) else 1  # how many pairings the published protocol plays

    def select(self, id: str, split: str | None, source: Source) -> list[Scenario]:
        if not _is_hard(id):
            return in_split(shipped_scenarios(), split)
        if chosen := in_split((scenario for scenario in shipped_scenarios() if scenario.hard), split, "all"):
            return chosen
        raise UsageError(f"{id} has no {split} split: its scenarios are all held out for tests. Use sotopia/all.")

    def task(self, index: int, world: int, seed: int) -> Task:
        scenario = self.scenarios[index]
        return Task(scenario, tuple(shipped_characters()[name] for name in scenario.pairings[seed % PAIRINGS]))

    def briefs(self, task: Task) -> dict[str, Brief]:
        return {agent: write_brief(task, seat, self.max_turns, self.hidden_tags) for seat, agent in enumerate(AGENTS)}

    def next_speaker(self, turns: tuple[Turn, ...]) -> str | None:
        taken = len(turns)
        stale = taken >= PASSES_TO_END and not any(turn.text for turn in turns[-PASSES_TO_END:])
        return None if taken >= self.max_turns or stale or (turns and turns[-1].closes) else AGENTS[taken % 2]

    def case(self, state: State[Task]) -> Case:
        scenario, characters = state.task
        seats = zip(characters, scenario.goals, strict=True)
        cards = (f"{character.profile()}\nGoal: {shown_to(JUDGE, goal)}" for character, goal in seats)
        return case_of(state, shown_to(JUDGE, scenario.context), cards)

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        if verdict is None or verdict.details.get("ratings", {}).keys() != set(AGENTS):
            raise UsageError(f"{self.id} is scored by ratings of both players. Get a judge from judges.judge_for.")
        ratings = verdict.details["ratings"]
        return {
            "ratings": ratings,
            "goal": {agent: ratings[agent]["goal"]["score"] for agent in AGENTS},
            "reward": {agent: overall(ratings[agent]) for agent in AGENTS},
            "judge": verdict.judge,
            "scenario": state.task.scenario.id,
            "world": 0,
            "invalid_moves": invalid_moves(state.turns),
        }

    def rewards(self, outcome: Outcome) -> dict[str, float]:
        return dict(outcome["reward"])

    def dump_task(self, task: Task) -> dict[str, Any]:
        characters = [character._asdict() for character in task.characters]
        return {"scenario": task.scenario.to_dict(), "world": 0, "characters": characters}

    def load_task(self, data: Mapping[str, Any]) -> Task:
        return Task(Scenario.from_dict(data["scenario"]), tuple(Character(**row) for row in data["characters"]))


def _is_hard(id: str) -> bool:
    return unversioned(id).endswith("/hard")
