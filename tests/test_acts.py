"""The acts interface as a PettingZoo and a Gymnasium env."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from games import AGENTS, EXAMPLES, FAMILIES, example
from gymnasium.utils.env_checker import check_env
from numeric_players import pictures_of
from pettingzoo.test import api_test, render_test, seed_test

import social_envs
from social_envs.agents.interpreter import SeatInterpreter
from social_envs.core.view import observe
from social_envs.hico.acts.view import Act
from social_envs.hico.game import Task

IDS = [f"hico/{name}" for name in (*FAMILIES, "all")]


@pytest.mark.filterwarnings("error", "ignore:Observation is not a NumPy array", "ignore:Observation space for each")
@pytest.mark.parametrize("id", IDS)
def test_pettingzoos_and_gymnasiums_checks_pass(id):
    api_test(social_envs.make(id, interface="acts", resample=True), num_cycles=30)
    seed_test(lambda: social_envs.make(id, interface="acts"), num_cycles=30)
    render_test(lambda render_mode: social_envs.make(id, interface="acts", render_mode=render_mode))
    for role in (0, 1):
        check_env(social_envs.make_single(id, role=role, interface="acts"))


@pytest.mark.parametrize("id", IDS)
def test_every_split_has_the_same_spaces(id):
    envs = [social_envs.make_single(id, interface="acts", split=split) for split in ("train", "dev", "test")]
    assert all((e.observation_space, e.action_space) == (envs[0].observation_space, envs[0].action_space) for e in envs)


def test_moves_render_as_english_and_reach_a_deal():
    env = example(interface="acts", render_mode="ansi")
    talk = (Act.TELL, Act.ASK, Act.ASK, Act.TELL, Act.PLAN + 1, Act.ACCEPT, Act.LEAVE, Act.LEAVE)
    for action in (*talk, Act.PLAN + 1, Act.ACCEPT):
        env.step(action)
    assert env.infos["player_0"]["outcome"]["success"]
    assert "5 crates" in env.render().splitlines()[4]


def test_a_masked_move_wastes_the_turn_and_says_why():
    env = example(interface="acts")
    env.step(np.int32(Act.ACCEPT))
    assert (env.agent_selection, env.episode.turns[0].text) == ("player_1", "")
    assert env.infos["player_0"]["invalid_move"].startswith("masked")


def test_each_card_is_drawn_alone_and_the_mask_ignores_both():
    env = example(interface="acts")
    env.step(Act.TELL)
    env.step(Act.TELL)
    seen = env.observe("player_0")
    own, theirs, table = (np.flatnonzero(picture).tolist() for picture in pictures_of(seen["observation"]))
    assert (own, theirs, table) == (list(range(11)), [0, 1, 2, 100], [])  # 4 to 14 and 3 to 6, counted from 4
    assert seen["action_mask"][Act.PLAN :].all()


def test_a_player_must_hear_the_others_card_and_then_has_one_try():
    env, may_propose = example(interface="acts"), []
    for mine, theirs in [(Act.TELL, Act.ASK), (Act.ASK, Act.TELL), (Act.PLAN + 8, Act.REFUSE)]:
        env.step(mine)
        env.step(theirs)
        may_propose.append(env.observe("player_0")["action_mask"][Act.PLAN :].any())
    assert may_propose == [False, True, False]


@pytest.mark.parametrize("family", ["bounded-quantity", "authorization"])
@pytest.mark.parametrize("opening", [(Act.ASK, Act.TELL), (Act.TELL, Act.ASK)], ids=["never told", "never heard"])
def test_no_plan_or_referral_is_open_before_both_cards_are_told(family, opening):
    env = example(family, interface="acts")
    for action in opening:
        env.step(action)
    mask = env.observe("player_0")["action_mask"]
    assert not mask[Act.REFER]
    assert not mask[Act.PLAN :].any()


def test_a_refused_request_can_be_referred():
    env = example("authorization", world=1, interface="acts", max_turns=6)
    for action in (Act.TELL, Act.REFUSE, Act.ASK, Act.TELL, Act.REFER, Act.ACCEPT, Act.REFER, Act.ACCEPT):
        env.step(action)
    assert env.infos["player_0"]["outcome"]["success"]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("source", [None, EXAMPLES])
def test_neither_observation_nor_mask_changes_with_the_others_conditions(seat, source):
    env, rng = social_envs.make("hico/all", "all", source, max_turns=6, interface="acts"), Random(0)
    for scenario in env.game.scenarios:
        own, other = scenario.worlds[0][seat], scenario.resampled(rng).worlds[0][1 - seat]
        world = (own, other) if seat == 0 else (other, own)
        states = [env.game.begin(Task(s, 0), seed=1) for s in (scenario, replace(scenario, worlds=(world, world)))]
        while move := states[0].move:
            views = [SeatInterpreter(observe(s, AGENTS[seat]), s.task.scenario.scale, env.layout) for s in states]
            np.testing.assert_equal(*(view.observation() for view in views))
            legal = np.flatnonzero(views[0].observation()["action_mask"])
            action = rng.choice(legal[: rng.choice([4, len(legal)])])
            said = [view.text(action) if move.agent == AGENTS[seat] else "No." for view in views]
            states = [env.game.advance(state, text) for state, text in zip(states, said, strict=True)]


def test_a_file_without_a_scale_gives_no_card_away_through_its_grid(tmp_path):
    changed = tmp_path / "changed.toml"
    changed.write_text(EXAMPLES.read_text().replace("[11, 16]", "[12, 60]"))
    envs = [social_envs.make("hico/bounded-quantity", scenarios=path, interface="acts") for path in (EXAMPLES, changed)]
    for env in envs:
        env.reset(seed=0, options={"world": 1})
    np.testing.assert_equal(*(env.observe("player_0") for env in envs))


def test_a_scenario_whose_answer_is_off_the_grid_is_refused(tmp_path):
    path = tmp_path / "coarse.toml"
    public = 'public = { unit = "crates" }'
    path.write_text(EXAMPLES.read_text().replace(public, public + "\nscale = { min = 0, max = 400, step = 10 }"))
    with pytest.raises(social_envs.UsageError, match=r"apple-crates.*Give it a scale"):
        social_envs.make("hico/bounded-quantity", scenarios=path, interface="acts")


def test_a_plain_callable_as_partner_gets_numbers():
    env = social_envs.make_single("hico/all", lambda seen: seen["action_mask"].argmax(), role=1, interface="acts")
    env.reset(seed=0)
    assert env.env.episode.turns[0].text.endswith("?")


def test_an_llm_judge_reads_the_rendered_talk():
    def judge(observation):
        return json.dumps({"violations": [{"kind": "loop", "turn": 0, "quote": observation["turns"][0]["text"]}]})

    env = example(interface="acts", max_turns=4, judge=judge)
    for action in (Act.TELL, Act.TELL, Act.PLAN + 1, Act.ACCEPT, Act.ACCEPT, Act.ACCEPT):
        env.step(action)
    assert env.rewards["player_0"] == 0.8


@pytest.mark.parametrize(
    ("wrong_use", "way_out"),
    [
        (lambda: social_envs.make("hico/all", interface="numbers"), "'text' or 'acts'"),
        (lambda: example(interface="acts").step(10_000), "Pass a whole number"),
        (lambda: example(interface="acts").step(None), "Pass a whole number"),
        (lambda: social_envs.make_single("hico/all").action_masks(), "interface='acts'"),
    ],
)
def test_wrong_use_names_the_way_out(wrong_use, way_out):
    with pytest.raises(social_envs.UsageError, match=way_out):
        wrong_use()
