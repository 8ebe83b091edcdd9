"""The checks that the shipped games pass, for any registered game. They need no test framework."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.core.game import PairedGame
from social_envs.testing import conformance, leaks, outcomes, twins
from social_envs.testing.trial import Trial

__all__ = ["check_game"]


def check_game(id: str, limit: int | None = 12, **options: Any) -> None:
    """Raises AssertionError, with the cause, at the first check that fails. docs/own-games.md lists the checks.

    `limit` scenarios are played, spread over the families; None plays all. The options are those of `make`.
    """
    trial = Trial(id, limit, options)
    paired = isinstance(trial.game, PairedGame)
    for start, players in trial.plan():
        where = f"{id}, scenario {start.scenario!r}, world {start.world}, seed {start.seed}, {players.name}"
        with _failing_as(f"{where}: an episode can't be played"):
            episode = trial.play(start, players)
        for of_episode in (*outcomes.CHECKS, *leaks.CHECKS, *(twins.CHECKS if paired else ())):
            with _failing_as(f"{where}: fails {of_episode.__name__}"):
                of_episode(trial, episode)
    for of_game in (*conformance.CHECKS, *([twins.a_right_record_is_found] if paired else [])):
        with _failing_as(f"{id}: fails {of_game.__name__}"):
            of_game(trial)


@contextmanager
def _failing_as(heading: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a crash in a game is a failed check too
        cause = str(error) if isinstance(error, AssertionError | UsageError) else repr(error)
        raise AssertionError(f"{heading}. {cause}") from error
