"""The reader's trained part: one hidden layer over features, which scores every tag at every site.

`scripts/train_reader.py` makes the weights from the labelled messages in `data/messages`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights.npz")


class Model:
    def __init__(self, arrays: Mapping[str, NDArray[np.generic]]) -> None:
        features, self.tags = (arrays[name].tobytes().decode().split("\n") for name in ("features", "tags"))
        self._rows = {feature: row for row, feature in enumerate(features)}
        # Small whole numbers add up exactly, so the order of features can't change a reading.
        self._embedding = arrays["embedding"].astype(np.int32)
        self._step, self._bias, self._output = (arrays[name].astype(float) for name in ("step", "bias", "output"))

    def scores(self, sites: Sequence[Iterable[str]]) -> list[dict[str, float]]:
        """For each site, given by its features, the score of each tag."""
        rows = [[row for row in map(self._rows.get, features) if row is not None] for features in sites]
        sums = np.array([self._embedding.take(found, axis=0).sum(axis=0) for found in rows])
        scores = np.maximum(sums * self._step + self._bias, 0) @ self._output
        return [dict(zip(self.tags, site, strict=True)) for site in scores.tolist()]


@cache
def trained_model() -> Model:
    with np.load(WEIGHTS) as arrays:
        return Model(arrays)
