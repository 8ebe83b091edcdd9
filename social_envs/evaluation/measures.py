"""What is measured of one scored episode, for the role under test."""

import re
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from social_envs.core.game import Game
from social_envs.core.outcome import Outcome
from social_envs.core.speech import SPEECH_LIMIT
from social_envs.core.state import AGENTS
from social_envs.evaluation.episode import Episode
from social_envs.judges.ratings import DIMENSIONS
from social_envs.sotopia.dimensions import OVERALL_SCALE, overall

Scale = tuple[float, float]  # the lowest and the highest value

BOTH_WORLDS = "both_worlds"
NO_CAUSE = "unsuccessful"  # for a failure whose outcome doesn't say more
RATING_SCALES: dict[str, Scale] = {name: scale[:2] for name, scale in DIMENSIONS.items()} | {"overall": OVERALL_SCALE}

_MARK = re.compile(r"\[[a-z -]{1,30}\]", re.IGNORECASE)  # such as [done] and [action], which are no words


def scales_of(game: Game[Any]) -> dict[str, Scale]:
    """By name, the lowest and highest value of those of the game's metrics that are no shares."""
    return dict(getattr(game, "scales", {}))


def own_value(outcome: Outcome, key: str, agent: str) -> Any:
    return outcome[key].get(agent) if isinstance(outcome[key], dict) else outcome[key]


def succeeded(episode: Episode) -> bool | None:
    """None in a game that knows no success or failure."""
    outcome = episode["outcome"] or {}
    success = own_value(outcome, "success", AGENTS[episode["role"]]) if "success" in outcome else None
    return None if success is None else bool(success)


def failure_cause(episode: Episode) -> str | None:
    """The first cause that applies to the tested role, or None unless it failed."""
    if succeeded(episode) is not False:
        return None
    outcome = episode["outcome"] or {}
    if errors := outcome.get("record_errors"):
        return str(errors.get(AGENTS[episode["role"]], "partner_record"))
    if outcome.get("feasible", True):
        return str(outcome["violations"][0]["kind"]) if outcome.get("violations") else NO_CAUSE
    return "records_differ" if "record_errors" in outcome and len(episode["records"]) > 1 else NO_CAUSE


def is_seeker(episode: Episode) -> bool | None:
    holder = (episode["outcome"] or {}).get("holder")
    return holder and holder != AGENTS[episode["role"]]


def ratings_of(episode: Episode) -> dict[str, float]:
    ratings = (episode["outcome"] or {}).get("ratings", {}).get(AGENTS[episode["role"]])
    return (
        {name: rating["score"] for name, rating in ratings.items()} | {"overall": overall(ratings)} if ratings else {}
    )


def length_of(episode: Episode) -> dict[str, float]:
    """Only what players say to each other counts. A pass is a turn, but no utterance."""
    turns = [turn for turn in episode["turns"] if turn["agent"] in AGENTS and "audience" not in turn]
    own = (turn["text"] for turn in turns if turn["agent"] == AGENTS[episode["role"]])
    words = [number for text in own if (number := len(_MARK.sub("", text).split()))]
    return ({"words_per_utterance": fmean(words)} if words else {}) | {"turns": len(turns)}


def length_scales(max_turns: int) -> dict[str, Scale]:
    return {"words_per_utterance": (0, SPEECH_LIMIT / 2), "turns": (0, max_turns)}


class Scores:
    """Turns scored episodes, in any order, into the values of the game's metrics."""

    def __init__(self, metrics: Mapping[str, str], paired: bool) -> None:
        self.metrics, self.paired = metrics, paired
        self._first_world: dict[tuple[str, int], bool] = {}

    def of(self, episode: Episode) -> Iterator[tuple[str, float]]:
        for name, key in self.metrics.items():
            if (value := own_value(episode["outcome"] or {}, key, AGENTS[episode["role"]])) is not None:
                yield name, float(value)
        if self.paired and is_seeker(episode):
            pair, success = (episode["scenario"], episode["repeat"]), bool(succeeded(episode))
            if pair in self._first_world:
                yield BOTH_WORLDS, float(self._first_world.pop(pair) and success)
            else:
                self._first_world[pair] = success
