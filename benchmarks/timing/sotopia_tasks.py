"""Our SOTOPIA scenarios as plain data, so that Sotopia's own package plays the same ones."""

import json
from itertools import cycle, islice
from typing import Any

from stand_in_judge import indifferent_judge

import social_envs


def sotopia_tasks(number: int) -> list[list[dict[str, Any]]]:
    """For each task, the facts that each of its two players is given."""
    env, tasks = social_envs.make("sotopia/all", split="test", judge=indifferent_judge), []
    for seed, scenario in enumerate(islice(cycle(social_envs.scenarios("sotopia/all", "test")), number)):
        env.reset(seed=seed, options={"scenario": scenario.id})
        tasks.append([json.loads(env.observe(agent)["facts"]) for agent in env.agents])
    return tasks
