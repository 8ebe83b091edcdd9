"""Where an `openai:` spec points, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from social_envs.core.errors import UsageError

OPENAI_URL = "https://api.openai.com/v1"
_ADDRESS = r"[a-zA-Z]+://[^#]*|localhost[^#]*|[\w.-]+:\d[^#]*|[^#@]*/v1/?"  # a model's name may hold an @ as well
_TARGET = re.compile(rf"(?P<model>.*?)(?:@(?P<url>{_ADDRESS})(?:#(?P<variable>.*))?)?")


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key: str = field(repr=False)
    is_home: bool  # whether the environment's OPENAI_ settings are meant for it


def parse_endpoint(target: str) -> Endpoint:
    """From MODEL, MODEL@BASE_URL, or MODEL@BASE_URL#VARIABLE, which names where that server's key is."""
    parts = _TARGET.fullmatch(target.strip())
    if parts is None or not parts["model"]:
        raise UsageError("An openai: spec needs a model. Write openai:MODEL or openai:MODEL@BASE_URL.")
    if "://" in parts["model"]:
        raise UsageError("In an openai: spec the model comes before the URL. Write openai:MODEL@BASE_URL.")
    home = _base_url(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
    url = _base_url(parts["url"] or home)
    key, is_home = "", parts["variable"] is None and url in (home, OPENAI_URL)
    if parts["variable"] is not None:
        if not (key := os.environ.get(parts["variable"], "").strip()):
            # The name isn't repeated: it may be a key pasted by mistake.
            raise UsageError(f"The environment variable named after # for {url} isn't set. Export that key first.")
    elif is_home:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if url == OPENAI_URL and not key:
            raise UsageError("OPENAI_API_KEY isn't set. Export it, or name another server: openai:MODEL@BASE_URL.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"The key for {url} holds characters that no key has. Copy it again.")
    return Endpoint(parts["model"], url, key, is_home)


def _base_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("A base URL starts with http:// or https:// and a host, as in http://localhost:8000/v1.")
    if parts.username or parts.query:
        raise UsageError(
            "A base URL is saved with the run, so it may hold no login or query. Use BASE_URL#KEY_VARIABLE."
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
