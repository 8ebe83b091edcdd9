"""What a trainer gets back."""

from collections.abc import Sequence
from typing import Self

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
