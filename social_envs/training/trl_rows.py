"""A whole talk as the one row of tokens that TRL wants for each prompt."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from social_envs.agents.engine.sample import Sample, Trace, traces
from social_envs.agents.engine.sampling import log_probabilities


class Scores(NamedTuple):
    """For each token of a row. Both are 0 where the learner didn't choose the token."""

    logprobs: Tensor
    entropies: Tensor


@dataclass
class Row:
    """The learner's traces, end to end. There are several where the talk's tokens aren't append-only."""

    traces: list[Trace]
    prompt_length: int
    token_ids: list[int] = field(default_factory=list)
    chosen: list[int] = field(default_factory=list)  # where in `token_ids` the learner's own choices stand

    @classmethod
    def of(cls, samples: Iterable[Sample], eos: int) -> "Row":
        found = [trace for trace in traces(samples) if trace.choices]
        if not found:  # TRL needs a row all the same
            return cls([], 1, [eos, eos])
        row = cls(found, len(found[0].samples[0].prompt_ids))
        for trace in found:
            row.chosen += [len(row.token_ids) + choice.position for choice in trace.choices]
            row.token_ids += trace.token_ids
        if row.token_ids[-1] != eos:  # a record ends with its grammar, and TRL would count the talk as cut off
            row.token_ids.append(eos)
        return row

    def for_trl(self) -> dict[str, list[Any]]:
        start, choices = self.prompt_length, (choice for trace in self.traces for choice in trace.choices)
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
        if not self.traces:
            return Scores(empty, empty.detach())
        logprobs, entropies = zip(*(_scores(model, trace, device) for trace in self.traces), strict=True)
        places = torch.tensor(self.chosen, device=device) - self.prompt_length
        return Scores(
            empty.scatter(0, places, torch.cat(logprobs)), empty.detach().scatter(0, places, torch.cat(entropies))
        )


def _scores(model: Any, trace: Trace, device: torch.device) -> Scores:
    ids, choices = torch.tensor(trace.token_ids, device=device), trace.choices
    positions = torch.tensor([choice.position for choice in choices], device=device)
    logits = model(input_ids=ids[None], logits_to_keep=positions - 1, use_cache=False).logits[0]
    logits = logits if len(logits) == len(choices) else logits[positions - 1]  # some models keep every position
    logp = log_probabilities(logits, [choice.allowed for choice in choices], trace.samples[0].temperature)
    entropies = torch.special.entr(logp.detach().exp()).sum(-1)
    return Scores(logp.gather(1, ids[positions, None])[:, 0], entropies)
