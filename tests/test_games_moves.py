"""Faulty moves, resets and rewards mean the same in CaSiNo, MultiWOZ and SOTOPIA as in HICO."""

import pytest
from games import AGENTS, finish
from stand_in_judge import indifferent_judge

import social_envs
from social_envs import Reply
from social_envs.wrappers import DenseReward, SingleAgent

pytestmark = pytest.mark.parametrize("id", ["casino/negotiation", "multiwoz/recommendation", "sotopia/all"])

MOVES = 'I take 3 food, 1 water and no firewood. I recommend Avalon.\nsearch: north\n{"action_type": "leave"}'


def started(id):
    env = social_envs.make(id, judge=indifferent_judge if id.startswith("sotopia/") else "rules")
    env.reset(seed=0)
    return env


def chat(observation):
    return "Hello."


def views(env):
    return [(env.observe(agent), env.infos[agent]) for agent in AGENTS]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    ("reply", "reason"),
    [(" \n", "empty"), (f"<think>{MOVES}", "empty"), (Reply(MOVES, finish_reason="length"), "cut_off")],
)
def test_a_blank_or_cut_off_reply_is_its_players_invalid_move_and_says_nothing(id, seat, reply, reason):
    env = started(id)
    for move in [*["Hello."] * seat, reply]:
        env.step(move)
    assert env.observe(AGENTS[1 - seat])["turns"][-1] == {"agent": AGENTS[seat], "text": ""}
    (invalid,) = finish(env, chat, chat)["invalid_moves"]
    assert (invalid["agent"], invalid["turn"], invalid["reason"].split(":")[0]) == (AGENTS[seat], seat, reason)


def test_hidden_reasoning_is_neither_shown_nor_taken_as_a_move(id):
    plain, thinking = started(id), started(id)
    plain.step("Hello.")
    thinking.step(f"<think>{MOVES} [done]</think>Hello.")
    assert views(thinking) == views(plain)
    assert finish(thinking, chat, chat) == finish(plain, chat, chat)


def test_a_reset_in_mid_game_leaves_no_speech_offer_or_search(id):
    used, new = started(id), started(id)
    for move in ("search: north", "I take 3 food, 1 water and no firewood. I recommend Avalon.", ""):
        used.step(move)
    used.reset(seed=0)
    assert views(used) == views(new)
    assert finish(used, lambda _: "Yes.", chat) == finish(new, lambda _: "Yes.", chat)


def test_prompts_take_strict_turns_also_after_notices_and_each_reward_comes_once(id):
    env, totals = started(id), dict.fromkeys(AGENTS, 0.0)
    moves = iter(["search: ???", "", *["search: north"] * 9])
    rest = social_envs.agents.load("scripted" if id.startswith("casino/") else lambda _: "Try Avalon or Cotto. [done]")
    for agent in env.agent_iter():
        observation, reward, terminated, _, info = env.last()
        totals[agent] += reward
        roles = [message["role"] for message in observation["messages"]]
        assert terminated or roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        env.step(None if terminated else next(moves, rest(observation)))
    assert totals == env.game.rewards(info["outcome"]) and all(totals.values())


def test_a_reset_in_mid_game_leaves_nothing_in_the_wrappers(id):
    def wrapped():
        dense = DenseReward(started(id), lambda _, said: len(said), "player_0")
        return SingleAgent(dense, chat, "player_0")

    def played(env):
        steps = [env.reset(seed=0), env.step("Yes.")]
        while not steps[-1][2]:
            steps.append(env.step("Yes."))
        return steps

    (used := wrapped()).reset(seed=1)
    used.step("I take 3 food, 1 water and no firewood. I recommend Avalon.")
    assert played(used) == played(wrapped())
