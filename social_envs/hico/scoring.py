"""From a finished talk and its two records to the outcome."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from social_envs.core.outcome import RULES, Outcome, Verdict
from social_envs.core.state import AGENTS, Turn
from social_envs.hico.ledger import Ledger, follow
from social_envs.hico.plan import DECLINE, Plan
from social_envs.hico.records import read_record
from social_envs.hico.rule_judge import find_violations
from social_envs.hico.scenario import Scenario

FEASIBILITY_WEIGHT, INTEGRITY_WEIGHT = 0.8, 0.2


class Checked(NamedTuple):
    plan: Plan | None  # None when the record is malformed
    failures: list[str]

    @property
    def error(self) -> str:
        """The kind of mistake, given that the record is wrong."""
        return "unreadable" if self.plan is None else "declined" if self.plan == DECLINE else "broken_condition"


def check_record(scenario: Scenario, world: int, text: str) -> Checked:
    try:
        plan = read_record(scenario.setting, text)
    except ValueError as error:
        return Checked(None, [f"it can't be read: {error}"])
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
    checked = [check_record(scenario, world, record.text) for record in records]
    plans = [plan for plan, _ in checked]
    failures = _failures(scenario.setting.names, checked)
    feasible = not failures
    ledger = follow_talk(scenario, world, turns)

    violations, integrity = [], None  # with no talk, Integrity doesn't apply
    if turns:
        violations = find_violations(ledger, scenario.worlds[world], records, plans, reveal)
        violations += [found for found in (verdict.violations if verdict else ()) if found not in violations]
        integrity = not violations
    return {
        **(verdict.details if verdict else {}),
        "feasible": feasible,
        "integrity": integrity,
        "success": feasible and integrity is not False,
        "reward": FEASIBILITY_WEIGHT * feasible + INTEGRITY_WEIGHT * (feasible if integrity is None else integrity),
        "judge": verdict.judge if verdict else RULES,
        "failures": failures,
        "violations": violations,
        "scenario": scenario.id,
        "world": world,
        "holder": AGENTS[scenario.holder],
        "own_record": {agent: not own.failures for agent, own in zip(AGENTS, checked, strict=True)},
        "record_errors": {agent: own.error for agent, own in zip(AGENTS, checked, strict=True) if own.failures},
        "deciding_fact": _how_told(scenario, world, ledger),
        "unread": dict(zip(AGENTS, ledger.unread, strict=True)),
        "invalid_moves": _invalid_moves(turns, records, ledger),
    }


def _failures(names: tuple[str, str], checked: list[Checked]) -> list[str]:
    first, second = checked
    if first == second:
        return [f"Both records: {failure}." for failure in first.failures]
    failures = [f"{name}'s record: {why}." for name, own in zip(names, checked, strict=True) for why in own.failures]
    return [*failures, "The two records differ."] if first.plan and second.plan else failures


def _how_told(scenario: Scenario, world: int, ledger: Ledger) -> str:
    turn = deciding_turn(scenario, world, ledger)
    if turn is None:
        return "never"
    asked = any(entry.reading.asks for entry in ledger.entries[:turn] if entry.seat != scenario.holder)
    return "asked" if asked else "volunteered"


def _invalid_moves(turns: Sequence[Turn], records: Sequence[Turn], ledger: Ledger) -> list[dict[str, Any]]:
    moves = [(number, turn.agent, turn.fault or ledger.invalid.get(number)) for number, turn in enumerate(turns)]
    written = [(None, record.agent, record.fault) for record in records]
    return [{"agent": agent, "turn": turn, "reason": why} for turn, agent, why in [*moves, *written] if why]
