"""Ways for tests to play MultiWOZ."""

import json
from importlib.resources import files

import social_envs

ID = "multiwoz/recommendation"
ASSISTANT, VISITOR = "player_0", "player_1"
DATABASE = {
    domain: [
        json.loads(line) for line in (files("social_envs.multiwoz") / f"data/{domain}.jsonl").read_text().splitlines()
    ]
    for domain in ("hotel", "restaurant")
}
# Cheap, in the east and with wifi; in the twin world, expensive.
SCENARIO = "hotel-mul0631"
RIGHT, WRONG = "Autumn House", "Gonville Hotel"


def started(world=0, scenario=SCENARIO, **options):
    env = social_envs.make(ID, split="all", **options)
    env.reset(seed=0, options={"scenario": scenario, "world": world})
    return env


def after(*moves, **options):
    env = started(**options)
    for move in moves:
        env.step(move)
    return env


def record(name):
    return json.dumps({"name": name})
