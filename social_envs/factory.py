"""Make environments from ids and specs. The core takes callables only, so specs become callables here."""

import logging
import os
from dataclasses import replace
from typing import Any

import gymnasium

from social_envs import agents
from social_envs.agents.interpreter import SeatInterpreter
from social_envs.agents.programmed import PROGRAMMED, players_for
from social_envs.core.env import DialogueEnv
from social_envs.core.errors import UsageError
from social_envs.core.game import Game, Scenario
from social_envs.core.outcome import RULES
from social_envs.core.policy import Policy
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS
from social_envs.hico.acts.env import ActsEnv
from social_envs.hico.acts.vector import ActsVectorEnv
from social_envs.hico.game import HicoGame
from social_envs.judges import is_rated, judge_for, require_judge
from social_envs.wrappers import SingleAgent

log = logging.getLogger("social_envs")


class _WithoutJudge(DialogueEnv):
    """A game that needs an LLM judge and has none. Its tasks can be looked at, but no move is wasted on them."""

    def step(self, action: str | None) -> None:
        require_judge(self.game, [RULES])


def make(
    id: str,
    split: str | None = None,
    scenarios: str | os.PathLike[str] | None = None,
    resample: bool = False,
    max_turns: int = 20,
    judge: str | Policy = RULES,
    reveal: bool = False,
    interface: str = "text",
    render_mode: str | None = None,
) -> DialogueEnv:
    """A PettingZoo AEC env. docs/environments.md explains the options."""
    if interface not in ("text", "acts"):
        raise UsageError(f"No interface {interface!r}. Pass 'text' or 'acts'.")
    game = make_game(id, split=split, scenarios=scenarios, resample=resample, max_turns=max_turns, reveal=reveal)
    if interface == "acts":
        return ActsEnv(_with_acts(game), SeatInterpreter, judge_for(game, [judge], agents.load), render_mode)
    if is_rated(game) and judge == RULES:
        log.warning("%s is made without an LLM judge, so it can be reset and observed, but not played.", game.id)
        return _WithoutJudge(game, None, render_mode)
    return DialogueEnv(game, judge_for(game, [judge], agents.load), render_mode)


def make_single(id: str, partner: str | Policy = agents.DEFAULT_PARTNER, role: int = 0, **options: Any) -> SingleAgent:
    """A Gymnasium env in which the learner takes the seat `role`. The options are those of `make`."""
    _check_role(role)
    game_env = make(id, **options)
    require_judge(game_env.game, [options.get("judge", RULES)])
    check_player(game_env.game, partner)
    env = SingleAgent(game_env, partner, AGENTS[role])
    arguments = {"game": id, "partner": partner, "role": role, **options}
    if not any(map(callable, arguments.values())):  # Gymnasium deep-copies a spec, which would copy a whole model
        env.spec = replace(gymnasium.spec(game_env.metadata["name"]), kwargs=arguments)
    return env


def from_spec(game: str, **options: Any) -> SingleAgent:
    """Gymnasium's entry point. Its `make_vec` can't pass on an argument named `id`."""
    return make_single(game, **options)


def make_vec(
    id: str,
    num_envs: int,
    partner: str | Policy = agents.DEFAULT_PARTNER,
    role: int | None = None,
    **options: Any,
) -> ActsVectorEnv:
    """A NumPy vector env on the acts interface. Without `role`, each game draws the learner's seat."""
    if role is not None:
        _check_role(role)
    for name, only in {"interface": "acts", "judge": RULES, "render_mode": None}.items():
        if options.setdefault(name, only) != only:
            raise UsageError(f"make_vec always has {name}={only!r}. For {options[name]!r}, use make_single.")
    return ActsVectorEnv(_with_acts(make(id, **options).game), num_envs, agents.spec_of(partner), role)


def scenarios(id: str, split: str = "all") -> list[Scenario]:
    """The shipped scenarios of an environment."""
    return list(make_game(id, split=split).scenarios)


def check_player(game: Game[Any], player: str | Policy) -> None:
    """Refuse a programmed player that the game lacks, before the other player's first move is paid for."""
    spec = agents.spec_of(player)
    if spec in PROGRAMMED and spec not in (known := players_for(game.start(0).briefs[AGENTS[0]].facts)):
        raise UsageError(
            f"{game.id} has no {spec!r} player. Name both the agent and the partner, each as a model (such as "
            f"openai:MODEL), py:module:callable, {', '.join([*known, 'silent'])} or human. In eval and play, "
            "--partner self gives the agent both seats."
        )


def _check_role(role: int) -> None:
    if role not in (0, 1):
        raise UsageError(f"No role {role!r}. Pass 0 to speak first, or 1.")


def _with_acts(game: Game[Any]) -> HicoGame:
    if not isinstance(game, HicoGame):
        raise UsageError(f"{game.id} has no acts interface. Choose a hico environment, or interface='text'.")
    return game
