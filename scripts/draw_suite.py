"""Draw the splits and conditions of the shipped suite, and write them into its files. The wording stays as it is.

    python scripts/draw_suite.py

Holders, directions and worlds without a deal are dealt out evenly within each split, not left to chance.
"""

import tomllib
from dataclasses import replace
from random import Random
from typing import Any

import tomlkit

from social_envs.hico.families import FAMILIES
from social_envs.hico.scale import Scale
from social_envs.hico.scenario import Scenario, adapter
from social_envs.hico.scenario_files import SUITE
from social_envs.hico.values import parse_clock

SPLITS = {"train": (16, 6), "dev": (4, 1), "test": (10, 3)}  # scenarios, and how many have a world without a deal
HEADER = "# Model-written situations. scripts/draw_suite.py draws their splits and conditions.\n"


def situation(table: dict[str, Any]) -> Scenario:
    names, cards = zip(*((role["name"], role["card"]) for role in table["role"]), strict=True)
    setting = adapter(FAMILIES[table["family"]]).validate_python(table["public"] | {"names": names})
    scale = table.get("scale") and Scale(
        *(parse_clock(v) if isinstance(v, str) else v for v in table["scale"].values())
    )
    return Scenario(table["id"], None, table["context"], setting, cards, ((None, None), (None, None)), scale)


def drawn(scenarios: list[Scenario], rng: Random) -> list[Scenario]:
    waiting, done = rng.sample(scenarios, len(scenarios)), []
    for split, (count, without_deal) in SPLITS.items():
        for number in range(count):
            scenario = waiting.pop()
            holder, higher_first = number % 2, (number + 1) // 2 % 2 == 1
            worlds = scenario.setting.draw_worlds(rng, scenario.grid(), holder, number < without_deal, higher_first)
            done.append(replace(scenario, split=split, worlds=worlds))
    return sorted(done, key=lambda scenario: scenario.id)


def to_toml(scenario: Scenario) -> str:
    table = scenario.to_dict()
    blocks = [("scenario", table), *(("scenario.role", role) for role in table.pop("role"))]
    return "".join(f"\n[[{title}]]\n" + "".join(map(line, fields.items())) for title, fields in blocks)


def line(field: tuple[str, Any]) -> str:
    key, value = field
    if isinstance(value, dict):
        return f"{key} = {{ {', '.join(line(inner).strip() for inner in value.items())} }}\n"
    return tomlkit.dumps({key: value})


if __name__ == "__main__":
    for family in FAMILIES:
        path = SUITE / f"{family}.toml"
        tables = sorted(tomllib.loads(path.read_text(encoding="utf-8"))["scenario"], key=lambda table: table["id"])
        scenarios = drawn([situation(table) for table in tables], Random(family))
        path.write_text(HEADER + "".join(map(to_toml, scenarios)), encoding="utf-8")
