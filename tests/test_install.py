"""The package as users get it: in an empty venv, used from another folder, with no torch."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def as_wheel(checkout, scratch):
    run(sys.executable, "-m", "build", "--outdir", scratch, checkout, check=True)  # by way of the source archive
    return next(scratch.glob("*.whl"))


def as_git_url(checkout, scratch):
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "a"],
    ):
        run("git", *command, cwd=checkout, check=True)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
def test_a_plain_install_evaluates_from_another_folder(packaged, tmp_path):
    checkout, venv = tmp_path / "checkout", tmp_path / "venv"
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "runs")
    shutil.copytree(ROOT, checkout, symlinks=True, ignore=leftovers)
    run(sys.executable, "-m", "venv", venv, check=True)
    programs = venv / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "pip", "install", "--no-compile", packaged(checkout, tmp_path), check=True)
    shutil.rmtree(checkout)

    run(programs / "social-envs", "eval", "hico/all", "--out", "run", cwd=tmp_path, check=True)
    summary = json.loads((tmp_path / "run" / "summary.json").read_bytes())
    assert summary["scored"] == 240
    assert summary["success"]["mean"] >= 0.99

    for name in ("torch", "agents", "wrappers"):
        assert "ModuleNotFoundError" in run(programs / "python", "-c", f"import {name}", cwd=tmp_path).stderr
    without_extra = run(programs / "social-envs", "eval", "hico/all", "--agent", "hf:any/model", cwd=tmp_path)
    assert without_extra.returncode == 2
    assert "[local]" in without_extra.stderr
