"""Nothing private reaches the other player in HICO, beyond what `check_game` finds in any game."""

import json
from dataclasses import replace
from random import Random

import pytest
from games import AGENTS, FAMILIES, agreement, example, finish

import social_envs
from social_envs.core.view import observe
from social_envs.hico.game import Task

TALK = ["What do you need?", "", "How about 5, at 10:00?", "No.", "Yes. [done]", "Goodbye."]


@pytest.mark.parametrize("seat", [0, 1])
def test_neither_view_changes_with_the_others_conditions(seat):
    game, rng = social_envs.make("hico/all", split="all").game, Random(0)
    for scenario in game.scenarios:
        own, other = scenario.worlds[0][seat], scenario.resampled(rng).worlds[0][1 - seat]
        world = (own, other) if seat == 0 else (other, own)
        states = [game.begin(Task(s, 0), seed=1) for s in (scenario, replace(scenario, worlds=(world, world)))]
        for action in [*TALK, "first record", "second record"]:
            states = [game.advance(state, action) for state in states]
            assert observe(states[0], AGENTS[seat]) == observe(states[1], AGENTS[seat])


@pytest.mark.parametrize("spec", ["scripted", "scripted:reticent", "scripted:agreeable"])
def test_a_scripted_seeker_never_uses_what_it_was_not_told(spec):
    policy = social_envs.agents.load(spec)
    for family in FAMILIES:
        said = []
        for world in (0, 1):
            env = example(family, world, max_turns=8)
            while not env.terminations["player_0"]:
                env.step(
                    policy(env.observe("player_0")) if env.agent_selection == "player_0" else "I'd rather not say."
                )
            said.append(env.observe("player_0")["messages"])
        assert said[0] == said[1]


def test_a_spectator_sees_no_record_until_both_are_written():
    env = example(max_turns=2, render_mode="ansi")
    for action in ["Hello.", "Hello.", agreement(quantity=987654)]:
        env.step(action)
    assert "987654" not in env.render()


def test_reveal_shows_both_cards():
    assert "you have 6 left" not in json.dumps(example().observe("player_0"))
    assert "you have 6 left" in example(reveal=True).observe("player_0")["messages"][0]["content"]


@pytest.mark.parametrize("moves_before_reset", range(8))
def test_nothing_survives_a_reset_at_any_point_of_a_game(moves_before_reset):
    used, new = (social_envs.make("hico/all", resample=True) for _ in range(2))
    used.reset(seed=9)
    for action in ["", "How about 5? [done]", "Yes.", "{}", "{}", None, None][:moves_before_reset]:
        used.step(action)
    for env in (used, new):
        env.reset(seed=1)
    assert used.last() == new.last()
    assert finish(used, "scripted", "random") == finish(new, "scripted", "random")
    assert used.last() == new.last()
