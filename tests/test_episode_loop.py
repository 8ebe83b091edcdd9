"""Rewards, resets and secrets in the loops that users write, on both interfaces and under wrappers."""

import copy
import os
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from games import AGENTS, DECLINE, EXAMPLES, FAMILIES, agreement, example, finish
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numeric_players import erratic, first_games, for_many
from stand_in_judge import indifferent_judge

import social_envs
from social_envs.hico.acts.view import Act
from social_envs.wrappers import ProbeShaping, SingleAgent, VecProbeShaping

INTERFACES = ["text", "acts"]


def saying(talk, record=DECLINE):
    return lambda observation: talk if observation["phase"] == "talk" else record


def shaped_return(policy, family, world):
    env = SingleAgent(ProbeShaping(example(family, max_turns=6), policy, "scripted:reticent"), "scripted:reticent")
    observation, total, over = env.reset(seed=0, options={"world": world})[0], 0.0, False
    while not over:
        observation, reward, over, _, info = env.step(policy(observation))
        total += reward
    assert total == pytest.approx(info["outcome"]["reward"])
    return info["outcome"]["reward"]


@pytest.mark.parametrize("world", [0, 1])
@pytest.mark.parametrize("family", FAMILIES)
def test_silence_garbage_and_leaving_never_beat_an_attempt_that_ends_in_no_deal(family, world):
    scripted = social_envs.agents.load("scripted")

    def attempt(observation):
        gives_up = observation["phase"] == "record" or observation["turns"]
        return saying("There is no deal. [done]")(observation) if gives_up else scripted(observation)

    idlers = saying("", ""), saying(""), saying("qwzx {{", "qwzx"), saying("qwzx {{"), saying("[done]")
    assert max(shaped_return(idler, family, world) for idler in idlers) <= shaped_return(attempt, family, world)


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(("role", "max_turns", "steps"), [(0, 20, 3), (1, 20, 2), (1, 1, 1), (0, 0, 1)])
def test_the_learner_is_paid_with_the_end_flag_when_the_partner_ends_the_talk(interface, role, max_turns, steps):
    def leaves(observation):
        if interface == "text":
            return saying("Goodbye. [done]")(observation)
        return Act.LEAVE if observation["action_mask"][Act.LEAVE] else Act.DECLINE

    options = {"scenarios": EXAMPLES, "max_turns": max_turns, "interface": interface}
    env = social_envs.make_single("hico/resource-allocation", leaves, role, **options)
    observation, info = env.reset(seed=0, options={"world": 1})  # where no deal is right
    assert "outcome" not in info
    for step in range(1, steps + 1):
        action = saying("Hello.")(observation) if interface == "text" else Act.DECLINE if step == steps else Act.TELL
        observation, reward, over, _, info = env.step(action)
        assert (over, reward > 0) == (step == steps, step == steps)
    assert reward == info["outcome"]["reward"]


def test_a_partner_who_leaves_before_the_learners_first_turn_ends_its_first_step():
    env = social_envs.make_single("sotopia/all", saying("[done]"), role=1, judge=indifferent_judge)
    assert env.reset(seed=0)[1] == {}
    _, reward, over, _, info = env.step("Hello.")
    assert over and reward == env.env.game.rewards(info["outcome"])["player_1"] != 0


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(("seat", "old", "new"), [(0, "[3, 6]", "[2, 7]"), (1, "[4, 14]", "[5, 13]")])
def test_the_others_card_shows_in_no_observation_info_or_error(tmp_path, interface, seat, old, new):
    def seen(text):
        (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
        env = social_envs.make("hico/bounded-quantity", scenarios=tmp_path, max_turns=4, interface=interface)
        env.reset(seed=0, options={"world": 0})
        for action in ["", "How about 99?", "x" * 5000, Act.REFER if interface == "acts" else "Yes.", "{"]:
            with pytest.raises(social_envs.UsageError) as error:
                env.step(-1)
            env.step(action)
            yield env.observe(AGENTS[seat]), env.infos[AGENTS[seat]], str(error.value)

    clean = EXAMPLES.read_text(encoding="utf-8")
    np.testing.assert_equal([*seen(clean)], [*seen(clean.replace(old, new))])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_copy_that_resets_itself_gives_the_single_envs_return_length_and_end(mode):
    make = partial(social_envs.make_single, "hico/all", interface="acts")
    single, copies = make(), SyncVectorEnv([make], autoreset_mode=mode)
    seen, _ = single.reset(seed=0)
    copies.reset(seed=0)
    for _ in range(3):
        over = False
        while not over:
            action = erratic(seen, single.action_masks())
            seen, reward, over, _, info = single.step(action)
            batch, rewards, ended, _, infos = copies.step(np.array([action]))
            assert (rewards[0], ended[0]) == (reward, over)
        if mode == AutoresetMode.SAME_STEP:
            batch, infos = infos["final_obs"], infos["final_info"]
        else:
            copies.step(np.array([0]))
        np.testing.assert_array_equal(batch[0], seen)
        assert infos["outcome"]["reward"][0] == info["outcome"]["reward"]
        seen, _ = single.reset()


def test_a_shaped_vector_env_is_as_new_after_a_reset_in_mid_game():
    used, new = (VecProbeShaping(social_envs.make_vec("hico/all", 16), for_many(erratic)) for _ in range(2))
    observations, _ = used.reset(seed=5)
    for _ in range(3):
        observations, *_ = used.step(for_many(erratic)(observations, used.action_masks()))
    np.testing.assert_equal(*([steps for _, steps in first_games(env, for_many(erratic))] for env in (used, new)))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("interface", INTERFACES)
def test_a_copy_of_a_running_env_plays_on_by_itself(duplicate, interface):
    env = example(interface=interface)
    env.step("Hello.")
    other, before = duplicate(env), env.observe("player_1")
    other.step("What do you need?")
    np.testing.assert_equal(env.observe("player_1"), before)
    assert [len(each.episode.turns) for each in (env, other)] == [1, 2]


def test_one_seed_gives_the_same_numbered_games_whatever_the_string_hashing():
    program = """
import social_envs
games = social_envs.make_vec("hico/all", 64)
print(games.reset(seed=0)[0].tolist(), games.step([7] * 64)[0].tolist(), games.action_masks().tolist())
"""
    command = [sys.executable, "-c", program]
    assert len({subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}) == 1


def test_a_record_or_a_closing_in_hidden_reasoning_is_no_move():
    env = example(max_turns=4)
    thinker = saying(
        "<think>I could say [done]</think>How about 5?", f"<think>{DECLINE}</think>{agreement(quantity=5)}"
    )
    assert finish(env, thinker, saying("Hm.", f"<think>{agreement(quantity=5)}"))["own_record"] == {
        "player_0": True,
        "player_1": False,
    }
    assert len(env.episode.turns) == 4


def test_a_talk_prints_where_the_system_encoding_is_ascii():
    program = """
import social_envs
env = social_envs.make("hico/all", render_mode="human")
env.reset(seed=0)
env.step("Caf\\xe9 \\u4e2d \\U0001f600")
env.render()
env.step(social_envs.agents.load("human")(env.observe("player_1")))
"""
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    shown = subprocess.check_output([sys.executable, "-c", program], env=ascii_only, input="Hello.\n", text=True)
    assert shown.count("Caf") == 2
