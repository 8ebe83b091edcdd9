"""What every programmed HICO player starts from: its own card, and the talk as it understands it."""

from collections.abc import Sequence
from random import Random
from typing import Any

from social_envs.agents.phrases import LEAD_INS, NO_DEAL
from social_envs.core.policy import Observation
from social_envs.core.state import AGENTS
from social_envs.gamekit.players import SeatedPlayer, fresh_wording
from social_envs.hico.briefs import read_role
from social_envs.hico.ledger import Entry, follow
from social_envs.hico.plan import DECLINE, Plan, kept
from social_envs.hico.reading.result import Facts
from social_envs.hico.records import write_record


class Seat:
    """One player's knowledge at one move. It is built from the observation alone."""

    def __init__(self, observation: Observation) -> None:
        self.setting, self.seat, self.card, self.revealed = read_role(observation["facts"])
        self.other = 1 - self.seat
        self.rng = Random(int(observation["seed"]))
        around = self.setting.around(self.card)
        talk = [(turn["agent"], turn["text"]) for turn in observation["turns"] if turn["agent"] in AGENTS]
        self.ledger = follow(self.setting, talk, (around, around))

    @property
    def heard(self) -> Entry | None:
        """The other player's latest message."""
        return next((entry for entry in reversed(self.ledger.entries) if entry.seat == self.other), None)

    @property
    def known(self) -> Facts:
        """The other player's conditions, as far as they were told or revealed."""
        return self.setting.facts(self.revealed) if self.revealed else self.ledger.known[self.other]

    def world(self, known: Facts) -> tuple[Any, Any]:
        other = self.setting.assume(known, self.other, self.card)
        return (self.card, other) if self.seat == 0 else (other, self.card)

    def suits(self, plan: Plan) -> bool:
        return kept(self.setting.public_rules(plan)) and kept(self.setting.own_rules(self.seat, self.card, plan))

    def say(self, ways: Sequence[str]) -> str:
        said = "\n".join(entry.text for entry in self.ledger.entries if entry.seat == self.seat)
        return fresh_wording(self.rng, ways, said, LEAD_INS)

    def tell(self) -> str:
        return self.say(self.setting.disclosures(self.card))

    def ask(self) -> str:
        return self.say(self.setting.questions_to(self.other))

    def offer(self, plan: Plan) -> str:
        return self.say(NO_DEAL if plan == DECLINE else self.setting.offers(plan))

    def write(self, plan: Plan) -> str:
        return write_record(self.setting, plan)


class HicoPlayer(SeatedPlayer[Seat, Plan]):
    seat_type = Seat
