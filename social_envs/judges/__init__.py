"""LLM judges. A judge's model is an ordinary policy: it is given an observation, and answers in text."""

from collections.abc import Callable, Sequence
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import RULES, Judge
from social_envs.core.policy import Policy, name_of

_MODEL_SPECS = ("openai:", "hf:", "py:")


def is_rated(game: Game[Any]) -> bool:
    """Whether the game has no rules to score it by, and takes an LLM's ratings instead."""
    return bool(getattr(game, "rated", False))


def require_judge(game: Game[Any], specs: Sequence[str | Policy]) -> None:
    """Refuse judges that can't score this game. It loads nothing, so it can come before all that costs."""
    models = _models(specs)
    if is_rated(game) and not models:
        raise UsageError(
            f"{game.id} is scored by an LLM judge, and none is given. "
            'Pass --judge openai:MODEL, or in Python judge="openai:MODEL".'
        )
    if is_rated(game) and len(models) > 1:
        raise UsageError(f"{game.id} is rated by one judge. For a second opinion, use `social-envs judge` on the run.")


def judge_for(
    game: Game[Any], specs: Sequence[str | Policy], load: Callable[[str | Policy], Policy], ratings: bool = False
) -> Judge | None:
    """The judge of this game's episodes, after `require_judge`. None means the game's own rules."""
    require_judge(game, specs)
    if not is_rated(game):
        return load_judge(specs, load, ratings)
    from social_envs.judges.ratings import Rater

    (model,) = _models(specs)
    return Rater(name_of(model), load(model))


def load_judge(
    specs: Sequence[str | Policy], load: Callable[[str | Policy], Policy], ratings: bool = False
) -> Judge | None:
    """The judge of Integrity made of these models. None means the game's own rules alone, which apply in any case."""
    models = _models(specs)
    if not models:
        if ratings:
            raise UsageError("Ratings need an LLM judge. Add one, as in --judge openai:MODEL.")
        return None
    from social_envs.judges.panel import Panel

    names = [name_of(spec) for spec in models]
    labels = [name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, start=1)]
    return Panel(dict(zip(labels, map(load, models), strict=True)), ratings)


def _models(specs: Sequence[str | Policy]) -> list[str | Policy]:
    models = [spec for spec in specs if spec != RULES]
    for spec in models:
        if not callable(spec) and not str(spec).startswith(_MODEL_SPECS):
            raise UsageError(f"No judge {spec!r}. Pass rules, openai:MODEL, hf:NAME or py:module:callable.")
    return models
