"""The settings of a model behind a policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelOptions:
    temperature: float | None = None
    max_tokens: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # further request fields, such as chat_template_kwargs

    # For servers only
    timeout: float = 300.0  # seconds for one whole request
    attempts: int = 8
