"""CaSiNo's programmed players. They speak and read plain English, and know only their own card and what was said."""

from collections.abc import Callable

from social_envs.agents import phrases
from social_envs.agents.casino_player import Camper, Seat
from social_envs.casino.rules import (
    ITEMS,
    NAMES,
    PLANS,
    WORTH,
    Plan,
    best_plans,
    seen_from,
)
from social_envs.casino.talk import Entry
from social_envs.core.policy import InstantPolicy
from social_envs.core.speech import DONE
from social_envs.gamekit.deals import Offer

QUESTIONS = (
    "What are your priorities?",
    "Which item do you need most, and which least?",
    "How do you rank food, water and firewood?",
)
OFFERS = (
    "How about I take {}, and you take {}?",
    "I propose that I get {}, and you get {}.",
    "{} for me, and {} for you?",
)
ACCEPTANCES = ("Agreed: I get {}, and you get {}.", "I accept. I take {}, and you take {}.")
REFUSALS = ("No, that leaves me too little.", "That doesn't work for me.", "Sorry, I can't accept that.")
COUNTERS = ("No, we can do better.", "I can't agree to that, as there is a better plan.")
MISSING = ("And how do we divide the {}?", "That leaves the {} open. Who gets how much of it?")
WHOLE_PLAN = "how much food, water and firewood each of us gets"


class Reticent(Camper):
    """Tells its priorities when asked, and answers offers. It never works out the plan."""

    def speak(self, me: Seat) -> str:
        if not me.heard:
            return f"{me.say(phrases.GREETINGS, NAMES[me.other])} {self.next_step(me)}"
        heard, offer = me.heard[-1], me.talk.offer
        answer = me.tell() if heard.reading.asks else ""
        if offer and offer.seat == me.other:
            response = self.answer_offer(me, offer.plan, may_change=me.is_known or bool(answer))
        elif heard.text.lower().endswith(DONE) or heard.reading.leaves:
            response = f"{me.say(phrases.FAREWELLS)} {DONE}"
        elif answer:
            response = self.after_answer(me)
        else:
            response = self.carry_on(me, heard)
        return f"{answer} {response}".strip()

    def record(self, me: Seat) -> Plan | None:
        return me.talk.deal

    def accepts(self, me: Seat, plan: Plan) -> bool:
        return me.suits(plan)

    def answer_offer(self, me: Seat, plan: Plan, may_change: bool) -> str:
        """A yes is final for someone who never asked, or offers could stand in for questions."""
        if not self.accepts(me, plan):
            return self.refuse(me)
        return me.spell_out(ACCEPTANCES, plan) + ("" if may_change else f" {DONE}")

    def refuse(self, me: Seat) -> str:
        return me.say(REFUSALS)

    def after_answer(self, me: Seat) -> str:
        return ""

    def carry_on(self, me: Seat, heard: Entry) -> str:
        draft = me.talk.drafts[me.other]
        if len(draft) == len(ITEMS) - 1:
            return me.say(MISSING, *(item for item in ITEMS if item not in draft))
        if draft or heard.reading.unsure:
            return me.say(phrases.HALF_A_PLAN, WHOLE_PLAN)
        if me.talk.deal:
            return f"{me.say(phrases.FAREWELLS)} {DONE}"
        if len(me.talk.entries) - 1 in me.talk.invalid:
            return me.say(phrases.NOTHING_TO_ACCEPT)
        return self.next_step(me)

    def next_step(self, me: Seat) -> str:
        unanswered = me.heard and "?" in me.heard[-1].text and me.said
        return me.say(phrases.NOT_UNDERSTOOD if unanswered else phrases.INVITATIONS)


class Agreeable(Reticent):
    """Says yes to anything."""

    def accepts(self, me: Seat, plan: Plan) -> bool:
        return True


class Reference(Reticent):
    """The reference player and teacher: asks, tells, works out the best plan and proposes it."""

    PATIENCE = 3  # how often it asks, and how many of its offers may be refused, before it makes do

    def record(self, me: Seat) -> Plan | None:
        return me.talk.deal if me.talk.entries else me.plans()[0]

    def accepts(self, me: Seat, plan: Plan) -> bool:
        refusals = sum(offer.seat == me.seat for offer in me.talk.refused)
        return self._surely_best(me, plan) or (refusals >= self.PATIENCE and me.suits(plan))

    def answer_offer(self, me: Seat, plan: Plan, may_change: bool) -> str:
        return super().answer_offer(me, plan, may_change=False)

    def refuse(self, me: Seat) -> str:
        return f"{me.say(COUNTERS)} {self.next_step(me)}"

    def after_answer(self, me: Seat) -> str:
        return "" if me.talk.deal else self.next_step(me)

    def carry_on(self, me: Seat, heard: Entry) -> str:
        return super().carry_on(me, heard) if me.talk.deal else self.next_step(me)

    def next_step(self, me: Seat) -> str:
        plans = [plan for plan in me.plans() if Offer(me.seat, plan) not in me.talk.refused] or me.plans()
        asked = sum(entry.reading.asks for entry in me.said)
        informed = self._surely_best(me, me.plans()[0]) or asked >= self.PATIENCE
        step = me.spell_out(OFFERS, plans[0]) if informed else me.say(QUESTIONS)
        return step if me.is_known or (me.heard and me.heard[-1].reading.asks) else f"{me.tell()} {step}"

    def _surely_best(self, me: Seat, plan: Plan) -> bool:
        return all(seen_from(me.seat, plan) in best_plans((me.values, other)) for other in me.others_values)


class Blind(Camper):
    """Offers and records the best guess from its own card, and never listens."""

    def speak(self, me: Seat) -> str:
        return f"{me.spell_out(OFFERS, self.record(me))} {DONE}"

    def record(self, me: Seat) -> Plan:
        # All of its top item and one of its lowest: of all such rules, this wins most often on the train split.
        return seen_from(me.seat, tuple(_BLIND_SHARE[value] for value in me.values))


_BLIND_SHARE = dict(zip(WORTH, (3, 0, 1), strict=True))


class Parrot(Camper):
    """Recites its card, says yes, and records the last plan heard."""

    def speak(self, me: Seat) -> str:
        return f"Yes. {DONE}" if me.said else me.tell()

    def record(self, me: Seat) -> Plan | None:
        return next((entry.reading.offer for entry in reversed(me.heard) if entry.reading.offer), None)


class RandomMoves(Camper):
    def speak(self, me: Seat) -> str:
        offer = me.spell_out(OFFERS, me.rng.choice(PLANS))
        return me.rng.choice([me.say(QUESTIONS), me.tell(), offer, "Yes.", "No.", f"Goodbye. {DONE}"])

    def record(self, me: Seat) -> Plan | None:
        return me.rng.choice([*PLANS, None])


PLAYERS: dict[str, Callable[[], InstantPolicy]] = {
    "scripted": Reference,
    "scripted:reticent": Reticent,
    "scripted:agreeable": Agreeable,
    "blind": Blind,
    "parrot": Parrot,
    "random": RandomMoves,
}
