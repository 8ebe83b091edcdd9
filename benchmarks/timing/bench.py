"""What the sections share: sizes, scratch folders, mock servers, and fresh processes for us and for the peers."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, TypeVar

from mock_server import MockServer

T = TypeVar("T")

PEERS = {"textarena": "textarena", "inspect": "inspect_ai", "sotopia": "sotopia"}  # each one's folder and module
SOURCES = [Path(__file__).parents[2] / name for name in ("benchmarks", "tests")]


class Bench(ExitStack):
    def __init__(self, peers: Path, quick: bool) -> None:
        super().__init__()
        self.quick, self._peers = quick, peers.absolute()
        self._scratch = self.enter_context(TemporaryDirectory())

    def size(self, usual: T, quick: T) -> T:
        return quick if self.quick else usual

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch))

    @cached_property
    def server(self) -> MockServer:
        return self.enter_context(MockServer())

    @cached_property
    def judge_server(self) -> MockServer:
        return self.enter_context(MockServer())

    def job(self, function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """A call in a process of its own, where no cache is warm. A quick run saves itself the processes."""
        return partial(function, *arguments) if self.quick else self.fresh_job(function, *arguments)

    def fresh_job(self, function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        return partial(self._call, sys.executable, f"{function.__module__}:{function.__name__}", arguments)

    def peer_job(self, peer: str, function: str, *arguments: Any) -> Callable[[], Any] | None:
        """None if the peer isn't installed."""
        python = self._python_of(peer)
        return partial(self._call, python, function, arguments) if python else None

    def command(self, *arguments: object) -> None:
        self._run([Path(sys.executable).with_name("social-envs"), *arguments])

    def peer_command(self, peer: str) -> Callable[..., object] | None:
        """The peer's command line, or None if it isn't installed."""
        python = self._python_of(peer)
        return (lambda *arguments: self._run([python.with_name(peer), *arguments])) if python else None

    def _python_of(self, peer: str) -> Path | None:
        if (python := self._peers / peer / "bin" / "python").exists():
            return python
        return Path(sys.executable) if find_spec(PEERS[peer]) else None

    def _call(self, python: object, function: str, arguments: tuple[Any, ...]) -> Any:
        printed = self._run([python, "-m", "timing.worker", function], json.dumps(arguments, default=str))
        return json.loads(printed.splitlines()[-1])

    def _run(self, command: list[object], given: str = "") -> str:
        """Each process gets an empty home, since the peers keep their data and settings there."""
        home, words = self.folder(), list(map(str, command))
        search_path = filter(None, [*map(str, SOURCES), os.environ.get("PYTHONPATH")])
        environment = os.environ | {"HOME": str(home), "PYTHONPATH": os.pathsep.join(search_path)}
        done = subprocess.run(
            words, input=given, capture_output=True, text=True, cwd=home, env=environment, timeout=300
        )
        if done.returncode:
            raise RuntimeError(f"{' '.join(words)} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}")
        return done.stdout
