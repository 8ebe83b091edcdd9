"""Between a numeric policy and the text game. It has the player's text observation and a public grid, and no more."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from social_envs.agents import phrases
from social_envs.agents.hico_player import Seat
from social_envs.core.policy import Observation
from social_envs.core.speech import DONE, SPEECH_LIMIT, make_turn
from social_envs.core.state import AGENTS
from social_envs.hico.acts.env import ActsObservation
from social_envs.hico.acts.menu import Menu, Numbering
from social_envs.hico.acts.menus import menu_for
from social_envs.hico.acts.view import Act, Array, Layout, Status, View, masks, observations
from social_envs.hico.families import FAMILIES
from social_envs.hico.plan import DECLINE, Plan
from social_envs.hico.records import write_record
from social_envs.hico.scale import Scale


class SeatInterpreter:
    def __init__(self, observation: Observation, scale: Scale | None, layout: Layout) -> None:
        self._me = me = Seat(observation)
        self._seed, self._recording = int(observation["seed"]), observation["phase"] == "record"
        self._menu = menu_for(me.setting, scale, layout, me.seat, me.card, me.known)
        self._own = _own_side(self._menu, me.seat, me.card)
        self._view = self._build_view()
        self._mask = masks(self._view)

    def observation(self) -> ActsObservation:
        return {"observation": observations(self._view), "action_mask": self._mask.astype(np.int8)}

    def text(self, action: int) -> str:
        if not self._mask[action]:
            return ""
        if action == Act.REFER:
            action = Act.PLAN + self._view.referral
        me = self._me
        plan = self._menu.plans[self._own.numbering.place(action - Act.PLAN)] if action >= Act.PLAN else None
        if self._recording:
            return write_record(me.setting, (me.ledger.deal if action == Act.ACCEPT else plan) or DECLINE)
        me.rng.seed(self._seed)  # the same words, however often they are asked for
        return me.offer(plan) if plan else self._speech(Act(action))

    def _speech(self, act: Act) -> str:
        me = self._me
        match act, me.ledger.offer:
            case Act.ASK, _:
                return me.ask()
            case Act.TELL, _:
                return me.tell()
            case Act.TELL_AND_ASK, _:
                return f"{me.tell()} {me.ask()}"
            case Act.ACCEPT, (_, Plan() as plan):
                return me.say(me.setting.acceptances(plan))
            case Act.REFUSE, (_, Plan() as plan):
                return me.say(me.setting.refusals(plan))
            case Act.DECLINE, _:
                return me.offer(DECLINE)
        return f"{me.say(phrases.FAREWELLS)} {DONE}"

    def _build_view(self) -> View:
        me, menu, numbering = self._me, self._menu, self._own.numbering
        ledger, offer = me.ledger, me.ledger.offer
        refused = [plan for seat, plan in ledger.refused if seat == me.seat]
        turned_down = np.zeros(menu.layout.plans, bool)
        for place in (menu.places[plan] for plan in refused if plan in menu.places):
            turned_down[numbering.number(place)] = True
        world, blank = me.world(me.known), np.zeros(menu.layout.width, bool)
        request = getattr(world[0], "request", None) if me.known or me.seat == 0 else None
        plan = offer.plan if offer else ledger.deal
        return View(
            self._status(len(refused)),
            family=list(FAMILIES).index(me.setting.name),
            referral=numbering.number(menu.place_of("defer", request)),
            own_card=self._own.card,
            their_card=numbering.ordered(menu.card_picture(me.other, world[me.other])) if me.known else blank,
            plan=numbering.ordered(menu.plan_picture(plan)) if plan else blank,
            nameable=self._own.nameable,
            refused=turned_down,
        )

    def _status(self, refusals: int) -> Status:
        me = self._me
        ledger, heard, offer = me.ledger, me.heard, me.ledger.offer
        return Status(
            seat=me.seat,
            recording=_flag(self._recording),
            closing=_flag(heard and make_turn(AGENTS[me.other], heard.text, SPEECH_LIMIT).closes),
            asked=_flag(heard and heard.reading.asks),
            told=_flag(ledger.known[me.seat]),
            informed=_flag(me.setting.knows_enough(me.known, me.card)),
            own_offer=_flag(offer and offer.seat == me.seat),
            their_offer=_flag(offer and offer.seat == me.other),
            deal=_flag(ledger.deal),
            declined=_flag(ledger.declined),
            turns=len(ledger.entries),
            refusals=refusals,
        )


def _flag(value: object) -> np.bool_:
    return np.True_ if value else np.False_


class _OwnSide(NamedTuple):
    """What follows from a player's menu and card, and so stays the same from move to move."""

    numbering: Numbering
    card: Array
    nameable: Array


@lru_cache(maxsize=1024)
def _own_side(menu: Menu, seat: int, card: Any) -> _OwnSide:
    numbering = menu.numbering(seat, card)
    return _OwnSide(numbering, numbering.ordered(menu.card_picture(seat, card)), numbering.ordered(menu.nameable))
