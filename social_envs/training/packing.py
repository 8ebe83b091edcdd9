"""Dialogues as forward passes, with each chosen token in the very context that it was sampled in.

A talk is not always one growing sequence: a template may rewrite earlier turns, and a game may drop a reply. So a row
is a tree of tokens, whose branches share their common start and are hidden from each other by the mask.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from social_envs.agents.engine.sample import Sample


class Row:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.chosen: list[tuple[int, int, bytes | None]] = []  # the place that predicts a token, its id, the grammar
        self._last: list[int] = []  # the latest sequence's tokens
        self._path: list[int] = []  # and their places in the row
        self._branches: list[tuple[int, list[int]]] = []  # where each starts, and the earlier places that it sees

    @property
    def is_tree(self) -> bool:
        return bool(self._branches)

    def shared(self, tokens: list[int]) -> int:
        if tokens[: len(self._last)] == self._last:
            return len(self._last)
        return next((place for place, token in enumerate(tokens) if token != self._last[place]), len(tokens))

    def add(self, output: Sample) -> None:
        tokens = _tokens(output)
        shared, start = self.shared(tokens), len(self.tokens)
        if shared < len(self._last):
            self._branches.append((start, self._path[:shared]))
        self.tokens += tokens[shared:]
        self.positions += range(shared, len(tokens))
        self._last, self._path = tokens, [*self._path[:shared], *range(start, len(self.tokens))]
        self.chosen += [(self._path[c.position - 1], tokens[c.position], c.allowed) for c in output.choices]

    def mask(self, length: int) -> Tensor:
        """Which places each place sees."""
        sees = torch.ones(length, length, dtype=torch.bool).tril()
        for start, earlier in self._branches:
            sees[start:, :start] = False
            sees[start:, earlier] = True
        return sees


def passes(dialogues: Sequence[Sequence[Sample]], budget: int, trees: bool) -> Iterator[list[Row]]:
    """The rows of each pass, with the chosen tokens in order."""
    rows: list[Row] = []
    for row in as_rows(dialogues, budget, trees):
        if rows and (len(rows) + 1) * max(len(other.tokens) for other in (row, *rows)) > budget:
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


def inputs(rows: Sequence[Row], device: torch.device, dtype: torch.dtype) -> dict[str, Any]:
    """Padding comes last, where no real token sees it, so its id doesn't matter."""
    length = max(len(row.tokens) for row in rows)

    def padded(lines: Sequence[list[int]]) -> Tensor:
        return torch.tensor([line + [0] * (length - len(line)) for line in lines], device=device)

    given = {"input_ids": padded([row.tokens for row in rows])}
    if any(row.is_tree for row in rows):
        hidden = ~torch.stack([row.mask(length) for row in rows]).to(device)[:, None]
        given["attention_mask"] = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)
        given["position_ids"] = padded([row.positions for row in rows])
    return given


def as_rows(dialogues: Sequence[Sequence[Sample]], budget: int, trees: bool) -> list[Row]:
    """Without `trees`, a branch takes a row of its own."""
    rows = [Row()]
    for outputs in filter(None, dialogues):
        whole = _tokens(outputs[-1])
        new = len(whole) - rows[-1].shared(whole)
        fits = len(rows[-1].tokens) + new <= max(budget, 2 * len(whole))
        if not (trees and 2 * new < len(whole) and fits):  # replies to one prompt share a row
            rows.append(Row())
        for output in outputs:
            if not trees and rows[-1].shared(_tokens(output)) < len(rows[-1].tokens):
                rows.append(Row())
            rows[-1].add(output)
    return [row for row in rows if row.chosen]


def _tokens(output: Sample) -> list[int]:
    return [*output.prompt_ids, *output.token_ids]
