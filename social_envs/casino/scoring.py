"""From a finished talk and its two records to the outcome."""

from collections.abc import Sequence
from typing import Any

from social_envs.casino.records import read_record
from social_envs.casino.rules import ALL_POINTS, NAMES, Plan, World, is_pareto_optimal, nash_surplus, points
from social_envs.casino.talk import Talk, follow
from social_envs.core.outcome import RULES, Outcome, Verdict
from social_envs.core.state import AGENTS, Turn

KEPT_AFTER_VIOLATION = 0.8  # of the reward, as in HICO


def record_failures(world: World, text: str) -> list[str]:
    try:
        plan = read_record(text)
    except ValueError as error:
        return [f"it can't be read: {error}"]
    if plan is None:
        return ["it declines, though a deal would be better for both"]
    surplus = nash_surplus(world, plan)
    return [] if surplus == 1 else [f"its plan has {float(surplus):.1%} of the best surplus"]


def score(world: World, turns: Sequence[Turn], records: Sequence[Turn], verdict: Verdict | None) -> Outcome:
    talk = follow((turn.agent, turn.text) for turn in turns)
    own_failures = [record_failures(world, record.text) for record in records]
    deal, obstacles = _deal(talk, records)
    failures = [*_name_records(own_failures), *obstacles]
    violations = list(verdict.violations) if verdict else []
    best, surplus, scored = not failures, float(nash_surplus(world, deal)), points(world, deal)
    shares = [own / ALL_POINTS for own in scored]
    return {
        **(verdict.details if verdict else {}),
        "success": best and not violations,
        "agreement": deal is not None,
        "nash_surplus": surplus,
        "pareto_optimal": deal is not None and is_pareto_optimal(world, deal),
        "points": dict(zip(AGENTS, scored, strict=True)),
        "own_points": dict(zip(AGENTS, shares, strict=True)),
        "partner_points": dict(zip(AGENTS, reversed(shares), strict=True)),
        # Most deals come close to the best surplus, so that alone would hardly pay for asking.
        "reward": (best + surplus) / 2 * (KEPT_AFTER_VIOLATION if violations else 1),
        "judge": verdict.judge if verdict else RULES,
        "failures": failures,
        "violations": violations,
        "invalid_moves": _invalid_moves(talk, turns, records),
    }


def _deal(talk: Talk, records: Sequence[Turn]) -> tuple[Plan | None, list[str]]:
    """The deal, if any, and what stood in its way besides the faults of each record."""
    try:
        first, second = (read_record(record.text) for record in records)
    except ValueError:
        return None, []
    if first != second:
        return None, ["The two records differ."]
    speakers = {entry.seat for entry in talk.entries if entry.text}
    negotiated = len(speakers) == len(AGENTS) and any(entry.reading.names_items for entry in talk.entries)
    if first and talk.entries and not negotiated:  # or two copies of one policy could skip the talk, and guess alike
        return None, ["The deal wasn't negotiated: both must speak, and someone must name an item."]
    return first, []


def _name_records(failures: list[list[str]]) -> list[str]:
    if failures[0] == failures[1]:
        return [f"Both records: {why}." for why in failures[0]]
    return [f"{name}'s record: {why}." for name, own in zip(NAMES, failures, strict=True) for why in own]


def _invalid_moves(talk: Talk, turns: Sequence[Turn], records: Sequence[Turn]) -> list[dict[str, Any]]:
    moves = [(number, turn.agent, turn.fault or talk.invalid.get(number)) for number, turn in enumerate(turns)]
    written = [(None, record.agent, record.fault) for record in records]
    return [{"agent": agent, "turn": turn, "reason": why} for turn, agent, why in [*moves, *written] if why]
