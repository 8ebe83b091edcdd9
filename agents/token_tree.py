"""Token sequences that start alike, as one row of a forward pass in which each is read as if it stood alone.

The row holds a common start once. A mask hides the branches from each other, and positions count along each path.
"""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

_NEVER = sys.maxsize


class TokenTree:
    """It grows depth first: a branch that has been left is never taken up again."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.positions: list[int] = []
        self.path: list[int] = []  # the places in `ids` of the latest sequence's tokens
        self._piece_starts: list[int] = []  # for each token, the place where its piece starts
        self._left_at: list[int] = []  # and the place where its branch was left

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_branches(self) -> bool:
        return len(self.path) < len(self.ids)

    def grow(self, kept: int, pieces: Iterable[Sequence[int]]) -> None:
        """Add a sequence: the first `kept` tokens of the latest one, and then these pieces."""
        for place in self.path[kept:]:
            self._left_at[place] = len(self)
        del self.path[kept:]
        for piece in pieces:
            self._piece_starts += [len(self)] * len(piece)
            self._left_at += [_NEVER] * len(piece)
            self.positions += range(len(self.path), len(self.path) + len(piece))
            self.path += range(len(self), len(self) + len(piece))
            self.ids += piece


def common_start(one: Sequence[object], other: Sequence[object]) -> int:
    size = min(len(one), len(other))
    return size if one[:size] == other[:size] else next(n for n in range(size) if one[n] != other[n])


def padded(rows: Sequence[list[int]], device: torch.device, padding: int = 0) -> Tensor:
    size = max(map(len, rows))
    return torch.tensor([row + [padding] * (size - len(row)) for row in rows], device=device)


def tree_inputs(
    trees: Sequence[TokenTree], device: torch.device, dtype: torch.dtype, causal: bool = True
) -> dict[str, Any]:
    """A transformers model's inputs. Unless it is `causal`, the tokens of one piece see each other."""
    ids = padded([tree.ids for tree in trees], device)
    places = torch.arange(ids.shape[1], device=device)
    # A token is seen from one unbroken span of places. Padding is seen by itself and by later padding alone.
    first = places.expand_as(ids)
    if not causal:
        first = first.minimum(padded([tree._piece_starts for tree in trees], device, _NEVER))
    hidden = places[:, None] < first[:, None]  # [trees, the token that looks, the token looked at]
    hidden |= places[:, None] >= padded([tree._left_at for tree in trees], device, _NEVER)[:, None]
    mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)
    positions = padded([tree.positions for tree in trees], device)
    return {"input_ids": ids, "attention_mask": mask[:, None], "position_ids": positions}
