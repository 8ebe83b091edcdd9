"""Ways for tests to play an episode."""

import json
from pathlib import Path

import social_envs

AGENTS = ["player_0", "player_1"]
FAMILIES = [id.removeprefix("hico/") for id in social_envs.ids() if id.startswith("hico/") and id != "hico/all"]
EXAMPLES = Path(__file__).with_name("six_families.toml")
DECLINE = '{"kind": "decline", "terms": null}'


def agreement(**terms):
    return json.dumps({"kind": "agreement", "terms": terms})


def example(family="bounded-quantity", world=0, **options):
    """A started game on the family's scenario in six_families.toml, whose conditions never change."""
    env = social_envs.make(f"hico/{family}", scenarios=EXAMPLES, **options)
    env.reset(seed=0, options={"world": world})
    return env


def finish(env, first, second):
    """Let two policies play the started game to its end, and return the outcome."""
    policies = dict(zip(AGENTS, map(social_envs.agents.load, (first, second)), strict=True))
    while not env.terminations[env.agent_selection]:
        env.step(policies[env.agent_selection](env.observe(env.agent_selection)))
    return env.infos["player_0"]["outcome"]


def outcome_of(talk, records, family="bounded-quantity", world=0, **options):
    """The outcome of exactly this talk. One record stands for both players' records."""
    env = example(family, world, max_turns=len(talk), **options)
    for text in [*talk, *([records] * 2 if isinstance(records, str) else records)]:
        env.step(text)
    return env.infos["player_0"]["outcome"]
