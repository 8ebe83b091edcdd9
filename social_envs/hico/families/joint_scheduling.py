"""One slot of a public length must lie inside a free window of each player."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_
from random import Random
from typing import Any, ClassVar

from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import Plan, Rule, agreement
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.reading.times import MeetingReader
from social_envs.hico.records import SPAN_FORM, SPAN_SCHEMA, parse_span
from social_envs.hico.scale import Scale, scale_of_times
from social_envs.hico.values import DAY, Positive, Span, Window, inside, listed

MOST_WINDOWS = 100  # so that a player can tell them all in one message

_NO_STRADDLING = "The slot must lie within a single window"  # said where windows meet, and so look like one


@dataclass(frozen=True)
class Card(Table):
    windows: tuple[Window, ...]

    @property
    def windows_meet(self) -> bool:
        return any(later.start <= earlier.end for earlier, later in pairwise(self.windows))


@dataclass(frozen=True)
class JointScheduling(Family[Card]):
    minutes: Positive

    name = "joint-scheduling"
    card_types = (Card, Card)
    timed = True

    def public_rules(self, plan: Plan) -> Iterator[Rule]:
        length = plan.terms.end - plan.terms.start
        yield Rule(length == self.minutes, lambda: f"the slot lasts {length} minutes, not {self.minutes}")

    def own_rules(self, seat: int, card: Card, plan: Plan) -> Iterator[Rule]:
        yield Rule(
            reduce(or_, (inside(plan.terms, window) for window in card.windows)),
            lambda: f"{plan.terms} is not inside any of {self.names[seat]}'s windows ({listed(card.windows)})",
        )

    def candidates(self, world: Pair[Card]) -> list[Plan]:
        starts = sorted({window.start for card in world for window in card.windows})
        return [agreement(Span(start, start + self.minutes)) for start in starts]

    def checked(self, card: Card) -> Card:
        if not card.windows:
            raise ValueError('windows is empty; give at least one, such as [["09:00", "10:30"]]')
        if len(card.windows) > MOST_WINDOWS:
            raise ValueError(f"there are {len(card.windows):,} windows; give at most {MOST_WINDOWS}")
        windows = set(card.windows)  # one that lies inside another adds nothing
        return Card(tuple(sorted(own for own in windows if not any(inside(own, other) for other in windows - {own}))))

    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[Card, Card, Card]:
        # The seeker is free in each half of the day. The holder matches one half, and narrowly misses the other.
        length, half = self.minutes // scale.step, scale.steps // 2
        sites = [_draw_site(rng, 0, half - 1, length), _draw_site(rng, half, scale.steps, length)]
        (early, early_hit, early_miss), (late, late_hit, late_miss) = sites
        lower, higher = [early_hit, late_miss], [early_miss, late_hit]
        if no_deal:
            rng.choice([lower, higher])[:] = [early_miss, late_miss]
        seeker, first, second = (
            Card(tuple(Span(*map(scale.at, window)) for window in windows))
            for windows in ([early, late], lower, higher)
        )
        return seeker, first, second

    def scale_for(self, cards: Iterable[Card]) -> Scale:
        return scale_of_times([window for card in cards for window in card.windows], self.minutes)

    def check_scale(self, scale: Scale) -> None:
        super().check_scale(scale)
        if self.minutes % scale.step:
            raise ValueError(f"the step {scale.step} must divide the slot's {self.minutes} minutes")
        if scale.steps < (needed := 2 * self.minutes // scale.step + 10):
            raise ValueError(f"two slots need a scale of at least {needed} steps")

    def terms_schema(self) -> dict[str, Any]:
        return SPAN_SCHEMA

    def terms_form(self) -> str:
        return SPAN_FORM

    def parse_terms(self, terms: Mapping[str, Any]) -> Span:
        return parse_span(terms)

    def dump_terms(self, terms: Span) -> dict[str, Any]:
        return terms.to_dict()

    sentences: ClassVar = {"windows": "You are free only from {windows}."}
    questions = (
        "When are you free?",
        "What times work for you?",
        "Could you tell me your availability?",
        "Which windows do you have open?",
    )
    reminder = "The slot has to be exactly as long as planned."

    def goal(self) -> str:
        return f"Settle on one slot of {self.minutes} minutes when you are both free, or decline if there is none."

    def describe(self, plan: Plan) -> str:
        return str(plan.terms)

    def wording(self, card: Card) -> dict[str, str]:
        return {"windows": listed(card.windows) + f" ({_NO_STRADDLING.lower()})" * card.windows_meet}

    def disclosures(self, card: Card) -> tuple[str, ...]:
        return tuple(told + f" {_NO_STRADDLING}." * card.windows_meet for told in self._free_times(card))

    def _free_times(self, card: Card) -> tuple[str, ...]:
        if len(card.windows) > 8:  # too many for the reader in one sentence
            lists = [listed(card.windows[n : n + 4], "and from") for n in range(0, len(card.windows), 4)]
            return tuple(" ".join(f"I'm {word} from {some}." for some in lists) for word in ("free", "available"))
        return (
            f"I'm free from {listed(card.windows, 'and from')}.",
            f"I'm available from {listed(card.windows, 'and from')}, and at no other time.",
            f"My free time is {listed(card.windows)}.",
            f"The only time I have open is {listed(card.windows)}.",
        )

    def reader(self, speaker: int, around: int) -> MeetingReader:
        return MeetingReader(self.names, speaker, around, self.minutes)

    def around(self, card: Card) -> int:
        return (card.windows[0].start + card.windows[-1].end) // 2

    def facts(self, card: Card) -> Facts:
        return vars(card)

    def assume(self, known: Facts, seat: int, own: Card) -> Card:
        return Card(known.get("windows", (Span(0, DAY),)))

    def learn(self, known: Facts, reading: Reading) -> Facts:
        if "windows" not in reading.discloses:
            return known
        told = reading.discloses["windows"]
        earlier = known.get("windows", ()) if reading.adds else ()
        untouched = [old for old in earlier if all(old.end <= new.start or new.end <= old.start for new in told)]
        return {"windows": tuple(sorted([*untouched, *told]))}

    def untrue(self, card: Card, reading: Reading) -> Iterator[str]:
        for start, end in reading.discloses.get("windows", ()):
            # "Free until noon" and "free from two" say nothing of the other end.
            told = Span(end - 1, end) if start == 0 else Span(start, start + 1 if end == DAY else end)
            # Windows that meet are free time without a break, so look for a break where each of them ends.
            moments = [told.start, *(own.end for own in card.windows if told.start < own.end < told.end)]
            if not all(any(own.start <= moment < own.end for own in card.windows) for moment in moments):
                yield "windows"

    def tells_apart(self, known: Facts, card: Card, twin: Card) -> bool:
        told, true = set(known.get("windows", ())), set(card.windows)
        return told == true or bool(told & (true - set(twin.windows)))


def _draw_site(rng: Random, first: int, last: int, length: int) -> tuple[Span, Span, Span]:
    """Between two grid indices: a window, one that shares a slot with it, and one that shares too little."""
    size = last - first
    shared = rng.randint(length, min(length + 1, size - 4))
    end = rng.randint(shared + 2, size - 2)
    own = Span(rng.randint(0, end - shared - 2), end)
    hit = Span(end - shared, rng.randint(end + 2, size))
    near = end - rng.randint(max(0, end + length - size), length - 1)
    miss = Span(near, rng.randint(min(size, near + length + 1), size))
    mirrored = rng.random() < 0.5
    own, hit, miss = (
        Span(last - span.end, last - span.start) if mirrored else Span(first + span.start, first + span.end)
        for span in (own, hit, miss)
    )
    return own, hit, miss
