"""Sampling under a JSON Schema, with llguidance."""

import json
from functools import cached_property, lru_cache
from typing import Any

import llguidance.hf
from llguidance import LLMatcher, LLTokenizer

from social_envs.core.errors import PolicyError, UsageError

# Where a schema sets no bound, these do: a weak model would write digits or items until the token limit.
_BOUNDS: dict[str, dict[str, Any]] = {
    "integer": {"minimum": -999_999_999, "maximum": 999_999_999},
    "number": {"minimum": -999_999, "maximum": 999_999, "multipleOf": 0.001},
    "string": {"maxLength": 500},
    "array": {"maxItems": 12},
}


class Grammar:
    """One reply's way through a schema."""

    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher
        self.allowed = b""  # the tokens that may come next, one bit each

    @property
    def complete(self) -> bool:
        return self._matcher.is_stopped()

    def advance(self, tokens: list[int]) -> list[int]:
        """Accept these tokens. Returns those that must follow them, which are accepted too."""
        forced: list[int] = []
        while self._matcher.consume_tokens(tokens) and not self.complete and (tokens := self._forced()):
            forced += tokens
        if self._matcher.is_error():
            raise PolicyError(f"The schema's grammar failed: {self._matcher.get_error()}")
        return forced

    def _forced(self) -> list[int]:
        if tokens := self._matcher.compute_ff_tokens():
            return tokens
        self.allowed = self._matcher.compute_bitmask()
        bits = int.from_bytes(self.allowed, "little")
        return [bits.bit_length() - 1] if bits.bit_count() == 1 and not self.complete else []


class Grammars:
    """The grammars for one tokenizer, each compiled once."""

    def __init__(self, tokenizer: Any, vocabulary: int, stop_ids: frozenset[int]) -> None:
        self._tokenizer, self._vocabulary, self._stop_ids = tokenizer, vocabulary, stop_ids
        self._compiled = lru_cache(maxsize=1024)(self._compile)

    def start(self, schema: str) -> Grammar:
        return Grammar(self._compiled(schema).deep_copy())

    @cached_property
    def _tokens(self) -> LLTokenizer:
        size = max(self._vocabulary, len(self._tokenizer))
        return llguidance.hf.from_tokenizer(self._tokenizer, size, sorted(self._stop_ids))

    def _compile(self, schema: str) -> LLMatcher:
        try:
            grammar = LLMatcher.grammar_from_json_schema(
                json.loads(schema, object_hook=_bounded),
                defaults={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
            )
            matcher = LLMatcher(self._tokens, grammar, log_level=0)
        except ValueError as error:
            raise UsageError(f"Can't sample under this schema with this tokenizer: {error}") from error
        if matcher.is_error():
            raise UsageError(f"Can't sample under this schema ({matcher.get_error()}). Simplify it.")
        return matcher


def _bounded(node: dict[str, Any]) -> dict[str, Any]:
    if node.keys() & {"enum", "const"}:
        return node
    types = node.get("type")
    for name, bounds in _BOUNDS.items():
        if name in (types if isinstance(types, list) else [types]):
            node = bounds | node
    for low, high in (("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems")):
        if isinstance(node.get(low), int | float) and isinstance(node.get(high), int | float):
            node[high] = max(node[low], node[high])
    return node
