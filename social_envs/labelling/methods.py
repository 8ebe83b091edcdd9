"""From `label`'s options to a way of labelling, refusing those that don't go together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from social_envs import agents
from social_envs.core.errors import UsageError
from social_envs.core.policy import InstantPolicy, name_of
from social_envs.credit.attribution import Attribution
from social_envs.evaluation.lineup import Player, Spec, load_player
from social_envs.evaluation.settings import Pace, Sampling
from social_envs.judges.labellers import Labeller
from social_envs.labelling.questions import Attributing, OneByOne, Probing, Question
from social_envs.labelling.rubrics import Rubric
from social_envs.labelling.talks import Source, Talk
from social_envs.wrappers.probes import paired


class Method(NamedTuple):
    questions: Callable[[Sequence[Talk]], Iterable[Question]]
    groups: Callable[[], Iterator[list[Talk]]]  # the talks that are asked about together
    settings: dict[str, Any]
    labeller: Labeller | None = None


def judged(
    read: Source, rubric: Rubric, spec: Spec | None, variant: Attribution, online: bool, options: Sampling, pace: Pace
) -> Method:
    def groups() -> Iterator[list[Talk]]:
        return ([talk] for talk in read.talks())

    settings: dict[str, Any] = {"attribution": variant, "online": online}
    shares_out = rubric.kind == "attribution" and not online
    for name in rubric.dimensions if shares_out else ():
        if all(talk.score(name) is None for talk in read.talks()):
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


def verified(read: Source, rubric: Rubric, spec: Spec | None, decay: float, options: Sampling, pace: Pace) -> Method:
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

    def pairs() -> Iterator[list[Talk]]:
        return (list(pair) for _, pair in groupby(read.talks(), lambda talk: talk.twins))

    settings = {"decay": decay, **_described("probe", spec, policy)}
    return Method(Probing(game, rubric, policy.policy, decay), pairs, settings)


def _described(role: str, spec: Spec, model: Player) -> dict[str, Any]:
    return {role: name_of(agents.spec_of(spec)), f"{role}_fingerprint": model.fingerprint, **model.options.model_dump()}
