"""`label`: bring a label set up to date, asking only for the labels that it lacks."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from social_envs import agents
from social_envs.agents.fingerprints import digest
from social_envs.agents.options import ModelOptions
from social_envs.core.errors import PolicyError, UsageError, suggest
from social_envs.core.policy import InstantPolicy, name_of
from social_envs.core.speech import visible_text
from social_envs.core.waiting import wait_for
from social_envs.credit.attribution import ATTRIBUTIONS, DECAY, Attribution
from social_envs.evaluation.lineup import Player, Spec, load_player
from social_envs.evaluation.pool import work_through
from social_envs.evaluation.run import Progress
from social_envs.evaluation.settings import CONCURRENCY, Pace, Sampling
from social_envs.judges.labellers import Labeller
from social_envs.labelling.questions import Attributing, OneByOne, Probing, Question
from social_envs.labelling.rubrics import Rubric, load_rubric
from social_envs.labelling.store import LabelInfo, LabelSet, Row, RowKey
from social_envs.labelling.talks import Source, Talk, read_source
from social_envs.wrappers.probes import paired

PathLike = str | os.PathLike[str]


class Method(NamedTuple):
    questions: Callable[[Sequence[Talk]], Iterable[Question]]
    groups: list[list[Talk]]
    settings: dict[str, Any]
    labeller: Labeller | None = None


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
    timeout: float = ModelOptions.timeout,
    attempts: int = ModelOptions.attempts,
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
        method = _verified(read, chosen, probe, decay, options, pace)
    elif probe or decay != DECAY:
        raise UsageError("probe and decay belong to verified credit. Drop them, or pass --rubric verified.")
    else:
        method = _judged(read, chosen, labeller, attribution, online, options, pace)

    run = {"agent": read.run.agent, "partner": read.run.partner, "judge": read.run.judge} if read.run else {}
    described = {f"dimensions.{name}": text for name, text in chosen.descriptions.items()}
    settings = {"env": read.game.id, **run, "kind": chosen.kind, **described, **method.settings}
    info = LabelInfo(settings=settings, weights=chosen.weights, bounds=(0, 1) if chosen.kind == "rating" else None)
    name = Path(rubric).stem + f"-{attribution}" * (attribution != "direct") + "-online" * online
    labels = LabelSet(out or read.labels / name)
    rows = _complete(labels, info, read.game.id, method, pace.concurrency, progress)

    errors = [error for row in rows for error in row.errors.values()]
    return {
        "folder": str(labels.path),
        "dimensions": list(chosen.dimensions),
        "talks": len(read.talks),
        "unscored_episodes": read.unscored,
        "utterances": len(rows),
        "labels": sum(value is not None for row in rows for value in row.labels.values()),
        "missing": sum(value is None for row in rows for value in row.labels.values()),
        "errors": dict(Counter(errors).most_common(3)),
        "usage": dict(method.labeller.usage) if method.labeller else {},
    }


def _judged(
    read: Source, rubric: Rubric, spec: Spec | None, variant: Attribution, online: bool, options: Sampling, pace: Pace
) -> Method:
    groups = [[talk] for talk in read.talks]
    settings: dict[str, Any] = {"attribution": variant, "online": online}
    shares_out = rubric.kind == "attribution" and not online
    for name in rubric.dimensions if shares_out else ():
        if all(talk.score(name) is None for talk in read.talks):
            raise UsageError(
                f"These episodes have no score for {name!r} to share out. Have them rated (`social-envs judge DIR "
                "--judge SPEC --ratings`), or choose another rubric, such as conduct or verified."
            )
    if variant.startswith("uniform"):
        if spec:
            raise UsageError(f"Attribution {variant!r} asks no model. Drop the labeller.")
        return Method(Attributing(read.game, rubric, None, variant), groups, settings)
    if not spec or isinstance((model := load_player(spec, options, pace)).policy, InstantPolicy):
        raise UsageError("These labels need a model as the labeller. Pass --labeller openai:MODEL, hf:NAME or py:...")
    labeller = Labeller(model.policy, rubric.scale)
    settings |= {"scale": rubric.scale, **_described("labeller", spec, model)}
    if shares_out:
        return Method(Attributing(read.game, rubric, labeller, variant), groups, settings, labeller)
    return Method(OneByOne(read.game, rubric, labeller, online), groups, settings, labeller)


def _verified(read: Source, rubric: Rubric, spec: Spec | None, decay: float, options: Sampling, pace: Pace) -> Method:
    game, run = paired(read.game), read.run
    assert run  # a log's game has no paired worlds
    if not 0 <= decay <= 1:
        raise UsageError(f"decay is {decay}. Pass a number from 0 to 1.")
    if spec:
        policy = load_player(spec, options, pace)
    else:
        spec, way_out = run.agent, f"Name the policy to probe: --probe {run.agent}, or --probe scripted."
        if "#" in spec or "py:" in spec:  # a folder may be someone else's, and mustn't pick a key or code to run
            raise UsageError(f"The run's agent has a key or code of its own. {way_out}")
        policy = load_player(spec, run.agent_options.model_copy(update=options.model_dump(exclude_defaults=True)), pace)
        if policy.fingerprint != run.agent_fingerprint:
            raise UsageError(f"{spec} has changed since the run. {way_out}")
    pairs: dict[frozenset[str | None], list[Talk]] = {}
    for talk in read.talks:
        pairs.setdefault(frozenset((talk.episode, talk.twin)), []).append(talk)
    settings = {"decay": decay, **_described("probe", spec, policy)}
    return Method(Probing(game, rubric, policy.policy, decay), list(pairs.values()), settings)


def _described(role: str, spec: Spec, model: Player) -> dict[str, Any]:
    return {role: name_of(agents.spec_of(spec)), f"{role}_fingerprint": model.fingerprint, **model.options.model_dump()}


def _complete(
    labels: LabelSet, info: LabelInfo, env: str, method: Method, concurrency: int, progress: Progress | None
) -> list[Row]:
    """The rows of the method's talks. Each answer is saved as it comes."""
    done, current = count(1), set[RowKey]()
    turns = {(talk.episode, talk.agent): talk.turns for talks in method.groups for talk in talks}

    with labels.writing(info) as (stored, save):
        for episode, agent, turn in list(stored):
            if turn not in turns.get((episode, agent), [turn]):  # the talk was played anew, and is shorter now
                del stored[episode, agent, turn]

        async def work(talks: list[Talk]) -> None:
            rows = {row.key: row for row in _unlabelled(env, talks, info.weights)}
            current.update(rows)
            kept = {key: stored[key] for key, row in rows.items() if key in stored and stored[key].digest == row.digest}
            rows |= kept
            for question in method.questions(talks):
                if any(rows[key].labels[name] is None for key, name in question.cells):
                    await _answer(question, rows)
                    save([rows[key] for key in dict(question.cells)])
            if progress:
                progress(next(done), len(method.groups))

        wait_for(work_through(method.groups, work, concurrency))
        return [stored[key] for key in sorted(current)]


def _unlabelled(env: str, talks: list[Talk], dimensions: Iterable[str]) -> Iterable[Row]:
    mark = digest([(talk.state.briefs, talk.state.turns, talk.state.records, talk.outcome) for talk in talks])
    for talk in talks:
        for turn in talk.turns:
            yield Row(
                env=env,
                scenario=talk.scenario,
                split=talk.split,
                episode=talk.episode,
                agent=talk.agent,
                turn=turn,
                observation=dict(talk.observation(turn)),
                utterance=talk.state.turns[turn].text,
                labels=dict.fromkeys(dimensions),
                digest=mark,
            )


async def _answer(question: Question, rows: Mapping[RowKey, Row]) -> None:
    try:
        answers = await question.ask()
    except PolicyError as error:
        for key, name in question.cells:
            rows[key].errors[name] = visible_text(str(error))[:1000]
        return
    for (key, name), (value, score, reasoning) in zip(question.cells, answers, strict=True):
        row = rows[key]
        row.labels[name] = value
        row.errors.pop(name, None)
        if score is not None:
            row.scores[name], row.reasoning[name] = score, reasoning
