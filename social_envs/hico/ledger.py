"""Where a talk stands: what each player has told, which offer is open, and what both have accepted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from social_envs.core.state import AGENTS
from social_envs.gamekit.deals import Offer, yes_to_nothing
from social_envs.gamekit.following import followed
from social_envs.gamekit.yes_and_no import refuses_nothing
from social_envs.hico.family import Family
from social_envs.hico.plan import Plan
from social_envs.hico.reading.result import Facts, Reading


class Entry(NamedTuple):
    seat: int
    text: str
    reading: Reading
    plan: Plan | None  # what it puts forward or agrees to, filled in from the talk before it
    on_offer: Plan | None  # from the other player, before this message
    deal: Plan | None  # after it


@dataclass
class Ledger:
    setting: Family[Any]
    around: tuple[int, int]  # by speaker, the time of day to expect
    entries: list[Entry] = field(default_factory=list)
    known: list[Facts] = field(default_factory=lambda: [{}, {}])  # by seat, what each has told
    offer: Offer[Plan] | None = None
    deal: Plan | None = None
    declined: bool = False  # someone has called the deal off, and nobody has made an offer since
    refused: set[Offer[Plan]] = field(default_factory=set)
    invalid: dict[int, str] = field(default_factory=dict)  # by turn, why an acceptance made no deal
    unread: list[int] = field(default_factory=lambda: [0, 0])  # by seat, messages that the reader didn't follow
    asked: list[int] = field(default_factory=lambda: [0, 0])  # by seat, questions about the other's conditions
    _last_plan: Plan | None = None  # the latest plan named, even in part

    def add(self, agent: str, text: str) -> None:
        seat = AGENTS.index(agent)
        reading = _read(self.setting, text, seat, self.around[seat])
        heard, settled = self.entries[-1].text if self.entries else "", bool(self.deal and not self.offer)
        if reading.refuses and not reading.values and refuses_nothing(text, heard, settled):
            reading = reading._replace(refuses=False)
        self.known[seat] = self.setting.learn(self.known[seat], reading)
        plan = self._plan_in(reading)
        theirs = self.offer.plan if self.offer and self.offer.seat != seat else None
        if reading.declines:
            self.offer, self.deal, self.declined = None, None, True
        elif plan is not None and plan == theirs:
            self._settle(plan)
        elif plan is None and reading.accepts and not reading.plan and theirs:
            plan = theirs
            self._settle(plan)
        elif plan is None or plan != self.deal:
            self._move_on(seat, reading, plan or self.setting.implied_offer(reading), theirs)
        self.asked[seat] += reading.asks
        farewell = (self.deal or self.declined) and not reading.unsure
        self.unread[seat] += bool(text) and not (reading.understood or farewell)
        self.entries.append(Entry(seat, text, reading, plan, theirs, self.deal))

    def _plan_in(self, reading: Reading) -> Plan | None:
        if reading.plan is None:
            return None
        plan = self.setting.complete(reading.plan, self._last_plan, (self.known[0], self.known[1]), reading.adds)
        self._last_plan = plan or reading.plan
        return plan

    def _settle(self, plan: Plan) -> None:
        self.offer, self.deal, self.declined = None, plan, False

    def _move_on(self, seat: int, reading: Reading, plan: Plan | None, theirs: Plan | None) -> None:
        if reading.refuses and theirs is not None:
            self.refused.add(Offer(1 - seat, theirs))
            self.offer = None
        elif (reading.refuses and not self.offer) or (reading.corrects and (reading.refuses or reading.plan)):
            self.offer = self.deal = None  # with nothing else to refuse, it takes back what was offered or agreed
        # Repeating one's request is no new offer once it has been dealt with.
        restated = plan and not reading.plan and any(p and p.terms[:2] == plan.terms[:2] for p in (self.deal, theirs))
        if plan is not None and not restated:
            self.offer, self.declined = Offer(seat, plan), False
        elif reading.accepts and not (self.deal or self.declined or reading.plan or reading.discloses or reading.asks):
            self.invalid[len(self.entries)] = yes_to_nothing(bool(self.offer), bool(self.refused))


def follow(setting: Family[Any], talk: Iterable[tuple[str, str]], around: tuple[int, int]) -> Ledger:
    """The ledger after a talk of (agent, text) pairs. Other callers may get the same one, so don't change it."""
    return followed(talk, Ledger, setting, around)


@lru_cache(maxsize=16_384)  # players and the judge all follow the same talk, and each message is read once
def _read(setting: Family[Any], text: str, seat: int, around: int) -> Reading:
    return setting.reader(seat, around).read(text)
