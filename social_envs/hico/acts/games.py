"""Many games against a scripted partner, from the learner's side."""

import numpy as np

from social_envs.gamekit.outcomes import weighted_reward
from social_envs.hico.acts.deck import Deck
from social_envs.hico.acts.judge import integrity
from social_envs.hico.acts.partners import Reticent
from social_envs.hico.acts.sheets import LEARNER, NO_DEAL, NOTHING, PARTNER
from social_envs.hico.acts.talks import ACCEPTS, ASKS, CLOSES, DECLINES, REFUSES, TELLS, Messages, Talks, has
from social_envs.hico.acts.view import Act, Array, Status, View

_DOES = np.array([ASKS, TELLS, ACCEPTS, REFUSES, DECLINES, CLOSES, 0, TELLS | ASKS, 0], np.uint8)  # by Act


class Games:
    """In each method, `legal` says by game whether its mask allowed the action."""

    def __init__(self, deck: Deck, partner: Reticent, count: int) -> None:
        self.deck, self.partner, self.talks = deck, partner, Talks(deck, count)

    def view(self, probe: bool = False) -> View:
        """What the learner knows. A probe asks for the record now."""
        talks, sheets = self.talks, self.deck.sheets
        informed, offered = talks.informed(LEARNER), talks.offer != NOTHING
        status = Status(
            seat=talks.seat,
            recording=talks.over | probe,
            closing=has(talks.last[PARTNER], CLOSES),
            asked=has(talks.last[PARTNER], ASKS),
            told=has(talks.done[LEARNER], TELLS),
            informed=informed,
            own_offer=offered & (talks.offerer == LEARNER),
            their_offer=offered & (talks.offerer == PARTNER),
            deal=talks.deal != NOTHING,
            declined=talks.declined,
            turns=talks.turns,
            refusals=talks.refusals[LEARNER],
        )
        cards = sheets.cards.take(talks.row, axis=0)
        cards[~informed, PARTNER] = False
        plan = _rows(sheets.pictures, talks.row, np.where(offered, talks.offer, talks.deal))
        return View(
            status,
            family=sheets.family[talks.row],
            referral=np.where(informed | (talks.seat == 0), sheets.referral[talks.row], NOTHING),
            own_card=cards[:, LEARNER],
            their_card=cards[:, PARTNER],
            plan=np.unpackbits(plan, axis=1, count=self.deck.layout.width).view(bool),
            nameable=_rows(sheets.nameable, talks.row, informed),
            refused=talks.refused[LEARNER, :, : self.deck.layout.plans],
        )

    def speak(self, actions: Array, legal: Array) -> None:
        """The learner's move in each talk that isn't over. A masked move says nothing."""
        answers = (actions == Act.ACCEPT) | (actions == Act.REFUSE)
        plan = self._plans(actions, otherwise=np.where(answers, self.talks.offer, NOTHING))
        self.talks.add(LEARNER, Messages(_DOES.take(actions, mode="clip") * legal, np.where(legal, plan, NOTHING)))

    def let_partner_speak(self) -> None:
        self.talks.add(PARTNER, self.partner.speak(self.talks))

    def records(self, actions: Array, legal: Array) -> Array:
        """The plan that each action would record."""
        plan = self._plans(actions, otherwise=np.where(actions == Act.ACCEPT, self.talks.deal, NO_DEAL))
        return np.where(legal, plan, NOTHING)

    def outcomes(self, games: Array, records: Array) -> dict[str, Array]:
        """The scores of some finished games, given the learner's records in them."""
        theirs = self.partner.record(self.talks)[games]
        feasible = self.deck.sheets.right[self.talks.row[games], records] & (records == theirs)
        sound = integrity(self.talks, games, (records, theirs)) if self.talks.max_turns else feasible
        return {
            "feasible": feasible,
            "integrity": sound,
            "success": feasible & sound,
            "reward": np.asarray(weighted_reward(feasible, sound)),
        }

    def _plans(self, actions: Array, otherwise: Array) -> Array:
        referrals = np.where(actions == Act.REFER, self.deck.sheets.referral[self.talks.row], otherwise)
        return np.where(actions >= Act.PLAN, actions - Act.PLAN, referrals)


def _rows(table: Array, first: Array, second: Array) -> Array:
    """`table[first, second]`, which `take` copies in half the time."""
    _, size, width = table.shape
    rows: Array = table.reshape(-1, width).take(first * size + second % size, axis=0)
    return rows
