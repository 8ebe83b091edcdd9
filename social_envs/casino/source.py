"""The CaSiNo corpus in its authors' format, from which the shipped data is derived and the reader is measured."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from social_envs.casino.rules import ITEMS, Plan, seen_from
from social_envs.casino.scenario import Card
from social_envs.core.errors import UsageError

_FILES = {"train": "casino_train.json", "dev": "casino_valid.json", "test": "casino_test.json"}
_LEVELS = ("High", "Medium", "Low")
_MOVES = ("Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away")


class Submission(NamedTuple):
    """A deal that either participant submitted."""

    seat: int
    after: int  # how many messages came before it
    plan: Plan
    accepted: bool


class Dialogue(NamedTuple):
    """Whoever spoke first has the first seat."""

    id: str
    cards: list[Card]
    messages: list[tuple[int, str]]  # seat and text
    submissions: list[Submission]
    deal: Plan | None
    points: list[int]  # as the corpus records them


def read_corpus(folder: Path, split: str) -> list[Dialogue]:
    path = folder / _FILES[split]
    if not path.is_file():
        raise UsageError(f"There is no {path}. Pass the folder data/split of github.com/kushalchawla/CaSiNo.")
    return [_dialogue(raw) for raw in sorted(json.loads(path.read_bytes()), key=lambda raw: raw["dialogue_id"])]


def _dialogue(raw: dict[str, Any]) -> Dialogue:
    log = raw["chat_logs"]
    roles = sorted(raw["participant_info"], key=lambda role: role != log[0]["id"])
    people = [raw["participant_info"][role] for role in roles]
    seats = [roles.index(entry["id"]) for entry in log]
    plans = {n: _plan(entry, seats[n]) for n, entry in enumerate(log) if entry["text"] == "Submit-Deal"}
    said = {n: (seats[n], entry["text"]) for n, entry in enumerate(log) if entry["text"] not in _MOVES}
    final = max(plans) if log[-1]["text"] == "Accept-Deal" else None
    return Dialogue(
        id=f"camp-{raw['dialogue_id']:04}",
        cards=[_card(person) for person in people],
        messages=list(said.values()),
        submissions=[Submission(seats[n], sum(m < n for m in said), plan, n == final) for n, plan in plans.items()],
        deal=None if final is None else plans[final],
        points=[person["outcomes"]["points_scored"] for person in people],
    )


def _plan(submission: dict[str, Any], seat: int) -> Plan:
    submitters_share = submission["task_data"]["issue2youget"]
    return seen_from(seat, tuple(int(submitters_share[item.title()]) for item in ITEMS))


def _card(person: dict[str, Any]) -> Card:
    priorities = [person["value2issue"][level].lower() for level in _LEVELS]
    reasons = [" ".join(person["value2reason"][level].split()) for level in _LEVELS]
    return Card.from_dict({"priorities": priorities, "reasons": reasons})
