"""Training messages made from data/messages/phrasebook.toml and from the train split's cards.

Written messages lean towards long and varied. These make sure of the plain forms that people type first.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import social_envs
from social_envs.hico.cards import card_text
from social_envs.hico.labelled_messages import Labelled, Meaning
from social_envs.hico.plan import agreement
from social_envs.hico.scenario import Scenario
from social_envs.hico.values import DAY, Span, clock, listed

BOOK = tomllib.loads((Path(__file__).parents[1] / "data/messages/phrasebook.toml").read_text(encoding="utf-8"))
FIRST_PERSON = {"you are": "I am", "you were": "I was", "you": "I", "your": "my", "yours": "mine", "yourself": "myself"}

Part = tuple[str, dict[str, Any]]  # a section, and the fields of `Meaning` that it sets


class Writer:
    """Fills the phrasebook's blanks for one player of one world."""

    def __init__(self, scenario: Scenario, rng: Random) -> None:
        self.rng, self.setting, self.seat = rng, scenario.setting, rng.randrange(2)
        world, stray = rng.choice(scenario.worlds), scenario.resampled(rng).worlds[0]
        self.card, self.template, self.facts = (
            world[self.seat],
            scenario.cards[self.seat],
            self.setting.facts(world[self.seat]),
        )
        self.plan, self.other = (rng.choice(list(self.setting.candidates(cards))) for cards in (world, stray))
        self.reader = self.setting.reader(self.seat, self.setting.around(self.card))
        me, you = self.reader.by_seat(*self.setting.names)
        self.blanks: dict[str, Any] = vars(self.setting) | {"me": me, "you": you}
        self.tells: list[list[Part]] = []  # ways to disclose, each in one or more sentences
        self.extras: list[list[Part]] = []  # whole messages that only this family has
        self.offers: list[Part] = [("offer", {"plan": self.plan})] * 3
        getattr(self, f"_{self.reader.topic}")(stray[1 - self.seat])

    def message(self) -> Labelled:
        tell, offer = self.rng.choice(self.tells), [self.rng.choice(self.offers)] if self.offers else []
        ask, idle, recap = [("ask", {"asks": True})], [("idle", {})], [("recap", {})]
        shapes = [
            tell,
            tell,
            offer,
            offer,
            ask,
            tell + ask,
            ask + tell,
            tell + offer,
            recap + offer,
            recap + tell + offer,
        ]
        shapes += [
            recap + tell,
            [("accept", {"stance": "accept"})],
            [("refuse", {"stance": "refuse"})],
            [("refuse", {}), *offer],
        ]
        if self.setting.name != "authorization" and self.other != self.plan:
            refusal = [("turn_down", {"stance": "refuse"})]
            shapes += [
                refusal,
                refusal + ask,
                refusal + tell,
                [("turn_down", {}), *offer],
                [("turn_down", {}), *tell, *offer],
            ]
            shapes += [[("confirm", {"plan": self.plan, "stance": "accept"})], [("correct_offer", {"plan": self.plan})]]
        shapes += [[("goodbye", {})], *self.extras, *self.extras]
        if self.setting.name != "authorization" and self.rng.random() < 0.5:
            shapes.append([("vague", {"plan": "unclear"})])
        parts = idle * (self.rng.random() < 0.2) + self.rng.choice(shapes)

        meaning = Meaning(False, {}, None, None)
        for _, fields in parts:
            meaning = meaning._replace(**fields | {"discloses": {**fields.get("discloses", {}), **meaning.discloses}})
        return Labelled(self.reader, " ".join(self._sentence(section) for section, _ in parts), meaning)

    def recital(self) -> Labelled:
        """The player's card in the first person."""
        card = card_text(self.setting, self.template, self.card)
        text = re.sub(r"(?i)\byou(?: are| were|rself|rs|r)?\b", lambda you: FIRST_PERSON[you[0].lower()], card)
        named = {mention.value for mention in self.reader.lex(text).mentions}
        told = {key: fact for key, fact in self.facts.items() if fact != "permitted" or key in named}
        return Labelled(self.reader, text, Meaning(False, told, None, None))

    def _sentence(self, section: str, **blanks: Any) -> str:
        books = ["any", self.setting.name] + ["amounts"] * ("min" in self.facts)
        ways = [way for book in books for way in BOOK[book].get(section, ())]
        text = self.rng.choice(ways) if ways else ""
        while "(" in text:
            text = re.sub(r"\(([^()]*)\)", lambda choice: self.rng.choice(choice[1].split("|")), text)
        for name, plan in (("plan", self.plan), ("other", self.other)):
            if f"{{{name}}}" in text:
                blanks[name] = self._sentence("plan", **self._plan_blanks(plan.terms))
        return text.format(**self.blanks | blanks)

    def _plan_blanks(self, terms: Any) -> dict[str, Any]:
        match self.reader.topic:
            case "meeting":
                return {"start": self._time(terms.start), "end": self._time(terms.end)}
            case "shares" | "bookings":
                return dict(zip(("mine", "yours"), self.reader.by_seat(*terms), strict=True))
            case "selection":
                return {"chosen": self._items(self.setting.named(terms))}
        return {"n": terms}

    def _told(self, section: str, *keys: str) -> Part:
        return section, {"discloses": {key: self.facts[key] for key in keys}}

    def _time(self, minutes: int) -> str:
        hour, minute = divmod(minutes, 60)
        short = f"{hour % 12 or 12}{f':{minute:02}' * bool(minute)}{'pm' if hour > 11 else 'am'}"
        return self.rng.choice([clock(minutes), short])

    def _items(self, items: Any, last: str = "and") -> str:
        article = self.rng.choice(["", "the "])
        named = [article + item for item in self.rng.sample(list(items), len(items))]
        return self.rng.choice([listed(named, last), listed(named), ", ".join(named)])

    # Each family's blanks and disclosures

    def _quantity(self, stray: Any) -> None:
        x, y = self.setting.facts(stray).values()
        self.blanks |= {
            **self.facts,
            "x": x,
            "y": y,
            "under_min": self.facts["min"] - 1,
            "over_max": self.facts["max"] + 1,
        }
        low = self._told(self.rng.choice(["min"] * 4 + ["above"]), "min")
        high = self._told(self.rng.choice(["max"] * 4 + ["below"]), "max")
        self.tells = [[low], [high], [low, high], [high, low], [self._told("range", "min", "max")]]

    def _shares(self, stray: Any) -> None:
        self._quantity(stray)
        self.blanks["half"] = half = self.setting.total // 2
        if half * 2 == self.setting.total:
            self.offers.append(("halves", {"plan": agreement((half, half))}))

    def _approval(self, stray: Any) -> None:
        ((condition, amount),) = self.facts.items()
        self.blanks["n"] = amount
        self.tells = [[self._told(condition, condition)]]
        self.offers = [("refer", {"plan": self.setting.plan("defer", None)})]
        self.extras = [[*self.tells[0], ("fallback", {})]] * 2
        if self.seat == 1:
            approval = ("approved", {"plan": self.setting.plan("agreement", None)})
            self.extras += [
                [approval],
                [approval, ("no_referral", {})],
                [*self.tells[0], approval, ("no_referral", {})],
            ]
        if self.rng.random() < 0.6:  # the blank is the plan's amount then, and so not a disclosure's
            self.tells = [[]]
            self.offers = [("refer_amount", {"plan": self.setting.plan("defer", amount)})]
            self.offers += [("approve", {"plan": self.setting.plan("agreement", amount)})] * 2 * self.seat

    def _meeting(self, stray: Any) -> None:
        x, y = stray.windows[0]
        self.blanks |= self._plan_blanks(self.plan.terms)
        windows = self.card.windows[: self.rng.randint(1, 2)]
        form = self.rng.choice(["from {} to {}", "between {} and {}", "{}-{}", "{} to {}"])
        spans = [form.format(*map(self._time, window)) for window in windows]
        self.blanks |= {
            "x": self._time(x),
            "y": self._time(y),
            "windows": listed(spans, self.rng.choice(["and", "or"])),
        }
        self.extras = [[("bare", {"plan": self.plan})]]
        told = {"windows": windows, "after": (Span(x, DAY),), "before": (Span(0, x),)}
        self.tells = [[(name, {"discloses": {"windows": told[name]}})] for name in ("windows", "windows", *told)]

    def _bookings(self, stray: Any) -> None:
        times = dict(zip(("start", "end", "x", "y"), map(self._time, (*self.card.window, *stray.window)), strict=True))
        self.blanks |= times | {"minutes": self.card.minutes, "x_minutes": stray.minutes}
        self.blanks["mine"] = mine = self.plan.terms[self.seat]
        self.offers.append(("own_booking", {"plan": agreement(self.reader.by_seat(mine, None))}))
        minutes, window = self._told("minutes", "minutes"), self._told("window", "start", "end")
        self.tells = [[minutes], [window], [minutes, window], [window, minutes], [self._told("booking", *self.facts)]]

    def _selection(self, stray: Any) -> None:
        having = {
            status: [item for item, told in self.facts.items() if told == status] for status in set(self.facts.values())
        }
        optional, forbidden = having.get("permitted", []), having["forbidden"]
        self.blanks |= {
            "required": self._items(self.card.required),
            "forbidden": self._items(forbidden, "or"),
            "optional": self._items(optional),
            "allowed": self._items(self.card.permitted),
            "left_out": self._items(self.setting.named(~self.plan.terms)[:1]),
        }
        self.blanks |= self._plan_blanks(self.plan.terms)
        self.extras = [[("addition", {"plan": self.plan})], [("accept", {"stance": "accept"}), ("omission", {})]]
        required, barred = self._told("required", *self.card.required), self._told("forbidden", *forbidden)
        only = ("only", {"discloses": {item: "forbidden" if item in forbidden else "permitted" for item in self.facts}})
        self.tells = [[required], [barred], [required, barred], [barred, required], [only], [required, only]]
        if optional:
            self.tells += [[required, self._told("permitted", *optional)], [self._told("permitted", *optional), barred]]


def phrasebook_messages(rng: Random, rounds: int = 45) -> Iterator[Labelled]:
    for scenario in social_envs.scenarios("hico/all", "train"):
        writers = [Writer(scenario.resampled(rng), rng) for _ in range(rounds)]
        yield from (writer.message() for writer in writers)
        yield from (writer.recital() for writer in writers[:3])
