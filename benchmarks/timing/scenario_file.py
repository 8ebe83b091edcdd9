"""A scenario file of any size."""

from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path

import tomlkit

import social_envs


def write_scenarios(folder: Path, number: int) -> Path:
    """The shipped scenarios, family by family in turn, and over again. Each has an id and a context of its own."""
    tables = (table.replace("NUMBER", str(n)) for n, table in enumerate(islice(cycle(_tables()), number)))
    (file := folder / "scenarios.toml").write_text("\n".join(tables), encoding="utf-8")
    return file


@cache
def _tables() -> list[str]:
    families: dict[str, list[str]] = {}
    for scenario in social_envs.scenarios("hico/all"):
        table = scenario.to_dict() | {"id": "case-NUMBER", "split": "train"}
        table["context"] += " It is their case NUMBER."
        families.setdefault(table["family"], []).append(tomlkit.dumps({"scenario": [table]}))
    return list(chain.from_iterable(zip(*families.values(), strict=True)))
