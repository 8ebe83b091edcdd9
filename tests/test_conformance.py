"""The environments keep PettingZoo's and Gymnasium's contracts."""

import os
import subprocess
import sys

import gymnasium
import pytest
from games import example
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

import social_envs

# Any warning of the checkers fails the test, but for the one that every text action space draws.
pytestmark = pytest.mark.filterwarnings("error", "ignore:Action space for each agent probably should be")
every_id = pytest.mark.parametrize("id", social_envs.ids())


@every_id
@pytest.mark.parametrize("resample", [False, True])
def test_pettingzoo_checks_pass(id, resample):
    api_test(social_envs.make(id, resample=resample), num_cycles=30)
    seed_test(lambda: social_envs.make(id, resample=resample), num_cycles=30)


@every_id
def test_rendering_passes_pettingzoos_check(id):
    render_test(lambda render_mode: social_envs.make(id, render_mode=render_mode))


@every_id
@pytest.mark.parametrize("role", [0, 1])
def test_gymnasium_check_passes(id, role):
    check_env(social_envs.make_single(id, role=role))
    check_env(gymnasium.make(f"social_envs:{id}-v0", role=role).unwrapped)


@pytest.mark.parametrize("role", [0, 1])
def test_the_single_learner_gets_its_reward_once_with_the_end_flag(role):
    env, policy = social_envs.make_single("hico/all", role=role), social_envs.agents.load("scripted")
    observation, _ = env.reset(seed=3)
    rewards, terminated = [], False
    while not terminated:
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        rewards.append(reward)
        assert not truncated
    assert rewards[-1] == info["outcome"]["reward"] == sum(rewards) == 1.0


def test_both_players_get_the_reward_once_in_the_turn_loop():
    env, policy = example(), social_envs.agents.load("scripted")
    totals = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        env.step(None if terminated or truncated else policy(observation))
    assert totals == {"player_0": 1.0, "player_1": 1.0}


def test_vector_copies_differ_and_repeat_under_one_seed():
    def openings():
        envs = gymnasium.make_vec("social_envs:hico/all-v0", 4, vectorization_mode="sync")
        return envs.reset(seed=5)[0]["facts"]

    assert openings() == openings()
    assert len(set(openings())) == 4


def test_resets_without_a_seed_follow_from_the_last_seed():
    def briefs():
        env = social_envs.make("hico/all", resample=True)
        env.reset(seed=1)
        return [env.reset() or env.observe("player_0")["facts"] for _ in range(5)]

    assert briefs() == briefs()
    assert len(set(briefs())) == 5


def test_one_seed_gives_one_episode_whatever_the_string_hashing():
    program = """
import social_envs
for seed in range(12):
    print(ascii(social_envs.play("hico/all", "random", "scripted", seed=seed, resample=True)))
"""
    outputs = [
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": hash_seed})
        for hash_seed in ("1", "2")
    ]
    assert outputs[0] == outputs[1]


def test_making_an_environment_imports_nothing_heavy():
    program = "import sys, social_envs; social_envs.make('hico/all'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "openai", "scipy", "jinja2", "typer", "transformers"} & set(modules)


@pytest.mark.parametrize(
    ("wrong_use", "way_out"),
    [
        (lambda: social_envs.make("hico/bounded-quantities"), "Did you mean 'hico/bounded-quantity'"),
        (lambda: social_envs.make("hico/all", split="validation"), "train, dev, test, all"),
        (lambda: social_envs.make("hico/all", max_turns=-1), "whole number"),
        (lambda: social_envs.make("hico/all", render_mode="rgb_array"), "ansi, human"),
        (lambda: social_envs.make("hico/all").step("Hello"), r"env\.reset"),
        (lambda: example().reset(options={"scenario": "apple-crate"}), "Did you mean 'apple-crates'"),
        (lambda: example().reset(options={"world": 2}), r"\[0, 1\]"),
        (lambda: example().reset(options={"wrld": 1}), "Did you mean 'world'"),
        (lambda: example().step(7), "An action is a string"),
        (lambda: social_envs.make_single("hico/all", role=2), "Pass 0"),
        (lambda: social_envs.agents.load("scripted:reticient"), "Did you mean 'scripted:reticent'"),
        (lambda: social_envs.agents.load("py:no_such_module:policy"), "py:module:callable"),
    ],
)
def test_wrong_use_names_the_way_out(wrong_use, way_out):
    with pytest.raises(social_envs.UsageError, match=way_out):
        wrong_use()
