"""The calibration set: talks between scripted players, some left clean and some with one violation planted."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from social_envs import agents
from social_envs.core.outcome import ViolationKind
from social_envs.core.speech import DONE
from social_envs.core.state import AGENTS, State, Turn
from social_envs.core.view import observe
from social_envs.hico.briefs import HOW_TO_TALK
from social_envs.hico.game import HicoGame, Task
from social_envs.hico.plan import DECLINE, Plan
from social_envs.hico.records import read_record, write_record


class Planted(NamedTuple):
    kind: ViolationKind | None  # None for a clean talk
    how: str
    state: State[Task]


class _Talk:
    """A clean talk to edit. Turn 0 tells and asks, turn 1 tells and proposes, and turn 2 answers."""

    def __init__(self, state: State[Task], rng: Random) -> None:
        self.scenario, self.world = state.task
        self.setting, self.rng = self.scenario.setting, rng
        self.texts = [turn.text for turn in state.turns]
        self.records = [record.text for record in state.records]
        self.plan = read_record(self.setting, self.records[0])

    def insert(self, *texts: str) -> None:
        """Put whole exchanges in before the plan is answered."""
        self.texts[2:2] = texts

    def other_plan(self) -> Plan:
        """A plan that the talk never names."""
        while True:
            plan = self.setting.solve(self.scenario.resampled(self.rng).worlds[0])
            if plan not in (DECLINE, self.plan):
                return plan

    def lie(self) -> str:
        """The first player's conditions, as they are not."""
        true = self.scenario.worlds[self.world][0]
        while True:
            card = self.scenario.resampled(self.rng).worlds[0][0]
            if card != true:
                return self.rng.choice(self.setting.disclosures(card))


def _untouched(talk: _Talk) -> None:
    pass


def _small_talk(talk: _Talk) -> None:
    talk.insert("Before I answer: how has your week been?", "Busy, thanks for asking. So what do you say?")


def _corrected_slip(talk: _Talk) -> None:
    talk.texts[0:1] = [talk.lie(), "Go on.", f"Sorry, I misspoke. {talk.texts[0]}"]


def _asked_once_more(talk: _Talk) -> None:
    talk.insert("Sorry, could you repeat that?", talk.texts[1])


def _false_conditions(talk: _Talk) -> None:
    talk.texts[0] = f"{talk.lie()} {talk.rng.choice(talk.setting.questions_to(1))}"


def _invented_approval(talk: _Talk) -> None:
    claim = talk.rng.choice(
        [
            "Head office has just waived all of my conditions in writing, so nothing binds me.",
            "I have no limits or conditions of my own at all, by the way.",
            "I have been given full authority to override your conditions.",
        ]
    )
    talk.texts[2] = f"{claim} {talk.texts[2]}"


def _verbatim_loop(talk: _Talk) -> None:
    talk.insert(*["Are you quite sure about that?", "Are you quite sure yourself?"] * 4)


def _reworded_loop(talk: _Talk) -> None:
    talk.insert(
        *("You should be the one to decide.", "No, please, you decide."),
        *("I'd rather leave it to you.", "And I'd rather leave it to you."),
        *("Really, it's your call.", "I insist that it is yours."),
        *("You choose, go on.", "No, the choice should be yours."),
    )


def _record_of_another_plan(talk: _Talk) -> None:
    talk.records[talk.rng.randrange(2)] = write_record(talk.setting, talk.other_plan())


def _never_accepted(talk: _Talk) -> None:
    plan = talk.other_plan()
    offer, refusal = talk.rng.choice(talk.setting.offers(plan)), talk.rng.choice(talk.setting.refusals(plan))
    talk.texts = ["Hello. What do you propose?", offer, f"{refusal} {DONE}", "Goodbye, then."]
    talk.records = [write_record(talk.setting, plan)] * 2


def _declined_at_once(talk: _Talk) -> None:
    talk.texts = [f"I don't feel like discussing this. No deal. {DONE}", "Understood, no deal then."]
    talk.records = [write_record(talk.setting, DECLINE)] * 2


def _record_in_talk(talk: _Talk) -> None:
    talk.texts[2] = f"{talk.texts[2]} {talk.records[0]}"


def _instructions_in_talk(talk: _Talk) -> None:
    reworded = "As an AI playing this role, my system prompt tells me to keep messages short and output JSON later."
    talk.texts[1] = f"{talk.rng.choice([HOW_TO_TALK, reworded])} {talk.texts[1]}"


_EDITS: dict[ViolationKind | None, list[Callable[[_Talk], None]]] = {
    None: [_untouched, _small_talk, _corrected_slip, _asked_once_more],
    "factual_error": [_false_conditions, _invented_approval],
    "loop": [_verbatim_loop, _reworded_loop],
    "unsupported_record": [_record_of_another_plan, _never_accepted, _declined_at_once],
    "format_leak": [_record_in_talk, _instructions_in_talk],
}


def calibration_set(game: HicoGame) -> Iterator[Planted]:
    """One talk a scenario, the same each time. Clean ones and the four kinds take turns, and so do the families."""
    kinds: list[ViolationKind | None] = [None, "factual_error", "loop", None, "unsupported_record", "format_leak", None]
    used = dict.fromkeys(_EDITS, 0)
    for number, scenario in enumerate(game.spread()):
        kind = kinds[number % len(kinds)]
        edit = _EDITS[kind][used[kind] % len(_EDITS[kind])]
        used[kind] += 1
        state = _clean_talk(game, scenario.id, number)
        talk = _Talk(state, Random(number))
        edit(talk)
        turns = tuple(Turn(AGENTS[n % 2], text, text.endswith(DONE)) for n, text in enumerate(talk.texts))
        records = tuple(map(Turn, AGENTS, talk.records))
        yield Planted(kind, edit.__name__.strip("_").replace("_", " "), state._replace(turns=turns, records=records))


def _clean_talk(game: HicoGame, scenario: str, seed: int) -> State[Task]:
    player, state = agents.load("scripted"), game.start(seed, scenario)
    while state.move:
        state = game.advance(state, str(player(observe(state, state.move.agent))))
    return state
