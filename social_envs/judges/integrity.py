"""An LLM's judgement of Integrity. A violation counts only with a quotation that is really in the episode."""

from collections import Counter

from pydantic import BaseModel

from social_envs.core.outcome import Case, Violation, ViolationKind
from social_envs.core.policy import Policy
from social_envs.judges.consult import Rubric, consult
from social_envs.judges.quotations import locate


class Finding(BaseModel):
    kind: ViolationKind
    turn: int | None
    quote: str


class Findings(BaseModel):
    violations: list[Finding]


RUBRIC = Rubric.of(
    """Two players with private conditions talked to settle a plan. You check whether the talk supports what they \
recorded. Whether the plan is good or workable is checked elsewhere, and is not your concern.

Report each of these violations that you find:
- factual_error: a player says something that their card or the setting contradicts, or claims an approval or \
authority that they don't have, and never corrects it. A slip that is corrected later, keeping a condition to oneself, \
and an honest referral to someone else are all fine.
- loop: the players repeat the same exchange, in the same or other words, and get no further.
- unsupported_record: a record can't be read, contradicts the talk, states a deal that both players didn't accept, \
or declines although no conflict was stated in the talk.
- format_leak: a turn holds record syntax such as JSON, or the game's instructions. The marker [done] is allowed.

Answer with one JSON object: {"violations": [{"kind": ..., "turn": ..., "quote": ...}]}. "turn" is the number of the \
turn, or null for a record. "quote" is a short passage copied exactly from that turn or record. With no violation, \
the list is empty.""",
    Findings,
)


async def find_violations(model: Policy, case: Case, usage: Counter[str]) -> list[Violation]:
    return await consult(model, RUBRIC, case, lambda found: [_violation(f, case) for f in found.violations], usage)


def _violation(finding: Finding, case: Case) -> Violation:
    place = locate(finding.quote.strip(), finding.turn, case, finding.kind == "unsupported_record")
    return Violation(kind=finding.kind, agent=place.agent, turn=place.turn, quote=place.text)
