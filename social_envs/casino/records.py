"""Records: the JSON in which a player writes the deal down."""

import json
from typing import Any

from social_envs.casino.rules import ITEMS, NAMES, UNITS, Plan, Share, seen_from
from social_envs.gamekit.deals import deal_schema, read_deal
from social_envs.gamekit.records import fields, strict_object

_COUNTS = {str(count): count for count in range(UNITS + 1)}


def write_record(plan: Plan | None) -> str:
    if plan is None:
        return json.dumps({"kind": "decline", "terms": None})
    shares = {name: dict(zip(ITEMS, seen_from(seat, plan), strict=True)) for seat, name in enumerate(NAMES)}
    return json.dumps({"kind": "agreement", "terms": shares})


_SHARE_SCHEMA = strict_object({item: {"type": "integer", "minimum": 0, "maximum": UNITS} for item in ITEMS})
SCHEMA = json.dumps(deal_schema(strict_object(dict.fromkeys(NAMES, _SHARE_SCHEMA))))
_SHARE_FORM = "{" + ", ".join(f'"{item}": N' for item in ITEMS) + "}"
RECORD_REQUEST = (
    "Write down the result as one JSON object and nothing else.\n"
    f'{{"kind": "agreement", "terms": {{"{NAMES[0]}": {_SHARE_FORM}, "{NAMES[1]}": {_SHARE_FORM}}}}}\n'
    f"With no deal: {write_record(None)}"
)


def read_record(text: str) -> Plan | None:
    """The one plan that a text records, or None for no deal. Raises ValueError, with the reason, if it is malformed."""
    return read_deal(text, _plan)


def _plan(kind: str, record: dict[str, Any]) -> Plan | None:
    if kind == "decline":
        return None
    if kind != "agreement":
        raise ValueError(f"its kind is {record['kind']!r:.40}, not agreement or decline")
    shares = fields(record.get("terms"))
    if shares.keys() != {name.lower() for name in NAMES}:
        raise ValueError(f"its terms must give the shares of {NAMES[0]} and {NAMES[1]}")
    first, second = (_share(shares[name.lower()]) for name in NAMES)
    if second != seen_from(1, first):
        raise ValueError(f"the shares of each item must add up to {UNITS}")
    return first


def _share(written: object) -> Share:
    counts = fields(written)
    if strays := counts.keys() - ITEMS:
        raise ValueError(f"{min(strays)!r:.40} is not one of {', '.join(ITEMS)}")
    return tuple(_count(counts.get(item, 0)) for item in ITEMS)  # models leave out what someone gets none of


def _count(value: object) -> int:
    number, _, unit = str(value).strip().lower().partition(" ")
    count = _COUNTS.get(number.removesuffix(".0"))
    if count is None or unit.removesuffix("s") not in ("", "unit", "package"):
        raise ValueError(f"{value!r:.40} is not a whole number from 0 to {UNITS}")
    return count
