"""How well a judge finds violations that are known to be there, and leaves clean talks alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count, islice
from typing import Any, get_args

from social_envs.core.errors import JudgeError, UsageError
from social_envs.core.outcome import RULES, ViolationKind
from social_envs.core.waiting import awaited, wait_for
from social_envs.evaluation.lineup import Spec, load_panel
from social_envs.evaluation.planted import Planted, calibration_set
from social_envs.evaluation.pool import Progress, work_through
from social_envs.evaluation.settings import ATTEMPTS, CONCURRENCY, TIMEOUT, Pace
from social_envs.hico.game import HicoGame

ANY = "any violation"


def calibrate(
    judge: Spec | Sequence[Spec] = RULES,
    *,
    limit: int | None = None,
    judge_options: Mapping[str, Any] | None = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    attempts: int = ATTEMPTS,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """A judge's precision and recall on the calibration set. An LLM is measured alone, without the rules' findings."""
    if limit is not None and limit < 1:
        raise UsageError(f"limit is {limit}. Pass 1 or more.")
    pace = Pace.of(concurrency=concurrency, timeout=timeout, attempts=attempts)
    game = HicoGame("hico/all-v0", split="train")
    judging, panel = load_panel(judge, judge_options, ratings=False, pace=pace, game=game)
    talks = list(islice(calibration_set(game), limit))
    marks: Counter[tuple[str, bool, bool]] = Counter()  # by kind, whether planted, and whether flagged
    errors: list[str] = []
    done = count(1)

    async def mark(talk: Planted) -> None:
        try:
            verdict = await awaited(panel(game.case(talk.state))) if panel else None
        except JudgeError as error:
            errors.append(str(error))
        else:
            found = verdict.violations if verdict else game.score(talk.state)["violations"]
            flagged = {violation["kind"] for violation in found}
            marks[ANY, bool(talk.kind), bool(flagged)] += 1
            marks.update((kind, kind == talk.kind, kind in flagged) for kind in get_args(ViolationKind))
        if progress:
            progress(next(done), len(talks))

    wait_for(work_through(talks, mark, min(pace.concurrency, len(talks))))
    return {
        "judge": judging.label,
        "talks": len(talks),
        "unscored": len(errors),
        "errors": errors,
        "by_kind": {kind: _figures(marks, kind) for kind in (ANY, *get_args(ViolationKind))},
    }


def _figures(marks: Counter[tuple[str, bool, bool]], kind: str) -> dict[str, Any]:
    caught = marks[kind, True, True]
    planted, flagged = caught + marks[kind, True, False], caught + marks[kind, False, True]
    return {
        "planted": planted,
        "flagged": flagged,
        "precision": caught / flagged if flagged else None,
        "recall": caught / planted if planted else None,
    }
