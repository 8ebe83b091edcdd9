"""Compare two runs task by task."""

import os
from collections import defaultdict
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.evaluation.episode import Episode, is_scored
from social_envs.evaluation.measures import RATING_SCALES, Scale, Scores, length_of, length_scales, ratings_of
from social_envs.evaluation.statistics import Sample
from social_envs.evaluation.store import RunFolder


def compare(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> dict[str, Any]:
    """For each metric, rating and length, the second run's mean minus the first's, over the tasks scored in both."""
    folders = RunFolder(first), RunFolder(second)
    infos, indices = [folder.info() for folder in folders], [folder.index() for folder in folders]
    scores = [Scores(info.metrics, info.paired) for info in infos]
    samples: dict[str, tuple[Sample, Sample, Sample]] = defaultdict(lambda: (Sample(), Sample(), Sample()))
    pairs = other_conditions = 0

    for key in filter(indices[1].__contains__, indices[0]):
        episodes = [index[key] for index in indices]
        if not all(is_scored(episode, info.settings.judging) for episode, info in zip(episodes, infos, strict=True)):
            continue
        pairs += 1
        other_conditions += episodes[0]["task"] != episodes[1]["task"]
        before, after = (_values(run, episode) for run, episode in zip(scores, episodes, strict=True))
        for name in (name for name in before if name in after):
            for sample, value in zip(
                samples[name], (before[name], after[name], after[name] - before[name]), strict=True
            ):
                sample.add(key.scenario, value)
    if not pairs:
        raise UsageError(f"{first} and {second} have no scored task in common. Compare runs on the same scenarios.")

    declared, others = (info.metric_scales for info in infos)
    scales: dict[str, Scale | None] = {**RATING_SCALES, **length_scales(max(i.settings.max_turns for i in infos))}
    metrics = {}
    for name, scale in (declared | scales | declared).items():  # the game's own come first, and keep their scales
        if name in samples and declared.get(name, ...) == others.get(name, ...):
            a, b, difference = samples[name]
            figures = {"first": a.estimate(scale), "second": b.estimate(scale)}
            metrics[name] = {**figures, "difference": difference.difference(scale), "scale": scale and list(scale)}
    return {
        "runs": [
            {
                "agent": i.settings.agent,
                "partner": i.settings.partner,
                "judge": i.settings.judge,
                "trained_on": i.trained_on,
            }
            for i in infos
        ],
        "pairs": pairs,
        "unpaired": [sum(info.tasks.values()) - pairs for info in infos],
        "other_conditions": other_conditions,
        "settings": infos[0].settings.differences(infos[1].settings),
        "metrics": metrics,
    }


def _values(scores: Scores, episode: Episode) -> dict[str, float]:
    further = ratings_of(episode) | length_of(episode)
    return {name: value for name, value in further.items() if name not in scores.metrics} | dict(scores.of(episode))
