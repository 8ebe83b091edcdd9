import numpy as np
import pytest

import social_envs
from social_envs.evaluation.statistics import Sample, cohens_kappa

TRIALS, RATES, CORRELATIONS = 2000, (0.05, 0.3, 0.5), (0.05, 0.4, 0.9)


def sample_of(rows):
    sample = Sample()
    for scenario, row in enumerate(rows.tolist()):
        for value in row:
            sample.add(scenario, value)
    return sample


def chances(rng, rate, correlation, scenarios):
    """Each scenario's own chance of success, such that two of its tasks have this correlation."""
    weight = 1 / correlation - 1
    return rng.beta(rate * weight, (1 - rate) * weight, (scenarios, 1))


def coverage(scenarios, rate, correlation):
    rng = np.random.default_rng(0)
    runs = (rng.random((scenarios, 4)) < chances(rng, rate, correlation, scenarios) for _ in range(TRIALS))
    intervals = (sample_of(run).proportion() for run in runs)
    return np.mean([interval["low"] <= rate <= interval["high"] for interval in intervals])


def over_the_grid(simulation, scenarios):
    shares = [simulation(scenarios, rate, correlation) for rate in RATES for correlation in CORRELATIONS]
    low, mean, high = min(shares), np.mean(shares), max(shares)
    print(f"{simulation.__name__}, {scenarios} scenarios: {mean:.1%} on average, from {low:.1%} to {high:.1%}")
    return low, mean, high


@pytest.mark.parametrize("scenarios", [10, 60])
def test_intervals_cover_the_truth_about_95_times_in_100(scenarios):
    low, mean, _ = over_the_grid(coverage, scenarios)
    assert low >= 0.93 and 0.94 <= mean <= 0.97


def differences_found(scenarios, rate, correlation, gain=0.0):
    """Two models, each with its own strong and weak scenarios, on top of a difficulty that they share."""
    rng, found = np.random.default_rng(1), 0
    for _ in range(TRIALS):
        shared, first, second = (chances(rng, rate, correlation, scenarios) for _ in range(3))
        before, after = (rng.random((scenarios, 4)) < (shared + own) / 2 for own in (first, second + 2 * gain))
        difference = sample_of(after.astype(int) - before).difference()
        assert (difference["p_value"] < 0.05) == (not difference["low"] <= 0 <= difference["high"])
        found += difference["p_value"] < 0.05
    return found / TRIALS


@pytest.mark.parametrize(("scenarios", "least"), [(10, 0.015), (60, 0.04)])  # ten often differ in too few tasks to tell
def test_a_difference_is_found_about_5_times_in_100_where_there_is_none(scenarios, least):
    _, mean, high = over_the_grid(differences_found, scenarios)
    assert least <= mean <= 0.055 and high <= 0.065


def test_a_real_difference_is_usually_found():
    assert differences_found(60, 0.3, 0.4, gain=0.15) > 0.8


def test_intervals_stay_open_at_0_and_100_percent_and_repeats_do_not_narrow_them():
    none, every, repeated = (
        sample_of(rows).proportion() for rows in (np.zeros((60, 4)), np.ones((60, 4)), np.ones((60, 40)))
    )
    assert none["low"] == none["mean"] == 0 and 0.03 < none["high"] < 0.08
    assert every["high"] == 1 and every["low"] == pytest.approx(1 - none["high"]) == repeated["low"]


def test_one_scenario_proves_nothing():
    sample = sample_of(np.ones((1, 4)))
    assert sample.proportion()["low"] < 0.25 and sample.difference()["p_value"] > 0.05
    assert sample.rating(0, 10) == {"mean": 1, "low": 0, "high": 10}


def test_kappa_is_agreement_beyond_chance():
    assert cohens_kappa({(True, True): 20, (True, False): 5, (False, True): 10, (False, False): 15}) == pytest.approx(
        0.4
    )
    assert cohens_kappa({(True, True): 9}) is None


def test_compare_pairs_the_tasks_that_both_runs_scored_and_names_what_differs(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    parrot = social_envs.evaluate("hico/all", "parrot", limit=12, out=first)["success"]["mean"]
    social_envs.evaluate("hico/all", limit=18, temperature=0.5, out=second)
    result = social_envs.compare(first, second)
    assert (result["pairs"], result["unpaired"]) == (48, [0, 24])
    assert result["settings"].keys() == {"agent", "limit", "agent_options.temperature"}
    success = result["metrics"]["success"]
    assert success["first"]["mean"] == parrot
    assert success["difference"]["mean"] == pytest.approx(success["second"]["mean"] - parrot)
    assert success["difference"]["p_value"] < 0.001
    assert social_envs.compare(first, first)["metrics"]["success"]["difference"]["p_value"] == 1


def test_compare_refuses_runs_with_nothing_in_common(tmp_path):
    for split in ("train", "dev"):
        social_envs.evaluate("hico/all", limit=1, split=split, out=tmp_path / split)
    with pytest.raises(social_envs.UsageError, match="no scored task in common"):
        social_envs.compare(tmp_path / "train", tmp_path / "dev")


def test_equal_ratings_from_a_few_scenarios_are_no_certainty():
    sample = Sample()
    for scenario in "ab":
        sample.add(scenario, 5)
    estimate = sample.rating(0, 10)
    assert estimate["low"] < 4 < 6 < estimate["high"]
