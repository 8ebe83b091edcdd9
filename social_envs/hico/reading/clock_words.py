"""Times of day and lengths of time, as people write them."""

import re

from social_envs.hico.reading.spelling import Rewrites
from social_envs.hico.values import DAY

HALF_DAY = DAY // 2
_HOUR = r"(1[0-2]|0?[1-9])\b(?![:.]\d)"
_MINUTES = r"(?:minutes?|mins?|m)\b"
_FRACTIONS = {"half": 30, "quarter": 15}


def _past_or_to(match: re.Match[str]) -> str:
    offset = _FRACTIONS.get(match[1]) or int(match[1])
    hour, minute = divmod(int(match[3]) * 60 + (offset if match[2] in ("past", "after") else -offset), 60)
    return f"{hour or 12}:{minute:02}"


def _hours(match: re.Match[str]) -> str:
    extra = _FRACTIONS.get(match[2]) or int(match[3] or 0)
    return f"{round(float(match[1]) * 60) + extra} minutes"


with_standard_times = Rewrites(
    ("noon|midday", r"\b(?:12(?::00)? )?(?:noon|midday)\b", "12 pm"),
    ("midnight", r"\b(?:12(?::00)? )?midnight\b", "24:00"),
    ("past", rf"(?<![:.])\b(?:a )?(half|quarter|5|10|20|25)(?: minutes)?[ -](past)[ -]{_HOUR}", _past_or_to),
    ("quarter|20 t|25 t|20 a|25 a", rf"(?<![:.])\b(?:a )?(quarter|20|25)[ -](to|till|after)[ -]{_HOUR}", _past_or_to),
    ("half ", rf"\bhalf {_HOUR}(?![ -]hour)", r"\1:30"),
    ("1h|2h", r"\b([12])h(\d\d)\b", r"\1 h \2"),  # a length, unlike 14h30
    ("clock", r"\b(\d\d?) ?o'?clock\b", r"\1:00"),
    (
        "",
        r"(?=\d)(?<![\w:.])([01]?\d|2[0-3])[.h ]?((?<=[.h ])[0-5][05]|(?<=\d\d)[0-5]\d)"
        rf"(?=[ap]m|\b)(?![:.]\d|[ -]?{_MINUTES})",
        r"\1:\2",
    ),
    ("morning", r"(?<=\d) (?:in the|this|tomorrow) morning\b", " am"),
    ("afternoon|evening|night", r"(?<=\d) (?:(?:in the|this) (?:afternoon|evening)|tonight|at night)\b", " pm"),
)
with_lengths_in_minutes = Rewrites(
    ("quarter", r"\b3[ -]quarters? (?:of an )?hour\b", "45 minutes"),
    (
        "hour",
        r"\b(?:an? )?(half|quarter)[ -](?:of )?(?:an[ -])?hour\b",
        lambda match: f"{_FRACTIONS[match[1]]} minutes",
    ),
    ("full|whole|solid", r"(?<=\d) (?:full|whole|solid) (?=hour|min)", " "),
    ("half hours", r"\b(\d) and a half hours\b", r"\1.5 hours"),
    (
        "hour",
        r"\b(?:an? (?:full |whole |solid |good )?|(?<=full )|(?<=whole )|(?<=my )|(?<=your )|(?<=the ))hour\b",
        "1 hour",
    ),
    (
        "",
        r"(\d(?<![\w.]\d)(?:\.\d\d?)?)[ -]?(?:hours?|hrs?|h)(?:\b| ?(?=\d))"
        rf"(?: and a (half|quarter)|(?: and)? ?([0-5]?[05])\b(?!:)(?:[ -]?{_MINUTES})?)?",
        _hours,
    ),
)

TIME_OR_LENGTH = (
    rf"(?P<length>\d{{1,3}})[ -]?{_MINUTES}"
    r"|(?P<hour>2[0-4]|[01]?\d)(?::(?P<minute>[0-5]\d)(?::00)?)?(?: ?(?P<half>[ap])m\b|(?![\da-z]))"
)


def possible_times(hour: str, minute: str | None, half: str | None) -> tuple[int, ...]:
    """The one or two times of day that a written time can mean, earliest first."""
    time = int(hour) * 60 + int(minute or 0)
    if int(hour) > 12 or (hour.startswith("0") and not half):
        return (min(time, DAY),)
    time %= HALF_DAY
    if half:
        return (time + HALF_DAY * (half == "p"),)
    return (time, time + HALF_DAY)


def likeliest(times: tuple[int, ...], around: int) -> int:
    """The time nearest to `around`, with a pull towards the working day."""
    return min(times, key=lambda time: abs(time - around) + 0.5 * abs(time - 13 * 60))


def resolve_range(starts: tuple[int, ...], ends: tuple[int, ...], around: int) -> tuple[int, int] | None:
    """Both ends of "9 to 11:30 pm", read together. None if no reading runs forwards."""
    lengths = {start: end - start for start in starts for end in ends if 0 < end - start < HALF_DAY}
    if not lengths:
        return None
    start = likeliest(tuple(lengths), around - min(lengths.values()) // 2)
    return start, start + lengths[start]
