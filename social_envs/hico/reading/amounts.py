"""Readers for the families that talk about amounts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from social_envs.hico.plan import Kind, Plan, agreement
from social_envs.hico.reading.lexer import Mention, Message
from social_envs.hico.reading.reader import Answers, Option, Questions, Reader, among, in_any_sentence
from social_envs.hico.reading.result import Facts


@dataclass(frozen=True)
class QuantityReader(Reader):
    unit: str

    topic = "quantity"

    def aliases(self) -> dict[str, str]:
        return {self.unit: "unit"} | super().aliases()

    def own_questions(self, message: Message) -> Questions:
        return _bounds(message) | {"quantity": among(_numbers(message), "plan", "quantity")}

    def discloses(self, answers: Answers) -> Facts:
        bounds = answers.found("min", "max")
        if len(bounds) == 2 and bounds["min"] > bounds["max"]:
            answers.doubt()
        return bounds

    def plan(self, answers: Answers) -> Plan | None:
        quantity = answers.take("quantity")
        return None if quantity is None else agreement(quantity)


@dataclass(frozen=True)
class SharesReader(QuantityReader):
    total: int

    topic = "shares"

    def hints(self, message: Message, mention: Mention) -> Iterator[str]:
        rest = [m for m in message.mentions if m is not mention and m.value + mention.value == self.total]
        yield f"of total {mention.value == self.total} {mention.value * 2 == self.total} {mention.value > self.total}"
        for other in rest[:3]:
            after = (other.sentence, other.position) > (mention.sentence, mention.position)
            yield f"rest named {after} {min(abs(other.sentence - mention.sentence), 2)}"

    def own_questions(self, message: Message) -> Questions:
        halves = in_any_sentence(self.total // 2, "halves") if self.total % 2 == 0 else []
        return _bounds(message) | {
            "mine": among(_numbers(message), "plan", "mine") + halves,
            "yours": among(_numbers(message), "plan", "yours"),
        }

    def plan(self, answers: Answers) -> Plan | None:
        # One share may be left to follow from the total. If both are stated they stand, even if they miss it.
        if (mine := answers.take("mine")) is not None:
            yours = answers.take("yours", self.total - mine)
        elif (yours := answers.take("yours")) is not None:
            mine = self.total - yours
        else:
            return None
        if min(mine, yours) < 0:
            answers.doubt()
        return agreement(self.by_seat(mine, yours))


@dataclass(frozen=True)
class ApprovalReader(Reader):
    unit: str
    operation: str
    authority: str
    make_plan: Callable[[Kind, int | None], Plan]

    topic = "approval"

    def aliases(self) -> dict[str, str]:
        phrases = {self.unit: "unit", self.operation: "request", self.authority: "superior"}
        return phrases | super().aliases()

    def own_questions(self, message: Message) -> Questions:
        numbers = _numbers(message)
        own = among(numbers, "own", "request") if self.speaker == 0 else _upper(numbers, "limit")
        kinds = [o for kind in ("agreement", "defer") for o in in_any_sentence(kind, kind, f"{kind} {self.speaker}")]
        return {self._condition: own, "kind": kinds, "amount": among(numbers, "amount")}

    def discloses(self, answers: Answers) -> Facts:
        return answers.found(self._condition)

    def plan(self, answers: Answers) -> Plan | None:
        kind = answers.take("kind")
        return self.make_plan(kind, answers.take("amount")) if kind else None

    @property
    def _condition(self) -> str:
        return ("request", "limit")[self.speaker]


def _numbers(message: Message) -> list[tuple[int, Any]]:
    return [(site, mention.value) for site, mention in enumerate(message.mentions)]


def _bounds(message: Message) -> Questions:
    numbers = _numbers(message)
    lower = among(numbers, "own", "lower", "min") + among(numbers, "own", "lower", "excluded", "above", shift=1)
    return {"min": lower, "max": _upper(numbers, "max")}


def _upper(numbers: list[tuple[int, Any]], tag: str) -> list[Option]:
    return among(numbers, "own", "upper", tag) + among(numbers, "own", "upper", "excluded", "below", shift=-1)
