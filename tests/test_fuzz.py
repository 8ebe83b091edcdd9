"""Sound records and scenarios, changed in a few places: each is read or refused, and nothing raises anything else."""

import copy
import json
import tomllib

import pytest
import tomlkit
from games import EXAMPLES, FAMILIES, example, finish, outcome_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numeric_players import erratic, first_games, for_many

import social_envs
from social_envs.core.speech import printable
from social_envs.hico.records import write_record

QUICK = settings(derandomize=True, deadline=None, max_examples=100, database=None, suppress_health_check=[*HealthCheck])
TABLES = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))["scenario"]

numbers = st.integers(0, 60) | st.sampled_from([100, 719, 1440, 10**6, 10**12, 10**12 + 1, -1])
times = st.builds("{}:{:02}".format, st.integers(0, 24), st.sampled_from([0, 0, 7, 15, 30, 59]))
words = st.sampled_from(["", " ", "{", "{unit}", "{0}", "none", "Mara", "menu", "budget", "é😀", "x" * 300, "1,200"])
values = st.recursive(
    numbers | times | words | st.booleans() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
scales = st.fixed_dictionaries({"min": st.integers(0, 5), "max": numbers, "step": st.integers(1, 3)}) | (
    st.fixed_dictionaries({"min": times, "max": times, "step": st.sampled_from([1, 5, 15, 30])})
)


def places(value):
    """Each container inside a value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def changed(draw, original, anything):
    """Mostly a value gives way to one of its own kind, so that the checks behind the first are reached too."""
    value = copy.deepcopy(original)
    for _ in range(draw(st.integers(1, 3))):
        if spots := list(places(value)):
            alike = [(holder, key) for holder, key in spots if type(holder[key]) is int or ":" in str(holder[key])[1:3]]
            change = draw(st.sampled_from(["alike", "alike", "alike", "any", "drop"]))
            holder, key = draw(st.sampled_from(alike if change == "alike" and alike else spots))
            if change == "drop":
                del holder[key]
            else:
                holder[key] = draw(anything if change == "any" else numbers if type(holder[key]) is int else times)
    return value


@st.composite
def records(draw):
    family, world = draw(st.sampled_from(FAMILIES)), draw(st.integers(0, 1))
    scenario = example(family).episode.task.scenario
    right = json.loads(write_record(scenario.setting, scenario.setting.solve(scenario.worlds[world])))
    text = json.dumps(changed(draw, right, values | st.sampled_from([None, "\ud800\x1b[2J", 10**1000])))
    cut = draw(st.integers(0, len(text)))
    return family, world, draw(st.sampled_from([text, text, text[:cut], text[:cut] + text, text + text[cut:]]))


@st.composite
def scenario_files(draw):
    table = changed(draw, draw(st.sampled_from(TABLES)), values)
    return tomlkit.dumps({"scenario": [table | draw(st.fixed_dictionaries({}, optional={"scale": scales}))]})


@QUICK
@given(records())
def test_any_record_is_scored_in_a_few_printable_words(case):
    family, world, record = case
    outcome = outcome_of(["Hello."], record, family, world)
    assert outcome["feasible"] == (not outcome["failures"])
    assert all(len(failure) < 300 and printable(failure) == failure for failure in outcome["failures"])


@QUICK
@given(text=scenario_files(), seed=st.integers(0, 99))
@pytest.mark.parametrize("resample", [False, True])
def test_a_scenario_is_refused_at_once_or_can_be_played_and_stored(tmp_path, resample, text, seed):
    (path := tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    try:
        env = social_envs.make("hico/all", scenarios=path, resample=resample)
    except social_envs.UsageError:
        return
    env.reset(seed=seed)
    stored = json.loads(json.dumps(env.game.dump_task(env.episode.task)))
    assert env.game.briefs(env.game.load_task(stored)) == env.episode.briefs
    assert finish(env, "scripted", "scripted:reticent")["feasible"], env.game.transcript(env.episode)
    env.reset(seed=seed)
    finish(env, "random", "blind")
    try:
        first_games(social_envs.make_vec("hico/all", 2, "scripted", scenarios=path), for_many(erratic))
    except social_envs.UsageError as error:
        assert "acts interface" in str(error)
