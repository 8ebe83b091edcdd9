"""Split a message into sentences of words, in which each number, time and item is a mention with a value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from social_envs.hico.reading import clock_words
from social_envs.hico.reading.lexicon import TOO_COMMON
from social_envs.hico.reading.spelling import SHORT_FORMS, plain, with_digits
from social_envs.hico.values import fold

NUMBER, TIME, LENGTH, ITEM = "#", "@", "%", "&"  # the words that stand in for mentions
RANGE_LINKS = frozenset({"to", "-", "until", "till", "til", "through", "and"})

_ORDINAL = r"\d+(?:st|nd|rd|th)\b"
_AMOUNT = re.compile(
    rf"\d\d?:\d\d(?: ?[ap]m\b)?|\d\d? ?[ap]m\b|{_ORDINAL}|\d+\.\d*[1-9]\d*|\d{{14,}}|(?P<number>\d+)(?:\.0+)?"
)
_TIME = re.compile(rf"{_ORDINAL}|\d{{5,}}|{clock_words.TIME_OR_LENGTH}|(?P<number>\d+)")
_WORD = re.compile(r"[a-z]+|[\n.!?;:,()|•/=<>+-]")
_DIGIT = re.compile(r"[0-9]")
_ENDS = frozenset("\n.!?")
_STAND_IN = "zqz"  # starts the made-up words that carry known phrases through the number rewriting
_ORDINALS = {"1st": "first", "2nd": "second"}

Words = tuple[str, ...]


@dataclass(slots=True, eq=False)
class Mention:
    kind: str
    value: Any
    length: int | None = None  # in minutes, for a length of time or a bare number that may be one
    times: tuple[int, ...] = ()  # the times of day that it can mean
    near: int | None = None  # set when the way it is written suggests one of them
    sentence: int = 0
    position: int = 0


class Message(NamedTuple):
    sentences: list[Words]
    mentions: list[Mention]


def lex(text: str, aliases: Mapping[str, str], items: Words = (), around: int | None = None) -> Message:
    """`aliases` maps known phrases, such as names, to the words that replace them. Times are read given `around`."""
    pattern, known = _phrases(tuple(aliases.items()), items)
    text = with_digits(pattern.sub(lambda found: f" {_stand_in(found.lastindex or 0)} ", plain(text)))
    if around is not None:
        text = clock_words.with_standard_times(text)
    if around is not None or aliases.get("minutes") == "unit":
        text = clock_words.with_lengths_in_minutes(text)
    tokens = _tokens(text, _AMOUNT if around is None else _TIME)

    message, words = Message([], []), list[str]()
    for token in [*tokens, "."]:
        if token in known:
            word, item = known[token]
            token = Mention(ITEM, item) if item else word
        if isinstance(token, Mention):
            token.sentence, token.position = len(message.sentences), len(words)
            message.mentions.extend([token] if token.kind == ITEM or not items else [])
            words.append(token.kind)
        elif token not in _ENDS:
            words += SHORT_FORMS.get(token) or (token,)
        elif words:
            message.sentences.append((*words, "?") if token == "?" else tuple(words))
            words = []
    if around is not None:
        _resolve_times(message, around)
    return message


def _tokens(text: str, figure: re.Pattern[str]) -> list[str | Mention]:
    tokens: list[str | Mention] = []
    position = 0
    while (digit := _DIGIT.search(text, position)) and (found := figure.match(text, digit.start())):
        tokens += _WORD.findall(text, position, digit.start())
        tokens.append(_mention(found) if found.lastgroup else _ORDINALS.get(found[0], "figure"))
        position = found.end()
    return tokens + _WORD.findall(text, position)


def _mention(figure: re.Match[str]) -> Mention:
    if figure["number"]:
        return Mention(NUMBER, int(figure["number"]), length=int(figure["number"]))
    if figure["length"]:
        return Mention(LENGTH, int(figure["length"]), length=int(figure["length"]))
    times = clock_words.possible_times(figure["hour"], figure["minute"], figure["half"])
    if figure["minute"] or figure["half"]:
        # Cards and scripted players write 24-hour times, and that is what "10:30" looks like.
        return Mention(TIME, None, times=times, near=int(figure["hour"]) * 60 if int(figure["hour"]) >= 10 else None)
    return Mention(NUMBER, None, length=int(figure["hour"]), times=times)


def _resolve_times(message: Message, around: int) -> None:
    times = [mention for mention in message.mentions if mention.times]
    for first, second in pairwise(times):
        adjacent = first.sentence == second.sentence and second.position == first.position + 2
        linked = (
            adjacent and first.value is None and message.sentences[first.sentence][first.position + 1] in RANGE_LINKS
        )
        if linked and (ends := clock_words.resolve_range(first.times, second.times, first.near or around)):
            first.value, second.value = ends
    for mention in times:
        if mention.value is None:
            mention.value = clock_words.likeliest(mention.times, mention.near or around)


def confusable(items: Words) -> tuple[str, str] | None:
    """Two items whose names come out the same, if there are any."""
    first_with: dict[Words, str] = {}
    for item in items:
        if (other := first_with.setdefault(tuple(map(_stem, _words(item))), item)) != item:
            return other, item
    return None


@cache
def _stand_in(number: int) -> str:
    return _STAND_IN + "".join(chr(ord("a") + int(digit)) for digit in str(number))


@lru_cache(maxsize=2048)
def _phrases(
    aliases: tuple[tuple[str, str], ...], items: tuple[str, ...]
) -> tuple[re.Pattern[str], dict[object, tuple[str, str | None]]]:
    """A pattern with one group for each known phrase, and by stand-in, the phrase's word and item."""
    exact = [(item, ITEM, item) for item in items] + [(phrase, word, None) for phrase, word in aliases]
    exact.sort(key=lambda entry: -len(entry[0]))
    # People shorten "guest list" to "the list". That is safe only where no other phrase has the word.
    all_words = [_stem(word) for phrase, _, _ in exact for word in _words(phrase)]
    heads = [(_words(item)[-1], ITEM, item) for item in items if len(_words(item)) > 1]
    short = [head for head in heads if all_words.count(_stem(head[0])) == 1 and head[0] not in TOO_COMMON]
    groups = [
        "[ -]{0,3}".join(_inflected(part) if word in (ITEM, "unit") else re.escape(part) for part in _words(phrase))
        for phrase, word, _ in exact + short
    ]
    pattern = re.compile(r"(?<![a-z])(?:" + "|".join(f"({group})" for group in groups) + r")(?![a-z])")
    return pattern, {_stand_in(n): (word, item) for n, (_, word, item) in enumerate(exact + short, start=1)}


def _words(phrase: str) -> list[str]:
    return plain(fold(phrase)).split() or [phrase]


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w\w)(?:ies|y|(?<=[sxzho])es|(?<!s)s)$", "", word)


def _inflected(word: str) -> str:
    return re.escape(_stem(word)) + "(?:ies|y|e|es|s)?"
