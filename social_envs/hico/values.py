"""The values that conditions and plans are made of: how they are parsed, and how they are put into words."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, PlainSerializer, PlainValidator

DAY = 24 * 60
LARGEST = 10**12  # far above any everyday amount, and exact in every JSON reader
LONGEST_NAME = 200

_CLOCK = re.compile(r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)? ?(?:([ap])\.? ?m\.?)?")
_ACCENT = re.compile("[\u0300-\u036f]")
_WHOLE = re.compile(r"[$€£]? ?(\d{1,3}(?:,\d{3}){1,4}|\d{1,13})(?:\.0{1,2})?")


class Interval(NamedTuple):
    """Whole numbers, both ends included."""

    min: int
    max: int

    def __str__(self) -> str:
        return f"{self.min} to {self.max}"


class Span(NamedTuple):
    """A stretch of one day, in minutes since midnight."""

    start: int
    end: int

    def __str__(self) -> str:
        return f"{clock(self.start)} to {clock(self.end)}"

    def to_dict(self) -> dict[str, str]:
        return {"start": clock(self.start), "end": clock(self.end)}


# Rules combine with & and |, so that the same rule serves single values and NumPy arrays.


def within(value: int, bounds: Interval) -> bool:
    return (bounds.min <= value) & (value <= bounds.max)


def inside(inner: Span, outer: Span) -> bool:
    return (outer.start <= inner.start) & (inner.end <= outer.end)


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def listed(parts: Iterable[object], last: str = "and") -> str:
    *rest, final = [str(part) for part in parts] or ["nothing"]
    return f"{', '.join(rest)} {last} {final}" if rest else final


def placeholders(fields: Mapping[str, object]) -> dict[str, str]:
    """The text that each field, and each end of a range, puts into a card."""
    texts = {}
    for name, value in fields.items():
        texts[name] = listed(value) if type(value) is tuple else str(value)
        if isinstance(value, Interval | Span):
            ends = value.to_dict() if isinstance(value, Span) else value._asdict()
            texts |= {f"{name}.{end}": str(text) for end, text in ends.items()}
    return texts


def unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without what doesn't tell names apart: case, accents, spacing and a leading article."""
    words = re.sub(r"[\s_-]+", " ", unaccented(name).casefold().replace("’", "'")).strip()
    return re.sub(r"^(?:the|an?) ", "", words)


def spelt_as(names: Iterable[str], given: Iterable[object]) -> list[str]:
    """Each given name as it is spelt among `names`, or else as it was given."""
    spelling = {fold(name): name for name in names}
    return [spelling.get(fold(text), text) for text in (str(name)[: LONGEST_NAME + 1] for name in given)]


def parse_whole(value: object) -> int:
    if isinstance(value, str) and (match := _WHOLE.fullmatch(value.strip())):
        value = int(match[1].replace(",", ""))
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= LARGEST or value % 1:
        raise ValueError(f"{value!r:.40} is not a whole number from 0 to {LARGEST:,}")
    return int(value)


def parse_clock(value: object) -> int:
    if isinstance(value, datetime.time):
        value = value.isoformat()
    text = " ".join(value.lower().split()) if isinstance(value, str) else ""
    if match := _CLOCK.fullmatch({"noon": "12:00", "midday": "12:00", "midnight": "00:00"}.get(text, text)):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if half == "p" and 0 < hour < 12:
            hour += 12
        elif half == "a" and hour == 12:
            hour = 0
        if (half or match[2]) and minute < 60 and hour * 60 + minute <= DAY:
            return hour * 60 + minute
    raise ValueError(f'{value!r:.40} is not a time of day, such as "09:00" or "2:30 PM"')


def parse_times(start: object, end: object) -> Span:
    return Span(parse_clock(start), parse_clock(end) or DAY)  # "00:00" or "12 AM" as an end is the day's end


def _parse_name(value: object) -> str:
    if isinstance(value, str) and len(value) > LONGEST_NAME:
        raise ValueError(f"it has {len(value):,} characters; shorten it to {LONGEST_NAME} or fewer")
    if not isinstance(value, str) or not fold(value):
        raise ValueError(f"{value!r:.40} is not a name; write some text in quotes")
    return unicodedata.normalize("NFC", " ".join(value.split()))


def _parse_interval(value: object) -> Interval:
    low, high = map(parse_whole, _pair(value, "[min, max]"))
    if low > high:
        raise ValueError(f"min {low} is above max {high}; write [min, max]")
    return Interval(low, high)


def _parse_span(value: object) -> Span:
    start, end = parse_times(*_pair(value, '["start", "end"]'))
    if start >= end:
        raise ValueError(f"the start {clock(start)} is not before the end {clock(end)}; use 24-hour times of one day")
    return Span(start, end)


def _pair(value: object, form: str) -> list[Any]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(f"{value!r:.40} is not a pair; write {form}")
    return list(value)


def _positive(value: int) -> int:
    if value == 0:
        raise ValueError("it must be 1 or more")
    return value


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(map(fold, names))) < len(names):
        raise ValueError("an item is listed twice")
    return names


# The same values as fields of a scenario file.
Name = Annotated[str, PlainValidator(_parse_name)]
Names = Annotated[tuple[Name, ...], AfterValidator(_distinct)]
Whole = Annotated[int, PlainValidator(parse_whole)]
Positive = Annotated[Whole, AfterValidator(_positive)]
Bounds = Annotated[Interval, PlainValidator(_parse_interval), PlainSerializer(list, return_type=list[int])]
Window = Annotated[
    Span, PlainValidator(_parse_span), PlainSerializer(lambda span: list(map(clock, span)), return_type=list[str])
]
