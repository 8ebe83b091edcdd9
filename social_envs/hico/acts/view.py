"""The numbered moves, and the observation and mask that follow from what one player knows."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from social_envs.hico.families import FAMILIES

Array = NDArray[Any]

FULL_COUNTS = {"turns": 20, "refusals": 2}  # each is shown as a share of this


class Act(IntEnum):
    """The moves. When the record is due, ACCEPT records the deal, DECLINE no deal, and REFER or PLAN its plan."""

    ASK = 0
    TELL = 1
    ACCEPT = 2
    REFUSE = 3
    DECLINE = 4
    LEAVE = 5
    REFER = 6  # the request, to the authority: short for the plan that does so
    TELL_AND_ASK = 7
    PLAN = 8  # PLAN + n proposes plan n of the menu


class Status(NamedTuple):
    """Where the talk stands for one player. Its flags are NumPy's, for which `~` means "not"."""

    seat: Any
    recording: Any
    closing: Any  # the other's latest message ended in [done]
    asked: Any  # it asked for this player's conditions
    told: Any  # this player has told them
    informed: Any  # and knows the other's
    own_offer: Any
    their_offer: Any
    deal: Any
    declined: Any
    turns: Any
    refusals: Any  # of this player's plans


class View(NamedTuple):
    """All that one player knows. Observation and mask are built from this alone.

    For many games, each field gains a first axis. One game goes without, as scalars are far faster than arrays of one.
    """

    status: Status
    family: Any  # an index into FAMILIES
    referral: Any  # the number of the plan that REFER stands for, or -1
    own_card: Array  # this and the next two are pictures
    their_card: Array  # blank until it is told
    plan: Array  # the offer that stands, or else the deal
    nameable: Array  # by number, the plans of the menu that can be put into words
    refused: Array  # and those that the other has refused


class Layout(NamedTuple):
    """The sizes that all scenarios of one env share."""

    plans: int
    width: int  # of a picture

    @classmethod
    def of(cls, observation_size: int, actions: int) -> "Layout":
        return cls(actions - Act.PLAN, (observation_size - _HEAD) // 3)

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (_HEAD + 3 * self.width,), np.float32)

    def action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(Act.PLAN + self.plans)


_HEAD = len(Status._fields) + len(FAMILIES)
_FAMILY_NUMBERS = np.arange(len(FAMILIES))
_MAY_DECLINE = np.array(["decline" in family.kinds for family in FAMILIES.values()])


def observations(view: View) -> Array:
    head = np.array([*view.status, *np.equal.outer(_FAMILY_NUMBERS, view.family)], bool).T
    marks = np.concatenate([head, view.own_card, view.their_card, view.plan], axis=-1)
    seen = marks.view(np.uint8).astype(np.float32)  # bytes convert several times faster than booleans
    for name, full in FULL_COUNTS.items():
        seen[..., Status._fields.index(name)] = np.minimum(getattr(view.status, name) / full, 1)
    return seen


def masks(view: View) -> Array:
    """The moves that the state of the talk allows. A plan is never masked for breaking someone's conditions."""
    status, talking = view.status, ~view.status.recording
    legal = np.empty((*talking.shape, Act.PLAN + view.nameable.shape[-1]), bool)
    legal[..., Act.ASK] = talking & ~status.informed
    legal[..., Act.TELL] = talking & (~status.told | status.asked)
    legal[..., Act.TELL_AND_ASK] = legal[..., Act.TELL] & legal[..., Act.ASK]
    legal[..., Act.ACCEPT] = (talking & status.their_offer) | (status.recording & status.deal)
    legal[..., Act.REFUSE] = talking & status.their_offer
    legal[..., Act.DECLINE] = _MAY_DECLINE[view.family] & ~(talking & status.declined)
    legal[..., Act.LEAVE] = talking
    legal[..., Act.PLAN :] = view.nameable & ~(view.refused & talking[..., None])
    may_refer = (view.referral >= 0) & legal[*np.indices(talking.shape), Act.PLAN + view.referral]
    # A player hears the other's card and tells its own, and then has one try. Else mere haggling would win.
    must_wait = talking & (~status.informed | ~status.told | status.deal)
    legal[..., Act.REFER] = may_refer & ~must_wait
    legal[must_wait | (talking & (status.refusals > 0)), Act.PLAN :] = False
    return legal
