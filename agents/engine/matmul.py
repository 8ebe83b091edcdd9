"""The kernel for a linear layer."""

import platform
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

_WORTH_THE_CALL = 1 << 17  # weights in a layer
_FEW_TOKENS = range(8, 64)


def fastest_forward(layer: nn.Module) -> Callable[[Tensor], Tensor]:
    """On x86, torch multiplies float32 with MKL, which on AMD runs at half the speed of the oneDNN beside it."""
    if (
        isinstance(layer, nn.Linear)
        and layer.weight.is_cpu
        and layer.weight.dtype == torch.float32
        and layer.weight.numel() >= _WORTH_THE_CALL
        and platform.machine() in ("x86_64", "AMD64")
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    ):
        return partial(_onednn_linear, layer.weight, layer.bias)
    return layer.forward


def _onednn_linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    multiply: Callable[..., Tensor] = torch.ops.mkldnn._linear_pointwise.default
    tokens = x.reshape(-1, x.shape[-1])
    if len(tokens) not in _FEW_TOKENS:
        return multiply(x, weight, bias, "none", [], "")
    # oneDNN repacks its second operand on every call, so that had better be the small one.
    y = multiply(weight, tokens, None, "none", [], "").T.contiguous().view(*x.shape[:-1], -1)
    return y if bias is None else y.add_(bias)
