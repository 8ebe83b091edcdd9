"""The distribution that tokens are drawn from, and the draw."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad


def log_probabilities(logits: Tensor, allowed: Sequence[bytes | None], temperature: float | Tensor) -> Tensor:
    """Log-probabilities [tokens, vocabulary], normalised over what the grammar allowed. Trainers call this too."""
    logits = logits.float() / temperature
    if rows := [row for row, bits in enumerate(allowed) if bits]:
        packed = np.frombuffer(b"".join(filter(None, allowed)), np.uint8).reshape(len(rows), -1)
        barred = np.unpackbits(packed, axis=1, count=logits.shape[1], bitorder="little") == 0
        logits[rows] = logits[rows].masked_fill(torch.from_numpy(barred).to(logits.device), -math.inf)
    return logits.log_softmax(-1)


def draw(
    logits: Tensor,
    allowed: Sequence[bytes | None],
    temperatures: Sequence[float],
    generators: Sequence[np.random.Generator],
) -> list[tuple[int, float]]:
    """A token and its log-probability for each row, from that row's own generator. Temperature 0 is greedy.

    This is the Gumbel-max trick, which, unlike a walk along the cumulative sum, hardly ever notices the rounding
    that differs from batch to batch. Drawing first a block of tokens and then one in it needs 2·√V numbers, not V.
    """
    rows, vocabulary = logits.shape
    temperature = torch.tensor(temperatures, dtype=torch.float32, device=logits.device)[:, None]
    logp = log_probabilities(logits, allowed, temperature.where(temperature > 0, 1.0))
    side = math.isqrt(vocabulary - 1) + 1
    blocks = pad(logp, (0, side * side - vocabulary), value=-math.inf).view(rows, side, side)
    gumbel = np.stack([generator.gumbel(size=(2, side)) for generator in generators]).astype(np.float32)
    noise = torch.from_numpy(gumbel).to(logits.device)
    block = (blocks.exp().sum(-1).log() + noise[:, 0]).argmax(-1)
    tokens = block * side + (blocks[range(rows), block] + noise[:, 1]).argmax(-1)
    if not all(temperatures):
        tokens = tokens.where(temperature[:, 0] > 0, logp.argmax(-1))
    chosen: list[float] = blocks.view(rows, -1)[range(rows), tokens].tolist()
    return list(zip(tokens.tolist(), chosen, strict=True))
