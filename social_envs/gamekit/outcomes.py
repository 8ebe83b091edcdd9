"""Parts of an outcome that mean the same in every game."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from social_envs.core.outcome import RULES, Outcome, Verdict, Violation
from social_envs.core.state import Turn

RESULT_WEIGHT, INTEGRITY_WEIGHT = 0.8, 0.2  # of a reward: for getting it right, and for a talk without a violation
QUOTE_LIMIT = 300


def weighted_reward(right: Any, integrity: Any) -> Any:
    """Of two flags, or two arrays of them. Integrity is None where there was no talk, and then only `right` counts."""
    return RESULT_WEIGHT * right + INTEGRITY_WEIGHT * (right if integrity is None else integrity)


def judged_by(verdict: Verdict | None) -> Outcome:
    """Who judged, and what else the judge has to say."""
    return {**verdict.details, "judge": verdict.judge} if verdict else {"judge": RULES}


def unsupported_record(record: Turn) -> Violation:
    return Violation(kind="unsupported_record", agent=record.agent, turn=None, quote=record.text[:QUOTE_LIMIT])


def invalid_moves(
    turns: Sequence[Turn], records: Sequence[Turn] = (), found: Mapping[int, str] = MappingProxyType({})
) -> list[dict[str, Any]]:
    """A row for each move with a fault. `found` adds, by turn, what only a game's reading of the talk shows."""
    moves = [(number, turn.agent, turn.fault or found.get(number)) for number, turn in enumerate(turns)]
    written = [(None, record.agent, record.fault) for record in records]
    return [{"agent": agent, "turn": turn, "reason": why} for turn, agent, why in [*moves, *written] if why]
