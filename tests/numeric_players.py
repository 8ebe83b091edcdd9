"""Numeric policies for tests. Each is a pure function of what it sees, so a probe can't disturb it."""

import zlib

import numpy as np

from social_envs.hico.acts.view import Act, Status

HEAD = len(Status._fields) + 6


def status_of(observation):
    return Status(*observation[: len(Status._fields)])


def pictures_of(observation):
    """The player's own card, the other's, and the plan on the table."""
    return observation[HEAD:].reshape(3, -1) > 0


def erratic(observation, mask, salt=0):
    """Makes every kind of move, a few masked ones included, and often finds a plan that suits both."""
    rng = np.random.default_rng([zlib.crc32(observation.tobytes()), salt])
    own, theirs, _ = pictures_of(observation)
    plans = mask[Act.PLAN :].astype(float)
    shared = min(len(own), len(plans))
    plans[:shared] *= (1 + 5 * own[:shared]) * (1 + 15 * theirs[:shared])
    acts = mask[: Act.PLAN] * np.array([4, 1, 2, 1, 0.4, 0.3, 1, 3])
    weights = np.concatenate([acts, 3 * plans / max(plans.sum(), 1)]) + 0.1 / len(mask)
    return int(rng.choice(len(mask), p=weights / weights.sum()))


def for_one(policy, **options):
    return lambda seen: policy(seen["observation"], seen["action_mask"], **options)


def for_many(policy, **options):
    return lambda observations, masks: np.array(
        [policy(*seen, **options) for seen in zip(observations, masks, strict=True)]
    )


def uniform(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=1)


def first_games(env, policy, seed=0, options=None):
    """Each copy's first game: its task and role, and its steps as (observation, mask, action, reward, info)."""
    observations, _ = env.reset(seed=seed, options=options)
    tasks, steps = env.unwrapped.tasks, [[] for _ in range(env.num_envs)]
    running = np.ones(env.num_envs, bool)
    while running.any():
        masks = env.action_masks()
        actions = policy(observations, masks)
        following, rewards, ended, _, infos = env.step(actions)
        for n in np.flatnonzero(running):
            info = {}
            if ended[n]:
                info = {key: values[n] for key, values in infos["final_info"]["outcome"].items()}
                info["final_obs"] = infos["final_obs"][n]
            steps[n].append((observations[n], masks[n], actions[n], rewards[n], info))
        observations, running = following, running & ~ended
    return list(zip(tasks, steps, strict=True))
