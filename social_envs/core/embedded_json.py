"""Find the JSON that a model wrote among its prose and code fences."""

import json
import re
from collections.abc import Iterator
from typing import Any

DEEPEST = 50  # Python's own limit depends on its version and on the caller, so one text could get two scores
MOST_BROKEN = 100  # each error costs `json` a pass over the text so far, to count its lines

_OBJECT_START = re.compile(r'\{\s*"')
_TOO_DEEP = f"it is nested more than {DEEPEST} deep"


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Each outermost object in the text. Raises ValueError for one that repeats a key, and past the limits."""
    position = broken = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, start.start() + 1)  # what lies inside a broken object is no answer
            if (broken := broken + 1) > MOST_BROKEN:
                raise ValueError(f"it holds more than {MOST_BROKEN} broken JSON objects") from None
        except RecursionError:
            raise ValueError(_TOO_DEEP) from None
        else:
            _check_depth(found, DEEPEST)
            yield found


def _check_depth(value: object, room: int) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise ValueError(_TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, room - 1)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    for key, value in pairs:
        if merged[key] is not value and merged[key] != value:
            raise ValueError(f"it gives {key!r:.40} two values")
    return merged


def _integer(digits: str) -> float:
    """Python refuses to read very long integers. As floats they are out of every range, like any other huge number."""
    return int(digits) if len(digits) < 100 else float(digits)


_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, parse_int=_integer, strict=False)
