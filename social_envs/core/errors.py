"""The errors that callers tell apart."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UsageError(ValueError):
    """Wrong use or bad input. The message names the cause and the way out."""


class PolicyError(RuntimeError):
    """A policy gave no reply, through no fault of the model. The episode is unscored."""

    reason = "server"  # under which a run counts it


class ContextOverflowError(PolicyError):
    """The talk has outgrown the model's context."""

    reason = "context_length"


class RefusedError(PolicyError):
    """The server turned this one request down, as a content filter does."""

    reason = "refused"


class JudgeError(PolicyError):
    """A judge gave no usable verdict. The episode is unscored."""

    reason = "judge"


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The way out of a wrong name: the nearest valid one, or else the first few of them."""
    names = list(choices)
    if near := get_close_matches(wrong, names, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a missing one names the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{feature} needs {error.name}, which comes with the {extra!r} extra. "
            f'In a clone of the project, run: pip install ".[{extra}]". '
            f'With the URL of a wheel or the repository, run: pip install "social-envs[{extra}] @ URL"'
        ) from error
