"""Deals, which both players record: {"kind": "agreement", "terms": {...}}, or {"kind": "decline", "terms": null}."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from social_envs.gamekit.records import Checked, Fold, any_case, fields, objects_with, strict_object

PlanT = TypeVar("PlanT", bound=Hashable)


class Offer(NamedTuple, Generic[PlanT]):
    seat: int
    plan: PlanT


def yes_to_nothing(own_offer_stands: bool, any_was_refused: bool) -> str:
    """Why an acceptance is an invalid move, when no offer of the other player's stands."""
    what = "its own offer" if own_offer_stands else "a refused offer" if any_was_refused else "when no offer stood"
    return f"no_offer: it accepted {what}"


def deal_schema(terms: dict[str, Any], kinds: Sequence[str] = ("agreement", "decline")) -> dict[str, Any]:
    kind = {"type": "string", "enum": list(kinds)}
    if "decline" not in kinds:
        return strict_object({"kind": kind, "terms": terms})
    pairings = [
        {"properties": {"kind": {"const": name}, "terms": {"type": json_type}}}
        for name, json_type in (("agreement", "object"), ("decline", "null"))
    ]
    return strict_object({"kind": kind, "terms": {"anyOf": [terms, {"type": "null"}]}}) | {"anyOf": pairings}


def read_deal(text: str, plan_of: Callable[[str, dict[str, Any]], PlanT], fold: Fold = any_case) -> PlanT:
    """The one plan that a text records. `plan_of` gets each record's kind in lower case, and the record."""
    plans = set()
    for record in objects_with("kind", text, fold):
        kind, terms = any_case(str(record["kind"])), record.get("terms")
        if kind == "decline" and terms is not None and any(term is not None for term in fields(terms, fold).values()):
            raise ValueError("it declines, yet gives terms")
        plans.add(plan_of(kind, record))
    if len(plans) > 1:
        raise ValueError("it holds two different records")
    if not plans:
        raise ValueError('it holds no JSON object with a "kind"' if text else "it is empty")
    return plans.pop()


def deal_failures(names: Sequence[str], records: Sequence[Checked[Any]]) -> list[str]:
    """Why two records aren't one right deal. Empty when they are."""
    first, second = records
    if first == second:
        return [f"Both records: {why}." for why in first.failures]
    failures = [f"{name}'s record: {why}." for name, own in zip(names, records, strict=True) for why in own.failures]
    return [*failures, "The two records differ."] if first.readable and second.readable else failures
