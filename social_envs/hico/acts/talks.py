"""Many talks as arrays: what `ledger.Ledger` keeps of one, for the messages that moves and scripted players make."""

from typing import NamedTuple

import numpy as np

from social_envs.hico.acts.deck import Deck
from social_envs.hico.acts.sheets import LEARNER, NOTHING
from social_envs.hico.acts.view import Array

# What a message does, as bits. A message with none of them and no plan is empty.
ASKS, TELLS, ACCEPTS, REFUSES, DECLINES, CLOSES, INVITES = (np.uint8(1 << bit) for bit in range(7))


class Messages(NamedTuple):
    does: Array
    plan: Array  # that it puts forward, accepts or refuses


def has(does: Array, bits: np.uint8) -> Array:
    found: Array = (does & bits) != 0
    return found


class Talks:
    def __init__(self, deck: Deck, count: int) -> None:
        self.deck, self.max_turns, self.reveal = deck, deck.game.max_turns, deck.game.reveal
        self.all = np.arange(count)
        self.row, self.seat, self.turns, self.offerer, self.offer, self.deal = np.zeros((6, count), np.intp)
        self.over, self.declined = np.zeros((2, count), bool)
        # By side
        self.last, self.done = np.zeros((2, 2, count), np.uint8)  # what its latest message did, and what any did
        self.questions, self.refusals = np.zeros((2, 2, count), np.intp)
        self.named_plan = np.zeros((2, count), bool)
        self.refused = np.zeros((2, count, deck.layout.plans + 4), bool)
        # By turn. The spare last column takes the writes of talks that are over.
        self.log = Messages(*(np.zeros((count, self.max_turns + 1), kind) for kind in (np.uint8, np.int16)))

    def begin(self, games: Array, rows: Array) -> None:
        self.row[games], self.seat[games], self.over[games] = rows, self.deck.sheets.seat[rows], self.max_turns == 0
        self.turns[games] = self.declined[games] = self.log.does[games] = 0
        self.offer[games] = self.deal[games] = self.log.plan[games] = NOTHING
        for by_side in (self.last, self.done, self.questions, self.refusals, self.named_plan, self.refused):
            by_side[:, games] = 0

    def offer_of(self, side: int) -> Array:
        return np.where(self.offerer == side, self.offer, NOTHING)

    def informed(self, side: int) -> Array:
        """Whether this side knows the other's card."""
        return has(self.done[1 - side], TELLS) | self.reveal

    def add(self, side: int, messages: Messages) -> None:
        """One side speaks, in each talk where it is its turn."""
        speaks = ~self.over & ((self.turns & 1 == self.seat) == (side == LEARNER))
        does, plan = messages.does * speaks, np.where(speaks, messages.plan, NOTHING)
        self.log.does[self.all, self.turns], self.log.plan[self.all, self.turns] = does, plan
        self.turns += speaks
        self.over |= (self.turns >= self.max_turns) | (speaks & has(self.last[1 - side], CLOSES))
        np.copyto(self.last[side], does, where=speaks)
        self.done[side] |= does
        self.questions[side] += has(does, ASKS)
        self._bargain(side, does, plan)

    def _bargain(self, side: int, does: Array, plan: Array) -> None:
        sheets, theirs = self.deck.sheets, self.offer_of(1 - side)
        declines, refuses = has(does, DECLINES), has(does, REFUSES)
        names = (plan != NOTHING) & ~refuses
        settles = names & (plan == theirs)
        offered = np.where(names & ~settles & (plan != self.deal), plan, NOTHING)
        self.named_plan[side] |= names

        # Telling a request puts it forward, unless that amount is being dealt with already.
        telling = np.flatnonzero(has(does, TELLS) & ~names & ~declines)
        rows = self.row[telling]
        restated = sheets.suits[rows, side, theirs[telling]] | sheets.suits[rows, side, self.deal[telling]]
        offered[telling] = np.where(restated, NOTHING, sheets.implied[rows, side])

        refusing = np.flatnonzero(refuses)
        self.refusals[1 - side, refusing] += ~self.refused[1 - side, refusing, theirs[refusing]]
        self.refused[1 - side, refusing, theirs[refusing]] = True

        offers = offered != NOTHING
        self.offer = np.where(offers | declines | settles | refuses, offered, self.offer)
        self.offerer = np.where(offers, side, self.offerer)
        self.deal = np.where(settles, plan, np.where(declines, NOTHING, self.deal))
        self.declined = declines | (self.declined & ~offers & ~settles)
