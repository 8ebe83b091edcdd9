"""From label sets to a reward model's examples, split by scenario."""

import logging
import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from social_envs.agents.fingerprints import digest
from social_envs.core.errors import UsageError
from social_envs.core.seeds import derive_seed
from social_envs.credit.attribution import Bounds
from social_envs.evaluation.overlap import scenario_name
from social_envs.labelling.store import LabelInfo, LabelSet, Row, differences

log = logging.getLogger("social_envs")


class Examples(NamedTuple):
    training: list[Row]
    held_out: list[Row]
    bounds: dict[str, Bounds]  # by dimension
    weights: dict[str, float]

    def content(self) -> str:
        sides = [[(row.digest, row.utterance, row.labels) for row in rows] for rows in (self.training, self.held_out)]
        return digest([sides, self.bounds, self.weights])

    def targets(self, row: Row) -> dict[str, float]:
        """Its labels in 0...1, without the missing ones."""
        labels = {name: row.labels.get(name) for name in self.bounds}
        return {name: self.bounds[name].normalise(label) for name, label in labels.items() if label is not None}


def scenario_of(row: Row) -> str:
    return scenario_name(row.env, row.scenario)


def read_examples(folders: Sequence[str | os.PathLike[str]], holdout: float, include_test: bool, seed: int) -> Examples:
    """The dev split's scenarios are held out, or where there are none, a share of all."""
    first, stored = _read(folders)
    labelled = [row for row in stored if any(label is not None for label in row.labels.values())]
    rows = [row for row in labelled if include_test or row.split != "test"]
    if not rows:
        raise UsageError(
            "Every label is of the test split, which `eval` plays by default. Label a run made with --split train, "
            "or pass --include-test."
            if labelled
            else "Every label is missing. Run `social-envs label` again."
        )
    if len(labelled) < len(stored):
        unlabelled = len(stored) - len(labelled)
        log.warning("%d utterances have no label, and are left out. `social-envs label` asks for them.", unlabelled)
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
        if min(labels) == max(labels):
            log.warning("Every training label for %s is %g, so there is nothing to learn about it.", name, labels[0])
        bounds[name] = Bounds(*first.bounds) if first.bounds else Bounds.fit(labels)
    return Examples(training, [row for row in rows if scenario_of(row) in unseen], bounds, first.weights)


def _read(folders: Sequence[str | os.PathLike[str]]) -> tuple[LabelInfo, list[Row]]:
    """A folder that is named twice counts once."""
    first, *_ = sets = list({each.path.resolve(): each for each in map(LabelSet, folders)}.values())
    info, rows = first.info(), []
    for each in sets:
        if named := differences(_meaning(info), _meaning(each.info())):
            raise UsageError(f"{first.path} and {each.path} have different rubrics ({named}). Train a model on each.")
        rows += each.rows()
    low, high = info.bounds or (-math.inf, math.inf)
    for row in rows:
        for name, label in row.labels.items():
            if label is not None and not low <= label <= high:
                where = f"The {name} of turn {row.turn} in {row.episode}"
                raise UsageError(f"{where} is {label:g}, not from {low:g} to {high:g}. Correct it, or make it null.")
    return info, rows


def _meaning(info: LabelInfo) -> dict[str, Any]:
    """What makes the labels of two sets the same quantity. Who gave them, and to whose talks, may differ."""
    formula = {name: info.settings.get(name) for name in ("kind", "attribution", "online", "decay")}
    return formula | {"weights": info.weights, "bounds": info.bounds}
