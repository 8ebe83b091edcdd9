"""Compare two runs task by task."""

import os
from collections import defaultdict
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.evaluation.statistics import Sample
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import Scores, is_scored


def compare(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> dict[str, Any]:
    """For each metric, the second run's mean minus the first's, over the tasks that both have scored."""
    folders = RunFolder(first), RunFolder(second)
    infos, indices = [folder.info() for folder in folders], [folder.index() for folder in folders]
    scores = [Scores(info.metrics) for info in infos]
    samples: dict[str, tuple[Sample, Sample, Sample]] = defaultdict(lambda: (Sample(), Sample(), Sample()))
    pairs = other_conditions = 0

    for key in sorted(indices[0].keys() & indices[1].keys()):
        episodes = [folder.episode_at(index[key]) for folder, index in zip(folders, indices, strict=True)]
        if not all(is_scored(episode, info.settings.judging) for episode, info in zip(episodes, infos, strict=True)):
            continue
        pairs += 1
        other_conditions += episodes[0]["task"] != episodes[1]["task"]
        before, after = (dict(run.of(episode)) for run, episode in zip(scores, episodes, strict=True))
        for name in (name for name in before if name in after):
            for sample, value in zip(
                samples[name], (before[name], after[name], after[name] - before[name]), strict=True
            ):
                sample.add(key.scenario, value)
    if not pairs:
        raise UsageError(f"{first} and {second} have no scored task in common. Compare runs on the same scenarios.")

    metrics = {
        name: {"first": a.proportion(), "second": b.proportion(), "difference": difference.difference()}
        for name, (a, b, difference) in samples.items()
    }
    return {
        "runs": [{"agent": s.agent, "partner": s.partner, "judge": s.judge} for s in (i.settings for i in infos)],
        "pairs": pairs,
        "unpaired": [sum(info.tasks.values()) - pairs for info in infos],
        "other_conditions": other_conditions,
        "settings": infos[0].settings.differences(infos[1].settings),
        "metrics": metrics,
    }
