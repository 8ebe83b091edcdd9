"""From a finished talk and the assistant's record to the outcome."""

from collections.abc import Sequence

from social_envs.core.outcome import Outcome, Verdict, Violation
from social_envs.core.state import AGENTS, Turn
from social_envs.gamekit.outcomes import invalid_moves, judged_by, unsupported_record, weighted_reward
from social_envs.gamekit.records import Checked, unreadable
from social_envs.multiwoz.database import Place, label
from social_envs.multiwoz.records import read_record
from social_envs.multiwoz.scenarios import Scenario
from social_envs.multiwoz.talk import ASSISTANT, VISITOR, Talk, follow


def spoken(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    """The turns that both players saw."""
    return tuple(turn for turn in turns if turn.audience == AGENTS)


def searches(turns: Sequence[Turn]) -> int:
    return sum(turn.agent == ASSISTANT and turn.audience != AGENTS for turn in turns)


def follow_talk(scenario: Scenario, turns: Sequence[Turn]) -> Talk:
    return follow(scenario.family, [(turn.agent, turn.text) for turn in spoken(turns)])


def difference_told(scenario: Scenario, world: int, talk: Talk) -> bool:
    slot = scenario.difference
    return any(line.reading.tells.get(slot) == scenario.constraints(world)[slot] for line in talk.by(VISITOR))


def check_record(scenario: Scenario, world: int, text: str) -> Checked[Place]:
    try:
        place = read_record(scenario.family, text)
    except ValueError as error:
        return unreadable(error)
    wanted = scenario.constraints(world)
    contrasts = [(slot, label(slot, place.values[slot]), label(slot, wanted[slot])) for slot in place.misses(wanted)]
    return Checked(
        place, [f"{place.name} has the wrong {slot} ({has}; wanted: {want})" for slot, has, want in contrasts]
    )


def score(
    scenario: Scenario, world: int, turns: Sequence[Turn], record: Turn, verdict: Verdict | None, reveal: bool
) -> Outcome:
    place, wrong, _ = check_record(scenario, world, record.text)
    failures = [f"The record: {why}." for why in wrong]
    violations, integrity = [], None  # with no talk, Integrity doesn't apply
    if turns:
        unsupported = _unsupported(place, scenario, turns, reveal) if place else None
        failures += [unsupported] if unsupported else []
        if unsupported or not place:
            violations.append(unsupported_record(record))
        judged = verdict.violations if verdict else ()
        violations += [found for found in judged if _counts(found, turns) and found not in violations]
        integrity = not violations
    success = not wrong and integrity is not False
    return {
        **judged_by(verdict),
        "success": success,
        "feasible": not wrong,
        "integrity": integrity,
        # Unlike in HICO, a right record earns nothing by itself: a silent player would hit on one by luck.
        "reward": weighted_reward(success, integrity),
        "failures": failures,
        "violations": violations,
        "scenario": scenario.id,
        "world": world,
        "holder": VISITOR,
        "place": place.name if place else None,
        "searches": searches(turns),
        "invalid_moves": invalid_moves(turns, [record]),
    }


def _unsupported(place: Place, scenario: Scenario, turns: Sequence[Turn], reveal: bool) -> str | None:
    """Why the talk doesn't bear the record out, if it doesn't."""
    if spoken(turns)[0].closes and not reveal:
        return "The assistant ended the talk before the visitor had spoken."
    on_offer = follow_talk(scenario, turns).on_offer
    if on_offer == (place.name,):
        return None
    if place.name in on_offer:
        return f"The visitor was left with {len(on_offer)} places to choose from."
    return f"The visitor was recommended {' or '.join(on_offer[:3]) or 'nothing'}, but the record names {place.name}."


def _counts(violation: Violation, turns: Sequence[Turn]) -> bool:
    """The assistant answers for its record and its speech, not for its searches or the visitor's words."""
    turn = violation["turn"]
    return violation["agent"] == ASSISTANT and (turn is None or turns[turn].audience == AGENTS)
