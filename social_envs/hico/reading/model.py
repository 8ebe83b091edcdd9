"""The reader's trained part: one hidden layer over features, which scores every sense at every site.

`scripts/train_reader.py` makes the weights from the labelled messages in `data/messages`.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import cache, lru_cache
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from social_envs.hico.reading.features import View

WEIGHTS = Path(__file__).with_name("weights.npz")


class Model:
    def __init__(self, arrays: Mapping[str, NDArray[np.generic]]) -> None:
        names = json.loads(arrays["names"].tobytes())
        self.senses = {tuple(tags): column for column, tags in enumerate(names["senses"])}
        self._rows: dict[str, dict[Hashable, int]] = defaultdict(dict)
        for row, (group, feature) in enumerate(names["features"], start=1):
            self._rows[group][tuple(feature) if type(feature) is list else feature] = row
        # Small whole numbers add up exactly, so the order of features can't change a reading. Row 0 is unused.
        self._embedding = np.pad(arrays["embedding"], ((1, 0), (0, 0)))
        self._step, self._bias, self._output = (arrays[name].astype(float) for name in ("step", "bias", "output"))
        self._sum = lru_cache(maxsize=16_384)(self._sum_features)

    def odds(self, sites: list[list[View]]) -> list[list[float]]:
        """For each site, the odds of each sense against no answer."""
        views = np.frombuffer(b"".join(map(self._sum, chain(*sites))), np.int32).reshape(-1, len(self._bias))
        sums = np.add.reduceat(views, [0, *accumulate(map(len, sites[:-1]))])
        scores = np.maximum(sums * self._step + self._bias, 0) @ self._output
        odds: list[list[float]] = np.exp(np.minimum(scores, 50)).tolist()
        return odds

    def _sum_features(self, view: View) -> bytes:
        rows: list[int] = []
        for group, features in view[0](*view[1:]):
            rows += filter(None, map(self._rows[group].get, features))
        total: NDArray[np.int32] = np.add.reduce(self._embedding.take(rows, axis=0), dtype=np.int32)
        return total.tobytes()


@cache
def trained_model() -> Model:
    with np.load(WEIGHTS) as arrays:
        return Model(arrays)
