"""Text as plain words, spelt one way, and the search for known phrases in them. Both take linear time."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from social_envs.gamekit.wording import rewrites, rewritten

T = TypeVar("T")
Words = tuple[str, ...]

_WORD = re.compile(r"[a-z]+|[0-9]+|[.!?\n,;=]")
_DROPPED = re.compile(r"[\u0300-\u036f]| ?['’](?=s\b)|['’]| (?=n['’]t\b)")  # accents, and the apostrophes of "do n't"
_RESPELT = {
    r"guest[ -]?houses?": "guesthouse",
    r"b ?and ?b|bnb": "bed and breakfast",
    r"wi[ -]?fi|internet": "wifi",
    r"center": "centre",
    r"st\.? johns": "saint johns",
    r"e\.g\.": "such as",
}
_RESPELLINGS = rewrites(*((rf"\b(?:{pattern})(?![a-z])", spelling) for pattern, spelling in _RESPELT.items()))
_SIGNS = str.maketrans({":": "=", "_": " ", "—": ",", "–": ","})
_CLAUSE_ENDS = {",", ";", "but", "though", "although", "however", "long", "just", "so", "because"}
_SENTENCE_ENDS = {".", "!", "?", "\n"}


def words(text: str) -> Words:
    """Lower-case words and numbers, and the punctuation that divides them. A colon becomes "="."""
    text = _DROPPED.sub("", unicodedata.normalize("NFKD", text).lower()).translate(_SIGNS)
    text = text.replace(" & ", "&").replace("&", " and ")
    return tuple(_WORD.findall(rewritten(text, _RESPELLINGS)))


def sentences_of(text: Words) -> list[Words]:
    return list(_split(text, _SENTENCE_ENDS))


def clauses(sentence: Words) -> Iterator[Words]:
    fresh_start = {"i", "id", "im", "it", "its"}
    pairs = zip(sentence, (*sentence[1:], ""), strict=True)
    return _split(tuple("," if word == "and" and then in fresh_start else word for word, then in pairs), _CLAUSE_ENDS)


def _split(text: Words, ends: set[str]) -> Iterator[Words]:
    """The parts of a text, each with the word that ends it."""
    start = 0
    for end, word in enumerate(text, 1):
        if word in ends or end == len(text):
            yield text[start:end]
            start = end


class Phrases(Generic[T]):
    def __init__(self, meanings: Mapping[Words, T]) -> None:
        self.meanings = meanings
        self._firsts, self._longest = {phrase[0] for phrase in meanings}, max(map(len, meanings))

    def find(self, text: Sequence[str]) -> Iterator[tuple[int, int, T]]:
        """The start, end and meaning of each phrase in the text. Of two that start together, the longer counts."""
        free = 0
        for start, word in enumerate(text):
            if start >= free and word in self._firsts:
                for end in range(min(start + self._longest, len(text)), start, -1):
                    if (phrase := tuple(text[start:end])) in self.meanings:
                        yield start, end, self.meanings[phrase]
                        free = end
                        break


def phrases(meanings: Mapping[T, str]) -> Phrases[T]:
    """From each meaning to its phrases, with "|" between them."""
    return Phrases({words(phrase): meaning for meaning, ways in meanings.items() for phrase in ways.split("|")})
