"""Records: the JSON in which a player writes the deal down."""

import json
from typing import Any

from social_envs.casino.rules import ITEMS, NAMES, UNITS, Plan, Share, seen_from
from social_envs.core.embedded_json import json_objects

_COUNTS = {str(count): count for count in range(UNITS + 1)}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _schema() -> str:
    share = _object(dict.fromkeys(ITEMS, {"type": "integer", "minimum": 0, "maximum": UNITS}))  # noqa: RUF024
    kinds = {"agreement": "object", "decline": "null"}
    terms = {"anyOf": [_object(dict.fromkeys(NAMES, share)), {"type": "null"}]}
    pairings = [{"properties": {"kind": {"const": kind}, "terms": {"type": type}}} for kind, type in kinds.items()]
    return json.dumps(_object({"kind": {"type": "string", "enum": list(kinds)}, "terms": terms}) | {"anyOf": pairings})


def write_record(plan: Plan | None) -> str:
    if plan is None:
        return json.dumps({"kind": "decline", "terms": None})
    shares = {name: dict(zip(ITEMS, seen_from(seat, plan), strict=True)) for seat, name in enumerate(NAMES)}
    return json.dumps({"kind": "agreement", "terms": shares})


SCHEMA = _schema()
_SHARE_FORM = "{" + ", ".join(f'"{item}": N' for item in ITEMS) + "}"
RECORD_REQUEST = (
    "Write down the result as one JSON object and nothing else.\n"
    f'{{"kind": "agreement", "terms": {{"{NAMES[0]}": {_SHARE_FORM}, "{NAMES[1]}": {_SHARE_FORM}}}}}\n'
    f"With no deal: {write_record(None)}"
)


def read_record(text: str) -> Plan | None:
    """The one plan that a text records, or None for no deal. Raises ValueError, with the reason, if it is malformed."""
    plans = {_plan(record) for record in map(_folded, json_objects(text)) if "kind" in record}
    if len(plans) > 1:
        raise ValueError("it holds two different records")
    if not plans:
        raise ValueError('it holds no JSON object with a "kind"' if text else "it is empty")
    return plans.pop()


def _plan(record: dict[str, Any]) -> Plan | None:
    kind, terms = str(record["kind"]).strip().lower(), record.get("terms")
    if kind == "decline":
        if terms is not None and any(share is not None for share in _folded(terms).values()):
            raise ValueError("it declines, yet gives terms")
        return None
    if kind != "agreement":
        raise ValueError(f"its kind is {record['kind']!r:.40}, not agreement or decline")
    shares = _folded(terms)
    if shares.keys() != {name.lower() for name in NAMES}:
        raise ValueError(f"its terms must give the shares of {NAMES[0]} and {NAMES[1]}")
    first, second = (_share(shares[name.lower()]) for name in NAMES)
    if second != seen_from(1, first):
        raise ValueError(f"the shares of each item must add up to {UNITS}")
    return first


def _share(written: object) -> Share:
    counts = _folded(written)
    if strays := counts.keys() - ITEMS:
        raise ValueError(f"{min(strays)!r:.40} is not one of {', '.join(ITEMS)}")
    return tuple(_count(counts.get(item, 0)) for item in ITEMS)  # models leave out what someone gets none of


def _count(value: object) -> int:
    number, _, unit = str(value).strip().lower().partition(" ")
    count = _COUNTS.get(number.removesuffix(".0"))
    if count is None or unit.removesuffix("s") not in ("", "unit", "package"):
        raise ValueError(f"{value!r:.40} is not a whole number from 0 to {UNITS}")
    return count


def _folded(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{value!r:.40} stands where an object belongs")
    folded = {key.strip().lower(): item for key, item in value.items()}
    if len(folded) < len(value):
        raise ValueError("it gives a field twice")
    return folded
