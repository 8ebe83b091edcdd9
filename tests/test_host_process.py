"""The package works wherever and however it is run, and leaves the user's process as it was."""

import gc
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from games import EXAMPLES
from run_helpers import ENV, cli

import social_envs
from social_envs import UsageError, evaluate


def test_a_name_that_starts_with_a_tilde_is_a_name_unless_it_is_a_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    shutil.copy(EXAMPLES, "~$notes.toml")
    for out in ("~runs", "~/runs"):
        evaluate(ENV, scenarios="~$notes.toml", limit=1, out=out)
    assert social_envs.compare(tmp_path / "~runs", tmp_path / "home/runs")["unpaired"] == [0, 0]
    assert social_envs.report("~runs", out="~report.html").exists()
    assert Path(social_envs.label("~runs", rubric="verified", out="~labels")["folder"]).is_dir()
    with pytest.raises(UsageError, match="No rubric"):
        social_envs.label("~runs", rubric="~rubric.toml")


def test_runs_that_overlap_leave_the_garbage_collector_as_it_was(tmp_path):
    usual, first_began, second_began = gc.get_threshold(), threading.Event(), threading.Event()

    def await_second(_):
        first_began.set()
        second_began.wait(60)
        return "Hello."

    def outlast_first(_):
        second_began.set()
        first.result(60)
        return "Hello."

    with ThreadPoolExecutor() as threads:
        first = threads.submit(evaluate, ENV, await_second, limit=3, max_turns=0, out=tmp_path / "first")
        assert first_began.wait(60)
        assert evaluate(ENV, outlast_first, limit=4, max_turns=0, out=tmp_path / "second")["scored"] == 16
    assert gc.get_threshold() == usual


def test_one_seed_gives_the_same_run_folder_whatever_the_string_hashing(tmp_path):
    for seed in "12":
        command = "eval", ENV, "--agent", "random", "--resample", "--limit", 6, "--out", tmp_path / seed
        assert cli(*command, PYTHONHASHSEED=seed)[0] == 0
    first, second = (sorted((tmp_path / seed / "episodes.jsonl").read_bytes().splitlines()) for seed in "12")
    assert first == second


def test_every_scenario_loads_from_a_copy_of_the_package_alone(tmp_path):
    """test_install.py shows that a wheel holds just these files."""
    copy = shutil.copytree(Path(social_envs.__file__).parent, tmp_path / "site/social_envs")
    program = """
import social_envs
from social_envs.core.registry import make_game
for id in social_envs.ids():
    game = make_game(id, split="all")
    assert all(game.briefs(game.task(index, 0, 0)) for index in range(len(game.scenarios)))
print(social_envs.__file__)
"""
    environment = os.environ | {"PYTHONPATH": str(copy.parent), "PYTHONUTF8": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, encoding="utf-8")
    assert Path(printed.strip()).parent == copy
