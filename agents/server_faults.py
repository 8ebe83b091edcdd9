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
    "missing",  # the same, but then there is no need to try twice
    "denied",  # stops the run
    "overflow",
    "filtered",  # this request only
    "rejected",  # this request only, unless the server rejects any other as well
]

_OVERFLOW = re.compile(r"context.{0,12}(length|window|size)|(prompt|input|conversation).{0,12}too long", re.I)
_TOO_MUCH = re.compile(r"maximum.{0,20}(length|tokens)|too (long|many tokens)", re.I)  # a gateway may mean time
_MODERATION = re.compile(r"moderat|flagged|content.{0,12}(filter|policy|management)|safety|usage polic", re.I)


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
    elif status < 400 or status in (404, 405):
        kind = "missing"
    elif status == 413 or _OVERFLOW.search(body) or (status < 500 and _TOO_MUCH.search(body)):
        kind = "overflow"
    elif status >= 500:
        kind = "passing"
    else:
        kind = "filtered" if _MODERATION.search(body) else "rejected"
    return Fault(kind, f"HTTP {status}: {body}", _asked_wait(headers))


def _asked_wait(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
