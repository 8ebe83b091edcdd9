"""How a reader of English brings a message to one spelling."""

import re
from collections.abc import Iterable

Rewrite = tuple[re.Pattern[str], str]

NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five")


def rewrites(*rules: tuple[str, str]) -> list[Rewrite]:
    """Each rule is a pattern and its replacement."""
    return [(re.compile(pattern, re.MULTILINE), replacement) for pattern, replacement in rules]


def rewritten(text: str, rules: Iterable[Rewrite]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text
