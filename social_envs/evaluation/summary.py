"""summary.json: a run's figures, from one pass over its log."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from statistics import fmean
from typing import Any

from social_envs.core.state import AGENTS
from social_envs.evaluation.episode import Episode
from social_envs.evaluation.labels import CAUSES
from social_envs.evaluation.settings import Judging
from social_envs.evaluation.statistics import Sample, cohens_kappa
from social_envs.evaluation.store import RunFolder
from social_envs.judges.ratings import DIMENSIONS
from social_envs.sotopia.dimensions import SOTOPIA

Summary = dict[str, Any]

BOTH_WORLDS = "both_worlds"
HIGH_GOAL = 8


def is_scored(episode: Episode, judging: Judging) -> bool:
    """Whether it has this judge's verdict. Two judges' verdicts are never mixed in one mean."""
    return episode["status"] == "scored" and Judging.model_validate(episode["judging"]) == judging


def failure_cause(episode: Episode) -> str | None:
    """The first of `CAUSES` that applies to the tested role, or None for a success."""
    outcome, tested = episode["outcome"], AGENTS[episode["role"]]
    if not outcome or outcome.get("success", True):
        return None
    if errors := outcome["record_errors"]:
        return str(errors.get(tested, "partner_record"))
    return str(outcome["violations"][0]["kind"]) if outcome["feasible"] else "records_differ"


def is_seeker(episode: Episode) -> bool | None:
    holder = (episode["outcome"] or {}).get("holder")
    return holder and holder != AGENTS[episode["role"]]


class Scores:
    """Turns scored episodes, in any order, into each metric's values for the tested role."""

    def __init__(self, metrics: Mapping[str, str]) -> None:
        self.metrics = metrics
        self._first_world: dict[tuple[str, int], bool] = {}

    def of(self, episode: Episode) -> Iterator[tuple[str, float]]:
        outcome = episode["outcome"] or {}
        for name, key in self.metrics.items():
            value = outcome[key][AGENTS[episode["role"]]] if isinstance(outcome[key], dict) else outcome[key]
            if value is not None:
                yield name, float(value)
        if is_seeker(episode):
            pair = episode["scenario"], episode["repeat"]
            if pair in self._first_world:
                yield BOTH_WORLDS, float(self._first_world.pop(pair) and outcome["success"])
            else:
                self._first_world[pair] = outcome["success"]


class _Group:
    def __init__(self) -> None:
        self.scored = 0
        self.samples: dict[str, Sample] = defaultdict(Sample)

    def figures(self, metrics: list[str], tasks: int) -> dict[str, Any]:
        counts = {"tasks": tasks, "scored": self.scored, "unscored": tasks - self.scored}
        return counts | {name: self.samples[name].proportion() for name in metrics}


class _Tally:
    """All that is counted rather than averaged."""

    def __init__(self) -> None:
        self.replies: Counter[str] = Counter()
        self.causes: Counter[str] = Counter()
        self.deciding_fact: Counter[str] = Counter()
        self.votes: dict[tuple[str, str], Counter[tuple[bool, bool]]] = defaultdict(Counter)
        self.ratings: dict[str, Sample] = defaultdict(Sample)

    def add(self, episode: Episode, outcome: dict[str, Any]) -> None:
        tested, scenario = AGENTS[episode["role"]], episode["scenario"]
        self.replies["messages"] += sum(turn["agent"] == tested for turn in episode["turns"])
        self.replies["unread"] += outcome.get("unread", {}).get(tested, 0)
        for move in outcome.get("invalid_moves", ()):
            self.replies[("" if move["agent"] == tested else "partner_") + move["reason"].partition(":")[0]] += 1
        if cause := failure_cause(episode):
            self.causes[cause] += 1
        if is_seeker(episode):
            self.deciding_fact[outcome["deciding_fact"]] += 1
        for (first, first_vote), (second, second_vote) in combinations(outcome.get("votes", {}).items(), 2):
            self.votes[first, second][first_vote, second_vote] += 1
        if ratings := outcome.get("ratings", {}).get(tested):
            for name, rating in ratings.items():
                self.ratings[name].add(scenario, rating["score"])
            self.ratings["overall"].add(scenario, fmean(ratings[name]["score"] for name in SOTOPIA))
            if ratings["goal"]["score"] >= HIGH_GOAL and "success" in outcome:
                self.ratings["high_goal_failures"].add(scenario, not outcome["success"])

    def figures(self) -> dict[str, Any]:
        counted = ("messages", "unread", "cut_off", "empty", "partner_cut_off", "partner_empty")
        figures: dict[str, Any] = {
            "replies": dict.fromkeys(counted, 0) | self.replies,
            "failures": {cause: self.causes[cause] for cause in CAUSES},
            "deciding_fact": {way: self.deciding_fact[way] for way in ("asked", "volunteered", "never")},
        }
        if self.votes:
            figures["judge_agreement"] = [
                {"judges": list(pair), "kappa": cohens_kappa(counts), "agreed": _share_agreed(counts)}
                for pair, counts in self.votes.items()
            ]
        if self.ratings:
            scales = {name: scale[:2] for name, scale in DIMENSIONS.items()} | {"overall": (-30 / 7, 40 / 7)}
            figures["ratings"] = {name: self.ratings[name].rating(*scale) for name, scale in scales.items()}
            figures["high_goal_failures"] = self.ratings["high_goal_failures"].proportion()
        return figures


def summarise(folder: RunFolder) -> Summary:
    info = folder.info()
    settings, scores, tally = info.settings, Scores(info.metrics), _Tally()
    overall, seekers, holders = _Group(), _Group(), _Group()
    families = {family: _Group() for family in info.tasks}
    reasons: Counter[str] = Counter()
    first_error = None
    usage: dict[str, Counter[str]] = {side: Counter() for side in ("agent", "partner", "judge")}

    for episode in folder.episodes():
        for side, tokens in episode["usage"].items():
            usage[side].update(tokens)
        if not (episode["outcome"] and is_scored(episode, settings.judging)):
            reasons[episode.get("error_reason", "not_judged")] += 1
            first_error = first_error or episode["error"]
            continue
        tally.add(episode, episode["outcome"])
        values = list(scores.of(episode))
        for group in (overall, families[episode["family"]], seekers if is_seeker(episode) else holders):
            group.scored += 1
            for name, value in values:
                group.samples[name].add(episode["scenario"], value)

    tasks, metrics = sum(info.tasks.values()), [*info.metrics, BOTH_WORLDS]
    reasons["not_played"] = tasks - overall.scored - reasons.total()
    spent = {name: sum(side[name] for side in usage.values()) for name in ("prompt_tokens", "completion_tokens")}
    return {
        "env": settings.env,
        "agent": settings.agent,
        "partner": settings.partner,
        "judge": settings.judge,
        "folder": str(folder.path),
        **overall.figures(metrics, tasks),
        "by_family": {family: group.figures(metrics, info.tasks[family]) for family, group in families.items()},
        "seekers": seekers.figures(metrics, tasks // 2),
        "holders": holders.figures(metrics, tasks // 2),
        "unscored_reasons": dict(+reasons),
        "first_error": first_error,
        **tally.figures(),
        "usage": spent | {side: dict(tokens) for side, tokens in usage.items()},
    }


def _share_agreed(counts: Counter[tuple[bool, bool]]) -> float:
    return (counts[True, True] + counts[False, False]) / counts.total()
