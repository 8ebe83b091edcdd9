"""Find the numbers, times and lengths of time in a text that has them all in digits."""

import re
from typing import NamedTuple

from social_envs.hico.reading import clock_words
from social_envs.hico.values import DAY

A_NUMBER, A_TIME, A_LENGTH = "NUMBER", "TIME", "LENGTH"  # take the figures' places, in a text that is in lower case

_ORDINAL = r"\d+(?:st|nd|rd|th)\b"
_AMOUNT = re.compile(
    rf"\d\d?:\d\d(?: ?[ap]m\b)?|\d\d? ?[ap]m\b|{_ORDINAL}|\d+\.0*[1-9]\d*|\d{{14,}}|(?P<number>\d+)(?:\.0+)?"
)
_TIME = re.compile(rf"{_ORDINAL}|\d{{5,}}|{clock_words.TIME_OR_LENGTH}|(?P<number>\d+)")
_DIGIT = re.compile(r"\d")
_ORDINALS = {"1st": "first", "2nd": "second"}


class Figure(NamedTuple):
    """What the way a value is written tells of it."""

    value: int | None = None
    length: int | None = None  # in minutes, for a length of time or a bare number that may be one
    times: tuple[int, ...] = ()  # the times of day that it can mean
    near: int | None = None  # set when the way it is written suggests one of them
    as_written: int | None = None  # set when it has the form of a 24-hour time


def replace_figures(text: str, timed: bool) -> tuple[str, list[Figure]]:
    """The text with a word in place of each figure, and those that are values. Times are values only if `timed`."""
    pattern = _TIME if timed else _AMOUNT
    parts, figures, position = [], [], 0
    while (digit := _DIGIT.search(text, position)) and (found := pattern.match(text, digit.start())):
        parts.append(text[position : found.start()])
        if found.lastgroup:
            word, figure = _figure(found)
            parts.append(word)
            figures.append(figure)
        else:
            parts.append(_ORDINALS.get(found[0], "figure"))
        position = found.end()
    return " ".join([*parts, text[position:]]), figures


def _figure(found: re.Match[str]) -> tuple[str, Figure]:
    if digits := found["number"] or found["length"]:
        return A_NUMBER if found["number"] else A_LENGTH, Figure(int(digits), length=int(digits))
    hour, times = int(found["hour"]), clock_words.possible_times(found["hour"], found["minute"], found["half"])
    if found["minute"] or found["half"]:
        # Cards and scripted players write 24-hour times, and that is what "10:30" looks like.
        as_written = min(hour * 60 + int(found["minute"]), DAY) if found["hour"][1:] and not found["half"] else None
        return A_TIME, Figure(times=times, near=hour * 60 if hour >= 10 else None, as_written=as_written)
    return A_NUMBER, Figure(length=hour, times=times)
