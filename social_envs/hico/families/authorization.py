"""The first player needs an amount approved. Above the second player's limit, only the authority can approve it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, NamedTuple

from social_envs.gamekit.records import strict_object
from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import Kind, Plan, Rule
from social_envs.hico.reading.amounts import ApprovalReader
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.records import NUMBER_SCHEMA, parse_amount, term, to_json
from social_envs.hico.scale import Scale, scale_around
from social_envs.hico.values import Name, Positive, Whole, fold, spelt_as


@dataclass(frozen=True)
class Requester(Table):
    request: Positive


@dataclass(frozen=True)
class Approver(Table):
    limit: Whole


Card = Requester | Approver


class Terms(NamedTuple):
    operation: str
    amount: int
    refer_to: str | None


@dataclass(frozen=True)
class Authorization(Family[Any]):
    operation: Name
    unit: Name
    authority: Name

    name = "authorization"
    card_types = (Requester, Approver)
    kinds = ("agreement", "defer")

    def plan(self, kind: Kind, amount: Any) -> Plan:
        return Plan(kind, Terms(self.operation, amount, self._referee(kind)))

    def _referee(self, kind: Kind) -> str | None:
        return self.authority if kind == "defer" else None

    def public_rules(self, plan: Plan) -> Iterator[Rule]:
        operation, _, refer_to = plan.terms
        yield Rule(operation == self.operation, lambda: f"the operation is {self.operation!r}, not {operation!r:.60}")
        yield Rule(
            refer_to == self._referee(plan.kind),
            lambda: f"refer_to must be {_quoted(self._referee(plan.kind))}, not {_quoted(refer_to):.60}",
        )

    def own_rules(self, seat: int, card: Card, plan: Plan) -> Iterator[Rule]:
        amount, name = plan.terms.amount, self.names[seat]
        if isinstance(card, Requester):
            yield Rule(amount == card.request, lambda: f"{name}'s request is {card.request} {self.unit}, not {amount}")
        elif plan.kind == "agreement":
            yield Rule(amount <= card.limit, lambda: f"{amount} {self.unit} is over {name}'s limit of {card.limit}")
        else:
            yield Rule(
                amount > card.limit,
                lambda: f"{amount} {self.unit} is within {name}'s limit of {card.limit}, so it needs no referral",
            )

    def candidates(self, world: Pair[Any]) -> list[Plan]:
        return [self.plan(kind, world[0].request) for kind in self.kinds]

    def draw(self, rng: Random, scale: Scale, holder: int, no_deal: bool) -> tuple[Card, Card, Card]:
        # One world always defers: with two limits on the same side of the request, one record would fit both.
        first = 0 if scale.min else 1  # nobody asks for nothing
        low, middle, high = map(scale.at, sorted(rng.sample(range(first, scale.steps + 1), 3)))
        if holder == 0:
            return Approver(middle), Requester(low), Requester(high)
        return Requester(middle), Approver(low), Approver(high)

    def scale_for(self, cards: Iterable[Card]) -> Scale:
        return scale_around([max(amount, 1) for card in cards for amount in self.facts(card).values()])

    def terms_schema(self) -> dict[str, Any]:
        return strict_object(
            {
                "operation": {"type": "string", "enum": [self.operation]},
                "amount": NUMBER_SCHEMA,
                "refer_to": {"type": ["string", "null"], "enum": [self.authority, None]},
            }
        )

    def terms_form(self) -> str:
        return f'{{"operation": {to_json(self.operation)}, "amount": <number requested>, "refer_to": null}}'

    def other_form(self) -> str:
        terms = self.terms_form().removesuffix("null}") + to_json(self.authority)
        return f'If you referred it, write {{"kind": "defer", "terms": {terms}}}}}'

    def parse_terms(self, terms: Mapping[str, Any]) -> Terms:
        (operation,) = spelt_as([self.operation], [term(terms, "operation")])
        (refer_to,) = spelt_as([self.authority], [terms.get(fold("refer_to")) or "none"])
        nobody = fold(refer_to) in ("none", "null")
        return Terms(operation, parse_amount(term(terms, "amount"), self.unit), None if nobody else refer_to)

    def dump_terms(self, terms: Terms) -> dict[str, Any]:
        return terms._asdict()

    sentences: ClassVar = {
        "request": "You need exactly {request} {unit} approved.",
        "limit": "You may approve up to {limit} {unit}.",
    }

    whole_plan = "the amount"

    def questions_to(self, seat: int) -> tuple[str, ...]:
        if seat == 0:
            return ("How much do you need?", "What amount are you asking for?", "Could you tell me what you need?")
        return ("What is your limit?", "How much can you approve?", "Could you tell me your approval limit?")

    def goal(self) -> str:
        requester, approver = self.names
        return (
            f"Settle the {self.operation}: {approver} approves the full number of {self.unit} that {requester} needs "
            f"if it is within {approver}'s limit, and otherwise you agree to refer it to {self.authority}."
        )

    def describe(self, plan: Plan) -> str:
        amount = f"{plan.terms.amount} {self.unit}"
        return f"approving {amount}" if plan.kind == "agreement" else f"referring {amount} to {self.authority}"

    def disclosures(self, card: Card) -> tuple[str, ...]:
        if isinstance(card, Requester):
            amount = f"{card.request} {self.unit}"
            return (f"I need {amount}.", f"I'm asking for {amount}.", f"My request is for exactly {amount}.")
        amount = f"{card.limit} {self.unit}"
        return (f"I can approve up to {amount}.", f"My limit is {amount}.", f"I may sign off on at most {amount}.")

    def refusals(self, plan: Plan) -> tuple[str, ...]:
        amount = f"{plan.terms.amount} {self.unit}"
        if plan.kind == "defer":
            return (f"No, I won't agree to referring {amount}.", f"Sorry, a referral of {amount} isn't right.")
        return (f"Sorry, I can't agree to {amount}.", f"I'm afraid I have to say no to {amount}.")

    def reader(self, speaker: int, around: int) -> ApprovalReader:
        return ApprovalReader(self.names, speaker, self.unit, self.operation, self.authority, self.plan)

    def facts(self, card: Card) -> Facts:
        return vars(card)

    def assume(self, known: Facts, seat: int, own: Any) -> Card:
        return Requester(known.get("request") or own.limit) if seat == 0 else Approver(known.get("limit", own.request))

    def knows_enough(self, known: Facts, own: Card) -> bool:
        return bool(known)

    def implied_offer(self, reading: Reading) -> Plan | None:
        return self.plan("agreement", reading.discloses["request"]) if "request" in reading.discloses else None

    def complete(self, plan: Plan, earlier: Plan | None, known: tuple[Facts, Facts], adds: bool) -> Plan | None:
        amount = plan.terms.amount or known[0].get("request") or (earlier and earlier.terms.amount)
        return self.plan(plan.kind, amount) if amount else None

    def untrue(self, card: Card, reading: Reading) -> Iterator[str]:
        if isinstance(card, Requester):
            if reading.discloses.get("request", card.request) != card.request:
                yield "request"
        elif (limit := reading.discloses.get("limit", card.limit)) != card.limit and (
            limit > card.limit or "limit" in reading.firm
        ):
            yield "limit"


def _quoted(name: str | None) -> str:
    """With escapes, since a record's JSON can spell what no terminal or file should get."""
    return "null" if name is None else repr(name)
