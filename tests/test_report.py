"""The report as a file. tests/test_report_browser.py opens it."""

import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from run_helpers import words

import social_envs
from social_envs import UsageError
from social_envs.evaluation.labels import with_interval

ENV = "hico/bounded-quantity"


def run(folder, agent="blind", **options):
    return social_envs.evaluate(ENV, agent, **{"limit": 2, "out": folder} | options)


def lenient(observation):
    return '{"violations": []}'


def broken(observation):
    raise ConnectionError("the line is down")


def test_eval_writes_a_report_with_its_figures_counts_partner_and_judge(tmp_path):
    summary = run(tmp_path)
    text = words(tmp_path / "report.html")
    assert f"Rule-judged success {with_interval(summary['success'])} 8 planned · 8 scored · 0 unscored" in text
    assert "partner scripted:reticent · judge rules" in text
    assert f"cut off 0 · empty 0 · unread {summary['replies']['unread']} of {summary['replies']['messages']}" in text
    for part in ("seeker", "holder"):
        assert f"as {part} 4 planned · 4 scored · 0 unscored {with_interval(summary[f'{part}s']['success'])}" in text
    assert "Verified Success" not in text


def test_success_is_called_verified_only_under_an_llm_judge(tmp_path):
    run(tmp_path, judge=[lenient, lenient])
    text = words(tmp_path / "report.html")
    assert "Verified Success" in text
    assert "Rule-judged" not in text
    assert "Judges' agreement" in text


def test_cut_off_replies_are_counted_beside_the_headline(tmp_path):
    summary = run(tmp_path, lambda observation: social_envs.Reply("Well", finish_reason="length"), max_turns=2)
    assert summary["replies"]["cut_off"]
    assert f"The agent's replies: cut off {summary['replies']['cut_off']} " in words(tmp_path / "report.html")


def test_a_run_with_nothing_scored_shows_the_error_and_no_score(tmp_path):
    run(tmp_path, broken, limit=1)
    text = words(tmp_path / "report.html")
    assert "Nothing was scored" in text
    assert "the line is down" in text
    assert "Rule-judged success n/a 4 planned · 0 scored · 4 unscored" in text
    assert "0.0%" not in text


def test_without_talk_integrity_is_not_applicable(tmp_path):
    run(tmp_path, max_turns=0)
    text = words(tmp_path / "report.html")
    assert "Played without talk" in text
    assert "Integrity n/a" in text


def test_a_leaderboard_puts_the_best_first_and_the_unscored_last(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, agent in {"run-down": broken, "run-mute": "silent", "run-best": "scripted"}.items():
        run(folder, agent, limit=1)
    path = social_envs.report("run-down", "run-mute", "run-best")
    assert path == Path("leaderboard.html")
    assert re.findall(r"run-\w+", words(path))[:3] == ["run-best", "run-mute", "run-down"]


@pytest.mark.parametrize(
    ("first", "second", "topics"),
    [
        ({}, {"agent": "parrot", "temperature": 0.5, "repeats": 2, "seed": 1}, []),
        ({}, {"partner": "scripted:agreeable"}, ["partner"]),
        ({"partner": "self"}, {"agent": "parrot", "partner": "self"}, ["partner"]),
        ({}, {"judge": lenient}, ["judge"]),
        ({}, {"split": "dev"}, ["scenarios"]),
        ({"resample": True}, {"resample": True, "seed": 1}, ["scenarios"]),
        ({}, {"limit": 1, "reveal": True}, ["scenarios, rules of play"]),
    ],
)
def test_a_leaderboard_says_when_its_runs_took_different_tests(tmp_path, first, second, topics):
    run(tmp_path / "a", **first)
    run(tmp_path / "b", **second)
    path = social_envs.report(tmp_path / "a", tmp_path / "b", out=tmp_path / "board.html")
    assert re.findall(r"These runs differ in (.*?)\.", words(path)) == topics


@pytest.mark.skipif(sys.platform != "linux", reason="other systems choose the encoding of paths themselves")
def test_a_leaderboard_is_written_whatever_the_systems_encoding(tmp_path):
    folders = [tmp_path / "Zoë", tmp_path / "你好"]
    for folder in folders:
        run(folder, limit=1)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-m", "social_envs", "report", *folders], cwd=tmp_path, env=ascii_only, check=True)
    assert all(str(folder) in words(tmp_path / "leaderboard.html") for folder in folders)


def test_episodes_are_streamed_not_held(tmp_path):
    run(tmp_path, lambda observation: "x" * 50_000, limit=10, repeats=2, max_turns=0)
    tracemalloc.start()
    path = social_envs.report(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_no_folder_is_refused():
    with pytest.raises(UsageError, match="No run to report on"):
        social_envs.report()


def test_a_folder_that_is_no_run_is_refused_and_left_alone(tmp_path):
    with pytest.raises(UsageError, match="no run folder"):
        social_envs.report(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("out", ["missing/report.html", "run.json/report.html", "folder.html", "episodes.jsonl"])
def test_a_path_that_cannot_take_the_report_is_refused(tmp_path, out):
    run(tmp_path, limit=1)
    (tmp_path / "folder.html").mkdir()
    before = {path: path.stat().st_size for path in tmp_path.iterdir()}
    with pytest.raises(UsageError, match="Can't write the report"):
        social_envs.report(tmp_path, out=tmp_path / out)
    assert {path: path.stat().st_size for path in tmp_path.iterdir()} == before
