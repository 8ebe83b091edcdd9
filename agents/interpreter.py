"""Between a numeric policy and the text game. It has the player's text observation and a public grid, and no more."""

import numpy as np

from social_envs.agents import phrases
from social_envs.agents.hico_player import Seat
from social_envs.core.policy import Observation
from social_envs.core.speech import DONE, SPEECH_LIMIT, make_turn
from social_envs.core.state import AGENTS
from social_envs.hico.acts.env import ActsObservation
from social_envs.hico.acts.menus import menu_for
from social_envs.hico.acts.view import Act, Layout, Status, View, masks, observations
from social_envs.hico.families import FAMILIES
from social_envs.hico.plan import DECLINE, Plan
from social_envs.hico.records import write_record
from social_envs.hico.scale import Scale


class SeatInterpreter:
    def __init__(self, observation: Observation, scale: Scale | None, layout: Layout) -> None:
        self._me = me = Seat(observation)
        self._seed, self._recording = int(observation["seed"]), observation["phase"] == "record"
        self._menu = menu_for(me.setting, scale, layout, me.seat, me.card, me.known)
        self._numbering = self._menu.numbering(me.seat, me.card)
        self._view = self._build_view()
        self._mask = masks(self._view)[0]

    def observation(self) -> ActsObservation:
        return {"observation": observations(self._view)[0], "action_mask": self._mask.astype(np.int8)}

    def text(self, action: int) -> str:
        if not self._mask[action]:
            return ""
        if action == Act.REFER:
            action = Act.PLAN + int(self._view.referral[0])
        me = self._me
        me.rng.seed(self._seed)  # the same words, however often they are asked for
        plan = self._menu.plans[self._numbering.place(action - Act.PLAN)] if action >= Act.PLAN else None
        if self._recording:
            return write_record(me.setting, (me.ledger.deal if action == Act.ACCEPT else plan) or DECLINE)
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
        me, menu = self._me, self._menu
        ledger, heard, known, offer = me.ledger, me.heard, me.known, me.ledger.offer
        refused = [plan for seat, plan in ledger.refused if seat == me.seat]
        status = Status(
            seat=me.seat,
            recording=self._recording,
            closing=bool(heard and make_turn(AGENTS[me.other], heard.text, SPEECH_LIMIT).closes),
            asked=bool(heard and heard.reading.asks),
            told=bool(ledger.known[me.seat]),
            informed=me.setting.knows_enough(known, me.card),
            own_offer=bool(offer and offer.seat == me.seat),
            their_offer=bool(offer and offer.seat == me.other),
            deal=bool(ledger.deal),
            declined=ledger.declined,
            turns=len(ledger.entries),
            refusals=len(refused),
        )
        turned_down = np.zeros(menu.layout.plans, bool)
        turned_down[[menu.places[plan] for plan in refused if plan in menu.places]] = True
        rows = (
            menu.card_picture(me.seat, me.card),
            menu.card_picture(me.other, me.world(known)[me.other]) if known else menu.plan_picture(None),
            menu.plan_picture(offer.plan if offer else ledger.deal),
            menu.nameable,
            turned_down,
        )
        request = getattr(me.world(known)[0], "request", None) if known or me.seat == 0 else None
        return View(
            Status(*(np.array([value]) for value in status)),
            np.array([list(FAMILIES).index(me.setting.name)]),
            np.array([self._numbering.number(menu.place_of("defer", request))]),
            *(self._numbering.ordered(row)[None] for row in rows),
        )
