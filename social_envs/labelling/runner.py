"""`label`: read the talks, choose the way of labelling, and count what came of it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from social_envs.agents.fingerprints import digest
from social_envs.core.errors import UsageError, suggest
from social_envs.credit.attribution import ATTRIBUTIONS, DECAY, Attribution
from social_envs.evaluation.lineup import Spec
from social_envs.evaluation.pool import Progress
from social_envs.evaluation.settings import ATTEMPTS, CONCURRENCY, TIMEOUT, Pace, Sampling
from social_envs.labelling import methods
from social_envs.labelling.completion import complete
from social_envs.labelling.rubrics import load_rubric
from social_envs.labelling.store import LabelInfo, LabelSet
from social_envs.labelling.talks import read_source

PathLike = str | os.PathLike[str]

_NOT_OF_THE_TALKS = {"judging", "split", "scenarios", "limit", "repeats"}  # these change no talk of a given name


def label(
    source: PathLike,
    labeller: Spec | None = None,
    rubric: PathLike = "sotopia",
    *,
    dimensions: Sequence[str] | None = None,
    attribution: Attribution = "direct",
    online: bool = False,
    probe: Spec | None = None,
    decay: float = DECAY,
    temperature: float | None = None,
    max_tokens: int | None = None,
    extra: Mapping[str, Any] | None = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    attempts: int = ATTEMPTS,
    out: PathLike | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Label the utterances of a run folder or a SOTOPIA log, resuming `out`. docs/labels.md explains the options."""
    chosen, read = load_rubric(rubric, dimensions), read_source(source)
    pace = Pace.of(concurrency=concurrency, timeout=timeout, attempts=attempts)
    options = Sampling.of(temperature=temperature, max_tokens=max_tokens, extra=extra or {})
    if attribution not in ATTRIBUTIONS:
        raise UsageError(f"No attribution {attribution!r}. {suggest(str(attribution), ATTRIBUTIONS)}")
    if attribution != "direct" and (online or chosen.kind != "attribution"):
        raise UsageError(
            f"Attribution {attribution!r} shares out an episode's scores, which these labels don't. Drop it."
        )
    if chosen.kind == "verified":
        if labeller or online:
            raise UsageError("Verified credit has no labeller and no online form. Name a policy with --probe.")
        method = methods.verified(read, chosen, probe, decay, options, pace)
    elif probe or decay != DECAY:
        raise UsageError("probe and decay belong to verified credit. Drop them, or pass --rubric verified.")
    else:
        method = methods.judged(read, chosen, labeller, attribution, online, options, pace)

    run = {"agent": read.run.agent, "partner": read.run.partner, "judge": read.run.judge} if read.run else {}
    described = {f"dimensions.{name}": text for name, text in chosen.descriptions.items()}
    settings = {"env": read.game.id, **run, "kind": chosen.kind, **described, **method.settings}
    info = LabelInfo(
        settings=settings,
        weights=chosen.weights,
        bounds=(0, 1) if chosen.kind == "rating" else None,
        run=digest(read.run.model_dump(exclude=_NOT_OF_THE_TALKS)) if read.run else None,
    )
    name = Path(rubric).stem + f"-{attribution}" * (attribution != "direct") + "-online" * online
    labels = LabelSet(out or read.labels / name)
    counts = complete(labels, info, read.game.id, method, pace.concurrency, progress)

    missing = counts.missing.total()
    return {
        "folder": str(labels.path),
        "dimensions": list(chosen.dimensions),
        "talks": counts.talks,
        "unscored_episodes": read.episodes - counts.episodes,
        "utterances": counts.utterances,
        "labels": counts.utterances * len(chosen.dimensions) - missing,
        "missing": missing,
        "errors": dict(counts.missing.most_common(3)),
        "usage": dict(method.labeller.usage) if method.labeller else {},
    }
