"""A tokenizer for which only a chat template can write control tokens, while a message can only spell them."""

import json
import re
import secrets
from collections.abc import Sequence
from typing import Any

from tokenizers import AddedToken, Tokenizer

_TAG = re.compile(r"[<\[◁].*[>\]▷]")  # such as <think>, which not every tokenizer marks as special


class MarkupTokenizer:
    """A copy of a tokenizer in which control tokens go by secret names. All else is split exactly as before."""

    def __init__(self, tokenizer: Any) -> None:
        spec = json.loads(tokenizer.backend_tokenizer.to_str())
        self._backend: Any = Tokenizer.from_str(
            json.dumps(spec | {"added_tokens": [], "padding": None, "truncation": None})
        )
        secret = secrets.token_hex(8)
        self._names: dict[str, str] = {}
        self._ids: dict[int, int] = {}  # from the copy's id to the model's
        self.control_ids: dict[str, int] = {}
        for token in spec["added_tokens"]:
            name = token["content"]
            if token["special"] or _TAG.fullmatch(name):
                self.control_ids[name] = token["id"]
                self._names[name] = f"<{secret}:{token['id']}>"
            self._ids[self._add(self._names.get(name, name), token)] = token["id"]
        self._reserved = set(self.control_ids.values()) - {tokenizer.unk_token_id}
        self._control = re.compile("|".join(map(re.escape, sorted(self._names, key=len, reverse=True))) or "(?!)")
        self.gap = f"<{secret}>"  # stands for tokens that are known already
        self._gap_id = self._add(self.gap, {"normalized": False})

    def markup(self, text: str) -> str:
        """A template's own text, with its control tokens made to count."""
        return self._control.sub(lambda found: self._names[found[0]], text)

    def encode(self, text: str, gaps: Sequence[Sequence[int]] = ()) -> list[int]:
        ids: list[int] = []
        fillings = iter(gaps)
        for token in self._split(text):
            if token == self._gap_id:
                ids += next(fillings)
            elif token in self._reserved and token not in self._ids:  # some vocabularies hold one as a word, too
                ids += [piece for letter in self._backend.id_to_token(token) for piece in self._split(letter)]
            else:
                ids.append(self._ids.get(token, token))
        return ids

    def _split(self, text: str) -> list[int]:
        ids: list[int] = self._backend.encode(text, add_special_tokens=False).ids
        return ids

    def _add(self, name: str, like: dict[str, Any]) -> int:
        flags = {flag: like[flag] for flag in ("single_word", "lstrip", "rstrip", "normalized") if flag in like}
        self._backend.add_tokens([AddedToken(name, **flags)])
        return int(self._backend.token_to_id(name))
