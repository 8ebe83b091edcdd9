"""What a trainer gets back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from social_envs.agents.engine.call import Call, Choice
from social_envs.core.policy import Reply


class Sample(Reply):
    """A local model's reply. `token_ids` includes a sampled end token. A forced token has log-probability 0."""

    token_ids: Sequence[int]
    logprobs: Sequence[float]
    prompt_ids: Sequence[int]
    choices: Sequence[Choice]
    temperature: float  # of the log-probabilities, so 1 for a greedy reply

    @classmethod
    def of(cls, call: Call, text: str) -> Self:
        start, end = call.prompt_length, len(call.tokens)
        chosen = {choice.position: choice.logprob for choice in call.choices}
        sample = cls(
            text,
            finish_reason=call.finish_reason,
            usage={"prompt_tokens": start, "completion_tokens": end - start, "cached_tokens": call.cached},
            token_ids=call.tokens[start:],
            logprobs=[chosen.get(position, 0.0) for position in range(start, end)],
        )
        sample.prompt_ids, sample.choices = call.tokens[:start], call.choices
        sample.temperature = call.settings.temperature or 1.0
        return sample


class Trace(NamedTuple):
    """Tokens for one forward pass. The positions of its samples' `choices` index `token_ids`."""

    token_ids: list[int]
    samples: list[Sample]

    @property
    def choices(self) -> list[Choice]:
        """The player's own tokens: none of the partner's, the template's or the grammar's."""
        return [choice for sample in self.samples for choice in sample.choices]


def traces(samples: Iterable[Sample]) -> list[Trace]:
    """One player's replies in a talk, in as few sequences as keep each in the very context that it was sampled in.

    That is one, unless the template rewrote history or the game changed a reply's text.
    """
    found: list[Trace] = []
    for sample in samples:
        continues = found and sample.prompt_ids[: len(found[-1].token_ids)] == found[-1].token_ids
        earlier = found.pop().samples if continues else []
        found.append(Trace([*sample.prompt_ids, *sample.token_ids], [*earlier, sample]))
    return found
