"""A judge for SOTOPIA that needs no model."""

import json

from social_envs.sotopia.dimensions import SOTOPIA


def indifferent_judge(observation):
    scores = dict.fromkeys(SOTOPIA, 0) | {"goal": 3}
    return json.dumps({name: {"reasoning": "It stands in.", "score": score} for name, score in scores.items()})
