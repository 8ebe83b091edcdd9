"""Several runs side by side: their order, and what keeps their scores from being compared."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from social_envs.evaluation.labels import headline
from social_envs.evaluation.run_info import RunInfo
from social_envs.evaluation.settings import SELF, Settings
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import Summary

# What each setting is part of. The agent and its options are what a leaderboard compares, and
# more repeats or another seed only draw another sample of the same test.
_TOPICS = {
    "partner": "partner",
    "partner_options": "partner",
    "partner_fingerprint": "partner",
    "judging": "judge",
    "env": "scenarios",
    "split": "scenarios",
    "scenarios": "scenarios",
    "limit": "scenarios",
    "resample": "scenarios",
    "max_turns": "rules of play",
    "reveal": "rules of play",
}


class Entry(NamedTuple):
    folder: RunFolder
    info: RunInfo
    summary: Summary


class Unlike(NamedTuple):
    topic: str
    setting: str
    values: list[str]  # one for each run


def ranked(entries: Iterable[Entry]) -> list[Entry]:
    """The highest headline figure first, and runs without one last."""

    def place(entry: Entry) -> float:
        mean = entry.summary[headline(entry.summary)]["mean"]
        return math.inf if mean is None else -float(mean)

    return sorted(entries, key=place)


def unlike_settings(entries: Sequence[Entry]) -> list[Unlike]:
    """The settings that make one run's test another than the next one's."""
    settings = [_as_played(entry.info.settings) for entry in entries]
    differences = [settings[0].differences(other) for other in settings]
    resampled = any(run.resample for run in settings)  # then the seed draws the conditions
    topics = _TOPICS | {"seed": "scenarios"} if resampled else _TOPICS
    firsts = {name: first for found in differences for name, (first, _) in found.items()}
    return [
        Unlike(topic, name, [_in_words(found[name][1] if name in found else first) for found in differences])
        for name, first in firsts.items()
        if (topic := topics.get(name.partition(".")[0])) and name != "judging.ratings"  # ratings change no score
    ]


def _in_words(value: object) -> str:
    return "not set" if value is None else " + ".join(value) if isinstance(value, list) else str(value)


def _as_played(settings: Settings) -> Settings:
    """Two agents in self-play have two different partners."""
    if settings.partner != SELF:
        return settings
    parts = "", "_options", "_fingerprint"
    return settings.model_copy(update={f"partner{part}": getattr(settings, f"agent{part}") for part in parts})
