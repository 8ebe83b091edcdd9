"""What Stable-Baselines3 learns on the acts interface, and whether paired shaping helps it.

    python benchmarks/acts_learning.py [--out runs/acts]

Each run trains on the train split with fresh conditions, on one thread, against the default partner. Curves are on
dev. The test split is played once at the end of a run: its 40 shipped tasks as English, through `social_envs.evaluate`,
and 2,000 games with fresh conditions in the vector env. Finished runs are kept, so the command resumes.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from scipy import stats
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import LinearSchedule
from tables import print_table

import social_envs
from social_envs.hico.acts.view import Act, Layout
from social_envs.hico.families import FAMILIES
from social_envs.wrappers import SB3VecEnv, VecProbeShaping

GAMES, GAMMA = 512, 0.99
SETTINGS = {
    "n_steps": 16,
    "batch_size": 512,
    "n_epochs": 4,
    "learning_rate": LinearSchedule(4e-3, 2e-4, 1.0),
    "ent_coef": 0.03,
    "gamma": GAMMA,
    "gae_lambda": 0.9,
}
ROLLOUT = GAMES * SETTINGS["n_steps"]
TABLE = {"MaskablePPO": 140, "PPO": 120, "deaf": 20}  # rollouts
STUDY_FAMILY, STUDY_ROLLOUTS, STUDY_SEEDS = "joint-scheduling", 20, range(5)
SHAPING = {"no shaping": None, "alpha only": {"beta": 0.0}, "paired credit": {}}


class TimedEnv(SB3VecEnv):
    """Counts its own CPU time, from the first draw of conditions to the last mask."""

    seconds = 0.0

    def timed(self, call):
        start, result = time.process_time(), call()
        self.seconds += time.process_time() - start
        return result

    def reset(self):
        return self.timed(super().reset)

    def step_wait(self):
        return self.timed(super().step_wait)

    def action_masks(self):
        return self.timed(super().action_masks)


class Deaf(torch.nn.Module):
    """A control: a features extractor that drops the pictures of the other's card and offers."""

    def __init__(self, space):
        super().__init__()
        self.features_dim = space.shape[0] - 2 * Layout.of(space.shape[0], Act.PLAN).width

    def forward(self, observations):
        return observations[:, : self.features_dim]


class Curve(BaseCallback):
    """Success on the same dev games at ten points of a run. The time that this takes is counted apart."""

    def __init__(self, id, rollouts):
        super().__init__()
        self.env, self.every = social_envs.make_vec(id, 500, split="dev", resample=True), ROLLOUT * rollouts // 10
        self.points, self.seconds, self.wall_seconds = [], 0.0, 0.0

    def _on_step(self):
        return True

    def _on_rollout_start(self):
        if self.model.num_timesteps % self.every == 0:
            cpu, wall = time.process_time(), time.perf_counter()
            self.points.append((self.model.num_timesteps, success(self.env, greedy(self.model))))
            self.seconds += time.process_time() - cpu
            self.wall_seconds += time.perf_counter() - wall

    _on_training_end = _on_rollout_start


def greedy(model):
    if isinstance(model, MaskablePPO):
        return lambda observations, masks: model.predict(observations, action_masks=masks, deterministic=True)[0]
    return lambda observations, _: model.predict(observations, deterministic=True)[0]


def success(env, policy):
    """Over each copy's first game, since counting later ones would favour the short."""
    observations, _ = env.reset(seed=0)
    running, won = np.ones(env.num_envs, bool), 0
    while running.any():
        observations, _, ended, _, infos = env.step(policy(observations, env.action_masks()))
        if ended.any():
            won += int(infos["final_info"]["outcome"]["success"][running].sum())
        running &= ~ended
    return won / env.num_envs


def fresh_test_games(family):
    return social_envs.make_vec(f"hico/{family}", 2000, split="test", resample=True)


def train(family, learner, rollouts, seed, path):
    id, games = f"hico/{family}", social_envs.make_vec(f"hico/{family}", GAMES, resample=True)
    if (shaping := SHAPING.get(learner)) is not None:
        games = VecProbeShaping(
            games, lambda seen, masks: model.predict(seen, action_masks=masks)[0], gamma=GAMMA, **shaping
        )
    network = {"net_arch": {"pi": [256], "vf": [128]}, "activation_fn": torch.nn.ReLU}
    network |= {"features_extractor_class": Deaf} if learner == "deaf" else {}
    env, curve = TimedEnv(games), Curve(id, rollouts)
    model = (PPO if learner == "PPO" else MaskablePPO)("MlpPolicy", env, policy_kwargs=network, seed=seed, **SETTINGS)

    cpu, wall = time.process_time(), time.perf_counter()
    model.learn(ROLLOUT * rollouts, callback=curve)
    cpu, wall = time.process_time() - cpu - curve.seconds, time.perf_counter() - wall - curve.wall_seconds
    result = {"cpu": cpu, "wall": wall, "env_share": env.seconds / cpu, "curve": curve.points}
    result["fresh"] = success(fresh_test_games(family), greedy(model))
    model.save(path.with_suffix(".zip"))
    return result


def run(out, family, learner, rollouts, seed=0):
    path = out / f"{family}-{learner.replace(' ', '-')}-{seed}"
    if not (kept := path.with_suffix(".json")).exists():
        kept.write_text(json.dumps(train(family, learner, rollouts, seed, path)))
    result = json.loads(kept.read_text())
    if learner in ("MaskablePPO", "PPO"):
        result["test"] = social_envs.evaluate(f"hico/{family}", f"sb3:{path}.zip", out=path)["success"]
    return result


def compare_learners(out):
    rng, runs, rows = np.random.default_rng(0), {}, []
    for family in FAMILIES:
        runs[family] = {learner: run(out, family, learner, rollouts) for learner, rollouts in TABLE.items()}
        masked, plain, deaf = runs[family].values()
        floor = success(fresh_test_games(family), lambda _, masks: (rng.random(masks.shape) * masks).argmax(axis=1))
        text_floor = social_envs.evaluate(f"hico/{family}", "random", repeats=5, out=out / f"{family}-random")
        others = plain["test"]["mean"], plain["fresh"], deaf["fresh"], floor, text_floor["success"]["mean"]
        tested = "{mean:.1%} ({low:.0%} to {high:.0%})".format(**masked["test"])
        costs = f"{masked['cpu']:.0f}", f"{masked['wall']:.0f}", f"{masked['env_share']:.1%}"
        rows.append([family, tested, f"{masked['fresh']:.1%}", *costs, *(f"{share:.1%}" for share in others)])
    masked_headers = "MaskablePPO, 40 tasks", "fresh", "CPU s", "wall s", "env's share"
    print_table(["Family", *masked_headers, "PPO, 40 tasks", "fresh", "deaf", "random moves", "`random`"], rows)
    return runs


def half_interval(values):
    return stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)


def compare_rewards(out):
    runs = {arm: [run(out, STUDY_FAMILY, arm, STUDY_ROLLOUTS, seed) for seed in STUDY_SEEDS] for arm in SHAPING}
    curves = {arm: np.array([result["curve"] for result in results]) for arm, results in runs.items()}
    scores = {
        arm: 100 * np.array([curves[arm][:, :, 1].mean(axis=1), [result["fresh"] for result in results]])
        for arm, results in runs.items()
    }
    rows = []
    for arm, results in runs.items():
        cells = [arm]
        for score, gain in zip(scores[arm], scores[arm] - scores["no shaping"], strict=True):
            cells += [f"{score.mean():.1f} ± {half_interval(score):.1f}"]
            cells += [f"{gain.mean():+.1f} ± {half_interval(gain):.1f}" if gain.any() else ""]
        cells += [f"{np.mean([result[clock] for result in results]):.0f}" for clock in ("cpu", "wall")]
        rows.append(cells)
    against = "against no shaping"
    print_table(["Reward", "mean of the dev curve", against, "test, fresh", against, "CPU s", "wall s"], rows)
    return curves


def draw(table, study, path):
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    *by_learner, shaping = axes = figure.subplots(1, 3, sharey=True)
    for plot, learner in zip(by_learner, ("MaskablePPO", "PPO"), strict=True):
        for family, runs in table.items():
            plot.plot(*np.transpose(runs[learner]["curve"]), label=family)
        plot.set_title(learner)
    for arm, curves in study.items():
        (steps, mean), half = curves.mean(axis=0).T, half_interval(curves[:, :, 1])
        shaping.plot(steps, mean, label=arm)
        shaping.fill_between(steps, mean - half, mean + half, alpha=0.2)
    shaping.set_title(f"Shaping on {STUDY_FAMILY}")
    for plot in axes:
        plot.set(xlabel="steps", ylim=(0, 1.02))
        plot.ticklabel_format(axis="x", scilimits=(0, 0))
    for plot in (axes[0], shaping):
        plot.legend(frameon=False, loc="lower right")
    axes[0].set_ylabel("success on dev")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/acts"))
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    draw(compare_learners(out), compare_rewards(out), out / "curves.png")
    print(f"\nCurves: {out / 'curves.png'}")
