"""What the two have said to each other, as the reader understands it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from social_envs.core.state import AGENTS
from social_envs.gamekit.following import followed
from social_envs.multiwoz.reader import Reading, read

ASSISTANT, VISITOR = AGENTS


class Line(NamedTuple):
    agent: str
    text: str
    reading: Reading


@dataclass
class Talk:
    domain: str
    lines: list[Line] = field(default_factory=list)
    wanted: dict[str, str] = field(default_factory=dict)  # the visitor's last word on each slot
    on_offer: tuple[str, ...] = ()  # the places that the assistant put forward last, or the one chosen from them
    accepted: bool = False  # the visitor's last message said yes to one place

    @property
    def recommended(self) -> str | None:
        return self.on_offer[0] if len(self.on_offer) == 1 else None

    def by(self, agent: str) -> list[Line]:
        return [line for line in self.lines if line.agent == agent]

    def add(self, agent: str, text: str) -> None:
        asked = self.lines[-1].reading.asks if self.lines and agent == VISITOR else frozenset()
        reading = read(self.domain, text, asked)
        self.lines.append(Line(agent, text, reading))
        if agent == VISITOR:
            self.wanted |= reading.tells
            chosen = tuple(name for name in self.on_offer if name in reading.places and reading.answer is not False)
            self.on_offer = chosen or self.on_offer
            self.accepted = len(self.on_offer) == 1 and reading.answer is True
        elif reading.places and not (self.accepted and reading.offer.aside):  # a tip at parting undoes no yes
            self.on_offer = reading.places
        else:
            self.on_offer = tuple(name for name in self.on_offer if name not in reading.offer.dismissed)


def follow(domain: str, spoken: Iterable[tuple[str, str]]) -> Talk:
    """`spoken` holds the speaker and text of each message, without searches and their results."""
    return followed(spoken, Talk, domain)
