"""What a server's failure means: try again, give up on this episode, or stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple

Kind = Literal[
    "passing",  # worth another try
    "unreachable",  # the same, unless the server has never answered: then the URL is wrong
    "misconfigured",  # stops the run if the server has never answered; later on it counts as passing
    "denied",  # stops the run
    "overflow",
    "refused",  # this request only
]

_OVERFLOW = re.compile(r"context.{0,12}(length|window|size)|maximum.{0,20}(length|tokens)|too (long|many tokens)", re.I)
_MODERATION = re.compile(r"moderat|flagged|content.{0,12}(filter|policy|management)|safety|usage polic", re.I)
_WRONG_SETTING = re.compile(
    r"model.{0,120}(not (be )?found|not exist|not supported|not served|not available|is pinned)|pinned to"
    r"|(unknown|invalid|no such|not a valid) model|api.?key"
    r"|(unsupported|unrecognized|unknown|unexpected) (request )?(parameter|value|field|argument|key)",
    re.I,
)


class Fault(NamedTuple):
    kind: Kind
    text: str
    wait: float = 0.0  # seconds that the server asked for


def from_status(status: int, body: str, headers: Mapping[str, str]) -> Fault:
    kind: Kind
    if status in (401, 402) or "insufficient_quota" in body:
        kind = "denied"
    elif status in (408, 409, 429):
        kind = "passing"
    elif status == 413 or _OVERFLOW.search(body):
        kind = "overflow"
    elif status >= 500:
        kind = "passing"
    elif _MODERATION.search(body):
        kind = "refused"
    elif status < 400 or status in (403, 404, 405) or _WRONG_SETTING.search(body):
        kind = "misconfigured"
    else:
        kind = "refused"
    return Fault(kind, f"HTTP {status}: {body}", _asked_wait(headers))


def _asked_wait(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
