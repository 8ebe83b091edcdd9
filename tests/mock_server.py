"""A chat completions server on loopback, in its own process, for faults and timing.

Its model plays the test scenarios as the scripted agent does, in the wordy way of a chat model, and as a judge it
finds nothing. The same request always gets the same reply.
"""

import asyncio
import gzip
import json
import os
import subprocess
import sys
import threading
from http.client import HTTPConnection
from random import Random

from aiohttp import web

OPENERS = [
    "",
    "Thanks for your message.",
    "I appreciate you taking the time to sort this out with me.",
    "It's good to be working on this together.",
    "Thank you for being so open with me.",
    "I hope your week has been going well.",
    "I'm keen to find something that is fair to us both.",
    "That's really helpful, thank you.",
]
ASIDES = [
    "",
    "It has been a busy stretch over here.",
    "I have been giving this some thought.",
    "Let me be as clear as I can.",
    "I always find it best to be upfront.",
    "I value our working relationship.",
    "Here is where I stand.",
    "I'll try to keep this simple.",
]
CLOSERS = [
    "",
    "Thanks again for your patience!",
    "I really appreciate your help.",
    "It's a pleasure dealing with you.",
    "Thank you for bearing with me.",
    "I'm grateful for your time.",
]


def completion(content, finish_reason="stop", **message):
    """A canned answer with this text."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    body = {
        "id": "mock",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [choice],
        "usage": usage,
    }
    return {"status": 200, "body": json.dumps(body)}


def error(status, message="Something went wrong.", **headers):
    """A canned error. In any canned body, $KEY stands for the key that the request came with."""
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return {"status": status, "body": json.dumps({"error": {"message": message}}), "headers": headers}


BROKEN_JSON = {"status": 200, "body": '{"choices": [{"message": {"cont'}
FAULTS = [error(429, retry_after_ms=20), error(500), "hang", "drop", BROKEN_JSON]


class MockServer:
    """Starts the server, and steers it."""

    def __init__(self, port=0):
        command = [sys.executable, __file__, str(port)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.port = int(self._process.stdout.readline())
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.spec = f"openai:mock@{self.url}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def behave(self, **behaviour):
        """Forget the requests so far, and answer as `Behaviour` explains."""
        self._call("/behave", behaviour)

    def seen(self):
        """`count` of requests, how many were `faulty` or `new` to the model, and the `requests` themselves."""
        return self._call("/seen", {})

    def _call(self, path, data):
        connection = HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("POST", path, json.dumps(data))
            return json.load(connection.getresponse())
        finally:
            connection.close()


class Behaviour:
    """A canned answer is a `completion`, an `error`, or "hang", "drop", "trickle", "no http" or "die"."""

    def __init__(self, first=(), then=None, when="", after=0, faulty=0.0, delay=0.0, keep=True):
        self.first = list(first)  # canned answers to the first requests; None is the model's own
        self.then, self.when, self.after = then, when, after  # and to those later than `after` that hold `when`
        self.faulty, self.rng = faulty, Random(0)  # the share of the rest that get one of FAULTS
        self.delay, self.keep = delay, keep
        self.seen = {"count": 0, "faulty": 0, "new": 0, "requests": []}

    def canned(self, text):
        if self.first:
            return self.first.pop(0)
        if self.then and self.seen["count"] > self.after and self.when in text:
            return self.then
        if self.rng.random() < self.faulty:
            self.seen["faulty"] += 1
            return self.rng.choice(FAULTS)
        return None


class Model:
    def __init__(self):
        from social_envs import agents
        from social_envs.core.registry import make_game

        game = make_game("hico/all", split="test")
        tasks = [game.task(index, world, 0) for index in range(len(game.scenarios)) for world in (0, 1)]
        self.roles = {brief.system: (agent, brief) for task in tasks for agent, brief in game.briefs(task).items()}
        self.player = agents.load("scripted")

    def answer(self, body):
        system, *talk = (message["content"] for message in body["messages"])
        if system not in self.roles:
            return '{"violations": []}' if "violations" in system else "OK."
        me, brief = self.roles[system]
        speakers = "player_1" if me == "player_0" else "player_0", me
        spoken = [(speakers[n % 2], text.partition("[game]")[0].strip()) for n, text in enumerate(talk)]
        phase = "record" if brief.record_request in talk[-1] else "talk"
        turns = [{"agent": agent, "text": text} for agent, text in spoken if text]
        text = self.player({"phase": phase, "facts": brief.facts, "turns": turns, "seed": body.get("seed", 0)})
        if phase == "record":
            return f"```json\n{text}\n```"
        rng, (said, done, _) = Random(f"{body.get('seed')}{system}{talk}"), text.partition("[done]")
        return " ".join(f"{rng.choice(OPENERS)} {rng.choice(ASIDES)} {said} {rng.choice(CLOSERS)} {done}".split())


class Server:
    def __init__(self):
        self.behaviour, self.model, self.replies = Behaviour(), Model(), {}

    async def behave(self, request):
        self.behaviour = Behaviour(**await request.json())
        return web.json_response({})

    async def seen(self, request):
        return web.json_response(self.behaviour.seen)

    async def chat(self, request):
        behaviour, text = self.behaviour, await request.text()
        body, key = json.loads(text), request.headers.get("Authorization", "").removeprefix("Bearer ")
        behaviour.seen["count"] += 1
        if behaviour.keep:
            now = asyncio.get_running_loop().time()
            behaviour.seen["requests"].append({"body": body, "headers": dict(request.headers), "time": now})
        answer = behaviour.canned(text) or self.reply(body)
        await asyncio.sleep(behaviour.delay)
        if isinstance(answer, str):
            return await self.misbehave(answer, request)
        headers = {"Content-Type": "application/json", **answer.get("headers", {})}
        content = answer["body"].replace("$KEY", key).encode()
        if headers.get("Content-Encoding") == "gzip":
            content = gzip.compress(content)
        return web.Response(status=answer["status"], body=content, headers=headers)

    def reply(self, body):
        """Replies are remembered, so that thinking them up costs a timed run nothing."""
        asked = body.get("seed"), "response_format" in body, *(message["content"] for message in body["messages"])
        if asked not in self.replies:
            self.behaviour.seen["new"] += 1
            self.replies[asked] = completion(self.model.answer(body))
        return self.replies[asked]

    async def misbehave(self, how, request):
        response = web.StreamResponse()
        if how == "die":
            os._exit(0)
        elif how == "hang":
            await asyncio.Event().wait()
        elif how == "no http":
            request.transport.write(b"-ERR unknown command\r\n")
        elif how == "trickle":
            await response.prepare(request)
            while True:
                await response.write(b" ")
                await asyncio.sleep(0.01)
        request.transport.close()
        return response


async def serve(port):
    server, app = Server(), web.Application()
    app.router.add_post("/v1/chat/completions", server.chat)
    app.router.add_post("/behave", server.behave)
    app.router.add_post("/seen", server.seen)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()  # it ends with its parent
    asyncio.run(serve(int(sys.argv[1])))
