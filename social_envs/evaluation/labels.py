"""How figures are named and written, in the terminal and in the report alike."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from social_envs.core.outcome import RULES
from social_envs.evaluation.measures import BOTH_WORLDS, NO_CAUSE

Run = Mapping[str, Any]  # a summary

MEANINGS = {
    "feasibility": "The one plan on record works",
    "integrity": "The talk supports what was recorded",
    "own_record": "The agent's record alone is right",
    BOTH_WORLDS: "The seeker succeeds in both worlds",
    "overall": "The mean of SOTOPIA's seven ratings",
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


def label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def headline(run: Run) -> str:
    """The name of the metric that stands for the run."""
    return str(next(iter(run["metrics"])))


def title(metrics: Collection[str], judge: str) -> str:
    """How the first metric is called. Where a judge has a say in success, the rules are the easier test."""
    first = next(iter(metrics))
    if first != "success" or "integrity" not in metrics:
        return label(first)
    return "Rule-judged success" if judge == RULES else "Verified Success"


def columns(run: Run) -> list[str]:
    """The few metrics that stand beside the headline in a table."""
    others = [name for name in run["metrics"] if name not in (headline(run), BOTH_WORLDS)]
    return [*others[:2], BOTH_WORLDS] if BOTH_WORLDS in run["metrics"] else others[:3]


def causes(run: Run) -> dict[str, tuple[str, int]]:
    """By name, each cause of failure that occurred, in words and in number. Empty if the game names none."""
    found = {cause: number for cause, number in run.get("failures", {}).items() if number}
    words = CAUSES | {NO_CAUSE: "the result itself fell short"}
    named = {cause: (words.get(cause, f"the cause was: {label(cause).lower()}"), n) for cause, n in found.items()}
    return {} if found.keys() == {NO_CAUSE} else named


def overlap_warning(scenarios: Collection[str]) -> str:
    return (
        f"The agent was trained on {len(scenarios)} of the scenarios that it is tested on, "
        "so these are no held-out scores."
    )


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def figure(value: float | None, scale: Sequence[float] | None = None) -> str:
    """A share in percent, or a value on a scale as it is."""
    return f"{value:.2f}" if scale and value is not None else percent(value)


def with_interval(estimate: Mapping[str, Any], scale: Sequence[float] | None = None) -> str:
    if estimate["mean"] is None:
        return "n/a"
    ends = (f"{estimate[end]:.2f}" if scale else f"{100 * estimate[end]:.0f}" for end in ("low", "high"))
    return f"{figure(estimate['mean'], scale)} [{', '.join(ends)}]"


def lengths(run: Run) -> str:
    words, turns = (estimate["mean"] for estimate in run["length"].values())
    return ", ".join(
        f"{name} {'n/a' if mean is None else format(mean, '.1f')}"
        for name, mean in {"Words per utterance": words, "turns": turns}.items()
    )
