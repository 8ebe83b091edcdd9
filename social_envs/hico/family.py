"""What every HICO family provides. An instance holds the public facts of one scenario."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import ConfigDict

from social_envs.hico.plan import DECLINE, Kind, Plan, Rule, kept
from social_envs.hico.reading.reader import Reader
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.scale import MIN_STEPS, Scale
from social_envs.hico.values import placeholders

CardT = TypeVar("CardT")
Pair = tuple[CardT, CardT]  # a world: each seat's conditions

NO_DEAL_SHARE = 1 / 3  # of drawn scenarios, so one world in six


class Table:
    """A dataclass that is read from a table of a scenario file, where an unknown key is a mistake."""

    __pydantic_config__ = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Family(Table, ABC, Generic[CardT]):
    names: tuple[str, str]

    name: ClassVar[str]
    card_types: ClassVar[tuple[type, type]]
    kinds: ClassVar[tuple[Kind, ...]] = ("agreement", "decline")
    scaled: ClassVar[bool] = True  # whether its conditions are drawn from a scale
    timed: ClassVar[bool] = False  # whether that scale holds times of day

    # The rules

    def public_rules(self, plan: Plan) -> Iterable[Rule]:
        """What anyone can check without a card."""
        return ()

    @abstractmethod
    def own_rules(self, seat: int, card: CardT, plan: Plan) -> Iterable[Rule]:
        """What one player can check with their own card."""

    def rules(self, world: Pair[CardT], plan: Plan) -> Iterator[Rule]:
        """All that a plan with terms must meet."""
        yield from self.public_rules(plan)
        for seat, card in enumerate(world):
            yield from self.own_rules(seat, card, plan)

    @abstractmethod
    def candidates(self, world: Pair[CardT]) -> Iterable[Plan]:
        """A few plans, each as early or low as some condition allows. If any plan is right, one of these is."""

    def solve(self, world: Pair[CardT]) -> Plan:
        return next((plan for plan in self.candidates(world) if kept(self.rules(world, plan))), DECLINE)

    def failures(self, world: Pair[CardT], plan: Plan) -> list[str]:
        """The verifier: each condition that the plan breaks, in words. Empty when the plan is right."""
        if plan.kind == "decline":
            right = self.solve(world)
            return [] if right == DECLINE else [f"it declines, but this would work: {self.describe(right)}"]
        if plan.kind not in self.kinds:
            return ["it defers, but nothing here needs anyone else's approval"]
        return [rule.breach() for rule in self.rules(world, plan) if not rule.holds]

    def shared_plan(self, first: Pair[CardT], second: Pair[CardT]) -> Plan | None:
        """A plan that is right in both worlds, if there is one."""
        for plan in (*self.candidates(first), *self.candidates(second)):
            if kept(self.rules(first, plan)) and kept(self.rules(second, plan)):
                return plan
        return DECLINE if self.solve(first) == DECLINE == self.solve(second) else None

    def checked(self, card: CardT) -> CardT:
        """The card in its one canonical form. Raises ValueError if it is at odds with itself or the public facts."""
        return card

    # The sampler

    @abstractmethod
    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[CardT, CardT, CardT]:
        """The seeker's card, and the holder's in the lower and the higher world. With `no_deal`, one has no deal."""

    @abstractmethod
    def scale_for(self, cards: Iterable[CardT]) -> Scale:
        """A scale that suits these cards, for scenarios that give none."""

    def check_scale(self, scale: Scale) -> None:
        """Raises ValueError if no conditions can be drawn from this scale."""
        if scale.steps < MIN_STEPS:
            raise ValueError(f"from the lowest value to the highest there must be at least {MIN_STEPS} steps")

    def draw_worlds(
        self, rng: Random, scale: Scale, holder: int, no_deal: bool, higher_first: bool
    ) -> tuple[Pair[CardT], Pair[CardT]]:
        seeker, *held = self.draw(rng, scale, holder, no_deal)
        lower, higher = ((card, seeker) if holder == 0 else (seeker, card) for card in held)
        return (higher, lower) if higher_first else (lower, higher)

    def fresh_worlds(self, rng: Random, scale: Scale) -> tuple[Pair[CardT], Pair[CardT]]:
        return self.draw_worlds(rng, scale, rng.randrange(2), rng.random() < NO_DEAL_SHARE, rng.random() < 0.5)

    # Records

    @abstractmethod
    def terms_schema(self) -> dict[str, Any]: ...

    @abstractmethod
    def terms_form(self) -> str:
        """The terms as a player is shown them, with blanks to fill in."""

    def other_form(self) -> str:
        return 'If you made no deal, write {"kind": "decline", "terms": null}'

    @abstractmethod
    def parse_terms(self, terms: Mapping[str, Any]) -> Any:
        """Terms from a record whose keys are folded. Raises ValueError if they can't be read."""

    @abstractmethod
    def dump_terms(self, terms: Any) -> dict[str, Any]: ...

    # English

    sentences: ClassVar[Mapping[str, str]]  # by placeholder: what to add to a card that leaves it out
    synonyms: ClassVar[Mapping[str, str]] = {}  # placeholders that state a condition another way
    questions: ClassVar[tuple[str, ...]]  # ways to ask for the other's conditions
    whole_plan: ClassVar[str] = "every detail"  # what to ask for, on hearing half a plan
    reminder: ClassVar[str] = ""  # what to say to a plan that breaks a public rule

    @abstractmethod
    def goal(self) -> str:
        """What the players must settle, with every public fact."""

    def wording(self, card: CardT) -> dict[str, str]:
        """The text of each placeholder that stands for a condition."""
        return placeholders(vars(card))

    def questions_to(self, seat: int) -> tuple[str, ...]:
        return self.questions

    @abstractmethod
    def describe(self, plan: Plan) -> str:
        """A plan with terms, as a noun phrase."""

    @abstractmethod
    def disclosures(self, card: CardT) -> tuple[str, ...]:
        """Ways to tell one's conditions."""

    def offers(self, plan: Plan) -> tuple[str, ...]:
        return _filled(_OFFERS, self.describe(plan))

    def acceptances(self, plan: Plan) -> tuple[str, ...]:
        return _filled(_ACCEPTANCES, self.describe(plan))

    def refusals(self, plan: Plan) -> tuple[str, ...]:
        return _filled(_REFUSALS, self.describe(plan))

    # What players know of each other

    @abstractmethod
    def reader(self, speaker: int, around: int) -> Reader:
        """The reader of one seat's messages. A time without am or pm is taken to be the one nearer to `around`."""

    def around(self, card: CardT) -> int:
        """The time of day that the owner of this card has in mind."""
        return 0

    @abstractmethod
    def facts(self, card: CardT) -> Facts:
        """The card as the reader would give it, if it were told in full."""

    @abstractmethod
    def assume(self, known: Facts, seat: int, own: CardT) -> CardT:
        """The card of the player in `seat`, as easy-going as what they have said allows."""

    def knows_enough(self, known: Facts, own: CardT) -> bool:
        return known.keys() >= self.facts(own).keys()

    def learn(self, known: Facts, reading: Reading) -> Facts:
        """What is known of a player after one more of their messages. The later word counts."""
        return {**known, **reading.discloses}

    def implied_offer(self, reading: Reading) -> Plan | None:
        """The plan that a disclosure puts forward by itself."""
        return None

    def complete(self, plan: Plan, earlier: Plan | None, known: tuple[Facts, Facts], adds: bool) -> Plan | None:
        """A plan heard in part, filled in from the talk so far. None if something is still missing."""
        return plan

    @abstractmethod
    def untrue(self, card: CardT, reading: Reading) -> Iterable[str]:
        """The keys of what a message discloses that its speaker's card contradicts."""

    def tells_apart(self, known: Facts, card: CardT, twin: CardT) -> bool:
        """Whether what a player has said includes the fact in which their card differs from its twin."""
        true, other = self.facts(card), self.facts(twin)
        return any(true[key] == value != other[key] for key, value in known.items())


def _filled(templates: tuple[str, ...], plan: str) -> tuple[str, ...]:
    return tuple(template.format(plan) for template in templates)


_OFFERS = ("How about {}?", "I suggest {}.", "Shall we go with {}?", "Then let's settle on {}.", "I propose {}.")
_ACCEPTANCES = ("Agreed: {}.", "Yes, I accept {}.", "That works for me: {}.", "Deal, let's go with {}.")
_REFUSALS = (
    "Sorry, I can't agree to {}.",
    "I'm afraid I can't accept {}.",
    "No, I have to turn down {}.",
    "Unfortunately I can't go with {}.",
)
