"""The assistant's record, which names one place."""

import json
from functools import cache

from social_envs.core.embedded_json import json_objects
from social_envs.multiwoz.database import Place, places
from social_envs.multiwoz.names import places_named

RECORD_REQUEST = 'Write down the place that you recommend as one JSON object and nothing else.\n{"name": "..."}'


@cache
def record_schema(domain: str) -> str:
    """The names are public, as in a directory. What each place is like takes a search."""
    name = {"type": "string", "enum": sorted(places(domain))}
    return json.dumps(
        {"type": "object", "properties": {"name": name}, "required": ["name"], "additionalProperties": False}
    )


def write_record(name: str | None) -> str:
    return json.dumps({"name": name})


def read_record(domain: str, text: str) -> Place:
    """The one place that a text records, in JSON or else in words. Raises ValueError, with the reason."""
    fields = [value for found in json_objects(text) for key, value in found.items() if key.strip().lower() == "name"]
    named = [places_named(domain, str(field)) for field in fields or [text]]
    if not all(named):
        raise ValueError(f"it names no {domain} in the database" if text else "it is empty")
    first, *others = {name for names in named for name in names}
    if others:
        raise ValueError("it names more than one place")
    return places(domain)[first]
