"""Split a message into sentences of words, in which each number, time and item is a mention with a value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

from social_envs.hico.reading import clock_words
from social_envs.hico.reading.figures import A_LENGTH, A_NUMBER, A_TIME, Figure, replace_figures
from social_envs.hico.reading.known_phrases import AN_ITEM, known_phrases, replace_phrases, shorten_lists, stems
from social_envs.hico.reading.spelling import SHORT_FORMS, plain, with_digits

NUMBER, TIME, LENGTH, ITEM = "#", "@", "%", "&"  # the words that stand in for mentions
MENTIONS = frozenset({NUMBER, TIME, LENGTH, ITEM})
RANGE_LINKS = frozenset({"to", "-", "until", "till", "til", "through", "and"})

_PASSAGE_END = re.compile(r"[ \n](?<=[.!?] |.\n)", re.DOTALL)  # no rewriting reaches across it
_SENTENCE = re.compile(r"[^\n.!?]+\??")
_WORD = re.compile(r"[a-z]+|[A-Z]+|[?;:,()|•/=<>+-]")
_READ_AS = SHORT_FORMS | {A_NUMBER: (NUMBER,), A_TIME: (TIME,), A_LENGTH: (LENGTH,), AN_ITEM: (ITEM,)}

Words = tuple[str, ...]


@dataclass(slots=True, eq=False)
class Mention:
    """An item, or a `Figure` with the same fields, at its place in a message."""

    kind: str
    sentence: int
    position: int
    value: Any
    length: int | None = None
    times: tuple[int, ...] = ()
    near: int | None = None
    as_written: int | None = None
    listed_with: Words = ()  # further items of a long list, for which this one stands too


class Message(NamedTuple):
    sentences: list[Words]
    mentions: list[Mention]


class _Sentence(NamedTuple):
    words: Words
    figures: list[tuple[int, Figure | None]]  # each with its position; None for an item


def lex(text: str, aliases: Mapping[str, str], items: Words = (), around: int | None = None) -> Message:
    """`aliases` maps known phrases, such as names, to the words that replace them. Times are read given `around`."""
    text, named = replace_phrases(plain(text), known_phrases(tuple(aliases.items()), items))
    text, groups = shorten_lists(text, named) if named else (text, [])
    timed, in_minutes, next_items = around is not None, aliases.get("minutes") == "unit", iter(groups).__next__
    sentences: list[Words] = []
    mentions: list[Mention] = []
    for passage in _PASSAGE_END.split(text):
        for words, figures in _sentences(passage, timed, in_minutes):
            for position, figure in figures:
                if figure is None:
                    item, *others = next_items()
                    mentions.append(Mention(ITEM, len(sentences), position, item, listed_with=tuple(others)))
                elif not items:
                    mentions.append(Mention(words[position], len(sentences), position, *figure))
            sentences.append(words)
    if around is not None:
        _resolve_times(Message(sentences, mentions), around)
    return Message(sentences, mentions)


@lru_cache(maxsize=4096)  # with names and items taken out, sentences recur from one talk and scenario to the next
def _sentences(passage: str, timed: bool, in_minutes: bool) -> list[_Sentence]:
    text = with_digits(passage)
    if timed:
        text = clock_words.with_standard_times(text)
    if timed or in_minutes:
        text = clock_words.with_lengths_in_minutes(text)
    text, figures = replace_figures(text, timed)
    sentences, next_figure = [], iter(figures).__next__
    for sentence in _SENTENCE.findall(text):
        words = tuple(chain.from_iterable(map(_read_as, _WORD.findall(sentence))))
        if words not in ((), ("?",)):
            found = [(n, None if word == ITEM else next_figure()) for n, word in enumerate(words) if word in MENTIONS]
            sentences.append(_Sentence(words, found))
    return sentences


@lru_cache(maxsize=16_384)  # so that all the sentences kept share their words
def _read_as(token: str) -> Words:
    return _READ_AS.get(token, (token,))


def _resolve_times(message: Message, around: int) -> None:
    times = [mention for mention in message.mentions if mention.times]
    for first, second in pairwise(times):
        adjacent = first.sentence == second.sentence and second.position == first.position + 2
        linked = (
            adjacent and first.value is None and message.sentences[first.sentence][first.position + 1] in RANGE_LINKS
        )
        if linked and first.as_written is not None and first.as_written < (second.as_written or 0):
            first.value, second.value = first.as_written, second.as_written
        elif linked and (ends := clock_words.resolve_range(first.times, second.times, first.near or around)):
            first.value, second.value = ends
    for mention in times:
        if mention.value is None:
            mention.value = clock_words.likeliest(mention.times, mention.near or around)


def confusable(items: Words) -> tuple[str, str] | None:
    """Two items whose names come out the same, if there are any."""
    first_with: dict[Words, str] = {}
    for item in items:
        if (other := first_with.setdefault(stems(item), item)) != item:
            return other, item
    return None
