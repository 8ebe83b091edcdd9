"""One or more models as one judge."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from social_envs.core.outcome import RULES, Case, Verdict
from social_envs.core.policy import Policy
from social_envs.core.waiting import together
from social_envs.judges.integrity import find_violations
from social_envs.judges.ratings import WITH_DIAGNOSTICS, rate


@dataclass(frozen=True)
class Panel:
    models: Mapping[str, Policy]  # by name
    ratings: bool = False  # whether the first model also rates the players under test

    async def __call__(self, case: Case) -> Verdict:
        name = " + ".join(self.models)
        if not case.turns:
            return Verdict(RULES)  # with no talk, no model is asked
        usage: Counter[str] = Counter()
        findings = await together(  # with one seed, judges of one spec would cast one vote several times
            find_violations(model, case._replace(seed=case.seed + n), usage)
            for n, model in enumerate(self.models.values())
        )
        details: dict[str, Any] = {
            "votes": {model: not found for model, found in zip(self.models, findings, strict=True)}
        }
        if self.ratings:
            rater = next(iter(self.models.values()))
            details["ratings"] = {
                agent: await rate(rater, WITH_DIAGNOSTICS, case, agent, usage) for agent in case.tested
            }

        is_cleared = 2 * sum(map(bool, findings)) < len(findings)  # it takes a majority
        distinct = {tuple(violation.values()): violation for found in findings for violation in found}
        return Verdict(name, () if is_cleared else tuple(distinct.values()), details, dict(usage))
