"""One forward pass over packed rows, with logits only where the model chose a token."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from social_envs.agents.engine.sampling import log_probabilities
from social_envs.training import packing


class Choices(NamedTuple):
    """For each chosen token, in the order of the rows."""

    logp: Tensor
    distribution: Tensor  # the log-probability of every token that might have been chosen
    hidden: Tensor  # the state that it was chosen from


def forward(model: Any, rows: Sequence[packing.Row], temperature: float, dtype: torch.dtype) -> Choices:
    """`dtype` is the one in which the model's attention runs."""
    numbers, places, tokens, allowed = zip(
        *((number, *chosen) for number, row in enumerate(rows) for chosen in row.chosen), strict=True
    )
    hidden: list[Tensor] = []

    def only_where_chosen(head: nn.Module, given: tuple[Tensor, ...]) -> Tensor:
        hidden.append(given[0][list(numbers), list(places)])
        return hidden[0][None]

    # A hook, since `logits_to_keep` is the same for every row, and some models go on to scale or cap their logits.
    with model.get_output_embeddings().register_forward_pre_hook(only_where_chosen):
        logits = model(**packing.inputs(rows, model.device, dtype), use_cache=False).logits[0]
    distribution = log_probabilities(logits, allowed, temperature)
    return Choices(distribution[range(len(tokens)), list(tokens)], distribution, hidden[0])
