"""Each player needs one resource alone, for their own length of time and inside their own window."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any, ClassVar

from social_envs.gamekit.records import strict_object
from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import DECLINE, Plan, Rule, agreement
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.reading.times import BookingsReader
from social_envs.hico.records import SPAN_FORM, SPAN_SCHEMA, by_name, parse_span, term, to_json
from social_envs.hico.scale import Scale, scale_of_times
from social_envs.hico.values import DAY, Name, Positive, Span, Window, inside


@dataclass(frozen=True)
class Card(Table):
    window: Window
    minutes: Positive


@dataclass(frozen=True)
class SharedResource(Family[Card]):
    resource: Name

    name = "shared-resource"
    card_types = (Card, Card)
    timed = True

    def public_rules(self, plan: Plan) -> Iterator[Rule]:
        first, second = plan.terms
        apart = (first.end <= second.start) | (second.end <= first.start)
        yield Rule(apart, lambda: f"the bookings {first} and {second} overlap")

    def own_rules(self, seat: int, card: Card, plan: Plan) -> Iterator[Rule]:
        booking, name = plan.terms[seat], self.names[seat]
        length = booking.end - booking.start
        yield Rule(length == card.minutes, lambda: f"{name}'s booking lasts {length} minutes, not {card.minutes}")
        yield Rule(
            inside(booking, card.window), lambda: f"{name}'s booking {booking} is outside their window, {card.window}"
        )

    def candidates(self, world: Pair[Card]) -> Iterator[Plan]:
        for order in (1, -1):
            leader, follower = world[::order]
            handover = leader.window.start + leader.minutes
            start = max(handover, follower.window.start)
            yield agreement((Span(leader.window.start, handover), Span(start, start + follower.minutes))[::order])

    def checked(self, card: Card) -> Card:
        if card.minutes > card.window.end - card.window.start:
            raise ValueError(f"{card.minutes} minutes don't fit in the window {card.window}; widen it")
        return card

    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[Card, Card, Card]:
        # Windows always overlap, so the order matters. Drawing until the worlds fit takes about ten tries.
        vary_minutes = rng.random() < 0.5
        while True:
            seeker = _draw_card(rng, scale, rng.randint(2, 6), near=None)
            held = _draw_card(rng, scale, rng.randint(2, 6), near=seeker)
            if vary_minutes:
                twin = replace(held, minutes=rng.randint(2, 6) * scale.step)
            else:
                twin = _draw_card(rng, scale, held.minutes // scale.step, near=seeker)
            declines = [self.solve((seeker, card)) == DECLINE for card in (held, twin)]
            fits = twin.minutes <= twin.window.end - twin.window.start
            if fits and sum(declines) == no_deal and not self.shared_plan((seeker, held), (seeker, twin)):
                lower, higher = sorted((held, twin), key=lambda card: (card.window, card.minutes))
                return seeker, lower, higher

    def scale_for(self, cards: Iterable[Card]) -> Scale:
        cards = list(cards)
        return scale_of_times([card.window for card in cards], min(card.minutes for card in cards))

    def terms_schema(self) -> dict[str, Any]:
        return strict_object({"bookings": strict_object(dict.fromkeys(self.names, SPAN_SCHEMA))})

    def terms_form(self) -> str:
        first, second = map(to_json, self.names)
        return f'{{"bookings": {{{first}: {SPAN_FORM}, {second}: {SPAN_FORM}}}}}'

    def parse_terms(self, terms: Mapping[str, Any]) -> tuple[Span, ...]:
        return tuple(map(parse_span, by_name(term(terms, "bookings"), self.names)))

    def dump_terms(self, terms: tuple[Span, Span]) -> dict[str, Any]:
        return {"bookings": {name: span.to_dict() for name, span in zip(self.names, terms, strict=True)}}

    sentences: ClassVar = {
        "minutes": "You need it for {minutes} minutes.",
        "window.start": "You can start no earlier than {window.start}.",
        "window.end": "You must finish by {window.end}.",
    }
    questions = (
        "How long do you need, and what is your window?",
        "When can you use it, and for how many minutes?",
        "Could you tell me your window and how long you need?",
    )
    whole_plan = "a start and an end for each of us"
    reminder = "Our bookings must not overlap."

    def goal(self) -> str:
        return (
            f"Settle a start and an end time for each of you with the {self.resource}, as long as each needs and "
            "without overlap, or decline if that can't be done."
        )

    def describe(self, plan: Plan) -> str:
        return f"{plan.terms[0]} for {self.names[0]} and {plan.terms[1]} for {self.names[1]}"

    def disclosures(self, card: Card) -> tuple[str, ...]:
        times = card.window.to_dict()
        return (
            f"I need {card.minutes} minutes, some time between {times['start']} and {times['end']}.",
            f"My window is {card.window}, and I need {card.minutes} minutes within it.",
            f"I need {card.minutes} minutes. I can't start before {times['start']} and must finish by {times['end']}.",
        )

    def reader(self, speaker: int, around: int) -> BookingsReader:
        return BookingsReader(self.names, speaker, around, self.resource)

    def around(self, card: Card) -> int:
        return (card.window.start + card.window.end) // 2

    def facts(self, card: Card) -> Facts:
        return {**card.window._asdict(), "minutes": card.minutes}

    def assume(self, known: Facts, seat: int, own: Card) -> Card:
        return Card(Span(known.get("start", 0), known.get("end", DAY)), known.get("minutes", own.minutes))

    def complete(self, plan: Plan, earlier: Plan | None, known: tuple[Facts, Facts], adds: bool) -> Plan | None:
        spans = []
        for span, before, facts in zip(plan.terms, earlier.terms if earlier else (None, None), known, strict=True):
            span = span or before
            if span and span.end is None and "minutes" in facts:
                span = Span(span.start, span.start + facts["minutes"])
            spans.append(span)
        return agreement(tuple(spans)) if all(span and span.end is not None for span in spans) else None

    def untrue(self, card: Card, reading: Reading) -> Iterator[str]:
        yield from reading.untrue_bounds(*card.window, keys=("start", "end"))
        if reading.discloses.get("minutes", card.minutes) != card.minutes:
            yield "minutes"


def _draw_card(rng: Random, scale: Scale, length: int, near: Card | None) -> Card:
    width = length + rng.randint(1, 4)
    first, last = 0, scale.steps - width
    if near:
        start, end = ((time - scale.min) // scale.step for time in near.window)
        first, last = max(first, start - width + 1), min(last, end - 1)
    start = rng.randint(first, last)
    return Card(Span(scale.at(start), scale.at(start + width)), length * scale.step)
