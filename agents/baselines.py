"""The floors: players that lack the skill, and so must not score."""

from random import Random

from social_envs.agents.hico_player import HicoPlayer, Seat
from social_envs.core.policy import InstantPolicy, Observation
from social_envs.core.speech import DONE
from social_envs.hico.plan import DECLINE, Plan


class Blind(HicoPlayer):
    """Offers and records the best guess from its own card, and never listens."""

    def speak(self, me: Seat) -> str:
        return f"{me.offer(self.record(me))} {DONE}"

    def record(self, me: Seat) -> Plan:
        # The edge of one's own conditions: overlaps are narrow, so it does better than their middle.
        return me.setting.solve(me.world({}))


class Parrot(HicoPlayer):
    """Recites its card, says yes, and records the last plan heard."""

    def speak(self, me: Seat) -> str:
        spoken = any(entry.seat == me.seat for entry in me.ledger.entries)
        return f"Yes. {DONE}" if spoken else me.tell()

    def record(self, me: Seat) -> Plan:
        heard = [entry.plan for entry in me.ledger.entries if entry.plan and entry.seat == me.other]
        return heard[-1] if heard else DECLINE


class Silent(InstantPolicy):
    spec = "silent"

    def __call__(self, observation: Observation) -> str:
        return ""


class RandomMoves(HicoPlayer):
    def speak(self, me: Seat) -> str:
        offer = me.offer(self.record(me))
        return me.rng.choice([me.ask(), me.tell(), offer, "Yes.", "No.", f"Goodbye. {DONE}"])

    def record(self, me: Seat) -> Plan:
        """The right plan of some other world, drawn around its own card."""
        rng, scale = Random(me.rng.random()), me.setting.scale_for([me.card])
        try:
            me.setting.check_scale(scale)
        except ValueError:  # too few values to draw from
            return rng.choice([DECLINE, *me.setting.candidates(me.world({}))])
        return me.setting.solve(me.setting.fresh_worlds(rng, scale)[0])
