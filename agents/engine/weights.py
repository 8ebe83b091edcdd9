"""One copy of a model's weights, with any number of LoRA adapters on it, mixed in one forward pass."""

import copy
import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from social_envs.agents.engine.matmul import fastest_forward

ModuleT = TypeVar("ModuleT", bound=nn.Module)
_VERSIONS = itertools.count()


def sharing_weights(model: ModuleT) -> ModuleT:
    """New modules around the same tensors. Wrapping the copy, or changing its mode, leaves the original alone."""
    return copy.deepcopy(model, {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())})


def sampled_values(tensors: Iterable[Tensor]) -> list[list[float]]:
    """A few values from all over each tensor."""
    return [t.take(torch.arange(0, t.numel(), t.numel() // 64 + 1, device=t.device)).tolist() for t in tensors]


class LowRank(NamedTuple):
    down: Tensor
    up: Tensor
    scale: float


class Adapter:
    """What one policy adds to the base weights, by layer name: nothing, for the base model itself."""

    def __init__(self, layers: dict[str, LowRank]) -> None:
        self.layers = layers
        self.tensors = [tensor for layer in layers.values() for tensor in (layer.down, layer.up)]
        self.version = next(_VERSIONS)  # unique across adapters, so it can key a cache alone
        self._fingerprint: object = None

    def refresh(self, base: Sequence[Tensor]) -> None:
        """Take a new version if a trainer has changed any weight."""
        tensors = [*base, *self.tensors]
        # Fused optimisers don't raise torch's count of writes, so a few values are looked at too.
        values = [tensor.flatten()[:8].float() for tensor in tensors if tensor.requires_grad]
        fingerprint = (
            [tensor.is_inference() or tensor._version for tensor in tensors],
            values and torch.cat(values).tolist(),
        )
        if fingerprint != self._fingerprint:
            self.version, self._fingerprint = next(_VERSIONS), fingerprint


class Network:
    """The engine's own view of a transformers model: always in eval mode, whatever a trainer does with the original."""

    def __init__(self, model: Any) -> None:
        self.model = sharing_weights(model).eval()
        self.parameters = list(self.model.parameters())
        self._spans: list[tuple[Adapter, slice]] = []
        for name, module in self.model.named_modules():
            if type(module) in (nn.Linear, Conv1D):
                module.forward = partial(_project, name, fastest_forward(module), self._spans)

    def __call__(self, adapters: Iterable[Adapter], tokens: Sequence[int], **inputs: Any) -> Any:
        """The model's output for one line of tokens, each under the adapter at the same place in `adapters`."""
        self._spans.clear()
        start = 0
        for adapter, run in itertools.groupby(adapters):
            end = start + len(list(run))
            self._spans.append((adapter, slice(start, end)))
            start = end
        return self.model(input_ids=torch.tensor([tokens], device=self.model.device), **inputs)


def _project(name: str, base: Callable[[Tensor], Tensor], spans: list[tuple[Adapter, slice]], x: Tensor) -> Tensor:
    y = base(x)
    for adapter, span in spans:
        if low_rank := adapter.layers.get(name):
            down, up, scale = low_rank
            inputs = x.reshape(-1, x.shape[-1])[span].to(down.dtype)
            y.view(-1, y.shape[-1])[span].add_(inputs @ down.T @ up.T, alpha=scale)
    return y
