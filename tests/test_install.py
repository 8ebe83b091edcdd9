"""The package as users get it: in an empty venv, used from another folder, with no torch."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path
from zipfile import ZipFile

import pytest
from lower_bounds import lower_bounds

ROOT = Path(__file__).parents[1]
LINKED = ("agents", "wrappers")  # top-level folders that install inside the package


def run(*command, status=0, cwd=None):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture
def checkout(tmp_path):
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "runs")
    return shutil.copytree(ROOT, tmp_path / "mon dépôt", symlinks=True, ignore=leftovers)


def install(venv, *arguments):
    run(sys.executable, "-m", "venv", venv)
    programs = venv / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "pip", "install", "--no-compile", *arguments)
    return programs


def check_plain_install(programs, server):
    run(programs / "social-envs", "eval", "hico/all", "--agent", server.spec, "--out", "run")
    summary = json.loads(Path("run/summary.json").read_bytes())
    assert summary["scored"] == 240
    assert summary["success"]["mean"] >= 0.9

    for name in ("torch", *LINKED):
        assert "ModuleNotFoundError" in run(programs / "python", "-c", f"import {name}", status=1).stderr
    assert "[local]" in run(programs / "social-envs", "eval", "hico/all", "--agent", "hf:any/model", status=2).stderr
    assert "Missing argument" in run(programs / "social-envs", "eval", status=2).stderr


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_wheel_holds_every_file_and_works_without_the_checkout(checkout, server, tmp_path):
    sources = files_in(checkout / "social_envs") - set(LINKED)
    sources |= {f"{name}/{file}" for name in LINKED for file in files_in(checkout / name)}
    run(sys.executable, "-m", "build", "--outdir", tmp_path, checkout)  # by way of the source archive
    (wheel,) = tmp_path.glob("*.whl")
    with ZipFile(wheel) as archive:
        packed = {name.removeprefix("social_envs/") for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == sources

    shutil.rmtree(checkout)
    check_plain_install(install(tmp_path / "venv", wheel), server)


@pytest.mark.slow
def test_a_git_url_works_without_symbolic_links_and_on_the_oldest_dependencies(checkout, server, tmp_path):
    for name in LINKED:  # as git leaves them on Windows
        (checkout / "social_envs" / name).unlink()
        (checkout / "social_envs" / name).write_text(f"../{name}")
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m a"):
        run("git", *command.split(), cwd=checkout)
    oldest = tmp_path / "oldest.txt"
    oldest.write_text(lower_bounds() if sys.version_info < (3, 12) else "")  # some have no wheels for a newer Python
    programs = install(tmp_path / "venv", "--constraint", oldest, f"git+{checkout.as_uri()}")
    run(programs / "python", "-m", "social_envs", "list", cwd=checkout)  # here the clone hides the installed copy

    checkout.rename(tmp_path / "moved")
    check_plain_install(programs, server)


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_the_dependencies_are_just_what_the_package_and_its_examples_import():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [lines for extra, lines in project["optional-dependencies"].items() if extra != "dev"]
    names = {re.match(r"[\w-]+", line)[0].replace("-", "_") for line in chain(project["dependencies"], *extras)}
    declared = {"text_to_num" if name == "text2num" else name for name in names}

    files = chain.from_iterable((ROOT / folder).rglob("*.py") for folder in ("social_envs", "examples", *LINKED))
    imported = set(chain.from_iterable(map(imported_by, files))) - sys.stdlib_module_names
    assert imported == declared
