"""How well a reward model does on scenarios that it wasn't trained on."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from scipy.stats import mannwhitneyu, spearmanr

from social_envs.credit.attribution import aggregate
from social_envs.labelling.store import Row
from social_envs.training.reward_model_data import Examples, scenario_of

Values = Mapping[str, float]  # by dimension, in 0...1


def report(examples: Examples, predictions: Sequence[Values]) -> dict[str, Any]:
    """`predictions` are for the held-out rows. A figure that the labels don't allow is None."""
    trained, wanted = (list(map(examples.targets, rows)) for rows in (examples.training, examples.held_out))
    dimensions = {}
    for name in examples.bounds:
        known = [n for n, targets in enumerate(wanted) if name in targets]
        predicted, mean = [predictions[n][name] for n in known], fmean(t[name] for t in trained if name in t)
        earned = [(examples.held_out[n].labels[name] or 0) > 0 for n in known]
        dimensions[name] = _fit(predicted, [wanted[n][name] for n in known], mean) | {"auc": _auc(predicted, earned)}

    weights = {name: weight for name, weight in examples.weights.items() if weight}
    whole = [n for n, targets in enumerate(wanted) if targets.keys() >= weights.keys()]
    means = {name: fmean(t[name] for t in trained if name in t) for name in weights}
    rewards = ([aggregate(values[n], weights) for n in whole] for values in (predictions, wanted))
    return {
        "training": _size(examples.training),
        "held_out": _size(examples.held_out),
        "dimensions": dimensions,
        "reward": _fit(next(rewards), next(rewards), aggregate(means, weights)),
    }


def _size(rows: list[Row]) -> dict[str, int]:
    missing = sum(label is None for row in rows for label in row.labels.values())
    return {"utterances": len(rows), "scenarios": len(set(map(scenario_of, rows))), "missing_labels": missing}


def _fit(predicted: list[float], targets: list[float], training_mean: float) -> dict[str, float | None]:
    varied = len(set(predicted)) > 1 and len(set(targets)) > 1
    return {
        "mse": fmean((p - t) ** 2 for p, t in zip(predicted, targets, strict=True)) if targets else None,
        "baseline_mse": fmean((training_mean - t) ** 2 for t in targets) if targets else None,
        "rank_correlation": float(spearmanr(predicted, targets).statistic) if varied else None,
    }


def _auc(predicted: list[float], earned: list[bool]) -> float | None:
    """The chance that a turn which earned credit is scored above one which didn't."""
    yes, no = ([p for p, e in zip(predicted, earned, strict=True) if e == side] for side in (True, False))
    return float(mannwhitneyu(yes, no, method="asymptotic").statistic) / len(yes) / len(no) if yes and no else None
