"""Split a message into sentences of words, in which each number, time and item is a mention with a value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

from social_envs.hico.reading import clock_words
from social_envs.hico.reading.lexicon import TOO_COMMON
from social_envs.hico.reading.spelling import plain, with_digits
from social_envs.hico.values import fold

NUMBER, TIME, LENGTH, ITEM = "#", "@", "%", "&"  # the words that stand in for mentions
RANGE_LINKS = frozenset({"to", "-", "until", "till", "til", "through", "and"})

_WORD = r"(?P<word>[a-z]+|[\n.!?;:,()|•/=<>+-])"
_AMOUNT_TOKEN = re.compile(
    r"(?P<other>\d\d?:\d\d(?: ?[ap]m\b)?|\d\d? ?[ap]m\b|\d+(?:st|nd|rd|th)\b|\d+\.\d*[1-9]\d*|\d{14,})"
    rf"|(?P<number>\d+)(?:\.0+)?|{_WORD}"
)
_TIME_TOKEN = re.compile(rf"(?P<other>\d+(?:st|nd|rd|th)\b|\d{{5,}})|{clock_words.TIME_TOKENS}|(?P<number>\d+)|{_WORD}")
_STAND_IN = "zqz"  # starts the made-up words that carry known phrases through the number rewriting
_ORDINALS = {"1st": "first", "2nd": "second"}


@dataclass
class Mention:
    kind: str
    value: Any
    sentence: int
    position: int
    length: int | None = None  # in minutes, for a length of time or a bare number that may be one
    times: tuple[int, ...] = ()


@dataclass
class Message:
    sentences: list[list[str]] = field(default_factory=lambda: [[]])
    mentions: list[Mention] = field(default_factory=list)


def lex(text: str, aliases: Mapping[str, str], items: tuple[str, ...] = (), around: int | None = None) -> Message:
    """`aliases` maps known phrases, such as names, to the words that replace them. Times are read given `around`."""
    pattern, known = _phrases(tuple(aliases.items()), items)
    text = with_digits(pattern.sub(lambda found: f" {_stand_in(found.lastindex or 0)} ", plain(text)))
    tokens = (
        _AMOUNT_TOKEN.finditer(text) if around is None else _TIME_TOKEN.finditer(clock_words.with_standard_times(text))
    )

    message = Message()
    for token in tokens:
        words = message.sentences[-1]
        place = len(message.sentences) - 1, len(words)
        word, mention = token["word"], None
        if word in known:
            word, item = known[word]
            mention = Mention(ITEM, item, *place) if item else None
        elif token["other"]:
            word = _ORDINALS.get(token["other"], "figure")
        elif not word:
            mention = _mention(token, *place)
        if mention and (not items or mention.kind == ITEM):
            message.mentions.append(mention)
        if word not in ("\n", ".", "!") and (words or word != "?"):
            words.append(mention.kind if mention else word)
        if word in ("\n", ".", "!", "?") and words:
            message.sentences.append([])
    if not message.sentences[-1]:
        message.sentences.pop()
    if around is not None:
        _resolve_times(message, around)
    return message


def _mention(token: re.Match[str], sentence: int, position: int) -> Mention:
    if token["number"]:
        return Mention(NUMBER, int(token["number"]), sentence, position, length=int(token["number"]))
    if token["length"]:
        return Mention(LENGTH, int(token["length"]), sentence, position, length=int(token["length"]))
    times = clock_words.possible_times(token["hour"], token["minute"], token["half"])
    if token["minute"] or token["half"]:
        return Mention(TIME, None, sentence, position, times=times)
    return Mention(NUMBER, None, sentence, position, length=int(token["hour"]), times=times)


def _resolve_times(message: Message, around: int) -> None:
    times = [mention for mention in message.mentions if mention.times]
    for first, second in pairwise(times):
        adjacent = first.sentence == second.sentence and second.position == first.position + 2
        linked = (
            adjacent and first.value is None and message.sentences[first.sentence][first.position + 1] in RANGE_LINKS
        )
        if linked and (ends := clock_words.resolve_range(first.times, second.times, around)):
            first.value, second.value = ends
    for mention in times:
        if mention.value is None:
            mention.value = clock_words.likeliest(mention.times, around)


def _stand_in(number: int) -> str:
    return _STAND_IN + "".join(chr(ord("a") + int(digit)) for digit in str(number))


@lru_cache(maxsize=2048)
def _phrases(
    aliases: tuple[tuple[str, str], ...], items: tuple[str, ...]
) -> tuple[re.Pattern[str], dict[str, tuple[str, str | None]]]:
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
