"""LLM judges. A judge's model is an ordinary policy: it is given an observation, and answers in text."""

from collections.abc import Callable, Sequence

from social_envs.core.errors import UsageError
from social_envs.core.outcome import RULES, Judge
from social_envs.core.policy import Policy, name_of

_MODEL_SPECS = ("openai:", "hf:", "py:")


def load_judge(
    specs: Sequence[str | Policy], load: Callable[[str | Policy], Policy], ratings: bool = False
) -> Judge | None:
    """The judge made of these models. None means the game's own rules alone, which apply in any case."""
    models = [spec for spec in specs if spec != RULES]
    for spec in models:
        if not callable(spec) and not str(spec).startswith(_MODEL_SPECS):
            raise UsageError(f"No judge {spec!r}. Pass rules, openai:MODEL, hf:NAME or py:module:callable.")
    if not models:
        if ratings:
            raise UsageError("Ratings need an LLM judge. Add one, as in --judge openai:MODEL.")
        return None
    from social_envs.judges.panel import Panel

    names = [name_of(spec) for spec in models]
    labels = [name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, start=1)]
    return Panel(dict(zip(labels, map(load, models), strict=True)), ratings)
