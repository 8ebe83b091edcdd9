"""The shipped games pass `check_game`, and their envs deliver rewards, seeds and errors as promised."""

import os
import subprocess
import sys

import gymnasium
import pytest
from games import example
from gymnasium.utils.env_checker import check_env
from stand_in_judge import indifferent_judge

import social_envs
from social_envs.testing import check_game


@pytest.mark.parametrize("id", social_envs.ids())
def test_every_shipped_game_passes_the_checks(id):
    check_game(id, limit=6, judge=indifferent_judge if id.startswith("sotopia/") else "rules")


@pytest.mark.parametrize("id", ["hico/all", "casino/negotiation", "multiwoz/recommendation"])
@pytest.mark.parametrize("options", [{"resample": True}, {"reveal": True}, {"max_turns": 0}], ids=str)
def test_the_paired_games_pass_the_checks_under_their_options(id, options):
    check_game(id, **options)


def test_every_hico_scenario_passes_the_checks():
    check_game("hico/all", split="all", limit=None)


@pytest.mark.filterwarnings("error")
def test_gymnasium_can_remake_the_env_of_make_single():
    check_env(social_envs.make_single("hico/all"))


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
for id in ("hico/all", "casino/negotiation", "multiwoz/recommendation"):
    for seed in range(12):
        print(ascii(social_envs.play(id, "random", "scripted", seed=seed, resample=True)))
print([ascii(social_envs.make("sotopia/all").game.start(seed).briefs) for seed in range(12)])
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
