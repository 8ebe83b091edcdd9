"""Find a scenario's own phrases in a message: the players' names, the unit and the items."""

import re
from collections import Counter
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from social_envs.hico.reading.lexicon import TOO_COMMON
from social_envs.hico.reading.spelling import plain
from social_envs.hico.values import fold

AN_ITEM = "ITEM"  # takes an item's place. No message can forge it, since plain text is in lower case.

_ITEM_OR_LONG_LIST = re.compile(rf"{AN_ITEM}(?:(?: +, +(?:the +)?{AN_ITEM}){{6,}})?")
_PLURAL = re.compile(r"(?<=\w\w)(?:ies|y|(?<=[sxzho])es|(?<!s)s)$")
_compiled = lru_cache(maxsize=4096)(re.compile)  # phrase by phrase and on demand: compiling costs more than reading


class Phrase(NamedTuple):
    name: str
    word: str  # what takes its place
    clue: str  # any text that holds the phrase holds this
    pattern: str


def replace_phrases(text: str, phrases: tuple[Phrase, ...]) -> tuple[str, list[str]]:
    """Plain text with each phrase replaced by its word, and the items among them in order."""
    found = [
        (match.start(), rank, match.end())
        for rank, phrase in enumerate(phrases)
        if phrase.clue in text
        for match in _compiled(phrase.pattern).finditer(text)
    ]
    parts, items, position = [], [], 0
    for start, rank, end in sorted(found):
        if start >= position:
            phrase = phrases[rank]
            parts += [text[position:start], phrase.word]
            items += [phrase.name] * (phrase.word == AN_ITEM)
            position = end
    return " ".join([*parts, text[position:]]), items


def shorten_lists(text: str, items: list[str]) -> tuple[str, list[list[str]]]:
    """The text with each long list of items cut to three, and the items that each `AN_ITEM` now stands for.

    The model was taught no list of more than six, and grows unsure of longer ones.
    """
    groups: list[list[str]] = []
    waiting = iter(items)

    def shortened(found: re.Match[str]) -> str:
        listed = list(islice(waiting, found[0].count(AN_ITEM)))
        kept = [listed[:1], listed[1:-1], listed[-1:]] if len(listed) > 1 else [listed]
        groups.extend(kept)
        return " , ".join([AN_ITEM] * len(kept))

    return _ITEM_OR_LONG_LIST.sub(shortened, text), groups


@lru_cache(maxsize=4096)
def known_phrases(aliases: tuple[tuple[str, str], ...], items: tuple[str, ...]) -> tuple[Phrase, ...]:
    """Of two that start at the same place in a text, the earlier one here counts."""
    named = sorted([*((item, AN_ITEM) for item in items), *aliases], key=lambda entry: -len(entry[0]))
    # People shorten "guest list" to "the list". That is safe only where no other phrase has the word.
    uses = Counter(stem for name, _ in named for stem in stems(name)) if items else {}
    short = [
        _phrase(item, AN_ITEM, words[-1])
        for item in items
        if len(words := _words(item)) > 1 and uses[stems(item)[-1]] == 1 and words[-1] not in TOO_COMMON
    ]
    return (*(_phrase(name, word, name) for name, word in named), *short)


def stems(name: str) -> tuple[str, ...]:
    return tuple(_PLURAL.sub("", word) for word in _words(name))


@lru_cache(maxsize=4096)
def _phrase(name: str, word: str, written: str) -> Phrase:
    parts, ending = (stems(written), "(?:ies|y|e|es|s)?") if word in (AN_ITEM, "unit") else (_words(written), "")
    pattern = "[ -]{0,3}".join(re.escape(part) + ending for part in parts)
    return Phrase(name, word, max(parts, key=len), f"(?<![a-z]){pattern}(?![a-z])")


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(plain(fold(name)).split()) or (name,)
