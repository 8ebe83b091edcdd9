"""The real participants' cards, paired into two worlds."""

from collections.abc import Mapping, Sequence
from functools import cache
from random import Random
from typing import Any, NamedTuple, Self

from social_envs.casino.rules import ITEMS, WORTH, Values, are_twins, ranked
from social_envs.gamekit.scenarios import SPLITS, read_rows


class Card(NamedTuple):
    values: Values
    reasons: tuple[str, ...]  # the participant's own words, from the highest priority down

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(tuple(WORTH[data["priorities"].index(item)] for item in ITEMS), tuple(data["reasons"]))

    def to_dict(self) -> dict[str, Any]:
        return {"priorities": ranked(self.values), "reasons": list(self.reasons)}


class Scenario(NamedTuple):
    id: str
    split: str
    cards: tuple[Card, Card]  # by seat, in world 0
    holder: int  # the seat whose card differs
    twin: Card  # the holder's card in world 1

    @property
    def family(self) -> str:
        return "negotiation"

    def cards_in(self, world: int) -> tuple[Card, Card]:
        return self._with_holder(self.twin) if world else self.cards

    def resampled(self, rng: Random) -> Self:
        """The same seeker, with both of the holder's cards drawn afresh from the split."""
        seeker = self.cards[1 - self.holder]
        pool = _cards_of(self.split)
        while (card := rng.choice(pool)) == seeker:
            pass
        return self._replace(cards=self._with_holder(card), twin=draw_twin(rng, pool, seeker, card))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        first, second = map(Card.from_dict, data["cards"])
        return cls(data["id"], data["split"], (first, second), data["holder"], Card.from_dict(data["twin"]))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"cards": [card.to_dict() for card in self.cards], "twin": self.twin.to_dict()}

    def _with_holder(self, card: Card) -> tuple[Card, Card]:
        return (self.cards[0], card) if self.holder else (card, self.cards[1])


def draw_twin(rng: Random, pool: Sequence[Card], seeker: Card, holder: Card) -> Card:
    while True:
        twin = rng.choice(pool)
        if twin != seeker and are_twins(seeker.values, holder.values, twin.values):
            return twin


def negotiations(split: str) -> list[dict[str, Any]]:
    """The rows of one split's data file, which data/README.md describes."""
    return read_rows(__package__, split)


def shipped() -> list[Scenario]:
    return [scenario for split in SPLITS for scenario in _scenarios_of(split)]


@cache
def _scenarios_of(split: str) -> tuple[Scenario, ...]:
    rows = negotiations(split)
    cards = {row["id"]: row["cards"] for row in rows}
    twins = (cards[row["twin"]["id"]][row["twin"]["seat"]] for row in rows)
    return tuple(
        Scenario.from_dict(row | {"split": split, "twin": twin}) for row, twin in zip(rows, twins, strict=True)
    )


@cache
def _cards_of(split: str) -> list[Card]:
    return [card for scenario in _scenarios_of(split) for card in scenario.cards]
