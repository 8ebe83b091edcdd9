"""An episode as frozen data. Replaying or branching one is just a call on an earlier state."""

from typing import Generic, Literal, NamedTuple, TypeVar

Phase = Literal["talk", "record"]
TaskT = TypeVar("TaskT")

AGENTS = ("player_0", "player_1")
GAME = "game"  # the speaker of turns that no player made, such as a search result

build = tuple.__new__  # makes a named tuple from all its fields in half the time, for the few made at every step


class Turn(NamedTuple):
    """One message or record, as others may see it."""

    agent: str
    text: str
    closes: bool = False
    fault: str | None = None  # why the move was invalid, or that it was cut
    audience: tuple[str, ...] = AGENTS


class Move(NamedTuple):
    agent: str
    phase: Phase


class Brief(NamedTuple):
    """All that one player is told before the talk."""

    name: str
    system: str
    facts: str = "{}"
    schema: str = ""
    record_request: str = ""  # empty in a game without records


def recorders(briefs: dict[str, Brief]) -> list[str]:
    """The players who are asked for a record, in the order in which they write."""
    return [agent for agent in AGENTS if briefs[agent].record_request]


class State(NamedTuple, Generic[TaskT]):
    task: TaskT
    seed: int
    briefs: dict[str, Brief]
    move: Move | None  # None once the episode is over
    turns: tuple[Turn, ...] = ()
    records: tuple[Turn, ...] = ()
