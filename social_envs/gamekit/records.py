"""Reading a record as models write it. A malformed one raises ValueError, with the reason."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from social_envs.core.embedded_json import json_objects

T = TypeVar("T")
Fold = Callable[[str], str]  # from a field's name to the form in which names are compared

_LONGEST_NAME = 200


class Checked(NamedTuple, Generic[T]):
    content: T | None
    failures: list[str]  # empty when the record is right
    readable: bool = True


def unreadable(error: ValueError) -> Checked[Any]:
    return Checked(None, [f"it can't be read: {error}"], readable=False)


def strict_object(properties: dict[str, Any]) -> dict[str, Any]:
    """The JSON Schema of an object, in the form that servers' strict modes ask for."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def any_case(name: str) -> str:
    return name.strip().lower()


def fields(value: object, fold: Fold = any_case) -> dict[str, Any]:
    """An object, with its fields' names folded."""
    if not isinstance(value, dict):
        raise ValueError(f"{value!r:.40} stands where an object belongs")
    folded = {fold(name[:_LONGEST_NAME]): item for name, item in value.items()}
    if len(folded) < len(value):
        raise ValueError("it gives a field twice")
    return folded


def objects_with(field: str, text: str, fold: Fold = any_case) -> list[dict[str, Any]]:
    """The JSON objects in a text that have this field, with their fields' names folded."""
    return [folded for found in json_objects(text) if field in (folded := fields(found, fold))]
