"""Scenario files: the shipped suite, and users' own."""

import os
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from social_envs.core.errors import suggest
from social_envs.core.paths import user_path
from social_envs.hico.scenario import Scenario
from social_envs.hico.scenario_parser import ScenarioError, parse_scenario

SUITE = Path(__file__).with_name("suite")
LARGEST_FILE = 50 * 10**6  # characters: about 80,000 scenarios


@cache
def shipped(family: str) -> tuple[Scenario, ...]:
    return tuple(load_scenarios(SUITE / f"{family}.toml"))


def load_scenarios(source: str | os.PathLike[str]) -> list[Scenario]:
    """The scenarios of a file, or of every .toml file in a folder. A `ScenarioError` lists each unsound one."""
    path = user_path(source)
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
            label = f"{table['id']!r:.60}" if isinstance(table, dict) and "id" in table else f"number {number}"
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
    document = _parse(_read(file))
    tables = document.pop("scenario", None)
    for key in document:
        raise ScenarioError(f"{key}: unknown key. {suggest(key, ['scenario'])}")
    if not tables or not isinstance(tables, list):
        raise ScenarioError("holds no scenario; start each one with [[scenario]], in double brackets")
    return tables


def _read(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise ScenarioError(f"can't be opened ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise ScenarioError("isn't UTF-8, which TOML requires; save it again with the encoding UTF-8") from None
    if len(text) > LARGEST_FILE:
        raise ScenarioError(f"is over {LARGEST_FILE // 10**6} MB; split it into several files in one folder")
    return text


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "), parse_float=_decimal)
    except (ValueError, RecursionError) as error:
        place = re.search(r"\(at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        shown = f", in {line.strip()!r:.100}" if line else ""
        hint = 'Text and times need straight quotes, as in "9:00", and numbers no commas'
        raise ScenarioError(f"isn't valid TOML: {error}{shown}. {hint}") from None


def _decimal(text: str) -> float | str:
    """To many people 12.000 is twelve thousand. Left as text, it is refused instead of being taken for 12."""
    return text if re.search(r"\.\d{3}$", text) else float(text)
