"""CaSiNo's programmed players, and the game under the wrappers and the commands."""

import json
import subprocess
import sys
from itertools import product

import pytest

import social_envs
from social_envs.agents import load
from social_envs.agents.casino_player import ENOUGH
from social_envs.casino.game import Task
from social_envs.casino.reader import read
from social_envs.casino.rules import ANY_VALUES, best_plans, points, ranked
from social_envs.core.state import AGENTS
from social_envs.core.view import observe
from social_envs.wrappers import ProbeShaping

ID = "casino/negotiation"
GAME = social_envs.make(ID).game
EVERY_WORLD = list({Task(scenario, 0).values: Task(scenario, 0) for scenario in GAME.scenarios}.values())
SEEKS_FIRST = next(scenario for scenario in GAME.scenarios if scenario.holder == 1)
OFFER = "I take 3 food and 1 water, and you take the rest."


def play(game, task, *specs):
    state, players = game.begin(task, seed=1), dict(zip(AGENTS, map(load, specs), strict=True))
    while state.move:
        state = game.advance(state, players[state.move.agent](observe(state, state.move.agent)))
    return game.score(state)


def replies(*messages, partner="scripted:reticent", world=0):
    """The state after these messages from the first seat, each with the partner's answer."""
    state = GAME.begin(Task(SEEKS_FIRST, world), seed=0)
    for message in messages:
        state = GAME.advance(state, message)
        state = GAME.advance(state, load(partner)(observe(state, "player_1")))
    return state


@pytest.mark.parametrize("partner", ["scripted:reticent", "scripted:agreeable", "scripted"])
@pytest.mark.parametrize("options", [{}, {"reveal": True}], ids=str)
def test_scripted_finds_the_best_deal_in_every_world_and_either_seat(partner, options):
    game = social_envs.make(ID, **options).game
    for task, seats in product(EVERY_WORLD, [("scripted", partner), (partner, "scripted")]):
        outcome = play(game, task, *seats)
        assert outcome["success"] and not outcome["invalid_moves"]


def test_with_both_cards_shown_scripted_needs_no_talk():
    game = social_envs.make(ID, reveal=True, max_turns=0).game
    assert all(play(game, task, "scripted", "scripted")["success"] for task in EVERY_WORLD)


@pytest.mark.parametrize("spec", ["blind", "parrot", "random", "silent", "scripted:reticent"])
def test_the_floors_stay_at_half_or_below(spec, tmp_path):
    run = social_envs.evaluate(ID, spec, split="dev", out=tmp_path)
    assert run["scored"] == 120
    assert max(run[side]["success"]["mean"] for side in ("seekers", "holders")) <= 0.5
    assert run["both_worlds"]["mean"] == 0


def test_a_yes_tells_nothing_since_every_plan_worth_trying_gets_one():
    for own in ANY_VALUES:
        worth_trying = {plan for other in ANY_VALUES for plan in best_plans((own, other))}
        assert all(points((own, other), plan)[1] >= ENOUGH for plan in worth_trying for other in ANY_VALUES)


def test_a_yes_is_final_only_for_someone_who_never_asked():
    assert replies(OFFER).turns[-1].closes
    state = replies("What do you need?", OFFER, "Or rather: I take 3 food, no water and 1 firewood.")
    assert not any(turn.closes for turn in state.turns)
    assert read(state.turns[-1].text, 1).offer == (3, 0, 1)


def test_the_partner_tells_its_priorities_only_when_asked_and_never_offers():
    state = replies("Hello!", "I need water most.", "What would you propose?", "Which items matter most to you?")
    readings = [read(turn.text, 1) for turn in state.turns[1::2]]
    assert [reading.tells for reading in readings] == [ANY_VALUES] * 3 + [{state.task.values[1]}]
    assert not any(reading.units for reading in readings)


def test_the_partner_asks_again_until_it_has_a_whole_plan():
    state = replies("How about 2 food and 2 water?", "I take 3 food and 1 water.", "You can have all the firewood.")
    unsure, missing, accepted = (turn.text for turn in state.turns[1::2])
    assert "whole plan" in unsure or "part of a plan" in unsure
    assert "firewood" in missing and missing.endswith("?")
    assert read(accepted, 1).offer == (3, 1, 0)


def test_only_the_agreeable_partner_gives_everything_away():
    greedy = "I take 3 food, 3 water and 3 firewood."
    assert read(replies(greedy).turns[-1].text, 1).refuses
    assert read(replies(greedy, partner="scripted:agreeable").turns[-1].text, 1).accepts


@pytest.mark.parametrize("world", [0, 1])
def test_the_difference_is_told_only_by_the_holders_true_word(world):
    assert not GAME.difference_told(replies("I need food most, then water.", OFFER, world=world))
    assert GAME.difference_told(replies("What do you need?", world=world))
    lie = "I need {} most, then {}.".format(*ranked(Task(SEEKS_FIRST, 1 - world).values[1]))
    assert not GAME.difference_told(replies("What do you need?", partner=lambda _: lie, world=world))


@pytest.mark.parametrize("world", [0, 1])
def test_probes_pay_the_turn_whose_plan_fits_its_own_world(world):
    env = ProbeShaping(social_envs.make(ID), "scripted", "scripted:reticent")
    players = dict(zip(AGENTS, map(load, ("scripted", "scripted:reticent")), strict=True))
    env.reset(seed=0, options={"scenario": SEEKS_FIRST.id, "world": world})
    while not env.terminations["player_0"]:
        env.step(players[env.agent_selection](env.observe(env.agent_selection)))
    shaping = env.infos["player_0"]["shaping"]
    asked, offered, _ = shaping["turns"]
    assert (asked["gate"], asked["potential"]) == (True, 0)
    assert (offered["matrix"], offered["reward"]) == ([[1, 0], [0, 1]], pytest.approx(0.35))
    assert shaping["return"] == pytest.approx(1)


@pytest.mark.parametrize("role", [0, 1])
def test_one_learner_gets_the_reward_through_gymnasium(role):
    env, policy, done = social_envs.make_single(ID, role=role), load("scripted"), False
    observation, _ = env.reset(seed=3)
    while not done:
        observation, reward, done, _, info = env.step(policy(observation))
    assert reward == 1 and info["outcome"]["success"]


def test_the_commands_play_evaluate_and_report(tmp_path):
    def command(*arguments):
        done = subprocess.run([sys.executable, "-m", "social_envs", *arguments], capture_output=True, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    assert "firewood" in command("play", ID, "--agent", "scripted")
    assert "nash" in command("eval", ID, "--agent", "blind", "--limit", "4", "--out", "run").lower()
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["agreement"]["mean"] == 1
    assert "camp-" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
