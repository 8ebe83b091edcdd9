"""Records: the JSON in which a player writes the plan down."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from social_envs.gamekit.deals import deal_schema, read_deal
from social_envs.gamekit.records import fields, strict_object
from social_envs.hico.family import Family
from social_envs.hico.plan import Kind, Plan
from social_envs.hico.values import LARGEST, Span, fold, parse_times, parse_whole

NUMBER_SCHEMA = {"type": "integer", "minimum": 0, "maximum": LARGEST}
_CLOCK_SCHEMA = {"type": "string", "pattern": "^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$"}
SPAN_SCHEMA = strict_object({"start": _CLOCK_SCHEMA, "end": _CLOCK_SCHEMA})
SPAN_FORM = '{"start": "HH:MM", "end": "HH:MM"}'


def record_schema(family: Family[Any]) -> str:
    return to_json(deal_schema(family.terms_schema(), family.kinds))


def write_record(family: Family[Any], plan: Plan) -> str:
    return to_json({"kind": plan.kind, "terms": None if plan.kind == "decline" else family.dump_terms(plan.terms)})


def read_record(family: Family[Any], text: str) -> Plan:
    """The one plan that a text records. Raises ValueError, with the reason, if it is malformed."""
    return read_deal(text, partial(_plan, family), fold)


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def term(terms: object, key: str) -> Any:
    """One field of a record, whatever the case of its name."""
    try:
        return fields(terms, fold)[fold(key)]
    except KeyError:
        raise ValueError(f"{key!r} is missing") from None


def by_name(terms: object, names: tuple[str, str]) -> list[Any]:
    values = [term(terms, name) for name in names]
    if len(fields(terms, fold)) > len(names):
        raise ValueError(f"it names someone besides {names[0]} and {names[1]}")
    return values


def parse_amount(value: object, unit: str) -> int:
    if isinstance(value, str):
        value = value.lower().strip().removesuffix("s").removesuffix(unit.lower().removesuffix("s"))
    return parse_whole(value)


def parse_span(terms: object) -> Span:
    return parse_times(term(terms, "start"), term(terms, "end"))


def _plan(family: Family[Any], kind: str, record: Mapping[str, Any]) -> Plan:
    if kind not in ("agreement", "decline", "defer"):
        raise ValueError(f"its kind is {record['kind']!r:.40}, not {' or '.join(family.kinds)}")
    if kind != "decline" and kind in family.kinds:
        return Plan(kind, family.parse_terms(fields(record.get("terms"), fold)))
    return Plan(cast(Kind, kind))
