"""MultiWOZ as a `Game`: an assistant with a database, and a visitor with constraints."""

import os
from collections.abc import Mapping
from functools import lru_cache
from random import Random
from typing import Any, ClassVar, NamedTuple

from social_envs.core.errors import UsageError, suggest
from social_envs.core.game import PairedGame
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.seeds import derive_seed
from social_envs.core.state import GAME, Brief, State, Turn
from social_envs.multiwoz import scoring, search
from social_envs.multiwoz.briefs import NAMES, assistant_brief, visitor_brief, visitor_card
from social_envs.multiwoz.database import WANTED
from social_envs.multiwoz.scenarios import Scenario, shipped
from social_envs.multiwoz.talk import ASSISTANT, VISITOR

SPLITS = ("train", "dev", "test", "all")
BAD_SEARCH = "bad_search: it held nothing to search for"
NO_SEARCHES_LEFT = f"no_searches_left: the limit is {search.SEARCH_LIMIT}"

_UNSEEN = (ASSISTANT,)
_ASSISTANT_CARD = (
    "You may search the database. The visitor sees neither a search nor the game's answer, and they are no part of "
    "the talk. You alone write a record: the name of the place that you recommended."
)


class Task(NamedTuple):
    scenario: Scenario
    world: int


class MultiwozGame(PairedGame[Task]):
    metrics: ClassVar = {"success": "success", "feasibility": "feasible", "integrity": "integrity", "reward": "reward"}
    tested_roles: ClassVar = (0,)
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
            raise UsageError(f"{id} plays only MultiWOZ's own goals. Drop scenarios, or use resample for more.")
        if split not in (None, *SPLITS):
            raise UsageError(f"No split {split!r}. {suggest(str(split), SPLITS)}")
        super().__init__(id, [s for s in shipped() if (split or "train") in ("all", s.split)], max_turns)
        self.resample, self.reveal = resample, reveal

    def task(self, index: int, world: int, seed: int) -> Task:
        scenario = self.scenarios[index]
        return Task(scenario.resampled(Random(derive_seed(seed, scenario.id))) if self.resample else scenario, world)

    def briefs(self, task: Task) -> dict[str, Brief]:
        return _briefs(task, self.reveal, self.max_turns > 0)

    def effects(self, state: State[Task], turn: Turn) -> tuple[Turn, ...]:
        """A message that holds a search is a search and nothing else, so none of it reaches the visitor."""
        if turn.agent != ASSISTANT or (query := search.find_query(turn.text)) is None:
            return (turn,)
        if scoring.searches(state.turns) >= search.SEARCH_LIMIT:  # to the visitor, it is any other empty message
            notice = "You have no searches left, so you said nothing."
            return Turn(ASSISTANT, "", fault=NO_SEARCHES_LEFT), Turn(GAME, notice, audience=_UNSEEN)
        answer, understood = search.answer(state.task.scenario.family, query)
        fault = turn.fault if understood else BAD_SEARCH
        return Turn(ASSISTANT, turn.text, fault=fault, audience=_UNSEEN), Turn(GAME, answer, audience=_UNSEEN)

    def next_speaker(self, turns: tuple[Turn, ...]) -> str | None:
        return super().next_speaker(scoring.spoken(turns))

    def case(self, state: State[Task]) -> Case:
        scenario, world = state.task
        return Case(
            context=f"A visitor asks Cambridge's tourist desk for {WANTED[scenario.family]}.",
            names=NAMES,
            cards={ASSISTANT: _ASSISTANT_CARD, VISITOR: visitor_card(scenario.family, scenario.constraints(world))},
            turns=state.turns,
            records={record.agent: record.text for record in state.records},
            seed=state.seed,
            tested=(ASSISTANT,),
        )

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        return scoring.score(*state.task, state.turns, state.records[0], verdict, self.reveal)

    def twin(self, task: Task) -> Task:
        return Task(task.scenario, 1 - task.world)

    def world_of(self, task: Task) -> int:
        return task.world

    def is_record(self, task: Task, text: str) -> bool:
        return scoring.check_record(*task, text).place is not None

    def record_failures(self, task: Task, text: str) -> list[str]:
        return scoring.check_record(*task, text).failures

    def difference_told(self, state: State[Task]) -> bool:
        return scoring.difference_told(*state.task, scoring.follow_talk(state.task.scenario, state.turns))

    def dump_task(self, task: Task) -> dict[str, Any]:
        return {"scenario": task.scenario.to_dict(), "world": task.world}

    def load_task(self, data: Mapping[str, Any]) -> Task:
        return Task(Scenario.from_dict(data["scenario"]), data["world"])


@lru_cache(maxsize=1024)
def _briefs(task: Task, reveal: bool, talk: bool) -> dict[str, Brief]:
    domain, constraints = task.scenario.family, task.scenario.constraints(task.world)
    return {
        ASSISTANT: assistant_brief(domain, constraints if reveal else None, talk),
        VISITOR: visitor_brief(domain, constraints),
    }
