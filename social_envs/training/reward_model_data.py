"""From label sets to a reward model's examples, split by scenario."""

import logging
import os
from collections.abc import Sequence
from typing import NamedTuple

from social_envs.core.errors import UsageError
from social_envs.core.seeds import derive_seed
from social_envs.credit.attribution import Bounds
from social_envs.labelling.store import LabelSet, Row

log = logging.getLogger("social_envs")


class Examples(NamedTuple):
    training: list[Row]
    held_out: list[Row]
    bounds: dict[str, Bounds]  # by dimension
    weights: dict[str, float]

    def targets(self, row: Row) -> dict[str, float]:
        """Its labels in 0...1, without the missing ones."""
        labels = {name: row.labels.get(name) for name in self.bounds}
        return {name: self.bounds[name].normalise(label) for name, label in labels.items() if label is not None}


def scenario_of(row: Row) -> str:
    return f"{row.env.partition('/')[0]}/{row.scenario}"


def read_examples(folders: Sequence[str | os.PathLike[str]], holdout: float, include_test: bool, seed: int) -> Examples:
    """The dev split's scenarios are held out, or where there are none, a share of all."""
    sets = [LabelSet(folder) for folder in folders]
    first, *others = infos = [each.info() for each in sets]
    if any((info.weights.keys(), info.bounds) != (first.weights.keys(), first.bounds) for info in others):
        named = "; ".join(f"{each.path}: {', '.join(info.weights)}" for each, info in zip(sets, infos, strict=True))
        raise UsageError(f"The label sets have different rubrics ({named}). Train a model on each.")
    labelled = [row for each in sets for row in each.rows() if any(label is not None for label in row.labels.values())]
    rows = [row for row in labelled if include_test or row.split != "test"]
    if not rows:
        raise UsageError(
            "Every label is of the test split, which `eval` plays by default. Label a run made with --split train, "
            "or pass --include-test."
            if labelled
            else "Every label is missing. Run `social-envs label` again."
        )
    if len(rows) < len(labelled):
        log.warning("%d utterances of the test split are left out.", len(labelled) - len(rows))

    scenarios = sorted({scenario_of(row) for row in rows}, key=lambda scenario: derive_seed(seed, scenario))
    unseen = {scenario_of(row) for row in rows if row.split == "dev"}
    if not holdout or len(scenarios) == 1:
        unseen = set()
    elif len(unseen) in (0, len(scenarios)):
        unseen = set(scenarios[: min(max(1, round(holdout * len(scenarios))), len(scenarios) - 1)])
    training = [row for row in rows if scenario_of(row) not in unseen]

    bounds = {}
    for name in first.weights:
        if not (labels := [label for row in training if (label := row.labels.get(name)) is not None]):
            raise UsageError(f"No training utterance has a label for {name}. Run `social-envs label` again.")
        bounds[name] = Bounds(*first.bounds) if first.bounds else Bounds.fit(labels)
    return Examples(training, [row for row in rows if scenario_of(row) in unseen], bounds, first.weights)
