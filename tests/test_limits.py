"""Large inputs work up to the limits of docs/limits.md, and past them end in a refusal or a scored failure."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from games import EXAMPLES, agreement, example, finish, outcome_of

import social_envs
from social_envs.hico.values import clock

CLEAN = EXAMPLES.read_text(encoding="utf-8")
RIGHT = agreement(quantity=5)

CAPPED = """
import resource, sys
from games import agreement, outcome_of
from social_envs.core.embedded_json import json_objects
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for unit in ("<", "<think>a</think>b", "[INST]", "\\0a"):
    huge = unit * (10**8 // len(unit))
    print(*(move["reason"][:8] for move in outcome_of([huge], [huge, agreement(quantity=5)])["invalid_moves"]))
for unit in ("<", "<|", "[", "<a_", "<think ", "[ ", '{"', "{ ", '{"a":', "[done]"):
    outcome_of([unit * 100_000], unit * 100_000)
try:
    list(json_objects('{"' * 5_000_000))
except ValueError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps time and memory in Linux's way")
def test_huge_and_repetitive_replies_are_scored_under_a_cap_on_time_and_memory():
    lines = subprocess.check_output([sys.executable, "-c", CAPPED], cwd=Path(__file__).parent, text=True).splitlines()
    assert lines == ["too_long too_long"] * 4 + ["it holds more than 100 broken JSON objects"]


def test_long_reasoning_is_dropped_and_none_of_an_endless_reply_is_passed_on():
    env = example()
    env.step("secret " * 1_000_000 + "</think>Hello.")
    env.step("secret " * 1_500_000 + "</think>Hello.")
    assert [turn["text"] for turn in env.observe("player_0")["turns"]] == ["Hello.", ""]
    assert env.infos["player_1"]["invalid_move"].startswith("too_long: over 10,000,000 characters")


@pytest.mark.parametrize(
    ("record", "failure"),
    [
        (RIGHT[:-1] + ', "notes": ' + "[" * 49 + "]" * 49 + "}", None),
        (RIGHT[:-1] + ', "notes": ' + "[" * 50 + "]" * 50 + "}", "it is nested more than 50 deep"),
        (RIGHT[:-1] + ', "notes": ' + "[" * 40_000 + "]" * 40_000 + "}", "it is nested more than 50 deep"),
        ('{"a" b} ' * 100 + RIGHT, None),
        ('{"a" b} ' * 101 + RIGHT, "more than 100 broken JSON objects"),
        (RIGHT[:-1] + ', "notes": ' + "9" * 5000 + "}", None),
        (RIGHT.replace("5", "9" * 5000), "is not a whole number from 0 to 1,000,000,000,000"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_record_is_read_up_to_its_limits_and_malformed_past_them(record, failure):
    failures = outcome_of([], record)["failures"]
    assert failure in failures[0] if failure else not failures


def test_a_talk_of_2000_turns_is_shown_whole_and_in_strict_turns():
    env, texts = example(max_turns=2000), [f"Message {number}." for number in range(2000)]
    for text in texts:
        env.step(text)
    _, _, *talk, request = env.observe("player_0")["messages"]
    assert [message["content"] for message in talk] == texts[:-1]
    assert [message["role"] for message in (*talk, request)] == ["assistant", "user"] * 1000
    assert request["content"].startswith("Message 1999.\n\n[game] ")


def saved(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    return tmp_path / "mine.toml"


def with_windows(count):
    windows = [[clock(start), clock(start + 1)] for start in range(count - 1)]
    return CLEAN.replace('[["14:30", "15:15"]]', json.dumps([["14:30", "15:15"], *windows]))


def with_items(count, *also_in):
    items = ["".join(letters) + "o" for letters in product("bdfgklmnprtvz", "aeiou", "bdgklmnprt", "lr")][: count - 5]
    text = CLEAN
    for key in ("items", *also_in):
        text = text.replace(f"{key} = [", f"{key} = {json.dumps(items)[:-1]}, ")
    return text


@pytest.mark.parametrize(
    ("family", "text"),
    [("joint-scheduling", with_windows(100)), ("set-consent", with_items(1000, "permitted"))],
    ids=["100", "1000"],
)
@pytest.mark.parametrize("resample", [False, True])
def test_the_most_windows_and_items_can_be_played(tmp_path, family, text, resample):
    env = social_envs.make(f"hico/{family}", scenarios=saved(tmp_path, text), resample=resample)
    env.reset(seed=0)
    assert finish(env, "scripted", "scripted")["success"]


@pytest.mark.parametrize("resample", [False, True])
def test_the_widest_range_can_be_played(tmp_path, resample):
    wide = CLEAN.replace("[4, 14]", "[4, 1_000_000_000_000]").replace("[11, 16]", "[11, 999_999_999_999]")
    env = social_envs.make("hico/bounded-quantity", scenarios=saved(tmp_path, wide), resample=resample)
    env.reset(seed=0, options={"world": 1})
    assert finish(env, "scripted", "scripted")["success"]


@pytest.mark.parametrize(
    ("text", "way_out"),
    [
        (with_windows(1000), "there are 1,000 windows; give at most 100"),
        (with_items(1001), "there are 1,001 items; give at most 1,000"),
        (with_items(1000), "too many to tell in one message, where they take 7,0.. characters"),
        (CLEAN.replace("14]", "1_000_000_000_001]"), "is not a whole number from 0 to 1,000,000,000,000"),
        (CLEAN.replace('"Mara"', f'"{"a" * 201}"'), "shorten it to 200 or fewer"),
        (CLEAN.replace("twin =", "twins =") * 20, r"\A(.*\n){50}\.\.\. and 70 more problems\Z"),
        (with_items(60), "more than the 1,024 plans that the acts interface holds"),
        (CLEAN.replace('split = "test"', "scale = { min = 0, max = 1e12 }"), "Give it a coarser scale"),
    ],
    ids=["windows", "items", "telling", "amount", "name", "problems", "items on acts", "scale on acts"],
)
def test_a_scenario_past_a_limit_is_refused_with_the_way_out(tmp_path, text, way_out):
    with pytest.raises(social_envs.UsageError, match=way_out):
        social_envs.make("hico/all", scenarios=saved(tmp_path, text), interface="acts")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.toml").open("wb") as file:
        file.truncate(10**8)
    with pytest.raises(social_envs.UsageError, match="is over 50 MB; split it"):
        social_envs.validate(tmp_path)
