"""A whole talk as the one row of tokens that TRL wants for each prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from social_envs.agents.engine.sample import Sample
from social_envs.training import packing
from social_envs.training.forward import forward


class Scores(NamedTuple):
    """For each token of a row. Both are 0 where the learner didn't choose the token."""

    logprobs: Tensor
    entropies: Tensor


@dataclass
class Row:
    """The learner's sequences, end to end. There are several where the talk's tokens aren't append-only."""

    samples: Sequence[Sample]
    sequences: list[packing.Row]
    prompt_length: int
    token_ids: list[int] = field(default_factory=list)
    chosen: list[int] = field(default_factory=list)  # where in `token_ids` the learner's own choices stand

    @classmethod
    def of(cls, samples: Sequence[Sample], eos: int) -> "Row":
        if not (sequences := packing.as_rows([samples], budget=0, trees=False)):  # TRL needs a row all the same
            return cls([], [], 1, [eos, eos])
        row = cls(samples, sequences, len(next(sample for sample in samples if sample.choices).prompt_ids))
        for sequence in sequences:
            row.chosen += [len(row.token_ids) + place + 1 for place, *_ in sequence.chosen]
            row.token_ids += sequence.ids
        if row.token_ids[-1] != eos:  # a record ends with its grammar, and TRL would count the talk as cut off
            row.token_ids.append(eos)
        return row

    def for_trl(self) -> dict[str, list[Any]]:
        start, choices = self.prompt_length, (choice for sample in self.samples for choice in sample.choices)
        sampled = {place: choice.logprob for place, choice in zip(self.chosen, choices, strict=True)}
        completion = range(start, len(self.token_ids))
        return {
            "prompt_ids": self.token_ids[:start],
            "completion_ids": self.token_ids[start:],
            "logprobs": [sampled.get(place, 0.0) for place in completion],
            "env_mask": [int(place in sampled) for place in completion],
        }

    def scores(self, model: Any, width: int, device: torch.device) -> Scores:
        """Each choice under the context, grammar and temperature of its draw. `width` is that of TRL's completions."""
        # With no choice in a whole batch, the loss reaches no weight, and so the optimiser leaves them all alone.
        empty = torch.zeros(width, device=device, requires_grad=torch.is_grad_enabled())
        if not self.sequences:
            return Scores(empty, empty.detach())
        passes = [forward(model, [sequence], self.samples[0].temperature, model.dtype) for sequence in self.sequences]
        logprobs = torch.cat([choices.logp for choices in passes])
        entropies = torch.cat([torch.special.entr(choices.distribution.detach().exp()).sum(-1) for choices in passes])
        places = torch.tensor(self.chosen, device=device) - self.prompt_length
        return Scores(empty.scatter(0, places, logprobs), empty.detach().scatter(0, places, entropies))
