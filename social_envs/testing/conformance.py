"""The contracts of the runner, of PettingZoo and of Gymnasium, the last two by those libraries' own checks."""

import io
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import gymnasium
from gymnasium.utils.env_checker import check_env
from pettingzoo.test.api_test import api_test
from pettingzoo.test.render_test import render_test
from pettingzoo.test.seed_test import seed_test

from social_envs.agents import DEFAULT_PARTNER
from social_envs.core.state import AGENTS
from social_envs.testing.players import small_talk
from social_envs.testing.trial import Trial, require, through_json

CYCLES = 30


def scenarios_can_be_told_apart(trial: Trial) -> None:
    ids = Counter(scenario.id for scenario in trial.game.scenarios)
    repeated = [id for id, times in ids.items() if times > 1]
    require(not repeated, f"Several scenarios have the id {repeated[:1]}.")
    through_json([scenario.to_dict() for scenario in trial.scenarios])  # a run is resumed by a digest of these


def pettingzoo_accepts_it(trial: Trial) -> None:
    with _strictly():
        api_test(trial.make(), num_cycles=CYCLES)  # type: ignore[no-untyped-call]
        seed_test(trial.make, num_cycles=CYCLES)  # type: ignore[no-untyped-call]
        render_test(trial.make)  # type: ignore[arg-type]  # its annotation asks for a Gymnasium env


def gymnasium_accepts_it(trial: Trial) -> None:
    with _strictly():
        for role in (0, 1):
            partner = DEFAULT_PARTNER if DEFAULT_PARTNER in trial.programmed else small_talk(AGENTS[1 - role])
            check_env(gymnasium.make(trial.game.id, partner=partner, role=role, **trial.options).unwrapped)


@contextmanager
def _strictly() -> Iterator[None]:
    """Nothing is printed, and any warning fails, but for the one that every text action space draws."""
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.simplefilter("error", UserWarning)
        warnings.filterwarnings("ignore", "Action space for each agent probably should be")
        yield


CHECKS = (scenarios_can_be_told_apart, pettingzoo_accepts_it, gymnasium_accepts_it)
