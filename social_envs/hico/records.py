"""Records: the JSON in which a player writes the plan down."""

import json
from collections.abc import Mapping
from typing import Any, cast

from social_envs.core.embedded_json import json_objects
from social_envs.hico.family import Family, strict_object
from social_envs.hico.plan import Kind, Plan
from social_envs.hico.values import LARGEST, Span, fold, parse_clock, parse_whole

NUMBER_SCHEMA = {"type": "integer", "minimum": 0, "maximum": LARGEST}
_CLOCK_SCHEMA = {"type": "string", "pattern": "^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$"}
SPAN_SCHEMA = strict_object({"start": _CLOCK_SCHEMA, "end": _CLOCK_SCHEMA})
SPAN_FORM = '{"start": "HH:MM", "end": "HH:MM"}'


def record_schema(family: Family[Any]) -> str:
    kind, terms = {"type": "string", "enum": list(family.kinds)}, family.terms_schema()
    if "decline" not in family.kinds:
        return to_json(strict_object({"kind": kind, "terms": terms}))
    pairings = [
        {"properties": {"kind": {"const": name}, "terms": {"type": json_type}}}
        for name, json_type in (("agreement", "object"), ("decline", "null"))
    ]
    return to_json(strict_object({"kind": kind, "terms": {"anyOf": [terms, {"type": "null"}]}}) | {"anyOf": pairings})


def write_record(family: Family[Any], plan: Plan) -> str:
    return to_json({"kind": plan.kind, "terms": None if plan.kind == "decline" else family.dump_terms(plan.terms)})


def read_record(family: Family[Any], text: str) -> Plan:
    """The one plan that a text records. Raises ValueError, with the reason, if it is malformed."""
    records = [record for record in map(_folded, json_objects(text)) if "kind" in record]
    plans = {_plan(family, record) for record in records}
    if len(plans) > 1:
        raise ValueError("it holds two different records")
    if not plans:
        raise ValueError('it holds no JSON object with a "kind"' if text else "it is empty")
    return plans.pop()


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def term(terms: object, key: str) -> Any:
    """One field of a record, whatever the case of its name."""
    try:
        return _folded(terms)[fold(key)]
    except KeyError:
        raise ValueError(f"{key!r} is missing") from None


def by_name(terms: object, names: tuple[str, str]) -> list[Any]:
    values = [term(terms, name) for name in names]
    if len(_folded(terms)) > len(names):
        raise ValueError(f"it names someone besides {names[0]} and {names[1]}")
    return values


def parse_amount(value: object, unit: str) -> int:
    if isinstance(value, str):
        value = value.lower().strip().removesuffix("s").removesuffix(unit.lower().removesuffix("s"))
    return parse_whole(value)


def parse_span(terms: object) -> Span:
    return Span(parse_clock(term(terms, "start")), parse_clock(term(terms, "end")))


def _plan(family: Family[Any], record: Mapping[str, Any]) -> Plan:
    kind, terms = str(record["kind"]).strip().lower(), record.get("terms")
    if kind not in ("agreement", "decline", "defer"):
        raise ValueError(f"its kind is {record['kind']!r:.40}, not {' or '.join(family.kinds)}")
    if kind != "decline" and kind in family.kinds:
        return Plan(kind, family.parse_terms(_folded(terms)))
    if kind == "decline" and terms is not None and any(value is not None for value in _folded(terms).values()):
        raise ValueError("it declines, yet gives terms")
    return Plan(cast(Kind, kind))


def _folded(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{value!r:.40} stands where an object belongs")
    folded = {fold(key[:200]): item for key, item in value.items()}
    if len(folded) < len(value):
        raise ValueError("it gives a field twice")
    return folded
