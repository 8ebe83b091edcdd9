"""Load a run's players and judges, together with what its settings say of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from social_envs import agents
from social_envs.agents.fingerprints import digest, fingerprint
from social_envs.agents.guards import guarded
from social_envs.agents.options import LoadedModel
from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import RULES, Judge
from social_envs.core.policy import Policy, name_of
from social_envs.evaluation.settings import Judging, Pace, Sampling
from social_envs.judges import judge_for

Spec = str | Policy


class Player(NamedTuple):
    policy: Policy
    options: Sampling
    fingerprint: str | None


def load_player(spec: Spec, options: Sampling, pace: Pace) -> Player:
    if isinstance(spec, LoadedModel):
        if options != Sampling():
            raise UsageError(
                f"{name_of(spec)} is already loaded, and keeps the options that it was loaded with. "
                "Give temperature, max_tokens and extra to agents.load, or pass the spec instead."
            )
        options = Sampling.of(**spec.options.sampling)
    policy = agents.load(spec, **options.model_dump(), timeout=pace.timeout, attempts=pace.attempts)
    return Player(guarded(policy, pace.timeout), options, fingerprint(policy))


def load_panel(
    judge: Spec | Sequence[Spec], options: Mapping[str, Any] | None, ratings: bool, pace: Pace, game: Game[Any]
) -> tuple[Judging, Judge | None]:
    specs = listed(judge)
    judging = Judging.of(judges=[name_of(spec) for spec in specs], options=options or {}, ratings=ratings)
    models: list[Player] = []

    def load(spec: Spec) -> Policy:
        models.append(load_player(spec, judging.options, pace))
        return models[-1].policy

    panel = judge_for(game, specs, load, ratings)
    marks: list[object] = [model.fingerprint for model in models]
    if any(model.options != models[0].options for model in models):  # the settings have room for one set
        marks += [model.options for model in models]
    elif models:
        judging = judging.model_copy(update={"options": models[0].options})
    return judging.model_copy(update={"fingerprint": digest(marks) if any(marks) else None}), panel


def listed(judge: Spec | Sequence[Spec]) -> list[Spec]:
    return [judge] if isinstance(judge, str) or callable(judge) else list(judge or [RULES])
