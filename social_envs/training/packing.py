"""Dialogues as forward passes, with each chosen token in the very context that it was sampled in.

A talk is not always one growing sequence: a template may rewrite earlier turns, and a game may drop a reply. So a row
is a tree of tokens.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice
from typing import Any

import torch

from social_envs.agents.engine.sample import Sample
from social_envs.agents.token_tree import TokenTree, common_start, padded, tree_inputs

TREE_TOKENS = 32_768  # in a row with branches, at most. Its mask is quadratic, and at this size 2 GiB in bfloat16
MOST_PADDING = 1 / 3  # of a row; one that would need more waits for the next pass


class Row(TokenTree):
    def __init__(self) -> None:
        super().__init__()
        self.chosen: list[tuple[int, int, bytes | None]] = []  # the place that predicts a token, its id, the grammar
        self.numbers: list[int] = []  # of those tokens, counted through the dialogues as they were given
        self._latest: list[int] = []

    def new_tokens(self, output: Sample) -> int:
        tokens = _tokens(output)
        return len(tokens) - common_start(tokens, self._latest)

    def has_room(self, output: Sample, tree_tokens: int) -> bool:
        """A row without branches needs no mask, and so may be of any length."""
        size = len(self) + self.new_tokens(output)
        return size <= tree_tokens or (size == len(_tokens(output)) and not self.has_branches)

    def add(self, output: Sample, numbers: Iterator[int]) -> None:
        tokens = _tokens(output)
        kept = common_start(tokens, self._latest)
        self.grow(kept, [tokens[kept:]])
        self._latest = tokens
        self.chosen += [(self.path[c.position - 1], tokens[c.position], c.allowed) for c in output.choices]
        self.numbers += islice(numbers, len(output.choices))


def passes(dialogues: Sequence[Sequence[Sample]], budget: int, trees: bool) -> Iterator[list[Row]]:
    """The rows of each pass. Those of like length go together, since padding costs as much as real tokens."""
    rows: list[Row] = []
    for row in sorted(as_rows(dialogues, budget, trees), key=len, reverse=True):
        if rows and ((len(rows) + 1) * len(rows[0]) > budget or len(row) < (1 - MOST_PADDING) * len(rows[0])):
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


def inputs(rows: Sequence[Row], device: torch.device, dtype: torch.dtype) -> dict[str, Any]:
    if any(row.has_branches for row in rows):
        return tree_inputs(rows, device, dtype)
    return {"input_ids": padded([row.ids for row in rows], device)}  # padding comes last, where no real token sees it


def as_rows(dialogues: Sequence[Sequence[Sample]], budget: int, trees: bool) -> list[Row]:
    """Without `trees`, a branch takes a row of its own."""
    starts = accumulate((sum(len(output.choices) for output in outputs) for outputs in dialogues), initial=0)
    numbered = [(outputs, count(start)) for outputs, start in zip(dialogues, starts, strict=False) if outputs]
    numbered.sort(key=lambda own: list(own[0][0].prompt_ids))  # so that those which start alike are neighbours
    rows = [Row()]
    for outputs, numbers in numbered:
        whole, new = len(_tokens(outputs[-1])), rows[-1].new_tokens(outputs[-1])
        fits = len(rows[-1]) + new <= max(budget, 2 * whole)
        if not (trees and 2 * new < whole and fits):  # replies to one prompt share a row
            rows.append(Row())
        for output in outputs:
            if not rows[-1].has_room(output, TREE_TOKENS if trees else 0):
                rows.append(Row())
            rows[-1].add(output, numbers)
    return [row for row in rows if row.chosen]


def _tokens(output: Sample) -> list[int]:
    return [*output.prompt_ids, *output.token_ids]
