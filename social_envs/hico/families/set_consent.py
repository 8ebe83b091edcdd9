"""The players pick exactly the items that either requires, provided that both permit them all."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from social_envs.gamekit.records import strict_object
from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import Plan, Rule, agreement
from social_envs.hico.reading.lexer import confusable
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.reading.selections import SelectionReader
from social_envs.hico.records import term, to_json
from social_envs.hico.scale import Scale
from social_envs.hico.values import Names, listed, spelt_as

MOST_ITEMS = 1000


@dataclass(frozen=True)
class Card(Table):
    required: Names
    permitted: Names


@dataclass(frozen=True)
class SetConsent(Family[Card]):
    """A selection is a bit mask over `items`, so that the rules serve arrays too."""

    items: Names

    name = "set-consent"
    card_types = (Card, Card)
    scaled = False

    def mask(self, items: Any) -> Any:
        return sum(1 << self.items.index(item) for item in items) if isinstance(items, tuple | frozenset) else items

    def named(self, mask: int) -> tuple[str, ...]:
        return tuple(item for bit, item in enumerate(self.items) if mask >> bit & 1)

    def __post_init__(self) -> None:
        if len(self.items) > MOST_ITEMS:
            raise ValueError(f"there are {len(self.items):,} items; give at most {MOST_ITEMS:,}")
        if alike := confusable(self.items):
            raise ValueError(f"in a talk, the items {alike[0]!r} and {alike[1]!r} can't be told apart; rename one")

    def own_rules(self, seat: int, card: Card, plan: Plan) -> Iterator[Rule]:
        missing, barred = self.mask(card.required) & ~plan.terms, plan.terms & ~self.mask(card.permitted)
        yield Rule(missing == 0, lambda: f"{self.names[seat]} requires {listed(self.named(missing))}")
        yield Rule(barred == 0, lambda: f"{self.names[seat]} doesn't permit {listed(self.named(barred))}")

    def rules(self, world: Pair[Card], plan: Plan) -> Iterator[Rule]:
        yield from super().rules(world, plan)
        extra = plan.terms & ~self._required(world)
        yield Rule(extra == 0, lambda: f"neither requires {listed(self.named(extra))}")

    def candidates(self, world: Pair[Card]) -> list[Plan]:
        return [agreement(self._required(world))]

    def _required(self, world: Pair[Card]) -> Any:
        return self.mask(world[0].required) | self.mask(world[1].required)

    def checked(self, card: Card) -> Card:
        required, permitted = self._selection(card.required), self._selection(card.permitted)
        if barred := required & ~permitted:
            raise ValueError(f"it requires {listed(self.named(barred))} without permitting it; add it to permitted")
        return Card(self.named(required), self.named(permitted))

    def _selection(self, names: Iterable[object]) -> int:
        chosen = frozenset(spelt_as(self.items, names))
        if unknown := chosen.difference(self.items):
            raise ValueError(f"{min(unknown)!r:.40} is not one of the items ({', '.join(self.items):.300})")
        return int(self.mask(chosen))

    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[Card, Card, Card]:
        sought, first, second, barred, *spare = (
            1 << bit for bit in rng.sample(range(len(self.items)), len(self.items))
        )
        everything = (1 << len(self.items)) - 1
        needs, bans = [sought, 0], [barred, 0]  # the seeker's, then the holder's
        for item in spare:
            lists, seat = rng.choice([needs, bans]), rng.randrange(2)
            if lists[seat].bit_count() < (2 if seat == 0 else 1) and rng.random() < 0.6:
                lists[seat] |= item

        def card(required: int, banned: int) -> Card:
            return Card(self.named(required), self.named(everything & ~banned))

        holder_bans = bans[1] or barred
        if not no_deal:
            held = [card(needs[1] | item, holder_bans) for item in (first, second)]
        elif rng.random() < 0.5:  # the holder requires what the seeker bars
            held = [card(needs[1] | item, bans[1] or second) for item in (first, barred)]
        else:  # or bars what the seeker requires
            held = [card(needs[1] | first, bans[1] | item) for item in (second, sought)]
        lower, higher = sorted(held, key=lambda card: (self.mask(card.required), self.mask(card.permitted)))
        return card(needs[0], bans[0]), lower, higher

    def scale_for(self, cards: Iterable[Card]) -> Scale:
        return Scale(0, len(self.items), 1)

    def check_scale(self, scale: Scale) -> None:
        if len(self.items) < 4:
            raise ValueError("drawing conditions takes at least 4 items")

    def terms_schema(self) -> dict[str, Any]:
        item = {"type": "string", "enum": list(self.items)}
        return strict_object({"items": {"type": "array", "items": item, "maxItems": len(self.items)}})

    def terms_form(self) -> str:
        return f'{{"items": [<those chosen from {", ".join(map(to_json, self.items))}>]}}'

    def parse_terms(self, terms: Mapping[str, Any]) -> int:
        if not isinstance(items := term(terms, "items"), list):
            raise ValueError("'items' is not a list")
        return self._selection(items)

    def dump_terms(self, terms: int) -> dict[str, Any]:
        return {"items": list(self.named(terms))}

    sentences: ClassVar = {"required": "You require {required}.", "permitted": "You permit only {permitted}."}
    synonyms: ClassVar = {"forbidden": "permitted"}
    questions = (
        "Which items do you require, and which do you rule out?",
        "What do you need, and what can't you allow?",
        "Could you tell me your requirements and restrictions?",
    )

    def goal(self) -> str:
        return (
            f"The items are: {', '.join(self.items)}. Choose exactly those that either of you requires, "
            "or decline if one of you requires an item that the other doesn't permit."
        )

    def wording(self, card: Card) -> dict[str, str]:
        return super().wording(card) | {"forbidden": listed(self._forbidden(card))}

    def _forbidden(self, card: Card) -> tuple[str, ...]:
        return self.named(~self.mask(card.permitted))

    def describe(self, plan: Plan) -> str:
        return f"just {listed(self.named(plan.terms))}" if plan.terms else "none of the items"

    def disclosures(self, card: Card) -> tuple[str, ...]:
        required, forbidden = listed(card.required), listed(self._forbidden(card), "or")
        needs = [f"I require {required}", f"I need {required}", f"I must have {required}"]
        bans = [f"I can't allow {forbidden}", f"I won't permit {forbidden}"]
        if card.permitted and not card.required:  # the listener knows enough only once each item has been named
            needs = [f"I require nothing. {way} {listed(card.permitted)}" for way in ("I'm fine with", "I permit")]
        if not self._forbidden(card):
            bans = ["there is nothing that I won't permit"]
            if card.required:  # a longer list with no ban beside it would sound like a plan
                in_threes = [listed(card.required[n : n + 3]) for n in range(0, len(card.required), 3)]
                needs = [". ".join(f"I must have {some}" for some in in_threes)]
        return tuple(f"{need}, and {ban}." for need in needs for ban in bans)

    def reader(self, speaker: int, around: int) -> SelectionReader:
        return SelectionReader(self.names, speaker, self.items)

    def facts(self, card: Card) -> Facts:
        return {
            item: "required" if item in card.required else "permitted" if item in card.permitted else "forbidden"
            for item in self.items
        }

    def assume(self, known: Facts, seat: int, own: Card) -> Card:
        return Card(
            tuple(item for item in self.items if known.get(item) == "required"),
            tuple(item for item in self.items if known.get(item) != "forbidden"),
        )

    def knows_enough(self, known: Facts, own: Card) -> bool:
        return "required" in known.values() or len(known) == len(self.items)

    def learn(self, known: Facts, reading: Reading) -> Facts:
        # "I'm fine with it" doesn't take back "I need it", but a correction does.
        needed = {item for item, told in known.items() if told == "required"}
        if reading.corrects and not reading.adds and "required" in reading.discloses.values():
            known, needed = {**known, **dict.fromkeys(needed, "permitted")}, set()
        weaker = {item for item in needed - reading.firm if reading.discloses.get(item) == "permitted"}
        return {**known, **{item: told for item, told in reading.discloses.items() if item not in weaker}}

    def complete(self, plan: Plan, earlier: Plan | None, known: tuple[Facts, Facts], adds: bool) -> Plan | None:
        only_new_items = earlier and not plan.terms & earlier.terms
        return agreement(plan.terms | earlier.terms) if earlier and adds and only_new_items else plan

    def untrue(self, card: Card, reading: Reading) -> Iterator[str]:
        true = self.facts(card)
        for item, told in reading.discloses.items():
            if item in reading.firm and (told == "forbidden") != (true[item] == "forbidden"):
                yield item

    def tells_apart(self, known: Facts, card: Card, twin: Card) -> bool:
        true, other = self.facts(card), self.facts(twin)
        if card.required != twin.required:
            return {item for item, told in known.items() if told == "required"} == set(card.required)
        return any(true[item] != other[item] and told == true[item] for item, told in known.items())
