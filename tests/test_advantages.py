"""Each method's credit, against values worked by hand from the papers' equations."""

from types import SimpleNamespace

import numpy as np
import pytest

from social_envs.credit import TurnCredit
from social_envs.credit.advantages import gae
from social_envs.training import Dialogue
from social_envs.training.methods import METHODS

GROUP_METHODS = ("grpo", "dr-grpo", "gigpo", "graphgpo", "sotopia-rl")


def dialogue(reward, prompts="a", potentials=()):
    """It has one output for each letter, which stands for that output's prompt."""
    outputs = [SimpleNamespace(prompt_ids=[ord(prompt)]) for prompt in prompts]
    turns = [TurnCredit([], True, 0, potential) for potential in potentials]
    rewards = [*[0.0] * (len(outputs) - 1), reward][: len(outputs)]
    return Dialogue(outputs, rewards, {"role": 0, "outcome": {"success": reward == 1}}, turn_credits=turns)


def credits(method, *group):
    return [list(numbers) for numbers in METHODS[method].credit(group)]


def about(*rows):
    return [pytest.approx(row, abs=1e-4) for row in rows]


def test_gae_discounts_later_surprises_by_lambda():
    # The surprises are 0.4 - 0.5, 0.7 - 0.4 and 1 - 0.7. Then 0.3 + 0.95 * 0.3 = 0.585, and -0.1 + 0.95 * 0.585.
    assert gae([0, 0, 1], [0.5, 0.4, 0.7], 0.95) == pytest.approx([0.45575, 0.585, 0.3])
    assert gae([0.25, 0, 0.75], [0.5, 0.4, 0.7], 1.0) == pytest.approx([0.5, 0.35, 0.05])  # the return less the value


def test_ppo_pays_at_the_end_and_pacpo_where_the_potential_rose():
    talk = dialogue(1.0, "abc", potentials=[0.25, 0.35])
    assert credits("ppo", talk) == [[0, 0, 1]]
    assert credits("pacpo", talk) == about([0.25, 0.10, 0.65])
    assert credits("pacpo", dialogue(0.2, "abc", potentials=[-0.1, 0.35])) == about([-0.1, 0.45, -0.15])


def test_without_a_record_the_last_message_takes_the_potential_back():
    assert credits("pacpo", dialogue(1.0, "ab", potentials=[0.25, 0.35])) == about([0.25, 0.75])


def test_grpo_divides_by_the_sample_deviation_and_dr_grpo_does_not():
    group = dialogue(1.0, "ab"), dialogue(0.2), dialogue(0.0), dialogue(0.0)  # mean 0.3, variance 0.68 / 3
    assert credits("dr-grpo", *group) == about([0.7, 0.7], [-0.1], [-0.3], [-0.3])
    assert credits("grpo", *group) == about([1.4703, 1.4703], [-0.2100], [-0.6301], [-0.6301])


def test_single_turn_grpo_gives_the_published_example():
    group = map(dialogue, (0.2, 0.4, 0.6, 0.8))
    assert credits("sotopia-rl", *group) == about([-1.1614], [-0.3871], [0.3871], [1.1614])


def test_gigpo_adds_each_steps_standing_among_those_with_its_prompt():
    # Once a step, the rewards are 1 1 1 1 1 0 0: mean 5/7, deviation 0.48795, so +0.58554 and -1.46385.
    # At a, the returns are 0.95, 0.9025 and 0: mean 0.6175, deviation 0.53530, so 0.62115, 0.53241 and -1.15356.
    # At b they are 1 and 0, so ±0.70711. The steps at c and d are alone.
    group = dialogue(1.0, "ab"), dialogue(1.0, "acd"), dialogue(0.0, "ab")
    assert credits("gigpo", *group) == about([1.20669, 1.29265], [1.11795, 0.58554, 0.58554], [-2.61741, -2.17096])


def test_graphgpo_credits_a_step_towards_success_even_in_a_dialogue_that_failed():
    # Once a step, the rewards are 1 1 0 0 0 0: mean 1/3, deviation 0.51640, so +1.29099 and -0.64550.
    # b is 1 from success and a is 2, so c counts as 3. At a, the scores are 1, 1 and 0.01: 0.57735 twice, and -1.15470.
    # At b they are 10 and 0.01, so ±0.70711.
    group = dialogue(1.0, "ab"), dialogue(0.0, "ab"), dialogue(0.0, "ac")
    assert credits("graphgpo", *group) == about([1.86834, 1.99810], [-0.06815, -1.35261], [-1.80020, -0.64550])


def test_graphgpo_puts_the_unreachable_one_step_beyond_the_farthest():
    # From a, the next nodes are 0, 1 and (1 + 1) from success. 10, 1 and 0.1 have mean 3.7 and deviation 5.47449.
    # Once a step, the rewards are 1 1 1 0: +0.5 and -1.5.
    group = dialogue(1.0, "a"), dialogue(1.0, "ab"), dialogue(0.0, "a")
    assert credits("graphgpo", *group) == about([1.65079], [0.00680, 0.5], [-2.15760])


@pytest.mark.parametrize("method", GROUP_METHODS)
@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("reward", [0.0, 0.1, 1.0])  # the mean of three times 0.1 isn't 0.1 in floating point
def test_equal_rewards_give_exactly_zero(method, size, reward):
    assert credits(method, *[dialogue(reward, "ab")] * size) == [[0, 0]] * size


@pytest.mark.parametrize("method", GROUP_METHODS)
def test_among_equal_rewards_only_a_step_level_method_favours_anything_and_that_is_the_shorter_way(method):
    first = 0.70711 if method in ("gigpo", "graphgpo") else 0  # two steps with one prompt, standardised
    assert credits(method, dialogue(1.0, "ab"), dialogue(1.0, "acd")) == about([first, 0], [-first, 0, 0])
    assert credits(method, dialogue(0.0, "ab"), dialogue(0.0, "acd")) == [[0, 0], [0, 0, 0]]


@pytest.mark.parametrize("method", METHODS)
def test_a_dialogue_that_ended_before_the_learner_spoke_gets_no_credit(method):
    spoken, unspoken = credits(method, dialogue(1.0, "ab", potentials=[0.25]), dialogue(0.0, ""))
    assert np.isfinite(spoken).all() and unspoken == []


@pytest.mark.parametrize(("role", "won"), [(0, False), (1, True)])
def test_where_success_is_each_players_own_a_dialogue_has_the_learners(role, won):
    episode = {"role": role, "outcome": {"success": {"player_0": False, "player_1": True}}}
    assert Dialogue([], [], episode).succeeded is won
