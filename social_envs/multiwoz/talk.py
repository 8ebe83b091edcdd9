"""What the two have said to each other, as the reader understands it."""

from collections.abc import Iterable
from typing import NamedTuple

from social_envs.core.state import AGENTS
from social_envs.multiwoz.database import Constraints
from social_envs.multiwoz.reader import Reading, read

ASSISTANT, VISITOR = AGENTS


class Line(NamedTuple):
    agent: str
    text: str
    reading: Reading


class Talk(NamedTuple):
    lines: list[Line]
    wanted: Constraints  # the visitor's last word on each slot
    on_offer: tuple[str, ...]  # the places that the assistant put forward last, or the one that was chosen from them

    @property
    def recommended(self) -> str | None:
        return self.on_offer[0] if len(self.on_offer) == 1 else None

    def by(self, agent: str) -> list[Line]:
        return [line for line in self.lines if line.agent == agent]


def follow(domain: str, spoken: Iterable[tuple[str, str]]) -> Talk:
    """`spoken` holds the speaker and text of each message, without searches and their results."""
    lines: list[Line] = []
    wanted: dict[str, str] = {}
    on_offer: tuple[str, ...] = ()
    accepted = False
    for agent, text in spoken:
        reading = read(domain, text, lines[-1].reading.asks if lines and agent == VISITOR else frozenset())
        lines.append(Line(agent, text, reading))
        if agent == VISITOR:
            wanted |= reading.tells
            chosen = tuple(name for name in on_offer if name in reading.places and reading.answer is not False)
            on_offer = chosen or on_offer
            accepted = len(on_offer) == 1 and reading.answer is True
        elif reading.places and not (accepted and reading.offer.aside):  # a tip at parting undoes no yes
            on_offer = reading.places
        else:
            on_offer = tuple(name for name in on_offer if name not in reading.offer.dismissed)
    return Talk(lines, wanted, on_offer)
