"""The slow path, for any causal model: one call at a time, on the model's own attention and cache."""

import inspect
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from social_envs.agents.engine.call import Call
from social_envs.agents.engine.weights import Network


class Plain:
    nbytes = 0  # nothing outlives a call

    def __init__(self, network: Network) -> None:
        self._network = network
        takes = inspect.signature(network.model.forward).parameters
        self._options = {"logits_to_keep": 1} if "logits_to_keep" in takes else {}
        self.clear()

    def clear(self) -> None:
        self._caches: dict[Call, Any] = {}

    def forget(self, version: int) -> None:
        """No cache is kept by version."""

    def shrink(self) -> bool:
        return False

    def leave(self, call: Call) -> None:
        self._caches.pop(call, None)

    def step(self, calls: Sequence[Call]) -> tuple[list[Call], Tensor]:
        call = calls[0]
        cache = self._caches.get(call)
        # Some recurrent caches go on by one token only. A model that returns no cache reads everything again.
        start, end = (0, len(call.tokens)) if cache is None else (call.read, call.read + 1)
        tokens = call.tokens[start:end]
        output = self._network([call.adapter] * len(tokens), tokens, cache=cache, use_cache=True, **self._options)
        call.read, self._caches[call] = end, output.get("cache")
        return [] if call.unread else [call], output.logits[0, -1:]
