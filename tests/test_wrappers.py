"""The reward wrappers move or add reward, and change nothing else."""

import json
from random import Random

import pytest
from games import AGENTS, DECLINE, agreement, example
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from numeric_players import erratic, for_one
from pettingzoo.test import api_test, seed_test

import social_envs
from social_envs.agents import load
from social_envs.judges.disclosure import Annotator
from social_envs.wrappers import DenseReward, ProbeShaping, SingleAgent

SCRIPTED, RETICENT = load("scripted"), load("scripted:reticent")


def play(env, policy, partner, agent="player_0", seed=0, **where):
    """The agent's reward for each of its outputs, its last info, and the other player's total."""
    env.reset(seed=seed, options=where)
    rewards, infos = {name: [] for name in AGENTS}, {}
    for mover in env.agent_iter():
        observation, reward, over, _, infos[mover] = env.last()
        rewards[mover].append(reward)
        assert over or infos[mover].keys() <= {"invalid_move"}
        env.step(None if over else (policy if mover == agent else partner)(observation))
    assert rewards[agent][0] == 0
    return rewards.pop(agent)[1:], infos[agent], sum(*rewards.values())


def garbling(observation):
    """Plays at random, and often writes a record that can't be read."""
    rng = Random(observation["seed"])
    junk = ["", "{", "no idea", agreement(quantity="many"), DECLINE + agreement(quantity=1), "<think>" + DECLINE]
    return rng.choice(junk) if rng.random() < 0.4 else rng.choice([load("random"), SCRIPTED])(observation)


def listener(observation):
    """In apple-crates: small talk, a question, an offer. It records what it can tell from what it has heard."""
    heard = " ".join(turn["text"] for turn in observation["turns"] if turn["agent"] == "player_1")
    quantity = 12 if "16" in heard else 5 if "6" in heard else 8
    if observation["phase"] == "record":
        return agreement(quantity=quantity)
    script = ["Hello.", "What range works for you?", f"How about {quantity} crates?", "Thank you. [done]"]
    return script[len(observation["turns"]) // 2]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    interface=st.sampled_from(["text", "acts"]),
    agent=st.sampled_from(AGENTS),
    seed=st.integers(0, 10**6),
    max_turns=st.integers(0, 12),
    beta=st.sampled_from([0, 0.1, 3]),
    gamma=st.sampled_from([1, 1, 0.9]),
)
def test_shaped_rewards_add_up_to_r_and_leave_the_talk_alone(interface, agent, seed, max_turns, beta, gamma):
    numeric = for_one(erratic, salt=seed)
    policy, partner = (garbling, RETICENT if seed % 2 else garbling) if interface == "text" else (numeric, numeric)
    env = social_envs.make("hico/all", interface=interface, max_turns=max_turns)
    _, plain, _ = play(env, policy, partner, agent, seed)
    episode = env.episode

    shaped = ProbeShaping(env, policy, partner, agent, beta=beta, gamma=gamma)
    rewards, info, others = play(shaped, policy, partner, agent, seed)
    assert env.episode == episode
    assert info["outcome"] == plain["outcome"]
    assert others == plain["outcome"]["reward"]
    assert sum(r * gamma**t for t, r in enumerate(rewards)) == pytest.approx(others * gamma ** (len(rewards) - 1))
    assert [turn["reward"] for turn in info["shaping"]["turns"]] == rewards[:-1]
    assert info["shaping"]["return"] == pytest.approx(sum(rewards))


@pytest.mark.parametrize("world", [0, 1])
def test_the_question_that_draws_out_the_deciding_fact_gets_the_credit(world):
    rewards, info, _ = play(ProbeShaping(example(), listener, RETICENT), listener, RETICENT, world=world)
    assert rewards == pytest.approx([0, 0.35, 0, 0, 0.65])
    greeting, question, *_ = json.loads(json.dumps(info))["shaping"]["turns"]
    assert (greeting["gate"], greeting["matrix"], greeting["potential"]) == (False, [[0, 0], [0, 0]], 0)
    assert (question["turn"], question["gate"], question["matrix"]) == (2, True, [[1, 0], [0, 1]])
    assert {question["probe"], question["twin_probe"]} == {agreement(quantity=5), agreement(quantity=12)}


def test_the_holders_gate_is_open_from_the_start():
    _, info, _ = play(ProbeShaping(example(), SCRIPTED, RETICENT, "player_1"), SCRIPTED, RETICENT, "player_1")
    assert all(turn["gate"] for turn in info["shaping"]["turns"])


def test_no_twin_is_played_without_beta_and_no_twin_is_judged_with_it():
    calls = []

    def judge(observation):
        calls.append(observation)
        return '{"violations": []}'

    rewards, _, _ = play(ProbeShaping(example(), listener, None, beta=0), listener, RETICENT)
    assert rewards == pytest.approx([0, 0.25, 0, 0, 0.75])
    play(ProbeShaping(example(judge=judge), listener, RETICENT), listener, RETICENT)
    assert len(calls) == 1


def test_an_annotator_can_take_the_readers_place():
    prompts = []

    async def slow_to_see_it(observation):
        prompts.append(observation["messages"][-1]["content"])
        return f"```json\n{json.dumps({'turn': 3 if len(observation['turns']) > 4 else None})}\n```"

    env = ProbeShaping(example(), listener, RETICENT, gate=Annotator(slow_to_see_it))
    rewards, _, _ = play(env, listener, RETICENT, world=0)
    assert rewards == pytest.approx([0, 0.25, 0.10, 0, 0.65])
    assert len(prompts) == 6  # in each talk, until it says yes
    assert "only from 3 crates" in prompts[0] and "only from 11 crates" in prompts[0]


@pytest.mark.parametrize("answer", ["Probably.", '{"turn": 0}', '{"turn": 99}'])
def test_an_annotator_without_a_usable_answer_raises(answer):
    with pytest.raises(social_envs.JudgeError):
        play(ProbeShaping(example(), listener, RETICENT, gate=Annotator(lambda _: answer)), listener, RETICENT)


@pytest.mark.parametrize(("replace", "last"), [(False, 1.0), (True, 0.0)])
def test_dense_reward_is_added_to_the_final_reward_or_replaces_it(replace, last):
    env = DenseReward(example(), lambda _, utterance: float("?" in utterance), weight=0.5, replace=replace)
    rewards, info, others = play(env, listener, RETICENT)
    assert rewards == [0, 0.5, 0.5, 0, last]
    assert others == info["outcome"]["reward"] == 1.0
    assert [turn["score"] for turn in info["dense_reward"]["turns"]] == [0, 1, 1, 0]


def test_the_reward_model_sees_english_on_acts_and_never_reasoning_or_silence():
    seen = []

    def model(observation, utterance):
        seen.append((len(observation["turns"]), utterance))
        return 1.0

    env = DenseReward(example(interface="acts"), model)
    env.reset(seed=0)
    for action in (0, "Hello.", "<think>secret</think>Fine.", "Yes?", ""):
        env.step(action)
    assert seen == [(0, env.episode.turns[0].text), (2, "Fine.")]


@pytest.mark.parametrize("score", [float("nan"), None, "7"])
def test_a_score_that_is_no_finite_number_raises(score):
    with pytest.raises(social_envs.JudgeError):
        play(DenseReward(example(), lambda *_: score), listener, RETICENT)


@pytest.mark.parametrize("dense_inside", [False, True])
def test_the_wrappers_stack_in_either_order_and_forget_an_unfinished_game(dense_inside):
    layers = [
        lambda env: ProbeShaping(env, listener, RETICENT),
        lambda env: DenseReward(env, lambda *_: 1, replace=True),
    ]
    env = SingleAgent(layers[not dense_inside](layers[dense_inside](example())), RETICENT)
    for steps in (3, 5):
        observation, rewards = env.reset(seed=0)[0], []
        for _ in range(steps):
            observation, reward, _, _, info = env.step(listener(observation))
            rewards.append(reward)
    assert rewards == pytest.approx([1, 1.35, 1, 1, -0.35])
    assert info.keys() == {"outcome", "shaping", "dense_reward"}
    assert len(info["shaping"]["turns"]) == len(info["dense_reward"]["turns"]) == 4


@pytest.mark.filterwarnings(
    "error",
    "ignore:Action space for each agent probably should be",
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each",
    "ignore:.*Not able to test alternative render modes",
)
@pytest.mark.parametrize("interface", ["text", "acts"])
@pytest.mark.parametrize("agent", AGENTS)
def test_wrapped_envs_pass_pettingzoos_and_gymnasiums_checks(interface, agent):
    def wrapped():
        policy = SCRIPTED if interface == "text" else for_one(erratic)
        env = ProbeShaping(social_envs.make("hico/all", interface=interface), policy, RETICENT, agent)
        return DenseReward(env, lambda _, utterance: len(utterance) / 70, agent)

    api_test(wrapped(), num_cycles=60)
    seed_test(wrapped, num_cycles=30)
    check_env(SingleAgent(wrapped(), RETICENT, agent))


@pytest.mark.parametrize(
    ("wrong_use", "way_out"),
    [
        (lambda: ProbeShaping(social_envs.make_single("hico/all"), SCRIPTED, RETICENT), "Put SingleAgent last"),
        (lambda: ProbeShaping(example(), "scriptd", RETICENT), "Did you mean 'scripted'"),
        (lambda: ProbeShaping(example(), SCRIPTED, RETICENT, agent="player0"), "Did you mean"),
        (lambda: ProbeShaping(example(), SCRIPTED, RETICENT, gamma=0), "the learner's discount"),
        (lambda: DenseReward(example(), print, weight=float("inf")), "finite number"),
    ],
)
def test_wrong_use_names_the_way_out(wrong_use, way_out):
    with pytest.raises(social_envs.UsageError, match=way_out):
        wrong_use()


def test_after_a_failed_step_the_learner_never_moves_in_the_partners_seat():
    def failing(observation):
        raise social_envs.PolicyError("down")

    env = social_envs.make_single("hico/bounded-quantity", partner=failing)
    env.reset(seed=0)
    with pytest.raises(social_envs.PolicyError):
        env.step("Hello.")
    with pytest.raises(social_envs.UsageError, match="reset"):
        env.step("Hello.")


def test_a_reward_that_failed_ends_the_episode_instead_of_being_skipped():
    env = DenseReward(social_envs.make("hico/bounded-quantity"), lambda observation, utterance: float("nan"))
    env.reset(seed=0)
    with pytest.raises(social_envs.JudgeError):
        env.step("Hello.")
    with pytest.raises(social_envs.UsageError, match="reset"):
        env.step("Hello.")


def test_one_player_gets_each_kind_of_wrapper_once():
    env = DenseReward(social_envs.make("hico/bounded-quantity"), lambda observation, utterance: 0.0, replace=True)
    with pytest.raises(social_envs.UsageError, match="already"):
        DenseReward(ProbeShaping(env, "scripted", "scripted:reticent"), lambda observation, utterance: 0.0)


@pytest.mark.parametrize("answer", [None, 999, -1])
def test_a_probe_outside_the_action_space_is_right_nowhere(answer):
    shaped = ProbeShaping(social_envs.make("hico/bounded-quantity", interface="acts"), lambda _: answer, None, beta=0)
    env = SingleAgent(shaped, "scripted:reticent")
    env.reset(seed=0)
    assert env.step(0)[1] == 0
