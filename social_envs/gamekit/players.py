"""What programmed players start from."""

from abc import abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

from social_envs.core.policy import InstantPolicy, Observation

SeatT = TypeVar("SeatT")
PlanT = TypeVar("PlanT")


class SeatedPlayer(InstantPolicy, Generic[SeatT, PlanT]):
    """At each move it builds a `seat_type` from the observation, whose `write` turns a plan into a record."""

    seat_type: ClassVar[Any]

    def __call__(self, observation: Observation) -> str:
        me = self.seat_type(observation)
        return self.speak(me) if observation["phase"] == "talk" else me.write(self.record(me))

    @abstractmethod
    def speak(self, me: SeatT) -> str: ...

    @abstractmethod
    def record(self, me: SeatT) -> PlanT: ...


def fresh_wording(rng: Random, ways: Sequence[str], said: str, lead_ins: Sequence[str] = ("",)) -> str:
    """One of the ways to say something, and one that isn't in `said` while any lead-in makes one."""
    for lead_in in lead_ins:
        if fresh := [lead_in + way for way in ways if lead_in + way not in said]:
            return rng.choice(fresh)
    return rng.choice(ways)
