"""One reply in the making."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from social_envs.agents.engine.grammar import Grammar
from social_envs.agents.engine.weights import Adapter
from social_envs.core.errors import ContextOverflowError, PolicyError


class Choice(NamedTuple):
    """A token that the model chose, as opposed to one that it was given or that the grammar forced."""

    position: int  # in the prompt and the reply together
    logprob: float
    allowed: bytes | None  # under a grammar, one bit for each token of the vocabulary


class Settings(NamedTuple):
    temperature: float
    max_tokens: int
    stop_ids: frozenset[int]
    context: int  # the most tokens that the model can hold


class Call:
    def __init__(
        self, adapter: Adapter, prompt: Sequence[int], settings: Settings, seed: int, grammar: Grammar | None
    ) -> None:
        self.adapter, self.version = adapter, adapter.version
        self.settings, self.seed, self.grammar = settings, seed, grammar
        self.generator = np.random.default_rng(int(seed) % 2**64)
        self.tokens = list(prompt)
        self.prompt_length = len(prompt)
        self.choices: list[Choice] = []
        self.read = 0  # tokens whose keys and values are at hand
        self.cached = 0  # prompt tokens that were never read, since an earlier call had
        self.finish_reason: str | None = None
        self._continue([])

    @property
    def unread(self) -> int:
        return len(self.tokens) - self.read

    def choose(self, token: int, logprob: float, allowed: bytes | None) -> None:
        if not math.isfinite(logprob):
            raise PolicyError("The model's logits aren't finite. Its weights have diverged, or need the dtype float32.")
        self.choices.append(Choice(len(self.tokens), logprob, allowed))
        self.tokens.append(token)
        if token in self.settings.stop_ids:
            self.finish_reason = "stop"
        else:
            self._continue([token])

    def _continue(self, chosen: list[int]) -> None:
        if self.grammar:
            self.tokens += self.grammar.advance(chosen)
        if self.grammar and self.grammar.complete:
            self.finish_reason = "stop"
        elif len(self.tokens) - self.prompt_length >= self.settings.max_tokens:
            self.finish_reason = "length"
        if len(self.tokens) + (self.finish_reason is None) > self.settings.context:
            raise ContextOverflowError(
                f"A prompt of {self.prompt_length:,} tokens and its reply don't fit the model's context of "
                f"{self.settings.context:,}. Lower max_turns or max_tokens, or use a model with a longer context."
            )
