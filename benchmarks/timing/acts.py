"""The acts interface: `make_vec` beside Gymnasium's `SyncVectorEnv`, and one game beside the same game in text.

All play random legal moves. Steps, resets and masks are timed; choosing moves isn't.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import social_envs
from timing.bench import Bench
from timing.clock import Stopwatch
from timing.comparison import Row, side_by_side

GAMES, STEPS = 4096, 60
SYNC_GAMES = 8  # its time for a step doesn't fall with more games
WARM_UP = 20  # steps, after which the games are out of step with each other


def rows(bench: Bench) -> Iterator[Row]:
    games, steps = bench.size((GAMES, STEPS), (4, 1))
    ids = [id.removesuffix("-v0") for id in social_envs.ids() if id.startswith("hico/")]
    cases = [*((id, False) for id in ids), ("hico/all", True)]
    for id, resample in bench.size(cases, cases[-1:]):
        ours = vector_steps(social_envs.make_vec(id, games, resample=resample), steps)
        singles = [
            partial(social_envs.make_single, id, role=n % 2, interface="acts", resample=resample)
            for n in range(min(games, SYNC_GAMES))
        ]
        sync = SyncVectorEnv(singles, autoreset_mode=AutoresetMode.SAME_STEP)
        theirs = vector_steps(sync, steps, partial(sync.call, "action_masks"))
        job = f"`make_vec` of `{id}`{', resampled' * resample}: a step of one of {games:,} games"
        yield from side_by_side(bench, job, ours, {"`SyncVectorEnv` over `make_single`": theirs})

    ours, text = (partial(_random_talks, interface, bench.size(100, 1)) for interface in ("acts", "text"))
    yield from side_by_side(bench, "`make` on acts: a move, with resets and scoring", ours, {"the text game": text})


def random_moves(masks: Any, rng: np.random.Generator) -> Any:
    masks = np.asarray(masks)
    return (rng.random(masks.shape, np.float32) * masks).argmax(axis=-1)


def vector_steps(env: Any, steps: int, action_masks: Callable[[], Any] | None = None) -> Callable[[], float]:
    """A measurement of the seconds for one game's step."""
    rng = np.random.default_rng(0)

    def measure(steps: int) -> float:
        watch = Stopwatch()
        for _ in range(steps):
            with watch.timing("step", 0):
                masks = (action_masks or env.action_masks)()
            moves = random_moves(masks, rng)
            with watch.timing("step", env.num_envs):
                env.step(moves)
        return watch.per_unit()["step"]

    env.reset()
    measure(WARM_UP)
    return partial(measure, steps)


def _random_talks(interface: str, episodes: int) -> float:
    env = social_envs.make("hico/all", resample=True, interface=interface)
    watch, rng, in_english = Stopwatch(), np.random.default_rng(0), social_envs.agents.load("random")
    for _ in range(episodes):
        with watch.timing("move", 0):
            env.reset()  # without a seed, so that no round finds its messages read already
            seen, _, over, _, _ = env.last()
        while not over:
            move = random_moves(seen["action_mask"], rng) if interface == "acts" else in_english(seen)
            with watch.timing("move"):
                env.step(move)
                seen, _, over, _, _ = env.last()
    return watch.per_unit()["move"]
