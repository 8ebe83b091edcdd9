"""The reader's trained part: one hidden layer over features, which scores every sense at every site.

`scripts/train_reader.py` makes the weights from the labelled messages in `data/messages`.
"""

import gc
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from social_envs.hico.reading.features import Features, Outline, sites

WEIGHTS = Path(__file__).with_name("weights.npz")
ANY_SENTENCE = -1  # in place of a site: for most answers it doesn't matter which sentence gives them


class Model:
    def __init__(self, arrays: Mapping[str, NDArray[np.generic]]) -> None:
        names = json.loads(arrays["names"].tobytes())
        self.senses = {tuple(tags): column for column, tags in enumerate(names["senses"])}
        # By group and by hash, since the features themselves would fill the processor's caches. Row 0 is unused.
        self._rows: dict[str, dict[int, int]] = defaultdict(dict)
        for row, (group, feature) in enumerate(names["features"], start=1):
            self._rows[group][hash(tuple(feature) if type(feature) is list else feature)] = row
        # Small whole numbers add up exactly, even as floats, so the order of features can't change a reading.
        self._embedding = np.pad(arrays["embedding"], ((1, 0), (0, 0)))
        self._step, self._bias, self._output = (arrays[name].astype(float) for name in ("step", "bias", "output"))
        self._ones = np.ones(len(self._embedding), np.float32)  # a product with them is NumPy's fastest sum
        self._sum = lru_cache(maxsize=16_384)(self._sum_features)
        self.odds = lru_cache(maxsize=4096)(self._odds)

    def _odds(self, message: Outline) -> NDArray[np.float64]:
        """The odds of each sense against no answer: at each mention, and last in `ANY_SENTENCE`."""
        views = sites(message, self._sum)
        vectors = np.frombuffer(b"".join(chain(*views)), np.float32)
        sums = np.add.reduce(vectors.reshape(len(views), -1, len(self._bias)), axis=1)  # [sites, hidden]
        scores = np.maximum(sums * self._step + self._bias, 0.0).dot(self._output)
        odds: NDArray[np.float64] = np.exp(np.minimum(scores, 50.0))
        mentions = len(message[-1])
        odds[mentions] = np.add.reduce(odds[mentions:])
        return odds[: mentions + 1]

    def _sum_features(self, view: Callable[..., Features], *arguments: Hashable) -> bytes:
        rows: list[int] = []
        for group, features in view(*arguments):
            rows += filter(None, map(self._rows[group].get, map(hash, features)))
        total: NDArray[np.float32] = self._ones[: len(rows)].dot(self._embedding.take(rows, 0))
        return total.tobytes()


@cache
def trained_model() -> Model:
    collecting = gc.isenabled()
    gc.disable()  # the names are 90,000 short-lived lists, which would set off collections of the whole heap
    try:
        with np.load(WEIGHTS) as arrays:
            return Model(arrays)
    finally:
        if collecting:
            gc.enable()
