"""Messages with their meanings, for training and measuring the reader. data/messages/README.md gives the format."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from social_envs.hico.families import FAMILIES
from social_envs.hico.family import Family
from social_envs.hico.plan import Plan, agreement
from social_envs.hico.reading.reader import Reader
from social_envs.hico.reading.result import Facts, Reading
from social_envs.hico.scenario import adapter
from social_envs.hico.values import Span, parse_clock


class Meaning(NamedTuple):
    asks: bool
    discloses: Facts
    plan: Plan | str | None  # "unclear" when a message has no one plan
    stance: str | None


class Labelled(NamedTuple):
    reader: Reader
    text: str
    meaning: Meaning


class Accuracy(NamedTuple):
    messages: int
    read: int  # those that the reader claims to have read in full
    right: int  # those among them whose whole meaning is right

    def __str__(self) -> str:
        return (
            f"reads {self.read} of {self.messages} ({self.read / self.messages:.1%}), "
            f"and is right on {self.right} of those ({self.right / max(self.read, 1):.1%})"
        )


def load_messages(path: Path) -> list[Labelled]:
    return [labelled(json.loads(line)) for line in path.read_text(encoding="utf-8").splitlines()]


def labelled(row: dict[str, Any]) -> Labelled:
    setting = adapter(FAMILIES[row["family"]]).validate_python(row["public"] | {"names": row["names"]})
    label, reader = row["meaning"], setting.reader(row["speaker"], parse_clock(row["around"] or "12:00"))
    plan = _plan(setting, label["plan"]) if isinstance(label["plan"], dict) else label["plan"]
    return Labelled(reader, row["text"], Meaning(label["asks"], _facts(label["discloses"]), plan, label["stance"]))


def meaning_of(reading: Reading) -> Meaning:
    stance = "accept" if reading.accepts else "refuse" if reading.refuses else "decline" if reading.declines else None
    return Meaning(reading.asks, reading.discloses, reading.plan, stance)


def accuracy(pairs: Iterable[tuple[Reading, Meaning]]) -> Accuracy:
    marks = [(reading.understood, meaning_of(reading) == meaning) for reading, meaning in pairs]
    return Accuracy(len(marks), sum(read for read, _ in marks), sum(read and right for read, right in marks))


def _facts(label: dict[str, Any]) -> Facts:
    facts: dict[str, Any] = {}
    for key, value in label.items():
        if key == "windows":
            facts[key] = tuple(sorted(map(_span, value)))
        elif isinstance(value, list):
            facts |= dict.fromkeys(value, key)
        else:
            facts[key] = parse_clock(value) if isinstance(value, str) else value
    return facts


def _plan(setting: Family[Any], label: dict[str, Any]) -> Plan:
    match label:
        case {"shares": shares}:
            return agreement(tuple(shares))
        case {"bookings": bookings}:
            return agreement(tuple(booking and _span(booking) for booking in bookings))
        case {"kind": kind, "amount": amount}:
            plan: Plan = setting.plan(kind, amount)  # type: ignore[attr-defined]
            return plan
    return agreement(setting.parse_terms(label))


def _span(ends: list[Any]) -> Span:
    return Span(*(end and parse_clock(end) for end in ends))
