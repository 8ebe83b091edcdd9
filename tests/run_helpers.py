"""What the tests of runs share."""

import html
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

ENV = "hico/all"
KEY = "sk-test/0123456789+abcdef"
COMMAND = [sys.executable, "-m", "social_envs"]


def lines(folder):
    return [json.loads(line) for line in (folder / "episodes.jsonl").read_bytes().splitlines()]


def task_of(episode):
    return episode["scenario"], episode["world"], episode["role"], episode["repeat"]


def latest(folder):
    return {task_of(episode): episode for episode in lines(folder)}


def figures(summary):
    return {name: value for name, value in summary.items() if name != "folder"}


def saved_text(folder):
    return "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*") if path.is_file())


def words(path):
    """What the page says before any script has run."""
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", Path(path).read_text(encoding="utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def start(*arguments, **environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=os.environ | {"COLUMNS": "80"} | environment, **pipes)


def finish(process, typed=b""):
    """The exit status, and all that was printed."""
    try:
        printed = b"".join(process.communicate(typed, timeout=300)).decode(errors="replace")
    finally:
        process.kill()
    assert "Traceback" not in printed, printed
    return process.returncode, printed


def cli(*arguments, typed=b"", **environment):
    return finish(start(*arguments, **environment), typed)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
