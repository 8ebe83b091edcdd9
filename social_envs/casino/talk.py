"""Where a talk stands: what each camper has told, which offer is open, and what both have accepted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from social_envs.casino.reader import Reading, read, whole_plan
from social_envs.casino.rules import ANY_VALUES, ITEMS, Plan, Values, seen_from
from social_envs.core.state import AGENTS
from social_envs.gamekit.deals import Offer, yes_to_nothing
from social_envs.gamekit.following import followed
from social_envs.gamekit.yes_and_no import refuses_nothing


class Entry(NamedTuple):
    seat: int
    text: str
    reading: Reading
    plan: Plan | None  # what it puts forward or says yes to, given the talk before it


@dataclass
class Talk:
    entries: list[Entry] = field(default_factory=list)
    told: list[frozenset[Values]] = field(default_factory=lambda: [ANY_VALUES] * 2)  # by seat, the values it may have
    drafts: list[dict[str, int]] = field(default_factory=lambda: [{}, {}])  # by seat, an offer that still lacks items
    offer: Offer[Plan] | None = None
    deal: Plan | None = None
    refused: list[Offer[Plan]] = field(default_factory=list)
    invalid: dict[int, str] = field(default_factory=dict)  # by turn, why an acceptance made no deal

    def add(self, agent: str, text: str) -> None:
        seat = AGENTS.index(agent)
        reading = read(text, seat)
        heard, settled = self.entries[-1].text if self.entries else "", bool(self.deal and not self.offer)
        if reading.refuses and not (reading.units or reading.leaves) and refuses_nothing(text, heard, settled):
            reading = reading._replace(refuses=False)
        self.told[seat] = (self.told[seat] & reading.tells) or reading.tells  # a correction replaces what went before
        theirs = self.offer if self.offer and self.offer.seat != seat else None
        plan = self._plan_in(reading, seat, theirs.plan if theirs else self.deal)
        if theirs and plan == theirs.plan and not reading.refuses:
            self.offer, self.deal = None, plan
        elif theirs and (reading.refuses or plan):
            self.refused.append(theirs)
            self.offer = Offer(seat, plan) if plan and plan != theirs.plan else None
        elif plan and plan != self.deal:
            self.offer = Offer(seat, plan)
        elif reading.refuses and not plan:  # with nothing else to refuse, it takes back what was offered or agreed
            self.offer = self.deal = None
        elif reading.accepts and not (self.deal or theirs or reading.names_items or reading.asks):
            self.invalid[len(self.entries)] = yes_to_nothing(bool(self.offer), bool(self.refused))
        if reading.leaves and not plan:
            self.offer = self.deal = None
        self.entries.append(Entry(seat, text, reading, plan))

    def _plan_in(self, reading: Reading, seat: int, standing: Plan | None) -> Plan | None:
        """What a message puts forward or says yes to. A part of an offer waits one turn for the rest of it."""
        draft, self.drafts[seat] = self.drafts[seat], {}
        if standing and reading.accepts and reading.unowned in (standing, seen_from(1, standing)):
            return standing  # "Agreed: 3 food, 1 water and no firewood."
        if reading.offer or reading.unsure:
            return reading.offer
        if standing:
            on_table = dict(zip(ITEMS, seen_from(seat, standing), strict=True))
            changes = len(reading.units.items() - on_table.items())
            just_offered = self.offer == Offer(1 - seat, standing) and self.entries[-1].plan == standing
            if not changes:
                repeats = just_offered and len(reading.units) > 1 and not reading.refuses
                return standing if reading.accepts or repeats else None
            if changes == 1 and just_offered and not draft:  # an amendment: "Can you throw in 1 food?"
                return whole_plan(on_table | reading.units, seat)
        units = draft | reading.units if reading.units else {}
        plan = whole_plan(units, seat)
        self.drafts[seat] = {} if plan else units
        return plan


def follow(turns: Iterable[tuple[str, str]]) -> Talk:
    """The standing after these (agent, text) pairs."""
    return followed(turns, Talk)
