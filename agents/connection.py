"""One request to a server, through the openai package's aiohttp client, within a deadline and a size."""

import asyncio
import atexit
import os
from collections.abc import AsyncIterable
from functools import cache
from typing import Any, cast

import aiohttp
import httpx2
import openai
from pydantic_core import to_json

from social_envs.agents.endpoint import Endpoint
from social_envs.agents.server_faults import Fault, from_status
from social_envs.core.waiting import wait_for

LARGEST_REPLY = 32_000_000  # bytes, after decompression

_NO_CONNECTION = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
_CONNECT_TIMEOUT = {"timeout": {"connect": 10.0}}


class Connection:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._base_url, self._url = endpoint.url, httpx2.URL(f"{endpoint.url}/chat/completions")
        self._headers, self._timeout = httpx2.Headers(_headers(endpoint)), timeout

    async def post(self, fields: dict[str, Any]) -> bytes | Fault:
        """The body of a successful answer."""
        # Given as a stream, the body spares httpx2 the headers that aiohttp works out anyway.
        content = httpx2.ByteStream(to_json(fields))
        request = httpx2.Request("POST", self._url, headers=self._headers, stream=content, extensions=_CONNECT_TIMEOUT)
        request.read()
        try:
            async with asyncio.timeout(self._timeout):
                response = await _client(os.getpid(), self._base_url).send(request, stream=True, follow_redirects=False)
                body = await _body(response)
        except TimeoutError:
            return Fault("passing", f"no whole reply within {self._timeout:g} s")
        except (httpx2.HTTPError, aiohttp.ClientError, UnicodeError) as error:  # the last from a garbled status line
            no_server = isinstance(error, aiohttp.ClientResponseError) or isinstance(error.__cause__, _NO_CONNECTION)
            return Fault("unreachable" if no_server else "passing", str(error) or type(error).__name__)
        if body is None:
            return Fault("passing", f"the reply is larger than {LARGEST_REPLY // 10**6} MB")
        if response.is_success:
            return body
        return from_status(response.status_code, body.decode(errors="replace"), response.headers)


async def _body(response: httpx2.Response) -> bytes | None:
    """None if it is too large."""
    is_compressed, body = "content-encoding" in response.headers, bytearray()
    try:
        async for chunk in response.aiter_bytes() if is_compressed else cast(AsyncIterable[bytes], response.stream):
            body += chunk
            if len(body) > LARGEST_REPLY:
                return None
    finally:
        await response.aclose()
    return bytes(body)


def _headers(endpoint: Endpoint) -> dict[str, str]:
    key, headers = endpoint.key or "none", {"Content-Type": "application/json"}
    if endpoint.is_home:
        with openai.OpenAI(api_key=key, base_url=endpoint.url) as client:  # organisation, project and custom headers
            headers |= {name: value for name, value in client.default_headers.items() if isinstance(value, str)}
    return headers | {"Authorization": f"Bearer {key}"}


@cache
def _client(process: int, url: str) -> httpx2.AsyncClient:
    """`AsyncOpenAI` sends through such a client too, but its own layers cost more than the request itself."""
    client = openai.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=0))
    atexit.register(lambda: os.getpid() == process and wait_for(client.aclose()))
    return client
