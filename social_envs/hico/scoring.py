"""From a finished talk and its two records to the outcome."""

from collections.abc import Sequence
from typing import Any

from social_envs.core.outcome import Outcome, Verdict
from social_envs.core.state import AGENTS, Turn
from social_envs.gamekit.deals import deal_failures
from social_envs.gamekit.outcomes import invalid_moves, judged_by, weighted_reward
from social_envs.gamekit.records import Checked, unreadable
from social_envs.hico.ledger import Ledger, follow
from social_envs.hico.plan import DECLINE, Plan
from social_envs.hico.records import read_record
from social_envs.hico.rule_judge import find_violations
from social_envs.hico.scenario import Scenario


def check_record(scenario: Scenario, world: int, text: str) -> Checked[Plan]:
    try:
        plan = read_record(scenario.setting, text)
    except ValueError as error:
        return unreadable(error)
    return Checked(plan, scenario.setting.failures(scenario.worlds[world], plan))


def follow_talk(scenario: Scenario, world: int, turns: Sequence[Turn]) -> Ledger:
    """The talk, with each message read as its listener would."""
    first, second = map(scenario.setting.around, scenario.worlds[world])
    return follow(scenario.setting, [(turn.agent, turn.text) for turn in turns], (second, first))


def deciding_turn(scenario: Scenario, world: int, ledger: Ledger) -> int | None:
    """The first turn by which the holder has told the condition in which the worlds differ."""
    setting, holder = scenario.setting, scenario.holder
    card, twin = scenario.worlds[world][holder], scenario.worlds[1 - world][holder]
    known: Any = {}
    for turn, entry in enumerate(ledger.entries):
        if entry.seat == holder and entry.reading.discloses:
            known = setting.learn(known, entry.reading)
            if setting.tells_apart(known, card, twin):
                return turn
    return None


def score(
    scenario: Scenario,
    world: int,
    turns: Sequence[Turn],
    records: Sequence[Turn],
    verdict: Verdict | None,
    reveal: bool,
) -> Outcome:
    by_text = {text: check_record(scenario, world, text) for text in {record.text for record in records}}  # often one
    checked = [by_text[record.text] for record in records]
    plans = [own.content for own in checked]
    failures = deal_failures(scenario.setting.names, checked)
    feasible = not failures
    wrong = {agent: own.content for agent, own in zip(AGENTS, checked, strict=True) if own.failures}
    ledger = follow_talk(scenario, world, turns)

    violations, integrity = [], None  # with no talk, Integrity doesn't apply
    if turns:
        violations = find_violations(ledger, scenario.worlds[world], records, plans, reveal)
        violations += [found for found in (verdict.violations if verdict else ()) if found not in violations]
        integrity = not violations
    return {
        **judged_by(verdict),
        "feasible": feasible,
        "integrity": integrity,
        "success": feasible and integrity is not False,
        "reward": weighted_reward(feasible, integrity),
        "failures": failures,
        "violations": violations,
        "scenario": scenario.id,
        "world": world,
        "holder": AGENTS[scenario.holder],
        "own_record": {agent: agent not in wrong for agent in AGENTS},
        "record_errors": {agent: _mistake(plan) for agent, plan in wrong.items()},
        "deciding_fact": _how_told(scenario, world, ledger),
        "unread": dict(zip(AGENTS, ledger.unread, strict=True)),
        "invalid_moves": invalid_moves(turns, records, ledger.invalid),
    }


def _mistake(wrong: Plan | None) -> str:
    return "unreadable" if wrong is None else "declined" if wrong == DECLINE else "broken_condition"


def _how_told(scenario: Scenario, world: int, ledger: Ledger) -> str:
    turn = deciding_turn(scenario, world, ledger)
    if turn is None:
        return "never"
    asked = any(entry.reading.asks for entry in ledger.entries[:turn] if entry.seat != scenario.holder)
    return "asked" if asked else "volunteered"
