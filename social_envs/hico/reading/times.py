"""Readers for the families that talk about times of day."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from social_envs.hico.plan import Plan, agreement
from social_envs.hico.reading.lexer import Mention, Message, lex
from social_envs.hico.reading.reader import Answers, Questions, Reader, among
from social_envs.hico.reading.result import Facts
from social_envs.hico.values import DAY, Span


@dataclass(frozen=True)
class MeetingReader(Reader):
    around: int
    minutes: int

    topic = "meeting"

    def lex(self, text: str) -> Message:
        return lex(text, self.aliases(), around=self.around)

    def hints(self, message: Message, mention: Mention) -> Iterator[str]:
        for side, gap in _gaps(message, mention):
            yield f"slot {side} {(gap > self.minutes) - (gap < self.minutes) if gap > 0 else None}"

    def own_questions(self, message: Message) -> Questions:
        times = _times(message)
        questions: Questions = {"start": among(times, "plan", "begins"), "end": among(times, "plan", "ends")}
        for site, time in times:
            questions.setdefault((time, "opens"), []).append((True, site, ("own", "lower", "opens")))
            questions.setdefault((time, "closes"), []).append((True, site, ("own", "upper", "closes")))
        return questions

    def discloses(self, answers: Answers) -> Facts:
        edges = sorted(key for key in answers.questions if isinstance(key, tuple) and answers.take(key))
        if not edges:
            return {}
        # "Free until noon" and "free after three" leave one end open.
        edges = [(0, "opens")] * (edges[0][1] == "closes") + edges + [(DAY, "closes")] * (edges[-1][1] == "opens")
        if not _in_pairs(edges):  # windows that overlap each other still pair up in the order in which they are named
            edges.sort(key=lambda edge: answers.sites.get(edge, 0))
        if not _in_pairs(edges):
            answers.doubt()
        times = [time for time, _ in edges]
        return {"windows": tuple(sorted(map(Span, times[::2], times[1::2])))}

    def plan(self, answers: Answers) -> Plan | None:
        if (start := answers.take("start")) is None:
            return None
        end = answers.take("end", start + self.minutes)
        if not start < end <= DAY:
            answers.doubt()
        return agreement(Span(start, end))


@dataclass(frozen=True)
class BookingsReader(Reader):
    around: int
    resource: str

    topic = "bookings"

    def lex(self, text: str) -> Message:
        return lex(text, {self.resource: "it"} | self.aliases(), around=self.around)

    def hints(self, message: Message, mention: Mention) -> Iterator[str]:
        lengths = {other.length for other in message.mentions if not other.times}
        for side, gap in _gaps(message, mention):
            yield f"booking {side} {gap in lengths} {min(gap // 30, 4) if gap > 0 else None}"

    def own_questions(self, message: Message) -> Questions:
        times = _times(message)
        lengths = [(site, mention.length) for site, mention in enumerate(message.mentions) if mention.length]
        questions: Questions = {
            "start": among(times, "own", "lower", "opens"),
            "end": among(times, "own", "upper", "closes"),
            "minutes": among(lengths, "own", "minutes"),
        }
        for whose in ("mine", "yours"):
            questions[whose, "start"] = among(times, "plan", "begins", whose, f"{whose} begins")
            questions[whose, "end"] = among(times, "plan", "ends", whose, f"{whose} ends")
            questions[whose, "minutes"] = among(lengths, "lasts", whose)
        return questions

    def discloses(self, answers: Answers) -> Facts:
        facts = answers.found("start", "end", "minutes")
        if facts.get("start", 0) >= facts.get("end", DAY):
            answers.doubt()
        return facts

    def plan(self, answers: Answers) -> Plan | None:
        bookings = self.by_seat(_booking(answers, "mine"), _booking(answers, "yours"))
        return agreement(bookings) if any(bookings) else None


def _in_pairs(edges: list[tuple[int, str]]) -> bool:
    alternate = [edge for _, edge in edges] == ["opens", "closes"] * (len(edges) // 2)
    return alternate and all(start <= end for (start, _), (end, _) in zip(edges[::2], edges[1::2], strict=True))


def _booking(answers: Answers, whose: str) -> Span | None:
    start, end = answers.take((whose, "start")), answers.take((whose, "end"))
    if start is not None and end is None and (minutes := answers.take((whose, "minutes"))):
        end = start + minutes
    if end is not None and (start is None or not start < end <= DAY):
        answers.doubt()
    return None if start is None else Span(start, end)


def _times(message: Message) -> list[tuple[int, Any]]:
    return [(site, mention.value) for site, mention in enumerate(message.mentions) if mention.times]


def _gaps(message: Message, mention: Mention) -> Iterator[tuple[str, int]]:
    """The minutes since the time named before this one, and until the one named after it."""
    if mention.times:
        times = [other for other in message.mentions if other.times]
        index = times.index(mention)
        yield from (("since", mention.value - other.value) for other in times[:index][-1:])
        yield from (("until", other.value - mention.value) for other in times[index + 1 : index + 2])
