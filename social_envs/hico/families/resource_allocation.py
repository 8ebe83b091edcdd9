"""A public total is split in two, and each player has bounds on their own share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from social_envs.gamekit.records import strict_object
from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import Plan, Rule, agreement
from social_envs.hico.reading.amounts import SharesReader
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.records import NUMBER_SCHEMA, by_name, parse_amount, term, to_json
from social_envs.hico.scale import MIN_STEPS, Scale, draw_intervals, scale_around
from social_envs.hico.values import Bounds, Interval, Name, Positive, within


@dataclass(frozen=True)
class Card(Table):
    share: Bounds


@dataclass(frozen=True)
class ResourceAllocation(Family[Card]):
    total: Positive
    unit: Name

    name = "resource-allocation"
    card_types = (Card, Card)

    def public_rules(self, plan: Plan) -> Iterator[Rule]:
        given = plan.terms[0] + plan.terms[1]
        yield Rule(given == self.total, lambda: f"the shares add up to {given}, not to the total of {self.total}")

    def own_rules(self, seat: int, card: Card, plan: Plan) -> Iterator[Rule]:
        yield Rule(
            within(plan.terms[seat], card.share),
            lambda: f"{self.names[seat]}'s share of {plan.terms[seat]} is outside their range of {card.share}",
        )

    def candidates(self, world: Pair[Card]) -> list[Plan]:
        firsts = (world[0].share.min, self.total - world[1].share.min, self.total - world[1].share.max)
        return [agreement((first, self.total - first)) for first in firsts]

    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[Card, Card, Card]:
        # All three are drawn as bounds on the holder's share, and the seeker gets the rest.
        rest, lower, higher = (Interval(*map(scale.at, i)) for i in draw_intervals(rng, scale.steps, no_deal))
        return Card(Interval(self.total - rest.max, self.total - rest.min)), Card(lower), Card(higher)

    def scale_for(self, cards: Iterable[Card]) -> Scale:
        bounds = [min(bound, self.total) for card in cards for bound in card.share]
        return scale_around([*bounds, *(self.total - bound for bound in bounds)], ceiling=self.total)

    def check_scale(self, scale: Scale) -> None:
        if self.total < MIN_STEPS:
            raise ValueError(f"drawing shares takes a total of at least {MIN_STEPS}")
        super().check_scale(scale)
        if scale.max > self.total:
            raise ValueError(f"max {scale.max} is above the total of {self.total}")

    def terms_schema(self) -> dict[str, Any]:
        return strict_object({"shares": strict_object(dict.fromkeys(self.names, NUMBER_SCHEMA))})

    def terms_form(self) -> str:
        first, second = map(to_json, self.names)
        return f'{{"shares": {{{first}: <number>, {second}: <number>}}}}'

    def parse_terms(self, terms: Mapping[str, Any]) -> tuple[int, ...]:
        return tuple(parse_amount(share, self.unit) for share in by_name(term(terms, "shares"), self.names))

    def dump_terms(self, terms: tuple[int, int]) -> dict[str, Any]:
        return {"shares": dict(zip(self.names, terms, strict=True))}

    sentences: ClassVar = {
        "share.min": "Your share must be at least {share.min} {unit}.",
        "share.max": "Your share can be at most {share.max} {unit}.",
    }
    questions = (
        "What range works for your share?",
        "What are the minimum and maximum for your share?",
        "Could you tell me the limits on your share?",
        "How much do you need, and how much can you take?",
    )
    reminder = "The shares must add up to the whole total."

    def goal(self) -> str:
        return f"Split all {self.total} {self.unit} into two whole shares that suit you both, or decline if none do."

    def describe(self, plan: Plan) -> str:
        return f"{plan.terms[0]} {self.unit} for {self.names[0]} and {plan.terms[1]} for {self.names[1]}"

    def disclosures(self, card: Card) -> tuple[str, ...]:
        low, high = card.share
        return (
            f"My share has to be between {low} and {high} {self.unit}.",
            f"I need at least {low} {self.unit}, and can take at most {high}.",
            f"For my own share, my range is {low} to {high} {self.unit}.",
            f"My minimum is {low} {self.unit} and my maximum is {high}.",
        )

    def reader(self, speaker: int, around: int) -> SharesReader:
        return SharesReader(self.names, speaker, self.unit, self.total)

    def facts(self, card: Card) -> Facts:
        return card.share._asdict()

    def assume(self, known: Facts, seat: int, own: Card) -> Card:
        return Card(Interval(known.get("min", 0), known.get("max", self.total)))

    def untrue(self, card: Card, reading: Reading) -> Iterable[str]:
        return reading.untrue_bounds(*card.share)
