"""Nothing private reaches the other player."""

import json
from dataclasses import replace
from random import Random

import pytest
from games import AGENTS, FAMILIES, agreement, example, finish

import social_envs
from social_envs.core.view import observe
from social_envs.hico.game import Task

TALK = ["What do you need?", "", "How about 5, at 10:00?", "No.", "Yes. [done]", "Goodbye."]


def everything_seen(env, agent, actions):
    """One player's observation and info before each action, and its last observation, as bytes."""
    seen = []
    for action in actions:
        seen.append([env.observe(agent), env.infos[agent], env.rewards[agent]])
        env.step(action)
    assert env.terminations[agent]
    return json.dumps([*seen, env.observe(agent)]).encode()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("resample", [False, True])
def test_the_seeker_sees_the_same_bytes_in_both_worlds(family, resample):
    env = social_envs.make(f"hico/{family}", split="all", resample=resample)
    for seed, scenario in enumerate(social_envs.scenarios(f"hico/{family}")):
        views = {}
        for world in (0, 1):
            for agent in AGENTS:
                env.reset(seed=seed, options={"scenario": scenario.id, "world": world})
                views[agent, world] = everything_seen(env, agent, [*TALK, "first record", "second record"])
        holder = env.infos["player_0"]["outcome"]["holder"]
        for agent in AGENTS:
            assert (views[agent, 0] == views[agent, 1]) == (agent != holder)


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


def test_the_second_recorder_does_not_see_the_first_record():
    env = example(max_turns=2, render_mode="ansi")
    for action in ["Hello.", "Hello.", agreement(quantity=987654)]:
        env.step(action)
    assert "987654" not in json.dumps([env.observe("player_1"), env.infos["player_1"], env.render()])


def test_reveal_shows_both_cards():
    assert "you have 6 left" not in json.dumps(example().observe("player_0"))
    assert "you have 6 left" in example(reveal=True).observe("player_0")["messages"][0]["content"]


@pytest.mark.parametrize("moves_before_reset", range(8))
def test_nothing_survives_a_reset(moves_before_reset):
    used, new = (social_envs.make("hico/all", resample=True) for _ in range(2))
    used.reset(seed=9)
    for action in ["", "How about 5? [done]", "Yes.", "{}", "{}", None, None][:moves_before_reset]:
        used.step(action)
    for env in (used, new):
        env.reset(seed=1)
    assert used.last() == new.last()
    assert finish(used, "scripted", "random") == finish(new, "scripted", "random")
    assert used.last() == new.last()
