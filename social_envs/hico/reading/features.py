"""Describe each site, which is a mention or a sentence, by the words around it.

A site is seven views, and a view is a function here with its arguments. Views recur from one message to the next, and
so do whole outlines, so the model keeps what it has made of each. After a change of features, train the model again.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import TypeVar

from social_envs.hico.reading.lexer import ITEM, MENTIONS, NUMBER, RANGE_LINKS, Mention, Message, Words
from social_envs.hico.reading.lexicon import CLAUSE_BREAKS, PEOPLE, WORD_CLASS

Features = list[tuple[str, Iterable[Hashable]]]  # groups, each with a name and its features
Placed = tuple[int, int, tuple[Hashable, ...], Words]  # a mention's sentence, position, rank and hints
Outline = tuple[Words, tuple[Words, ...], tuple[Placed, ...]]  # a message's setting, sentences and mentions
T = TypeVar("T")

REACH = 30  # words to either side; keeps the cost linear in a sentence without end

_LIST_GLUE = RANGE_LINKS | MENTIONS | {"or", "nor", ",", "the", "a", "unit", "from", "/", "+", "plus"}
_SKIPPED = frozenset({"the", "a", "an", "unit", "really", "also", "simply", "truly", "very", "quite", "actually"})
_SIGNPOSTS = MENTIONS | {"?", ":", ",", "than", "for", "between", "about", "and", "out", "off", "will", "would"}
_CUE = {word: word for word in _SIGNPOSTS} | WORD_CLASS


def outline(message: Message, setting: Words, hints: list[Words]) -> Outline:
    """A message without its values: all that the model learns of it. `hints` holds more features for each mention."""
    sentences, mentions = message
    described = zip(mentions, _ranks(mentions), hints, strict=True)
    return setting, tuple(sentences), tuple([(m.sentence, m.position, rank, more) for m, rank, more in described])


def sites(message: Outline, see: Callable[..., T]) -> Sequence[tuple[T, ...]]:
    """For each mention, and then for each sentence, what `see(function, *arguments)` makes of its views."""
    setting, sentences, mentions = message
    cues, count = tuple(map(cues_in, sentences)), len(sentences)
    size = min(sum(map(len, sentences)).bit_length(), 6), min(len(mentions), 5)
    whole, flow = see(_whole, setting, size, frozenset(chain(*cues))), see(_flow, cues)
    edged = (None, *cues, None)
    around = [
        (whole, see(_nearby, "before", edged[n]), see(_nearby, "after", edged[n + 2]), see(_heading, heading))
        for n, heading in enumerate(_headings(sentences))
    ]
    of_mentions = [
        (*around[n], see(_beside, sentences[n], position), see(_listed, hints), see(_listed, rank))
        for n, position, rank, hints in mentions
    ]
    of_sentences = [
        (*around[n], flow, see(_sentence, words), see(_place, n, count)) for n, words in enumerate(sentences)
    ]
    return of_mentions + of_sentences


@lru_cache(maxsize=4096)
def cues_in(words: Words) -> Words:
    """The words that carry a talk's logic, each as its class."""
    return tuple(_cues(words))


def clause_around(message: Message, mention: Mention) -> Words:
    words = message.sentences[mention.sentence]
    return _until(words[: mention.position][::-1], CLAUSE_BREAKS) + _until(words[mention.position :], CLAUSE_BREAKS)


def _listed(features: tuple[Hashable, ...]) -> Features:
    return [("", features)]


def _place(sentence: int, count: int) -> Features:
    return [("", [("place", min(sentence, 2), min(count - sentence, 3))])]


def _whole(setting: Words, size: tuple[int, int], cues: frozenset[str]) -> Features:
    return [("", (*setting, size)), ("anywhere", cues)]


def _flow(cues: tuple[Words, ...]) -> Features:
    return [("anywhere", set(chain.from_iterable(map(pairwise, cues))))]


def _nearby(side: str, cues: Words | None) -> Features:
    return [(side, [None] if cues is None else {*cues, *pairwise(cues[:REACH])})]


def _heading(words: Words) -> Features:
    return [("under", {*words, *cues_in(words), *pairwise(cues_in(words))})]


def _sentence(words: Words) -> Features:
    edged, cues = ("^", *words, "$"), ("^", *cues_in(words), "$")
    classes = tuple(map(WORD_CLASS.get, edged, edged))
    return [
        ("sentence", {*words, *cues, *pairwise(edged), *pairwise(classes), *_triples(classes)}),
        ("sentence cues", {*pairwise(cues), *_triples(cues)}),
        ("question", {*words, *cues} if words[-1] == "?" else ()),
    ]


def _beside(words: Words, position: int) -> Features:
    left = words[max(0, position - REACH) : position][::-1]  # nearest first, like `right`
    right = words[position + 1 : position + 1 + REACH]
    own_left, own_right = _until(left, CLAUSE_BREAKS), _until(right, CLAUSE_BREAKS)
    negated = _cues(own_left).count("NOT"), "not" in own_right
    before, after = _cues(left[:4])[:2], _cues(right[:4])[:1]
    joint = (
        ("kind", words[position]),
        ("asked", words[-1] == "?"),
        ("between", *left[:1], "|", *right[:1]),
        ("negated", *negated),
        ("negated <", *negated, *before),
        ("negated >", *negated, *after),
        ("people", _person(left), _person(right)),
        ("subject", _person(own_left[::-1]), *before[:1]),
    )
    return [("", joint), *_side("<", left), *_side(">", right)]


def _side(side: str, words: Words) -> Features:
    """The words on one side of a mention, nearest first."""
    listed = 0  # how far the list or range that the mention is part of reaches
    for n, word in enumerate(words, start=1):
        if word not in _LIST_GLUE:
            break
        listed = n if word in MENTIONS else listed
    outside = tuple([word for word in words[listed:] if word not in _SKIPPED])
    clause, nearby = _until(outside, CLAUSE_BREAKS), _until(words, MENTIONS)
    rest = outside[len(clause) :]
    clause_cues, rest_cues = _cues(clause), _cues(rest)
    overview = (
        ("next", *words[:1]),
        ("listed", min(sum(map(MENTIONS.__contains__, words[:listed])), 3), *words[: bool(listed)]),
        ("person", _person(words)),
        ("far person", _person(clause[::-1])),
    )
    return [
        (side, overview),
        (side + "words", _in_order([word for word in words[:8] if word not in _SKIPPED]) if listed else ()),
        (side + "outside", _in_order(outside)),
        (side + "cues", _in_order([cue for cue in clause_cues + rest_cues if cue != ","])),
        (side + "near", {*nearby[:8], *_cues(nearby)}),
        (side + "clause", {*clause, *clause_cues, *pairwise(clause[:10]), *pairwise(clause_cues)}),
        (side + "rest", {*rest, *rest_cues, *pairwise(rest_cues)}),
    ]


def _in_order(words: Words | list[str]) -> list[Hashable]:
    """The first four words: each in its place, and in runs from the first, both as they are and as classes."""
    first = (*words[:4], "$", "$", "$", "$")[:4]
    classes = ("~", *map(WORD_CLASS.get, first, first))
    return [*enumerate(first), first[:2], first[:3], classes[:2], classes[:3], classes[:4], classes]


def _headings(sentences: tuple[Words, ...]) -> Iterator[Words]:
    """For each line of a list or table, the sentence that introduces it."""
    heading: Words = ()
    after_colon = False
    for words in sentences:
        in_list = words[0] in ("•", "|") or (words[-1] != ":" and ":" in words[:5]) or len(words) <= 4
        yield heading if in_list or after_colon else ()
        after_colon = words[-1] == ":"
        if after_colon or not in_list:
            heading = words[-REACH:]


def _ranks(mentions: list[Mention]) -> Iterator[tuple[Hashable, ...]]:
    """How each mention stands among the others."""
    values, last = [mention.value for mention in mentions], len(mentions) - 1
    for n, own in enumerate(mentions):
        yield (
            ("rank", min(n, 4), min(last - n, 4)),
            ("repeats", own.value in values[max(0, n - 12) : n], own.value in values[n + 1 : n + 13]),
            ("small", own.length if own.kind == NUMBER and own.length in (0, 1, 2) else None),
            _relation("previous", own, mentions[n - 1]) if n > 0 else ("previous",),
            _relation("following", own, mentions[n + 1]) if n < last else ("following",),
        )


def _relation(side: str, own: Mention, other: Mention) -> Hashable:
    order = 0 if own.kind == ITEM else (other.value > own.value) - (other.value < own.value)
    distance = min(abs(other.position - own.position), 6) if other.sentence == own.sentence else None
    return side, other.kind, order, distance


def _cues(words: Words) -> list[str]:
    return [*filter(None, map(_CUE.get, words))]


def _person(words: Words) -> str | None:
    return next(filter(PEOPLE.__contains__, words), None)


def _until(words: Words, stops: frozenset[str]) -> Words:
    stop = next(filter(stops.__contains__, words), None)
    return words if stop is None else words[: words.index(stop)]


def _triples(words: Words) -> Iterator[Words]:
    return zip(words, words[1:], words[2:], strict=False)
