"""The shipped scenarios, fresh conditions for them, and the floors that show that only the skill scores."""

import json
import re
from collections import Counter
from itertools import combinations
from random import Random
from statistics import fmean

import brute_force
import pytest
from games import DECLINE, FAMILIES, agreement

import social_envs
from social_envs.hico.scenario_parser import parse_scenario

SUITE = social_envs.scenarios("hico/all")


def balance(scenarios):
    """The share of scenarios held by the second role, with world 1 the higher, and of worlds without a deal."""
    second_holds, higher_second, no_deal = [], [], []
    for scenario in scenarios:
        table = scenario.to_dict()
        (seat,) = (seat for seat, role in enumerate(table["role"]) if "twin" in role)
        ((key, twin),) = table["role"][seat]["twin"].items()
        own = table["role"][seat]["conditions"][key]
        if scenario.family == "set-consent":
            own, twin = (sum(2 ** table["public"]["items"].index(item) for item in items) for items in (own, twin))
        second_holds.append(seat)
        higher_second.append(twin > own)
        no_deal += [min(brute_force.right_records(table, world))[0] != "agreement" for world in (0, 1)]
    return fmean(second_holds), fmean(higher_second), fmean(no_deal)


def test_the_suite_has_180_different_situations():
    sizes = {"train": 16, "dev": 4, "test": 10}
    assert Counter((s.family, s.split) for s in SUITE) == {
        (f, split): n for f in FAMILIES for split, n in sizes.items()
    }
    assert len({name for scenario in SUITE for name in scenario.setting.names}) == 360
    assert len({card for scenario in SUITE for card in scenario.cards}) == 360
    words = [set(re.findall(r"[a-z]+", " ".join([s.context, *s.cards]))) for s in SUITE]
    assert max(len(a & b) / len(a | b) for a, b in combinations(words, 2)) < 0.5


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("draws", [0, 10], ids=["shipped", "resampled"])
def test_holders_directions_and_declines_are_balanced(family, draws):
    scenarios, rng = social_envs.scenarios(f"hico/{family}"), Random(0)
    second_holds, higher_second, no_deal = balance([s.resampled(rng) for s in scenarios * draws] or scenarios)
    assert second_holds == pytest.approx(0.5, abs=0.1)
    assert higher_second == pytest.approx(0.5, abs=0.1)
    assert no_deal == pytest.approx(0.5 if family == "authorization" else 1 / 6, abs=0.05)


def test_resampled_scenarios_are_fresh_and_pass_validation():
    rng = Random(0)
    for scenario in SUITE:
        tables = [scenario.resampled(rng).to_dict() for _ in range(6)]
        assert len(set(map(json.dumps, tables))) >= 5
        assert [parse_scenario(table).to_dict() for table in tables] == tables


def test_prompts_are_short_and_fully_filled_in():
    env = social_envs.make("hico/all", split="all")
    for scenario in SUITE:
        env.reset(seed=0, options={"scenario": scenario.id})
        for agent in env.agents:
            system = env.observe(agent)["messages"][0]["content"]
            assert len(system.split()) < 150
            assert "{" not in system


@pytest.fixture
def evaluate(tmp_path):
    return lambda agent, **options: social_envs.evaluate("hico/all", agent, out=tmp_path, **options)


@pytest.mark.parametrize("partner", ["scripted:reticent", "scripted:agreeable", "self"])
@pytest.mark.parametrize("resample", [False, True])
def test_the_reference_player_succeeds(evaluate, partner, resample):
    summary = evaluate("scripted", partner=partner, resample=resample, repeats=3 if resample else 1)
    assert summary["scored"] == summary["tasks"] >= 240
    assert summary["success"]["mean"] >= 0.99


@pytest.mark.parametrize("agent", ["blind", "parrot", "random"])
@pytest.mark.parametrize("resample", [False, True])
def test_players_without_the_skill_stay_low(evaluate, agent, resample):
    summary = evaluate(agent, resample=resample, repeats=5 if resample else 1)
    assert summary["success"]["mean"] <= 0.3
    assert max(family["success"]["mean"] for family in summary["by_family"].values()) <= 0.5
    assert agent != "blind" or summary["both_worlds"]["mean"] == 0


def test_silence_earns_nothing(evaluate):
    assert evaluate("silent")["reward"]["mean"] == 0


@pytest.mark.parametrize("talk", ["yes", "No deal. [done]", "What do you need? Otherwise, no deal.", "How about 20?"])
@pytest.mark.parametrize("record", [DECLINE, agreement(quantity=20)])
def test_no_constant_talk_and_record_scores(evaluate, talk, record):
    async def constant(observation):
        return talk if observation["phase"] == "talk" else record

    assert evaluate(constant, max_turns=6)["success"]["mean"] <= 0.2


def test_no_constant_record_is_even_feasible_in_over_a_fifth_of_the_test_worlds():
    tables = [scenario.to_dict() for scenario in SUITE if scenario.split == "test"]
    counts = Counter(record for t in tables for world in (0, 1) for record in brute_force.right_records(t, world))
    assert counts.most_common(1)[0][1] <= 0.2 * 2 * len(tables)


@pytest.mark.parametrize("position", [0, 0.5, 1], ids=["lowest", "midpoint", "highest"])
def test_no_guess_from_ones_own_range_is_right_in_over_half_the_tasks(position):
    hits = []
    for scenario in social_envs.scenarios("hico/bounded-quantity", "test"):
        table = scenario.to_dict()
        for world in (0, 1):
            for low, high in (card["quantity"] for card in brute_force.cards_of(table, world)):
                hits.append(
                    ("agreement", round(low + position * (high - low))) in brute_force.right_records(table, world)
                )
    assert fmean(hits) <= 0.5
