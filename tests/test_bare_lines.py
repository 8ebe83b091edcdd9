"""A user's own script may write, filter or edit episodes with only their basic keys."""

import json

import pytest
from games import EXAMPLES
from run_helpers import ENV, lines

import social_envs
from social_envs import UsageError, evaluate

KEYS = ("env", "scenario", "world", "role", "repeat", "status", "turns", "records", "outcome", "usage", "error")
OUTCOME_KEYS = ("feasible", "integrity", "success", "reward", "judge", "failures", "violations")
SCORES = ("tasks", "scored", "unscored", "success", "feasibility", "integrity", "both_worlds")


def bare(episode, outcome_keys=None):
    line = {key: episode[key] for key in KEYS}
    line["turns"] = [{"agent": turn["agent"], "text": turn["text"]} for turn in line["turns"]]
    return line | {"outcome": {key: line["outcome"][key] for key in outcome_keys or line["outcome"]}}


def write(folder, episodes):
    (folder / "episodes.jsonl").write_text(text := "".join(json.dumps(episode) + "\n" for episode in episodes))
    return text


def scores(summary):
    return [[part[name] for name in SCORES] for part in (summary, summary["seekers"], summary["holders"])]


def lenient_judge(observation):
    return {"violations": []}


@pytest.mark.parametrize(
    "run", [{"id": ENV, "resample": True, "seed": 3}, {"id": "casino/negotiation"}, {"id": "multiwoz/recommendation"}]
)
def test_bare_lines_give_the_same_figures_and_verdicts_and_are_not_played_again(run, tmp_path, caplog):
    before, whole = evaluate(**run, limit=2, out=tmp_path), lines(tmp_path)
    text = write(tmp_path, map(bare, whole))
    assert evaluate(**run, limit=2, out=tmp_path) == before
    assert social_envs.compare(tmp_path, tmp_path)["unpaired"] == [0, 0]
    assert social_envs.judge(tmp_path) == before
    assert (tmp_path / "episodes.jsonl").read_text() == text and "damaged" not in caplog.text


def test_an_outcome_needs_only_its_basic_keys(tmp_path):
    before = evaluate(ENV, "parrot", limit=2, out=tmp_path)
    write(tmp_path, (bare(episode, OUTCOME_KEYS) for episode in lines(tmp_path)))
    assert scores(evaluate(ENV, "parrot", limit=2, out=tmp_path)) == scores(before) and len(lines(tmp_path)) == 8
    assert social_envs.judge(tmp_path) == before


def test_a_bare_line_replaces_an_earlier_one_until_it_is_judged_again(tmp_path):
    evaluate(ENV, limit=1, out=tmp_path)
    failed = bare(lines(tmp_path)[0], OUTCOME_KEYS)
    failed["outcome"] |= {"success": False, "feasible": False, "reward": 0}
    write(tmp_path, [*lines(tmp_path), failed])
    assert evaluate(ENV, limit=1, out=tmp_path)["success"]["mean"] == 0.75
    assert social_envs.judge(tmp_path)["success"]["mean"] == 1


def test_another_judge_is_asked_about_every_bare_line(tmp_path):
    evaluate(ENV, limit=1, out=tmp_path)
    write(tmp_path, (bare(episode, OUTCOME_KEYS) for episode in lines(tmp_path)))
    assert social_envs.judge(tmp_path, lenient_judge)["scored"] == 4
    assert [episode["earlier"][0]["outcome"]["judge"] for episode in lines(tmp_path)[4:]] == ["rules"] * 4


def test_bare_lines_of_own_scenarios_are_counted_but_cannot_be_judged_again(tmp_path):
    before = evaluate(ENV, scenarios=EXAMPLES, limit=1, out=(run := tmp_path / "run"))
    text = write(run, map(bare, lines(run)))
    assert evaluate(ENV, scenarios=EXAMPLES, limit=1, out=run) == before
    with pytest.raises(UsageError, match="The task is missing"):
        social_envs.judge(run)
    assert (run / "episodes.jsonl").read_text() == text
