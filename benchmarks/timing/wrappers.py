"""Each wrapper beside the bare env, with scripted players on fresh conditions."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import social_envs
from social_envs.wrappers import DenseReward, ProbeShaping, VecProbeShaping
from timing.acts import GAMES, STEPS, vector_steps
from timing.bench import Bench
from timing.clock import of_cpu
from timing.comparison import Row, best, side_by_side

_ENV, _BARE = "hico/all", "the bare env"


def rows(bench: Bench) -> Iterator[Row]:
    episodes = bench.size(300, 1)
    names = "DenseReward", "ProbeShaping"
    contenders = {f"`{name}`": bench.job(scripted_episodes, name, episodes) for name in names}
    contenders["`make_single`, `SingleAgent`"] = bench.job(single_agent_episodes, episodes)
    seconds = best(bench, contenders | {_BARE: bench.job(scripted_episodes, None, episodes)})
    for name in contenders:
        yield Row(f"{name}: a scripted episode", seconds[name] / episodes, _BARE, seconds[_BARE] / episodes)

    games, steps = bench.size((GAMES, STEPS), (4, 1))
    wrappers = {"VecProbeShaping": partial(VecProbeShaping, policy=lambda _, masks: masks.argmax(axis=1))}
    if find_spec("stable_baselines3"):
        wrappers["SB3VecEnv"] = social_envs.wrappers.SB3VecEnv
    for name, wrap in wrappers.items():
        ours, bare = (vector_steps(around(social_envs.make_vec(_ENV, games)), steps) for around in (wrap, _unwrapped))
        yield from side_by_side(bench, f"`{name}`: a step of one of {games:,} games", ours, {_BARE: bare})


def scripted_episodes(wrapper: str | None, episodes: int) -> float:
    player, partner = social_envs.agents.load("scripted"), social_envs.agents.load("scripted:reticent")
    wrap: Callable[[Any], Any] = {
        None: _unwrapped,
        "DenseReward": lambda env: DenseReward(env, lambda seen, said: "?" in said),
        "ProbeShaping": lambda env: ProbeShaping(env, player, partner),
    }[wrapper]
    env = wrap(social_envs.make(_ENV, resample=True))

    def play() -> None:
        for seed in range(episodes):
            env.reset(seed=seed)
            for agent in env.agent_iter():
                seen, _, over, _, _ = env.last()
                env.step(None if over else (player if agent == "player_0" else partner)(seen))

    return of_cpu(play)


def single_agent_episodes(episodes: int) -> float:
    env = social_envs.make_single(_ENV, resample=True)
    return of_cpu(partial(play_alone, env, social_envs.agents.load("scripted"), episodes))


def play_alone(env: Any, player: Callable[[Any], str], episodes: int) -> None:
    for seed in range(episodes):
        seen, over = env.reset(seed=seed)[0], False
        while not over:
            seen, _, over, _, _ = env.step(player(seen))


def _unwrapped(env: Any) -> Any:
    return env
