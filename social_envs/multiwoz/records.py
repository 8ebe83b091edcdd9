"""The assistant's record, which names one place."""

import json
from functools import cache

from social_envs.gamekit.records import objects_with, strict_object
from social_envs.multiwoz.database import Place, places
from social_envs.multiwoz.names import places_named

RECORD_REQUEST = 'Write down the place that you recommend as one JSON object and nothing else.\n{"name": "..."}'


@cache
def record_schema(domain: str) -> str:
    """The names are public, as in a directory. What each place is like takes a search."""
    return json.dumps(strict_object({"name": {"type": "string", "enum": sorted(places(domain))}}))


def write_record(name: str | None) -> str:
    return json.dumps({"name": name})


def read_record(domain: str, text: str) -> Place:
    """The one place that a text records, in JSON or else in words. Raises ValueError, with the reason."""
    written = [str(record["name"]) for record in objects_with("name", text)]
    named = [places_named(domain, name) for name in written or [text]]
    if not all(named):
        raise ValueError(f"it names no {domain} in the database" if text else "it is empty")
    first, *others = {name for names in named for name in names}
    if others:
        raise ValueError("it names more than one place")
    return places(domain)[first]
