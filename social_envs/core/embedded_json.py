"""Find the JSON that a model wrote among its prose and code fences."""

import json
import re
from collections.abc import Iterator
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Each outermost object in the text. Raises ValueError for one that repeats a key or nests without end."""
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, start.start() + 1)  # what lies inside a broken object is no answer
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        else:
            yield found


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    for key, value in pairs:
        if merged[key] is not value and merged[key] != value:
            raise ValueError(f"it gives {key!r} two values")
    return merged


_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False)
