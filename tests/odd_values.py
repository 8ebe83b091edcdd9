"""Edits of JSON data that keep its structure. Set FUZZ_EXAMPLES for a longer search."""

import json
import os

from hypothesis import HealthCheck, settings

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 10))
fuzzed = settings(max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))

DELETED = object()
DEEP = json.loads("[" * 300 + "]" * 300)
ODD = [DELETED, None, True, False, -1, 0, 2, 10**30, 0.5, float("nan"), "", "x", "\ud800", [], [1], {}, {"a": {}}, DEEP]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def edit_one_value(value, rng):
    parent, key = rng.choice(list(places(value)))
    parent[key] = rng.choice(ODD)
    if parent[key] is DELETED:
        del parent[key]
