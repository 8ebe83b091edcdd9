"""How figures are named and written, in the terminal and in the report alike."""

from collections.abc import Mapping
from typing import Any

from social_envs.core.outcome import RULES

METRICS = {
    "success": "Success",
    "feasibility": "Feasibility",
    "integrity": "Integrity",
    "own_record": "Own record",
    "both_worlds": "Both worlds",
    "reward": "Reward",
}
CAUSES = {
    "unreadable": "the agent's record couldn't be read",
    "declined": "the agent recorded no deal, but one was possible",
    "broken_condition": "the agent's plan broke a condition",
    "partner_record": "only the partner's record was wrong",
    "records_differ": "both records were right, but differed",
    "factual_error": "a false statement was left standing",
    "loop": "the talk went in circles",
    "unsupported_record": "the talk didn't support a record",
    "format_leak": "record syntax or instructions spilled into the talk",
}


def headline(judge: str) -> str:
    """The rule judge is an easier test than an LLM judge, so its success goes by another name."""
    return "Rule-judged success" if judge == RULES else "Verified Success"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def with_interval(estimate: Mapping[str, Any]) -> str:
    if estimate["mean"] is None:
        return "n/a"
    return f"{estimate['mean']:.1%} [{100 * estimate['low']:.0f}, {100 * estimate['high']:.0f}]"
