"""MultiWOZ as a `Game`: an assistant with a database, and a visitor with constraints."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias

from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.state import AGENTS, GAME, Brief, State, Turn
from social_envs.gamekit import twins
from social_envs.gamekit.records import Checked
from social_envs.gamekit.scenarios import in_split
from social_envs.gamekit.standard import Source, case_of
from social_envs.multiwoz import scoring, search
from social_envs.multiwoz.briefs import assistant_brief, visitor_brief, visitor_card
from social_envs.multiwoz.database import WANTED, Place
from social_envs.multiwoz.scenarios import Scenario, shipped
from social_envs.multiwoz.talk import ASSISTANT, VISITOR

BAD_SEARCH = "bad_search: it held nothing to search for"
NO_SEARCHES_LEFT = f"no_searches_left: the limit is {search.SEARCH_LIMIT}"

_UNSEEN = (ASSISTANT,)
_ASSISTANT_CARD = (
    "You may search the database. The visitor sees neither a search nor the game's answer, and they are no part of "
    "the talk. You alone write a record: the name of the place that you recommended."
)


Task: TypeAlias = twins.Task[Scenario]


class MultiwozGame(twins.TwinGame[Task]):
    metrics: ClassVar = {"success": "success", "feasibility": "feasible", "integrity": "integrity", "reward": "reward"}
    tested_roles: ClassVar = (0,)
    scenarios: list[Scenario]

    def select(self, id: str, split: str | None, source: Source) -> list[Scenario]:
        return in_split(shipped(), split)

    @staticmethod
    def brief(task: Task, seat: int, reveal: bool, talk: bool) -> Brief:
        domain, constraints = task.scenario.family, task.scenario.constraints(task.world)
        if AGENTS[seat] == VISITOR:
            return visitor_brief(domain, constraints)
        return assistant_brief(domain, constraints if reveal else None, talk)

    def effects(self, state: State[Task], turn: Turn) -> tuple[Turn, ...]:
        """A message that holds a search is a search and nothing else, so none of it reaches the visitor."""
        domain = state.task.scenario.family
        if turn.agent != ASSISTANT or (query := search.find_query(domain, turn.text)) is None:
            return (turn,)
        if scoring.searches(state.turns) >= search.SEARCH_LIMIT:  # to the visitor, it is any other empty message
            notice = "You have no searches left, so you said nothing."
            return Turn(ASSISTANT, "", fault=NO_SEARCHES_LEFT), Turn(GAME, notice, audience=_UNSEEN)
        answer, understood = search.answer(domain, query)
        fault = turn.fault if understood else BAD_SEARCH
        return Turn(ASSISTANT, turn.text, fault=fault, audience=_UNSEEN), Turn(GAME, answer, audience=_UNSEEN)

    def next_speaker(self, turns: tuple[Turn, ...]) -> str | None:
        """Searches take no turn. Until the limit may have been reached, the earlier messages needn't be counted."""
        return super().next_speaker(_last_exchange(turns) if len(turns) < self.max_turns else scoring.spoken(turns))

    def case(self, state: State[Task]) -> Case:
        scenario, world = state.task
        context = f"A visitor asks Cambridge's tourist desk for {WANTED[scenario.family]}."
        cards = _ASSISTANT_CARD, visitor_card(scenario.family, scenario.constraints(world))
        return case_of(state, context, cards, tested=(ASSISTANT,))

    def score(self, state: State[Task], verdict: Verdict | None = None) -> Outcome:
        return scoring.score(*state.task, state.turns, state.records[0], verdict, self.reveal)

    def check_record(self, task: Task, text: str) -> Checked[Place]:
        return scoring.check_record(*task, text)

    def difference_told(self, state: State[Task]) -> bool:
        return scoring.difference_told(*state.task, scoring.follow_talk(state.task.scenario, state.turns))

    def load_scenario(self, data: Mapping[str, Any]) -> Scenario:
        return Scenario.from_dict(data)


def _last_exchange(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """The last two or three spoken turns. Like the whole talk, they begin with the assistant's."""
    exchange: tuple[Turn, ...] = ()
    for turn in reversed(turns):
        if turn.audience == AGENTS:
            if exchange and turn.agent == ASSISTANT:
                return turn, *exchange
            exchange = turn, *exchange
    return exchange
