"""Steps a second of `make_vec` on one core, beside Gymnasium's `SyncVectorEnv` over `make_single`.

    python benchmarks/acts_speed.py

Both play random legal moves against the default partner. Steps, resets and masks are timed; choosing moves isn't.
"""

import time
from functools import partial

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import social_envs
from social_envs.hico.families import FAMILIES

GAMES, STEPS = 4096, 200
SYNC_GAMES, SYNC_STEPS = 64, 40  # its time for a step doesn't fall with more games


def speed(env, action_masks, steps):
    """Steps a second on the clock, and in CPU time."""
    rng, spent = np.random.default_rng(0), np.zeros(2)

    def timed(call, *arguments):
        start = time.perf_counter(), time.process_time()
        result = call(*arguments)
        spent[:] += np.subtract((time.perf_counter(), time.process_time()), start)
        return result

    env.reset(seed=0)
    for step in range(-20, steps):
        if step == 0:  # by now the games are out of step with each other, and the caches are warm
            spent[:] = 0
        masks = np.asarray(timed(action_masks))
        timed(env.step, (rng.random(masks.shape, np.float32) * masks).argmax(axis=1))
    return env.num_envs * steps / spent


def vector(id, **options):
    env = social_envs.make_vec(id, GAMES, **options)
    return speed(env, env.action_masks, STEPS)


def sync(id):
    singles = [partial(social_envs.make_single, id, role=n % 2, interface="acts") for n in range(SYNC_GAMES)]
    env = SyncVectorEnv(singles, autoreset_mode=AutoresetMode.SAME_STEP)
    return speed(env, partial(env.call, "action_masks"), SYNC_STEPS)


if __name__ == "__main__":
    print("| Env | `make_vec` | by CPU time | `SyncVectorEnv` | ratio | with `resample` |\n" + "|---" * 6 + "|")
    for id in (f"hico/{name}" for name in (*FAMILIES, "all")):
        (ours, by_cpu), (theirs, _), (resampled, _) = vector(id), sync(id), vector(id, resample=True)
        print(
            f"| {id} | {ours:,.0f} | {by_cpu:,.0f} | {theirs:,.0f} | {ours / theirs:.0f}× | {resampled:,.0f} |",
            flush=True,
        )
