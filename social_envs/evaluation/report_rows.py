"""Episodes as the report's script reads them: one at a time, and only what the page shows."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from social_envs.core.state import AGENTS
from social_envs.evaluation.episode import Episode, is_scored
from social_envs.evaluation.measures import failure_cause, is_seeker, own_value, succeeded
from social_envs.evaluation.run_info import RunInfo
from social_envs.evaluation.store import RunFolder

_SHOWN = ("failures", "violations", "record_errors", "deciding_fact", "votes")
_RESULTS = {True: "success", False: "failure", None: "scored"}
_PARTS = {True: "seeker", False: "holder", None: None}
_NOT_JUDGED = "The run's present judge hasn't judged this talk yet."


def script_rows(folder: RunFolder, info: RunInfo) -> Iterator[str]:
    """A line of JSON for each episode. None holds a "<", so no text can end the script element around them."""
    last_setting = None
    for episode in folder.episodes():
        row = _talk(episode) | _result(episode, info)
        setting = {"context": episode["context"], "names": episode["names"], "cards": episode["cards"]}
        if setting != last_setting:  # neighbours mostly share it
            row["setting"] = last_setting = setting
        yield to_json(row, inf_nan_mode="null").replace(b"<", rb"\u003c").decode() + "\n"


def _talk(episode: Episode) -> dict[str, Any]:
    return {
        "scenario": episode["scenario"],
        "family": episode["family"],
        "world": episode["world"],
        "repeat": episode["repeat"],
        "tested": AGENTS[episode["role"]],
        "turns": [[turn[key] for key in ("agent", "text", "audience") if key in turn] for turn in episode["turns"]],
        "records": episode["records"],
    }


def _result(episode: Episode, info: RunInfo) -> dict[str, Any]:
    outcome = episode["outcome"]
    if not (outcome and is_scored(episode, info.settings.judging)):
        return {"result": "unscored", "error": episode["error"] or _NOT_JUDGED}
    tested = AGENTS[episode["role"]]
    shown = {name: outcome.get(name) for name in _SHOWN} | {
        "result": _RESULTS[succeeded(episode)],
        "metrics": [own_value(outcome, key, tested) for key in info.metrics.values()],
        "cause": failure_cause(episode),
        "part": _PARTS[is_seeker(episode)],
        "invalid": outcome.get("invalid_moves"),
        "ratings": outcome.get("ratings", {}).get(tested),
    }
    return {name: value for name, value in shown.items() if value not in (None, [], {})}
