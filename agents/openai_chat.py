"""A model behind any OpenAI-compatible server."""

import asyncio
import json
import logging
import random
import re
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from social_envs.agents.connection import Connection
from social_envs.agents.endpoint import OPENAI_URL, parse_endpoint
from social_envs.agents.keys import SHORTEST_KEY, without_keys
from social_envs.agents.options import LoadedModel, ModelOptions
from social_envs.agents.server_faults import Fault, Kind
from social_envs.core.errors import ContextOverflowError, PolicyError, RefusedError, UsageError
from social_envs.core.policy import Observation, Reply
from social_envs.core.speech import printable
from social_envs.core.waiting import on_shared_loop

FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0  # seconds of back-off
LONGEST_ASKED_WAIT = 600.0
FEW_ATTEMPTS = 3  # for a server that has never answered, or has stopped answering altogether

_OPTIONAL_FIELDS = {  # left out for a server that objects to them, in these words
    "response_format": re.compile(r"response.format|json.(schema|mode)|structured.output", re.IGNORECASE),
    "seed": re.compile(r"seed", re.IGNORECASE),
}
_HARMLESS = [{"role": "system", "content": "Answer in one word."}, {"role": "user", "content": "Say OK."}]
_MOST_TOKENS = 10**9  # a larger count is a server's slip
log = logging.getLogger("social_envs")


class OpenAIChat(LoadedModel):
    def __init__(self, target: str, options: ModelOptions) -> None:
        self.endpoint, self.options, self.spec = parse_endpoint(target), options, f"openai:{target}"
        if taken := options.extra.keys() & {"model", "messages", "stream"}:
            raise UsageError(f"The request field {taken.pop()!r} can't be changed. Take it out of the extra fields.")
        self._connection = Connection(self.endpoint, options.timeout)
        limit_name = "max_completion_tokens" if self.endpoint.url == OPENAI_URL else "max_tokens"
        self._fields = {"temperature": options.temperature, limit_name: options.max_tokens, **options.extra}
        self._answers = 0
        self._down = False
        self._last_notice = -LONGEST_WAIT
        self._checking = asyncio.Lock()

    async def reply(self, observation: Observation) -> Reply:
        body = {"messages": observation["messages"], "seed": int(observation["seed"])}
        if observation["phase"] != "talk" and observation["schema"]:
            body["response_format"] = response_format(observation["schema"])
        return await on_shared_loop(self._persist(body))

    async def _persist(self, body: dict[str, Any]) -> Reply:
        answers_before, attempt = self._answers, 0
        while isinstance(result := await self._request(body), Fault):
            attempt += 1
            await self._raise_if_final(result, attempt)
            if attempt >= self.options.attempts or (self._down and attempt >= FEW_ATTEMPTS):
                self._down = self._answers == answers_before and result.wait == 0
                raise PolicyError(f"{self._describe(result)} (gave up after {attempt} attempts)")
            answers_before = self._answers
            await self._back_off(result, attempt)
        return result

    async def _raise_if_final(self, fault: Fault, attempt: int) -> None:
        if fault.kind == "denied":
            raise UsageError(
                f"{self._describe(fault)}\nCheck the key and its quota. OPENAI_API_KEY goes only to OpenAI or to "
                "OPENAI_BASE_URL; name the variable with another server's key as in openai:MODEL@BASE_URL#VARIABLE."
            )
        if not self._answers and await self._is_set_up_wrongly(fault, attempt):
            raise UsageError(
                f"{self._describe(fault)}\n"
                "Check the model's name, key and settings, and the URL, which often ends in /v1."
            )
        if fault.kind == "overflow":
            raise ContextOverflowError(self._describe(fault))
        if fault.kind in ("filtered", "rejected"):
            raise RefusedError(self._describe(fault))
        if fault.wait > LONGEST_ASKED_WAIT:
            raise PolicyError(f"{self._describe(fault)} (it asks to wait {fault.wait:.0f} s; resume after that)")

    async def _is_set_up_wrongly(self, fault: Fault, attempt: int) -> bool:
        if fault.kind == "rejected":
            # No wording tells a wrong setting from one unwelcome talk, but a harmless request does.
            async with self._checking:
                check = None if self._answers else await self._request({"messages": _HARMLESS, "seed": 0})
            return isinstance(check, Fault) and check.kind == "rejected" and not self._answers
        tried_enough = attempt >= min(FEW_ATTEMPTS, self.options.attempts)
        return fault.kind == "missing" or (fault.kind == "unreachable" and tried_enough)

    async def _back_off(self, fault: Fault, attempt: int) -> None:
        seconds = max(fault.wait, min(FIRST_WAIT * 2 ** min(attempt - 1, 20), LONGEST_WAIT) * random.uniform(0.5, 1))
        error_is_near = fault.kind == "unreachable" and not self._answers
        if time.monotonic() - self._last_notice > 5 and not error_is_near:  # hundreds may wait for the same reason
            self._last_notice = time.monotonic()
            log.warning("Retrying in %.1f s. %s", seconds, self._describe(fault))
        await asyncio.sleep(seconds)

    def _describe(self, fault: Fault) -> str:
        text = without_keys(printable(fault.text), self.endpoint.key)  # first, since half a key wouldn't be found
        return f"{self.endpoint.model} at {self.endpoint.url}: {' '.join(text.split())[:400]}"

    async def _request(self, body: dict[str, Any], without: tuple[str, ...] = ()) -> Reply | Fault:
        fields = {"model": self.endpoint.model, **body, **self._fields}
        fields = {name: value for name, value in fields.items() if value is not None and name not in without}
        # With a pause on either side, a busy loop sends many requests in a row, then reads many replies, then plays
        # many moves. The processor's caches stay warm, which saves a run up to a tenth of its time.
        await asyncio.sleep(0)
        answer = await self._connection.post(fields)
        result = answer if isinstance(answer, Fault) else self._read(answer)
        await asyncio.sleep(0)
        if isinstance(result, Reply):
            self._answers, self._down = self._answers + 1, False
            self._fields |= dict.fromkeys(without)  # only now is it sure that they were the trouble
        elif result.kind == "rejected":
            for name, objection in _OPTIONAL_FIELDS.items():
                if name in fields and objection.search(result.text):
                    return await self._request(body, (*without, name))
        return result

    def _read(self, body: bytes) -> Reply | Fault:
        """A 200 can hold anything."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            data = json.loads(body)
            choice = data["choices"][0]
            if (finish_reason := choice.get("finish_reason")) == "content_filter":
                return Fault("filtered", "the server's content filter withheld the reply")
            if (text := choice["message"].get("content")) in (None, ""):
                text = choice["message"].get("refusal") or ""
            if isinstance(text, list):
                text = "".join(part["text"] for part in text if part["type"] == "text")
            if isinstance(text, str) and finish_reason not in ("error", "abort"):
                if len(self.endpoint.key) >= SHORTEST_KEY:
                    text = text.replace(self.endpoint.key, "[key]")
                return Reply(text, finish_reason=finish_reason, usage=_tokens(data.get("usage")))
        kind: Kind = "unreachable" if body.lstrip().startswith(b"<") else "passing"  # a web page
        return Fault(kind, f"the reply is no chat completion: {body.decode(errors='replace')}")


def _tokens(usage: object) -> dict[str, int]:
    """A count that makes no sense is left out: it is no reason to pay for the reply again."""
    counts = usage if isinstance(usage, dict) else {}
    return {
        name: int(count)
        for name in ("prompt_tokens", "completion_tokens")
        if isinstance(count := counts.get(name), int | float) and 0 <= count < _MOST_TOKENS
    }


@lru_cache(maxsize=1024)
def response_format(schema: str) -> dict[str, Any]:
    strict = {key: value for key, value in json.loads(schema).items() if key != "anyOf"}  # not allowed at the root
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": strict}}
