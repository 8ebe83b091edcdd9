"""A model behind any OpenAI-compatible server."""

import asyncio
import atexit
import json
import logging
import os
import random
import time
from functools import cache, lru_cache
from itertools import count
from typing import Any

import aiohttp
import httpx2
import openai
from pydantic_core import to_json

from social_envs.agents.endpoint import OPENAI_URL, parse_endpoint
from social_envs.agents.options import ModelOptions
from social_envs.agents.server_faults import Fault, from_status
from social_envs.core.errors import ContextOverflowError, PolicyError, RefusedError, UsageError
from social_envs.core.policy import AsyncPolicy, Observation, Reply
from social_envs.core.waiting import on_shared_loop, wait_for

FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0  # seconds of back-off
LONGEST_ASKED_WAIT = 600.0
FEW_ATTEMPTS = 3  # for a server that has never answered, or has stopped answering altogether

_OPTIONAL_FIELDS = ("response_format", "seed")  # left out from the moment a server objects to them
_CONNECT_TIMEOUT = {"timeout": {"connect": 10.0}}
log = logging.getLogger("social_envs")


class OpenAIChat(AsyncPolicy):
    def __init__(self, target: str, options: ModelOptions) -> None:
        self.endpoint, self.options = parse_endpoint(target), options
        self._url = httpx2.URL(f"{self.endpoint.url}/chat/completions")
        self._headers = httpx2.Headers(self.endpoint.headers)
        limit_name = "max_completion_tokens" if self.endpoint.url == OPENAI_URL else "max_tokens"
        self._fields = {"temperature": options.temperature, limit_name: options.max_tokens, **options.extra}
        self._answers = 0
        self._down = False
        self._last_notice = -LONGEST_WAIT

    async def reply(self, observation: Observation) -> Reply:
        return await on_shared_loop(self._persist(observation))

    async def _persist(self, observation: Observation) -> Reply:
        answers_before = self._answers
        for attempt in count(1):
            result = await self._request(observation)
            if isinstance(result, Reply):
                self._answers, self._down = self._answers + 1, False
                return result
            text = " ".join(self.endpoint.redacted(result.text).split())[:400]
            problem = f"{self.endpoint.model} at {self.endpoint.url}: {text}"
            self._raise_if_final(result, attempt, problem)
            if attempt >= self.options.attempts or (self._down and attempt >= FEW_ATTEMPTS):
                self._down = self._answers == answers_before and result.wait == 0
                break
            backoff = min(FIRST_WAIT * 2 ** (attempt - 1), LONGEST_WAIT) * random.uniform(0.5, 1.0)
            await self._pause(max(backoff, result.wait), problem)
        raise PolicyError(f"{problem} (gave up after {attempt} attempts)")

    def _raise_if_final(self, fault: Fault, attempt: int, problem: str) -> None:
        if fault.kind == "denied":
            raise UsageError(
                f"{problem}\nCheck the key and its quota. OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL; "
                "name the variable with another server's key as in openai:MODEL@BASE_URL#VARIABLE."
            )
        tried_enough = attempt >= min(FEW_ATTEMPTS, self.options.attempts)
        if not self._answers and (fault.kind == "misconfigured" or (fault.kind == "unreachable" and tried_enough)):
            raise UsageError(f"{problem}\nCheck the model's name and settings, and the URL, which often ends in /v1.")
        if fault.kind == "overflow":
            raise ContextOverflowError(problem)
        if fault.kind == "refused":
            raise RefusedError(problem)
        if fault.wait > LONGEST_ASKED_WAIT:
            raise PolicyError(f"{problem} (it asks to wait {fault.wait:.0f} s; run the command again after that)")

    async def _pause(self, seconds: float, problem: str) -> None:
        if time.monotonic() - self._last_notice > 5:  # hundreds of episodes may be waiting for the same reason
            self._last_notice = time.monotonic()
            log.warning("Retrying in %.1f s. %r", seconds, problem)
        await asyncio.sleep(seconds)

    async def _request(self, observation: Observation) -> Reply | Fault:
        body = self._body(observation)
        request = httpx2.Request(
            "POST", self._url, headers=self._headers, content=to_json(body), extensions=_CONNECT_TIMEOUT
        )
        try:
            async with asyncio.timeout(self.options.timeout):
                response = await _http_client(os.getpid()).send(request)
        except TimeoutError:
            return Fault("passing", f"no whole reply within {self.options.timeout:g} s")
        except (httpx2.HTTPError, aiohttp.ClientError) as error:
            no_connection = isinstance(error.__cause__, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            return Fault("unreachable" if no_connection else "passing", str(error) or type(error).__name__)
        if response.is_success:
            return self._read(response)
        if response.status_code in (400, 422) and (unwelcome := _objected_to(response.text, body)):
            self._fields[unwelcome] = None
            return await self._request(observation)
        return from_status(response.status_code, response.text[:10_000], response.headers)

    def _body(self, observation: Observation) -> dict[str, Any]:
        body = {"model": self.endpoint.model, "messages": observation["messages"], "seed": int(observation["seed"])}
        if observation["phase"] != "talk" and observation["schema"]:
            body["response_format"] = _response_format(observation["schema"])
        return {name: value for name, value in (body | self._fields).items() if value is not None}

    def _read(self, response: httpx2.Response) -> Reply | Fault:
        """A 200 can hold anything."""
        try:
            data = json.loads(response.content)
            choice, usage = data["choices"][0], data.get("usage") or {}
            text = choice["message"].get("content") or ""
            if isinstance(text, list):
                text = "".join(part["text"] for part in text if part["type"] == "text")
            if isinstance(text, str) and choice.get("finish_reason") != "error":
                tokens = {name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")}
                return Reply(self.endpoint.redacted(text), finish_reason=choice.get("finish_reason"), usage=tokens)
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        is_page = response.text.lstrip().startswith("<")
        return Fault("unreachable" if is_page else "passing", f"the reply is no chat completion: {response.text}")


def _objected_to(error: str, body: dict[str, Any]) -> str | None:
    spelled = error.lower().replace("json_schema", "response_format").replace("response format", "response_format")
    return next((name for name in _OPTIONAL_FIELDS if name in body and name in spelled), None)


@lru_cache(maxsize=1024)
def _response_format(schema: str) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": json.loads(schema)}}


@cache
def _http_client(process: int) -> httpx2.AsyncClient:
    """The openai package's aiohttp client, called directly: its typed layer costs more than the request itself."""
    client = openai.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=0), follow_redirects=False)
    atexit.register(lambda: os.getpid() == process and wait_for(client.aclose()))
    return client
