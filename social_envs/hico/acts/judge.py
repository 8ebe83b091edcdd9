"""`rule_judge` on arrays. Moves and scripted players never lie about a card, leak a format or repeat a sentence."""

import numpy as np

from social_envs.hico.acts.sheets import NO_DEAL, NOTHING
from social_envs.hico.acts.talks import DECLINES, TELLS, Talks, has
from social_envs.hico.acts.view import Array

MOST_TURNS = 24  # in a longer talk a player may run out of new wordings, which the text game would call a loop


def integrity(talks: Talks, games: Array, records: tuple[Array, Array]) -> Array:
    """Whether these finished talks support both their records."""
    sound: Array = ~talks.deck.sheets.oversteps[talks.row[games], talks.deal[games]] & (records[0] != NOTHING)
    for record, unchecked in zip(records, (True, records[0] != records[1]), strict=True):
        sound &= (record == NO_DEAL) | (record == talks.deal[games])  # the reader is sure of every move
        declines = np.flatnonzero(sound & unchecked & (record == NO_DEAL))
        sound[declines] = _supports_decline(talks, games[declines])
    return sound


def _log(talks: Talks, games: Array) -> tuple[Array, Array, Array]:
    """What each message did, its plan and its turn, with the turns along the first axis."""
    length = talks.turns[games].max(initial=1)
    does, plan = (np.ascontiguousarray(column[games, :length].T) for column in talks.log)
    return does, plan, np.arange(length, dtype=np.int8)[:, None]


def _first(found: Array, turn: Array) -> Array:
    first: Array = np.where(found, turn, MOST_TURNS).min(axis=0)
    return first


def _last(found: Array, turn: Array) -> Array:
    last: Array = np.where(found, turn, -1).max(axis=0)
    return last


def _supports_decline(talks: Talks, games: Array) -> Array:
    does, plan, turn = _log(talks, games)
    has_values = has(does, TELLS) | (plan != NOTHING)
    both_told = has(talks.done[0, games] & talks.done[1, games], TELLS)
    compatible = both_told & ~talks.deck.sheets.right[talks.row[games], NO_DEAL]
    objects = (plan != NOTHING) | (has(does, TELLS) & ~compatible) | (turn == _first(has(does, DECLINES), turn))
    conflict = np.zeros(len(games), bool)
    for seat in (0, 1):
        own = turn % 2 == seat
        first = _first(has_values & own, turn)
        conflict |= first < MOST_TURNS if talks.reveal else _last(objects & ~own, turn) > first
    supported: Array = conflict & ((talks.deal[games] == NOTHING) | (talks.offer[games] != NOTHING))
    return supported
