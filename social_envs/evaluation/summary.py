"""summary.json: a run's figures, from one pass over its log."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from social_envs.core.state import AGENTS
from social_envs.evaluation.episode import Episode, is_scored
from social_envs.evaluation.labels import CAUSES
from social_envs.evaluation.measures import (
    RATING_SCALES,
    Scale,
    Scores,
    failure_cause,
    is_seeker,
    length_of,
    length_scales,
    ratings_of,
    succeeded,
)
from social_envs.evaluation.run_info import RunInfo
from social_envs.evaluation.statistics import Sample, cohens_kappa
from social_envs.evaluation.store import RunFolder

Summary = dict[str, Any]

HIGH_GOAL = 8


class _Group:
    def __init__(self) -> None:
        self.scored = 0
        self.samples: dict[str, Sample] = defaultdict(Sample)

    def figures(self, metrics: Mapping[str, Scale | None], tasks: int) -> dict[str, Any]:
        counts = {"tasks": tasks, "scored": self.scored, "unscored": tasks - self.scored}
        return counts | {name: self.samples[name].estimate(scale) for name, scale in metrics.items()}


class _Tally:
    """All that is given for the whole run only."""

    def __init__(self) -> None:
        self.replies: Counter[str] = Counter()
        self.causes: Counter[str] = Counter()
        self.deciding_fact: Counter[str] = Counter()
        self.votes: dict[tuple[str, str], Counter[tuple[bool, bool]]] = defaultdict(Counter)
        self.ratings: dict[str, Sample] = defaultdict(Sample)
        self.length: dict[str, Sample] = defaultdict(Sample)
        self.high_goal_failures = Sample()

    def add(self, episode: Episode, outcome: dict[str, Any]) -> None:
        tested, scenario = AGENTS[episode["role"]], episode["scenario"]
        self.replies["messages"] += sum(turn["agent"] == tested for turn in episode["turns"])
        if "unread" in outcome:
            self.replies["unread"] += outcome["unread"].get(tested, 0)
        for move in outcome.get("invalid_moves", ()):
            self.replies[("" if move["agent"] == tested else "partner_") + move["reason"].partition(":")[0]] += 1
        if cause := failure_cause(episode):
            self.causes[cause] += 1
        if is_seeker(episode) and "deciding_fact" in outcome:
            self.deciding_fact[outcome["deciding_fact"]] += 1
        for (first, first_vote), (second, second_vote) in combinations(outcome.get("votes", {}).items(), 2):
            self.votes[first, second][first_vote, second_vote] += 1
        for samples, values in (self.ratings, ratings := ratings_of(episode)), (self.length, length_of(episode)):
            for name, value in values.items():
                samples[name].add(scenario, value)
        if ratings and ratings["goal"] >= HIGH_GOAL and (success := succeeded(episode)) is not None:
            self.high_goal_failures.add(scenario, not success)

    def figures(self, info: RunInfo) -> dict[str, Any]:
        counted = ("messages", "cut_off", "empty", "partner_cut_off", "partner_empty")
        lengths = length_scales(info.settings.max_turns)
        figures: dict[str, Any] = {
            "length": {name: self.length[name].estimate(scale) for name, scale in lengths.items()},
            "replies": dict.fromkeys(counted, 0) | self.replies,
        }
        if can_fail := info.paired or "success" in info.metrics or self.causes:
            figures["failures"] = dict.fromkeys(CAUSES, 0) | self.causes
        if info.paired:
            figures["deciding_fact"] = {way: self.deciding_fact[way] for way in ("asked", "volunteered", "never")}
        if self.votes:
            figures["judge_agreement"] = [
                {"judges": list(pair), "kappa": cohens_kappa(counts), "agreed": _share_agreed(counts)}
                for pair, counts in self.votes.items()
            ]
        if self.ratings:
            figures["ratings"] = {name: sample.estimate(RATING_SCALES[name]) for name, sample in self.ratings.items()}
            if can_fail:
                figures["high_goal_failures"] = self.high_goal_failures.proportion()
        return figures


def summarise(folder: RunFolder) -> Summary:
    info = folder.info()
    settings, scores, tally = info.settings, Scores(info.metrics, info.paired), _Tally()
    overall, seekers, holders = _Group(), _Group(), _Group()
    planned = info.tasks
    families = {family: _Group() for family in planned}
    reasons: Counter[str] = Counter()
    first_error = None
    usage: dict[str, Counter[str]] = {side: Counter() for side in ("agent", "partner", "judge")}

    for episode in folder.episodes():
        for side, tokens in usage.items():
            tokens.update(episode["usage"].get(side))
        if not (episode["outcome"] and is_scored(episode, settings.judging)):
            reasons[episode.get("error_reason") or "not_judged"] += 1
            first_error = first_error or episode["error"]
            continue
        tally.add(episode, episode["outcome"])
        values = list(scores.of(episode))
        part = {True: [seekers], False: [holders], None: []}[is_seeker(episode)]
        for group in (overall, families[episode["family"]], *part):
            group.scored += 1
            for name, value in values:
                group.samples[name].add(episode["scenario"], value)

    tasks, metrics = sum(planned.values()), info.metric_scales
    parts = {"seekers": seekers, "holders": holders} if info.paired and len(info.roles) == len(AGENTS) else {}
    reasons["not_played"] = tasks - overall.scored - reasons.total()
    spent = {name: sum(side[name] for side in usage.values()) for name in ("prompt_tokens", "completion_tokens")}
    return {
        "env": settings.env,
        "agent": settings.agent,
        "partner": settings.partner,
        "judge": settings.judge,
        "folder": str(folder.path),
        "trained_on": info.trained_on,
        "metrics": {name: scale and list(scale) for name, scale in metrics.items()},
        **overall.figures(metrics, tasks),
        "by_family": {family: group.figures(metrics, planned[family]) for family, group in families.items()},
        **{part: group.figures(metrics, tasks // 2) for part, group in parts.items()},
        "unscored_reasons": dict(+reasons),
        "first_error": first_error,
        **tally.figures(info),
        "usage": spent | {side: dict(tokens) for side, tokens in usage.items()},
    }


def _share_agreed(counts: Counter[tuple[bool, bool]]) -> float:
    return (counts[True, True] + counts[False, False]) / counts.total()
