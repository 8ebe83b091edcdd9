"""Attention for one line of tokens that belong to many talks, each with its past in a row of the cache.

Only this function knows that the talks are separate. The rest of the model sees one sequence, with no padding.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

IMPLEMENTATION = "social_envs"
# The fixed cost of one kernel call, as the number of cached values that could be read in that time.
CALL_COST = {"cpu": 1 << 16, "accelerator": 1 << 25}
_QUERIES_PER_READ = 8  # so many queries cost about as much as reading their keys


class Shape(NamedTuple):
    layers: int
    kv_heads: int
    queries_per_head: int
    head_size: int


class Piece(NamedTuple):
    """The tokens start…end of the talk in one row."""

    row: int
    start: int
    end: int


class _Group(NamedTuple):
    """Neighbouring rows that share a kernel call, padded to one width and length."""

    first: int
    rows: int
    width: int  # new tokens
    length: int  # all tokens

    def joined(self, other: "_Group") -> "_Group":
        rows = other.first + other.rows - self.first
        return _Group(self.first, rows, max(self.width, other.width), max(self.length, other.length))

    def cost(self, shape: Shape) -> float:
        values = self.rows * self.length * 2 * shape.kv_heads * shape.head_size
        return values * (1 + self.width * shape.queries_per_head / _QUERIES_PER_READ)


class Step:
    """The attention of one forward pass, planned once and called by each layer in turn."""

    def __init__(self, cache: Tensor, shape: Shape, pieces: Sequence[Piece]) -> None:
        """`cache` is [rows, layers, keys or values, heads, tokens, head size]; `pieces` are in the line's order."""
        self._cache, self._shape, self._layer = cache, shape, 0
        places = [(row, position) for row, start, end in pieces for position in range(start, end)]
        self._rows, self.positions = torch.tensor(places, device=cache.device).T

        starts = {row: start for row, start, _ in pieces}
        padded: list[tuple[int, int]] = []  # the place of each query that the kernels see
        self._groups, self._sizes = [], []
        for group in _grouped(pieces, shape, CALL_COST["cpu" if cache.is_cpu else "accelerator"]):
            rows = range(group.first, group.first + group.rows)
            own = [(row, starts.get(row, 0) + step) for row in rows for step in range(group.width)]
            past = cache[rows.start : rows.stop, ..., : group.length, :]
            mask = self._mask(group, [position for _, position in own])
            self._groups.append((past[:, :, 0].unbind(1), past[:, :, 1].unbind(1), mask))
            self._sizes.append(len(own))
            padded += own
        in_line, in_padded = ({place: index for index, place in enumerate(line)} for line in (places, padded))
        self._pad = torch.tensor([in_line.get(place, 0) for place in padded], device=cache.device)
        self._unpad = torch.tensor([in_padded[place] for place in places], device=cache.device)

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, options: dict[str, Any]) -> Tensor:
        """From [1, heads, tokens, head size] to [1, tokens, heads, head size]."""
        _, kv_heads, queries_per_head, head_size = self._shape
        layer, self._layer = self._layer, self._layer + 1
        self._cache[self._rows, layer, :, :, self.positions] = torch.cat((key, value)).permute(2, 0, 1, 3)

        # The queries that share a key head stand in line as if they were more tokens, so no key is repeated.
        queries = query.reshape(kv_heads, queries_per_head, -1, head_size).transpose(1, 2).index_select(1, self._pad)
        outputs = []
        for own, (keys, values, mask) in zip(queries.split_with_sizes(self._sizes, 1), self._groups, strict=True):
            own = own.view(kv_heads, len(keys[layer]), -1, head_size).transpose(0, 1)
            output = scaled_dot_product_attention(own, keys[layer], values[layer], mask, scale=options.get("scaling"))
            outputs.append(output.transpose(0, 1).reshape(kv_heads, -1, queries_per_head, head_size))
        return torch.cat(outputs, 1).transpose(0, 1).index_select(0, self._unpad).flatten(1, 2)[None]

    def _mask(self, group: _Group, positions: list[int]) -> Tensor | None:
        if len(positions) == 1:
            return None  # a lone last token sees everything
        device = self._cache.device
        last_seen = torch.tensor(positions, device=device).repeat_interleave(self._shape.queries_per_head)
        hidden = torch.arange(group.length, device=device) > last_seen.view(group.rows, 1, -1, 1)
        return self._cache.new_zeros(hidden.shape).masked_fill_(hidden, -math.inf)


def _grouped(pieces: Sequence[Piece], shape: Shape, call_cost: int) -> list[_Group]:
    """Join neighbours wherever the padding costs less than a call of their own would."""
    groups: list[_Group] = []
    for row, start, end in sorted(pieces):
        group = _Group(row, 1, end - start, end)
        if groups and groups[-1].joined(group).cost(shape) <= groups[-1].cost(shape) + group.cost(shape) + call_cost:
            group = groups.pop().joined(group)
        groups.append(group)
    return groups


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: None, *, step: Any, **options: Any
) -> tuple[Tensor, None]:
    return step(query, key, value, options), None


AttentionInterface.register(IMPLEMENTATION, _attend)
