"""A plan, and the rules that it is held to."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

Kind = Literal["agreement", "decline", "defer"]


class Plan(NamedTuple):
    kind: Kind
    terms: Any = None  # hashable, in the family's own form


DECLINE = Plan("decline")


def agreement(terms: Any) -> Plan:
    return Plan("agreement", terms)


class Rule(NamedTuple):
    holds: bool  # an array, when cards and terms hold arrays
    breach: Callable[[], str]  # put into words only when needed


def kept(rules: Iterable[Rule]) -> bool:
    return all(rule.holds for rule in rules)
