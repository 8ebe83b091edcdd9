"""Stable-Baselines3 trains on the acts interface, and what it learns plays the text game."""

import json

import numpy as np
import pytest
from games import EXAMPLES
from numeric_players import erratic, first_games, for_one, uniform

import social_envs
from social_envs.wrappers import DenseReward, ProbeShaping, SB3VecEnv, SingleAgent, VecProbeShaping

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecCheckNan, VecNormalize

ID = "hico/bounded-quantity"
SETTINGS = {"n_steps": 16, "batch_size": 512, "n_epochs": 4, "learning_rate": 4e-3, "ent_coef": 0.01, "seed": 0}
WIDER = {"net_arch": {"pi": [256], "vf": [128]}, "activation_fn": torch.nn.ReLU}  # as in the benchmark


def trained(algorithm, steps, **changes):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # so small a network is slower on more
    try:
        env = SB3VecEnv(social_envs.make_vec(ID, 256, resample=True))
        return algorithm("MlpPolicy", env, **{"policy_kwargs": {"net_arch": [128]}, **SETTINGS, **changes}).learn(steps)
    finally:
        torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def model():
    return trained(MaskablePPO, 250_000)


def dev_success(policy):
    games = first_games(social_envs.make_vec(ID, 400, split="dev", resample=True), policy)
    return np.mean([steps[-1][-1]["success"] for _, steps in games])


def test_maskable_ppo_learns_to_bargain(model):
    assert dev_success(lambda seen, masks: model.predict(seen, action_masks=masks, deterministic=True)[0]) >= 0.9


def test_plain_ppo_learns_without_masks_and_loads_as_an_agent(tmp_path):
    plain = trained(PPO, 600_000, ent_coef=0.03, gae_lambda=0.9, policy_kwargs=WIDER)
    assert dev_success(lambda seen, _: plain.predict(seen, deterministic=True)[0]) >= 0.35
    plain.save(tmp_path / "plain.zip")
    assert social_envs.evaluate(ID, f"sb3:{tmp_path / 'plain.zip'}", split="dev", out=tmp_path / "run")["scored"] == 16


def test_a_trained_policy_is_evaluated_and_reported_in_english(model, tmp_path):
    model.save(tmp_path / "model.zip")
    summary = social_envs.evaluate(ID, f"sb3:{tmp_path / 'model.zip'}", split="dev", out=tmp_path / "run")
    assert summary["success"]["mean"] >= 0.75
    episodes = [json.loads(line) for line in (tmp_path / "run" / "episodes.jsonl").read_text().splitlines()]
    for episode in episodes:
        env = social_envs.make_vec(ID, 1, role=episode["role"], split="dev")
        where = {"scenario": episode["scenario"], "world": episode["world"]}
        ((_, steps),) = first_games(env, lambda o, m: model.predict(o, action_masks=m, deterministic=True)[0], 0, where)
        assert steps[-1][-1]["reward"] == episode["outcome"]["reward"]
    assert (tmp_path / "run" / "report.html").exists()


def test_a_policy_trained_on_ones_own_scenarios_is_told_their_file(tmp_path):
    path = tmp_path / "own.zip"
    MaskablePPO("MlpPolicy", SB3VecEnv(social_envs.make_vec(ID, 1, scenarios=EXAMPLES))).save(path)
    env = social_envs.make(ID, scenarios=EXAMPLES)
    env.reset(seed=0)
    assert social_envs.agents.load(f"sb3:{path}@{EXAMPLES}")(env.observe("player_0"))
    with pytest.raises(social_envs.UsageError, match="@SCENARIOS"):
        social_envs.agents.load(f"sb3:{path}")(env.observe("player_0"))


def test_a_wrong_model_is_refused_with_the_way_out(model, tmp_path):
    model.save(tmp_path / "model.zip")
    with pytest.raises(social_envs.UsageError, match="environment that it was trained on"):
        social_envs.play("hico/shared-resource", f"sb3:{tmp_path / 'model.zip'}", "scripted")
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "cartpole.zip")
    (tmp_path / "text.zip").write_text("no model")
    for name in ("cartpole.zip", "text.zip", "missing.zip"):
        with pytest.raises(social_envs.UsageError, match=r"model\.save"):
            social_envs.agents.load(f"sb3:{tmp_path / name}")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("id", [id for id in social_envs.ids() if id.startswith("hico/")])
def test_sb3s_check_passes_with_and_without_wrappers(id):
    check_env(social_envs.make_single(id, interface="acts"))
    partner = social_envs.agents.load("scripted:reticent")
    shaped = ProbeShaping(social_envs.make(id, interface="acts"), for_one(erratic), partner)
    check_env(SingleAgent(DenseReward(shaped, lambda *_: 0.1), partner))


def test_the_vec_env_reports_each_game_as_the_vector_env_does():
    plain, env, rng = social_envs.make_vec(ID, 8), SB3VecEnv(social_envs.make_vec(ID, 8)), np.random.default_rng(0)
    env.seed(5)
    np.testing.assert_array_equal(env.reset(), plain.reset(seed=5)[0])
    lengths, finished = np.zeros(8), 0
    for _ in range(40):
        actions = uniform(np.stack(env.env_method("action_masks")), rng)
        (seen, rewards, dones, infos), (expected, *_, batched) = env.step(actions), plain.step(actions)
        np.testing.assert_array_equal(seen, expected)
        lengths += 1
        for n in np.flatnonzero(dones):
            np.testing.assert_array_equal(infos[n]["terminal_observation"], batched["final_obs"][n])
            assert infos[n]["episode"]["r"] == infos[n]["outcome"]["reward"] == pytest.approx(rewards[n])
            assert infos[n]["episode"]["l"] == lengths[n]
        lengths[dones], finished = 0, finished + dones.sum()
    assert finished > 8


def test_the_learner_can_be_its_own_probe_under_sb3s_wrappers():
    games = VecProbeShaping(
        social_envs.make_vec(ID, 32), lambda o, m: learner.predict(o, action_masks=m)[0], gamma=0.99
    )
    env = VecNormalize(VecCheckNan(SB3VecEnv(games), raise_exception=True), norm_obs=False, norm_reward=False)
    learner = MaskablePPO("MlpPolicy", env, **SETTINGS)
    learner.learn(1024)
    outcomes = []

    def keep(variables, _):
        outcomes.extend([variables["info"]["outcome"]] if variables["done"] else [])

    evaluate_policy(learner, env, 32, deterministic=False, callback=keep, warn=False)
    assert len(outcomes) == 32
    assert not any(outcome["masked_moves"] for outcome in outcomes)


def test_masks_reach_the_learner_through_wrappers_from_spawned_workers():
    def wrapped():
        shaped = ProbeShaping(social_envs.make(ID, interface="acts"), "scripted", "scripted:reticent")
        return Monitor(SingleAgent(shaped, "scripted:reticent"))

    env = SubprocVecEnv([wrapped], start_method="spawn")
    outcomes = []

    def keep(variables, _):
        outcomes.extend(info["outcome"] for info in variables["infos"] if info.get("outcome"))
        return True

    MaskablePPO("MlpPolicy", env, n_steps=64, seed=0).learn(64, callback=keep)
    env.close()
    assert outcomes
    assert not any(outcome["invalid_moves"] for outcome in outcomes)
