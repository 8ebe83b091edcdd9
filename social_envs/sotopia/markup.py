"""The markup in scenarios and goals. It is no XML, since the texts hold bare ampersands."""

import re
from collections.abc import Iterable

JUDGE = "environment"  # the viewer who sees everything
GOAL_TAGS = ("extra_info", "clarification_hint", "strategy_hint")

_FOR_ONE_VIEWER = re.compile(r"""<p\s+viewer=(["'])(?P<viewer>[^<>]*?)\1\s*>(?P<text>.*?)(?:</p>|\Z)""", re.DOTALL)
_GOAL_TAG = re.compile(rf"</?(?:{'|'.join(GOAL_TAGS)})>")


def shown_to(viewer: str, text: str, hidden_tags: Iterable[str] = ()) -> str:
    """What `agent_0`, `agent_1` or the judge may read of the text, without its tags."""
    text = _FOR_ONE_VIEWER.sub(lambda part: part["text"] if viewer in (JUDGE, part["viewer"]) else "", text)
    for tag in hidden_tags:
        text = re.sub(rf"<{tag}>.*?(?:</{tag}>|\Z)", "", text, flags=re.DOTALL)
    return _GOAL_TAG.sub("", text)
