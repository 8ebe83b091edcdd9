"""From a finished talk and its two records to the outcome."""

from collections.abc import Sequence

from social_envs.casino.agreement import may_have_agreed, surely_invalid
from social_envs.casino.records import read_record
from social_envs.casino.rules import ALL_POINTS, NAMES, Plan, World, is_pareto_optimal, nash_surplus, points
from social_envs.casino.talk import follow
from social_envs.core.outcome import Outcome, Verdict
from social_envs.core.state import AGENTS, Turn
from social_envs.gamekit.deals import deal_failures
from social_envs.gamekit.outcomes import RESULT_WEIGHT, invalid_moves, judged_by
from social_envs.gamekit.records import Checked, unreadable

NOT_AGREED = "The recorded deal wasn't agreed in the talk: one camper must offer it, and the other accept it."


def check_record(world: World, text: str) -> Checked[Plan]:
    try:
        plan = read_record(text)
    except ValueError as error:
        return unreadable(error)
    if plan is None:
        return Checked(None, ["it declines, though a deal would be better for both"])
    surplus = nash_surplus(world, plan)
    return Checked(plan, [] if surplus == 1 else [f"its plan has {float(surplus):.1%} of the best surplus"])


def score(world: World, turns: Sequence[Turn], records: Sequence[Turn], verdict: Verdict | None) -> Outcome:
    talk = follow((turn.agent, turn.text) for turn in turns)
    first, second = (check_record(world, record.text) for record in records)
    failures, deal = deal_failures(NAMES, (first, second)), first.content if first == second else None
    if deal and turns and not may_have_agreed(talk, deal):
        failures, deal = [*failures, NOT_AGREED], None
    violations = list(verdict.violations) if verdict else []
    best, surplus, scored = not failures, float(nash_surplus(world, deal)), points(world, deal)
    shares = [own / ALL_POINTS for own in scored]
    return {
        **judged_by(verdict),
        "success": best and not violations,
        "agreement": deal is not None,
        "nash_surplus": surplus,
        "pareto_optimal": deal is not None and is_pareto_optimal(world, deal),
        "points": dict(zip(AGENTS, scored, strict=True)),
        "own_points": dict(zip(AGENTS, shares, strict=True)),
        "partner_points": dict(zip(AGENTS, reversed(shares), strict=True)),
        # Most deals come close to the best surplus, so that alone would hardly pay for asking.
        "reward": (best + surplus) / 2 * (RESULT_WEIGHT if violations else 1),
        "failures": failures,
        "violations": violations,
        "invalid_moves": invalid_moves(turns, records, surely_invalid(talk, deal)),
    }
