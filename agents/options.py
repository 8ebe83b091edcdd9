"""The settings of a model behind a policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from social_envs.core.policy import NamedPolicy


@dataclass(frozen=True)
class ModelOptions:
    temperature: float | None = None
    max_tokens: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # further request fields, such as chat_template_kwargs

    # For servers only
    timeout: float = 300.0  # seconds for one whole request
    attempts: int = 8

    @property
    def sampling(self) -> dict[str, Any]:
        """Those that can change a reply."""
        return {"temperature": self.temperature, "max_tokens": self.max_tokens, "extra": dict(self.extra)}


class LoadedModel(NamedPolicy):
    """A model with the options that it was loaded with."""

    options: ModelOptions

    def fingerprint(self) -> str | None:
        """A digest of its weights, where they can change under its name."""
        return None
