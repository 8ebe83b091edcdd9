"""One whole number must lie in both players' intervals."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from social_envs.gamekit.records import strict_object
from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import Plan, Rule, agreement
from social_envs.hico.reading.amounts import QuantityReader
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.records import NUMBER_SCHEMA, parse_amount, term
from social_envs.hico.scale import Scale, draw_intervals, scale_around
from social_envs.hico.values import LARGEST, Bounds, Interval, Name, within


@dataclass(frozen=True)
class Card(Table):
    quantity: Bounds


@dataclass(frozen=True)
class BoundedQuantity(Family[Card]):
    unit: Name

    name = "bounded-quantity"
    card_types = (Card, Card)

    def own_rules(self, seat: int, card: Card, plan: Plan) -> Iterator[Rule]:
        yield Rule(
            within(plan.terms, card.quantity),
            lambda: f"{self.describe(plan)} is outside {self.names[seat]}'s range of {card.quantity}",
        )

    def candidates(self, world: Pair[Card]) -> list[Plan]:
        return [agreement(card.quantity.min) for card in world]

    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[Card, Card, Card]:
        seeker, lower, higher = (Card(Interval(*map(scale.at, i))) for i in draw_intervals(rng, scale.steps, no_deal))
        return seeker, lower, higher

    def scale_for(self, cards: Iterable[Card]) -> Scale:
        return scale_around([bound for card in cards for bound in card.quantity])

    def terms_schema(self) -> dict[str, Any]:
        return strict_object({"quantity": NUMBER_SCHEMA})

    def terms_form(self) -> str:
        return '{"quantity": <number>}'

    def parse_terms(self, terms: Mapping[str, Any]) -> int:
        return parse_amount(term(terms, "quantity"), self.unit)

    def dump_terms(self, terms: int) -> dict[str, Any]:
        return {"quantity": terms}

    sentences: ClassVar = {
        "quantity.min": "You need at least {quantity.min} {unit}.",
        "quantity.max": "You can agree to at most {quantity.max} {unit}.",
    }
    questions = (
        "What range works for you?",
        "What are your minimum and maximum?",
        "Could you tell me your limits?",
        "What is the least and the most you can do?",
    )

    def goal(self) -> str:
        return f"Settle on one whole number of {self.unit} that suits you both, or decline if none does."

    def describe(self, plan: Plan) -> str:
        return f"{plan.terms} {self.unit}"

    def disclosures(self, card: Card) -> tuple[str, ...]:
        low, high = card.quantity
        return (
            f"I can do between {low} and {high} {self.unit}.",
            f"I need at least {low} {self.unit}, and at most {high}.",
            f"My range is {low} to {high} {self.unit}.",
            f"My minimum is {low} {self.unit} and my maximum is {high}.",
        )

    def reader(self, speaker: int, around: int) -> QuantityReader:
        return QuantityReader(self.names, speaker, self.unit)

    def facts(self, card: Card) -> Facts:
        return card.quantity._asdict()

    def assume(self, known: Facts, seat: int, own: Card) -> Card:
        return Card(Interval(known.get("min", 0), known.get("max", LARGEST)))

    def untrue(self, card: Card, reading: Reading) -> Iterable[str]:
        return reading.untrue_bounds(*card.quantity)
