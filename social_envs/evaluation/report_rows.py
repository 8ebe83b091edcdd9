"""Episodes as the report's script reads them: one at a time, and only what the page shows."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from social_envs.core.state import AGENTS
from social_envs.evaluation.episode import Episode
from social_envs.evaluation.settings import Judging
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import failure_cause, is_scored, is_seeker

_SHOWN = ("feasible", "integrity", "reward", "failures", "violations", "record_errors", "deciding_fact", "votes")
_NOT_JUDGED = "The run's present judge hasn't judged this talk yet."


def script_rows(folder: RunFolder, judging: Judging) -> Iterator[str]:
    """A line of JSON for each episode. None holds a "<", so no text can end the script element around them."""
    last_setting = None
    for episode in folder.episodes():
        row = _talk(episode) | _result(episode, judging)
        setting = {"context": episode["context"], "names": episode["names"], "cards": episode["cards"]}
        if setting != last_setting:  # neighbours mostly share it
            row["setting"] = last_setting = setting
        yield to_json(row).replace(b"<", rb"\u003c").decode() + "\n"


def _talk(episode: Episode) -> dict[str, Any]:
    return {
        "scenario": episode["scenario"],
        "family": episode["family"],
        "world": episode["world"],
        "repeat": episode["repeat"],
        "tested": AGENTS[episode["role"]],
        "turns": [(turn["agent"], turn["text"]) for turn in episode["turns"]],
        "records": episode["records"],
    }


def _result(episode: Episode, judging: Judging) -> dict[str, Any]:
    outcome = episode["outcome"]
    if not (outcome and is_scored(episode, judging)):
        return {"result": "unscored", "error": episode["error"] or _NOT_JUDGED}
    cause = failure_cause(episode)
    shown = {name: outcome.get(name) for name in _SHOWN} | {
        "result": "failure" if cause else "success",
        "cause": cause,
        "part": "seeker" if is_seeker(episode) else "holder",
        "invalid": outcome.get("invalid_moves"),
        "ratings": outcome.get("ratings", {}).get(AGENTS[episode["role"]]),
    }
    return {name: value for name, value in shown.items() if value not in (None, [], {})}
