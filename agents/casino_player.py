"""What every programmed CaSiNo player starts from: its own card, and the talk as it understands it."""

from collections.abc import Sequence
from functools import cache
from random import Random

from social_envs.casino.briefs import read_role
from social_envs.casino.records import write_record
from social_envs.casino.rules import (
    ANY_VALUES,
    PLANS,
    Plan,
    Values,
    best_plans,
    in_words,
    nash_surplus,
    ranked,
    seen_from,
    worth,
)
from social_envs.casino.talk import follow
from social_envs.core.policy import Observation
from social_envs.gamekit.players import SeatedPlayer, fresh_wording

# The least that a plan gives a camper if it is best for some order of their priorities. So every plan that is worth
# trying gets a yes in every world, and a yes says nothing about which world this is.
ENOUGH = 13

DISCLOSURES = (
    "I need {} most, then {}, and {} least.",
    "My top priority is {}, my second is {}, and my lowest is {}.",
    "For me, {} comes first, {} second and {} last.",
)


class Seat:
    """One player's knowledge at one move. It is built from the observation alone."""

    def __init__(self, observation: Observation) -> None:
        self.seat, self.values, revealed = read_role(observation["facts"])
        self.other = 1 - self.seat
        self.rng = Random(int(observation["seed"]))
        self.talk = follow((turn["agent"], turn["text"]) for turn in observation["turns"])
        self.said = [entry for entry in self.talk.entries if entry.seat == self.seat]
        self.heard = [entry for entry in self.talk.entries if entry.seat == self.other]
        self.others_values = frozenset([revealed]) if revealed else self.talk.told[self.other]  # those still possible
        self.is_known = revealed is not None or self.talk.told[self.seat] != ANY_VALUES

    def say(self, ways: Sequence[str], *blanks: str) -> str:
        said = "\n".join(entry.text for entry in self.said)
        return fresh_wording(self.rng, [way.format(*blanks) for way in ways], said)

    def tell(self) -> str:
        return self.say(DISCLOSURES, *ranked(self.values))

    def spell_out(self, ways: Sequence[str], plan: Plan) -> str:
        return self.say(ways, in_words(seen_from(self.seat, plan)), in_words(seen_from(self.other, plan)))

    def suits(self, plan: Plan) -> bool:
        return worth(seen_from(self.seat, plan), self.values) >= ENOUGH

    def plans(self) -> list[Plan]:
        """All plans, from the likeliest to be best downwards."""
        return _by_promise(self.seat, self.values, self.others_values)

    def write(self, plan: Plan | None) -> str:
        return write_record(plan)


@cache
def _by_promise(seat: int, values: Values, others_values: frozenset[Values]) -> list[Plan]:
    worlds = [(other, values) if seat else (values, other) for other in others_values]

    def promise(plan: Plan) -> tuple[int, float]:
        return sum(plan in best_plans(world) for world in worlds), float(sum(nash_surplus(w, plan) for w in worlds))

    return sorted(PLANS, key=promise, reverse=True)


class Camper(SeatedPlayer[Seat, Plan | None]):
    seat_type = Seat
