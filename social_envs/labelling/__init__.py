"""Labels for single utterances, from an LLM or from verified credit. docs/labels.md describes them."""

from social_envs.labelling.runner import label
from social_envs.labelling.store import LabelSet

__all__ = ["LabelSet", "label"]
