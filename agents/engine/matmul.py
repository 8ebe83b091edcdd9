"""Faster linear layers on x86 CPUs. For float32, torch uses MKL, which on AMD has half the speed of its oneDNN."""

import platform
from collections.abc import Callable
from functools import partial
from typing import Any, TypeGuard

import torch
from torch import Tensor, nn

_WORTH_THE_CALL = 1 << 16  # weights in a layer


def fastest_forward(layer: nn.Module) -> Callable[[Tensor], Tensor]:
    return partial(_onednn_linear, layer.weight, layer.bias) if _suits_onednn(layer) else layer.forward


def store_by_column(model: Any) -> None:
    """Lay the same values out as oneDNN reads them, or it repacks a layer on every call."""
    for layer in model.modules():
        if _suits_onednn(layer) and layer is not model.get_output_embeddings():  # which is often read by row too
            layer.weight.data = layer.weight.T.contiguous().T


def _suits_onednn(layer: nn.Module) -> TypeGuard[nn.Linear]:
    return (
        type(layer) is nn.Linear
        and layer.weight.is_cpu
        and layer.weight.dtype == torch.float32
        and layer.weight.numel() >= _WORTH_THE_CALL
        and platform.machine() in ("x86_64", "AMD64")
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


def _onednn_linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    y: Tensor = torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
    return y
