"""Spaces for free text. Gymnasium's own `Text` holds only a fixed alphabet."""

import string
from typing import Any, TypeVar

from gymnasium import spaces

T = TypeVar("T")
_LETTERS = list(string.ascii_lowercase + " ")


class _FreeSpace(spaces.Space[T]):
    @property
    def is_np_flattenable(self) -> bool:
        return False

    def _sample_text(self) -> str:
        return "".join(self.np_random.choice(_LETTERS, size=self.np_random.integers(1, 40)))


class AnyText(_FreeSpace[str]):
    def sample(self, mask: None = None, probability: None = None) -> str:
        return self._sample_text()

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class TextRows(_FreeSpace[list[dict[str, str]]]):
    """Lists of dicts that hold a string under each of the given keys."""

    def __init__(self, *keys: str) -> None:
        super().__init__()
        self.keys = keys

    def sample(self, mask: None = None, probability: None = None) -> list[dict[str, str]]:
        return [{key: self._sample_text() for key in self.keys} for _ in range(self.np_random.integers(3))]

    def contains(self, x: Any) -> bool:
        return isinstance(x, list) and all(
            isinstance(row, dict) and row.keys() == set(self.keys) and all(isinstance(v, str) for v in row.values())
            for row in x
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TextRows) and other.keys == self.keys

    def __repr__(self) -> str:
        return f"TextRows{self.keys}"


def observation_space() -> spaces.Space[Any]:
    return spaces.Dict(
        [
            ("messages", TextRows("role", "content")),
            ("phase", AnyText()),
            ("schema", AnyText()),
            ("facts", AnyText()),
            ("turns", TextRows("agent", "text")),
            ("seed", spaces.Discrete(2**31)),
        ]
    )
