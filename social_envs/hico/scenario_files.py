"""Scenario files: the shipped suite, and users' own."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from social_envs.core.errors import suggest
from social_envs.hico.scenario import Scenario
from social_envs.hico.scenario_parser import ScenarioError, parse_scenario

SUITE = Path(__file__).with_name("suite")


@cache
def shipped(family: str) -> tuple[Scenario, ...]:
    return tuple(load_scenarios(SUITE / f"{family}.toml"))


def load_scenarios(source: str | os.PathLike[str]) -> list[Scenario]:
    """The scenarios of a file, or of every .toml file in a folder. A `ScenarioError` lists each unsound one."""
    path = Path(source).expanduser()
    files = sorted(path.rglob("[!.]*.[tT][oO][mM][lL]")) if path.is_dir() else [path]
    if not files:
        raise ScenarioError(f"{path}: this folder holds no .toml file")
    scenarios: list[Scenario] = []
    problems: list[str] = []
    first_seen: dict[str, Path] = {}
    for file in files:
        try:
            tables = _tables(file)
        except ScenarioError as error:
            problems += [f"{file}: {error}"]
            continue
        for number, table in enumerate(tables, start=1):
            label = repr(table["id"]) if isinstance(table, dict) and "id" in table else f"number {number}"
            try:
                scenario = parse_scenario(table)
                if scenario.id in first_seen:
                    raise ScenarioError(f"id: duplicate of a scenario in {first_seen[scenario.id]}; rename one")
            except ScenarioError as error:
                problems += [f"{file}: scenario {label}: {problem}" for problem in error.problems]
            else:
                first_seen[scenario.id] = file
                scenarios.append(scenario)
    if problems:
        raise ScenarioError(*problems)
    return scenarios


def _tables(file: Path) -> list[Any]:
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ScenarioError(f"can't be opened ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise ScenarioError("isn't UTF-8, which TOML requires; save it again with the encoding UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ScenarioError(f'isn\'t valid TOML: {error}. Text and times need straight quotes, as in "9:00"') from None
    tables = document.pop("scenario", None)
    for key in document:
        raise ScenarioError(f"{key}: unknown key. {suggest(key, ['scenario'])}")
    if not tables or not isinstance(tables, list):
        raise ScenarioError("holds no scenario; start each one with [[scenario]], in double brackets")
    return tables
