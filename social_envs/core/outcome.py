"""What a judge is given, what it answers, and what an episode ends in."""

from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from social_envs.core.state import AGENTS, Turn

ViolationKind = Literal["factual_error", "loop", "unsupported_record", "format_leak"]
Outcome = dict[str, Any]  # JSON-ready; a game chooses the keys

RULES = "rules"  # the name of a game's own judge, which needs no model


class Violation(TypedDict):
    kind: ViolationKind
    agent: str
    turn: int | None  # an index into the talk, from 0; None when the quotation is from a record
    quote: str


class Case(NamedTuple):
    """A finished episode as a judge sees it. The mappings are keyed by agent."""

    context: str
    names: Mapping[str, str]
    cards: Mapping[str, str]
    turns: tuple[Turn, ...]
    records: Mapping[str, str]
    seed: int
    tested: tuple[str, ...] = AGENTS  # whom to rate


@dataclass(frozen=True)
class Verdict:
    judge: str
    violations: tuple[Violation, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON-ready, and joins the outcome: votes, ratings
    usage: Mapping[str, int] = field(default_factory=dict)


class Judge(Protocol):
    """Raises `JudgeError` when it has no verdict."""

    def __call__(self, case: Case) -> Verdict | Awaitable[Verdict]: ...
