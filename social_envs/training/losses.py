"""The losses, token by token. Averaging is the caller's."""

import torch
from torch import Tensor


def policy_loss(logp: Tensor, old_logp: Tensor, advantage: Tensor, clip: float) -> Tensor:
    ratio = (logp - old_logp).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def divergence(logp: Tensor, reference_logp: Tensor) -> Tensor:
    """An estimate of KL(policy || reference) that is never negative."""
    u = (reference_logp - logp).clamp(max=20)  # so that one very unlikely token can't overflow the gradient
    return u.exp() - u - 1


def value_loss(value: Tensor, old_value: Tensor, target: Tensor, clip: float) -> Tensor:
    clipped = old_value + (value - old_value).clamp(-clip, clip)
    return torch.maximum((value - target) ** 2, (clipped - target) ** 2) / 2
