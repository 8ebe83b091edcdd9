"""Prints pip constraints that hold each dependency at its lower bound. torch's is left to constraints.txt."""

import re
import tomllib
from itertools import chain
from pathlib import Path


def lower_bounds():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = chain(project["dependencies"], *project["optional-dependencies"].values())
    bounded = [re.sub(r"\[.*\]", "", line) for line in requirements if ">=" in line]  # constraints take no extras
    return "\n".join(line.replace(">=", "==") for line in bounded if not line.startswith("torch>"))


if __name__ == "__main__":
    print(lower_bounds())
