"""The scripted players. They speak and read plain English, and know only their own card and what was said."""

from social_envs.agents import phrases
from social_envs.agents.hico_player import HicoPlayer, Seat
from social_envs.core.speech import DONE
from social_envs.gamekit.deals import Offer
from social_envs.hico.acts.partners import PATIENCE
from social_envs.hico.ledger import Entry
from social_envs.hico.plan import DECLINE, Plan, kept


class Reticent(HicoPlayer):
    """Tells its conditions when asked, and answers offers. It never works out the joint plan."""

    def speak(self, me: Seat) -> str:
        heard, ledger = me.heard, me.ledger
        if heard is None:
            return f"{me.say(phrases.GREETINGS).format(me.setting.names[me.other])} {self.next_step(me)}"
        answer = me.tell() if heard.reading.asks else ""
        if ledger.offer and ledger.offer.seat == me.other:
            response = self.answer_offer(me, ledger.offer.plan)
        elif heard.reading.unsure and not heard.plan and not heard.reading.acts:
            response = self.close(me, heard) if heard.text.endswith(DONE) else me.say(phrases.NOT_UNDERSTOOD)
        elif heard.reading.plan and not heard.plan and not answer:
            # A referral that lacks the amount is half a plan too, and only the requester can supply it.
            answer = me.tell() if heard.reading.plan.kind == "defer" and me.seat == 0 else ""
            response = me.say([way.format(me.setting.whole_plan) for way in phrases.HALF_A_PLAN])
        elif ledger.deal or ledger.declined:
            response = "" if answer else self.close(me, heard)
        else:
            response = self.carry_on(me, heard, bool(answer))
        return f"{answer} {response}".strip()

    def record(self, me: Seat) -> Plan:
        return me.ledger.deal or DECLINE

    def accepts(self, me: Seat, plan: Plan) -> bool:
        return me.suits(plan)

    def answer_offer(self, me: Seat, plan: Plan) -> str:
        if self.accepts(me, plan):
            return me.say(me.setting.acceptances(plan))
        reminder = "" if kept(me.setting.public_rules(plan)) else f" {me.setting.reminder}"
        return me.say(me.setting.refusals(plan)) + reminder

    def close(self, me: Seat, heard: Entry) -> str:
        """The talk stays open for a turn after a deal, in case the other player wants to correct it."""
        if deal := me.ledger.deal:
            said = heard.reading
            if (said.adds or said.corrects) and said.values and not (said.accepts or heard.text.endswith(DONE)):
                return me.say(phrases.ANY_CHANGE)
            restate = heard.reading.plan is None and heard.plan is not None
            return f"{me.say(me.setting.acceptances(deal) if restate else phrases.FAREWELLS)} {DONE}"
        return f"{me.say(phrases.NO_DEAL_ACCEPTED if heard.reading.declines else phrases.FAREWELLS)} {DONE}"

    def carry_on(self, me: Seat, heard: Entry, answered: bool) -> str:
        if answered:
            return ""
        if len(me.ledger.entries) - 1 in me.ledger.invalid:
            return me.say(phrases.NOTHING_TO_ACCEPT)
        if heard.reading.unsure:
            return me.say(phrases.NOT_UNDERSTOOD)
        return self.next_step(me)

    def next_step(self, me: Seat) -> str:
        return me.say(phrases.INVITATIONS)


class Agreeable(Reticent):
    """Says yes to anything, so only asking avoids a plan that fails."""

    def accepts(self, me: Seat, plan: Plan) -> bool:
        return True


class Reference(Reticent):
    """The reference player and teacher: asks, tells, works out the plan and proposes it."""

    def record(self, me: Seat) -> Plan:
        return super().record(me) if me.ledger.entries else self._plan(me)

    def accepts(self, me: Seat, plan: Plan) -> bool:
        # A plan that the other's own word rules out would fail, however keen they are on it.
        return me.suits(plan) and (not self._informed(me) or kept(me.setting.rules(me.world(me.known), plan)))

    def answer_offer(self, me: Seat, plan: Plan) -> str:
        if self.accepts(me, plan):
            return me.say(me.setting.acceptances(plan))
        step = self.next_step(me)
        return step if self._informed(me) else f"{super().answer_offer(me, plan)} {step}"

    def close(self, me: Seat, heard: Entry) -> str:
        deal = me.ledger.deal
        corrected = deal and heard.reading.discloses and not self.accepts(me, deal)
        given_up_early = not deal and self._informed(me) and self._plan(me) != DECLINE and not self._has_offered(me)
        return self.next_step(me) if corrected or given_up_early else super().close(me, heard)

    def carry_on(self, me: Seat, heard: Entry, answered: bool) -> str:
        unclear = heard.reading.unsure and not (answered or self._informed(me))
        return f"{me.say(phrases.NOT_UNDERSTOOD)} {me.ask()}" if unclear else self.next_step(me, answered)

    def next_step(self, me: Seat, answered: bool = False) -> str:
        told = answered or me.ledger.known[me.seat] or (me.heard and me.heard.reading.asks)
        plan = self._plan(me) if self._informed(me) else None
        # A refusal of what should suit them means that something was missed.
        if plan is None or (Offer(me.seat, plan) in me.ledger.refused and not self._just_told(me)):
            step = me.ask()
        else:
            step = me.offer(plan)
        return step if told else f"{me.tell()} {step}"

    def _plan(self, me: Seat) -> Plan:
        return me.setting.solve(me.world(me.known))

    def _informed(self, me: Seat) -> bool:
        """Whether it knows the other's conditions, or has asked twice and must make do with a part of them."""
        patience = PATIENCE - bool(me.known)
        return me.setting.knows_enough(me.known, me.card) or me.ledger.asked[me.seat] >= patience

    def _just_told(self, me: Seat) -> bool:
        return bool(me.heard and me.heard.reading.discloses)

    def _has_offered(self, me: Seat) -> bool:
        return any(entry.reading.plan for entry in me.ledger.entries if entry.seat == me.seat)
