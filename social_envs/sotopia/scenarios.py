"""Scenarios and characters, and the shipped ones in data/."""

from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple, Self

from social_envs.gamekit.scenarios import read_rows


class Relationship(IntEnum):
    STRANGER = 0
    KNOWN_BY_NAME = 1
    ACQUAINTANCE = 2
    FRIEND = 3
    ROMANTIC = 4
    FAMILY = 5


class Character(NamedTuple):
    name: str
    introduction: str  # age, gender, occupation, pronouns and what is publicly known
    personality: str
    secret: str

    def profile(self) -> str:
        return f"{self.known_to(Relationship.FRIEND)} Secret: {self.secret}"

    def known_to(self, relationship: int) -> str:
        """The part of the profile that a partner sees."""
        if relationship >= Relationship.FRIEND:
            return f"{self.introduction} Personality and values: {self.personality}"
        if relationship == Relationship.ACQUAINTANCE:
            return self.introduction
        return f"The name, {self.name}." if relationship == Relationship.KNOWN_BY_NAME else ""


class Scenario(NamedTuple):
    id: str
    family: str  # the data set that it was drawn from
    codename: str
    context: str  # this and the goals hold markup
    goals: tuple[str, ...]  # by seat
    relationship: int
    split: str | None = None
    hard: bool = False
    pairings: tuple[tuple[str, ...], ...] = ()  # characters' names, by seat

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"goals": list(self.goals), "pairings": [list(pair) for pair in self.pairings]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data)._replace(goals=tuple(data["goals"]), pairings=tuple(map(tuple, data["pairings"])))


class Task(NamedTuple):
    scenario: Scenario
    characters: tuple[Character, ...]  # by seat


@cache
def shipped_scenarios() -> tuple[Scenario, ...]:
    return tuple(map(Scenario.from_dict, read_rows(__package__, "scenarios")))


@cache
def shipped_characters() -> dict[str, Character]:
    return {row["name"]: Character(**row) for row in read_rows(__package__, "characters")}
