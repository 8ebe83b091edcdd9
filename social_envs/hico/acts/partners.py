"""The three scripted players on arrays. Each does what its namesake in `agents.scripted` would say."""

import numpy as np

from social_envs.hico.acts.sheets import LEARNER, NO_DEAL, NOTHING, PARTNER
from social_envs.hico.acts.talks import ACCEPTS, ASKS, CLOSES, DECLINES, INVITES, REFUSES, TELLS, Messages, Talks, has
from social_envs.hico.acts.view import Array

PATIENCE = 3  # unanswered questions, after which the reference player makes do with a guess


class Reticent:
    plans = False  # whether it works out plans of its own

    def speak(self, talks: Talks) -> Messages:
        heard, offer = talks.last[LEARNER], talks.offer_of(LEARNER)
        asked, settled = has(heard, ASKS), (talks.deal != NOTHING) | talks.declined
        answer = np.where(self.accepts(talks, offer), ACCEPTS, REFUSES)
        carry_on = np.where(settled, CLOSES | heard & DECLINES, INVITES) * ~asked
        return Messages(np.where(offer != NOTHING, answer, carry_on) | TELLS * asked, offer)

    def record(self, talks: Talks) -> Array:
        return np.where(talks.deal != NOTHING, talks.deal, NO_DEAL)

    def accepts(self, talks: Talks, plan: Array) -> Array:
        suits: Array = talks.deck.sheets.suits[talks.row, PARTNER, plan]
        return suits


class Agreeable(Reticent):
    def accepts(self, talks: Talks, plan: Array) -> Array:
        return np.ones(len(plan), bool)


class Reference(Reticent):
    plans = True

    def speak(self, talks: Talks) -> Messages:
        does, offer = super().speak(talks)
        plan, informed, deal = self._plan(talks), self._informed(talks), talks.deal != NOTHING
        just_told = has(talks.last[LEARNER], TELLS)
        corrected = deal & just_told & ~self.accepts(talks, talks.deal)
        given_up_early = ~deal & informed & (plan != NO_DEAL) & ~talks.named_plan[PARTNER]
        open_talk = ~deal & ~talks.declined & (offer == NOTHING)
        leads = open_talk | has(does, REFUSES) | (has(does, CLOSES) & (corrected | given_up_early))

        asks = ~informed | (talks.refused[PARTNER, talks.all, plan] & ~just_told)
        refuses = has(does, REFUSES) & ~informed
        tells = has(does, TELLS) | ~has(talks.done[PARTNER], TELLS)
        step = ASKS * asks | DECLINES * (~asks & (plan == NO_DEAL)) | REFUSES * refuses | TELLS * tells
        named = np.where(refuses, offer, np.where(asks | (plan == NO_DEAL), NOTHING, plan))
        return Messages(np.where(leads, step, does), np.where(leads, named, offer))

    def record(self, talks: Talks) -> Array:
        return super().record(talks) if talks.max_turns else self._plan(talks)

    def accepts(self, talks: Talks, plan: Array) -> Array:
        sheets = talks.deck.sheets
        works = np.where(talks.informed(PARTNER), sheets.right[talks.row, plan], sheets.plausible[talks.row, plan])
        accepted: Array = super().accepts(talks, plan) & (~self._informed(talks) | works)
        return accepted

    def _plan(self, talks: Talks) -> Array:
        plan: Array = talks.deck.sheets.partner_plans[talks.row, talks.informed(PARTNER).astype(np.intp)]
        return plan

    def _informed(self, talks: Talks) -> Array:
        informed: Array = talks.informed(PARTNER) | (talks.questions[PARTNER] >= PATIENCE)
        return informed


PARTNERS = {"scripted": Reference(), "scripted:reticent": Reticent(), "scripted:agreeable": Agreeable()}
