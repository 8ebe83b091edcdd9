"""One line of talks.jsonl: all that a player's observations in one talk are made of."""

from typing import Any

from pydantic_core import from_json
from typing_extensions import TypedDict

from social_envs.core.state import Brief, State
from social_envs.evaluation.episode import TurnRow, checked, turn_of, turn_row

TalkKey = tuple[str, str]  # the episode and the player


class StoredTalk(TypedDict):
    episode: str
    agent: str
    seed: int
    system: str
    facts: str
    schema: str
    turns: list[TurnRow]
    digest: str  # as in its rows


def stored_talk(episode: str, agent: str, state: State[Any], digest: str) -> StoredTalk:
    brief, turns = state.briefs[agent], [turn_row(turn) for turn in state.turns]
    return StoredTalk(
        episode=episode,
        agent=agent,
        seed=state.seed,
        system=brief.system,
        facts=brief.facts,
        schema=brief.schema,
        turns=turns,
        digest=digest,
    )


def talk_key(line: bytes) -> TalkKey:
    talk = checked(StoredTalk, from_json(line))
    return talk["episode"], talk["agent"]


def state_of(talk: StoredTalk) -> State[None]:
    """Enough of the episode to show it to that player."""
    brief = Brief(talk["agent"], talk["system"], talk["facts"], talk["schema"])
    return State(None, talk["seed"], {talk["agent"]: brief}, None, tuple(map(turn_of, talk["turns"])))
