"""A real model behind `transformers serve`, as the agent and as the judge."""

import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from run_helpers import ENV, latest

import social_envs

pytestmark = pytest.mark.slow
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def is_up(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    for module in ("transformers", "fastapi", "uvicorn"):
        pytest.importorskip(module)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path_factory.mktemp("serve") / "log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 600
            while not is_up(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def test_the_model_plays_and_is_scored(url, tmp_path):
    options = {"limit": 1, "max_turns": 2, "max_tokens": 24, "concurrency": 1}
    summary = social_envs.evaluate(ENV, f"openai:{MODEL}@{url}", out=tmp_path, **options)
    assert summary["scored"] == 4 and 0 < summary["usage"]["agent"]["completion_tokens"] <= 8 * 24
    turns = [turn for episode in latest(tmp_path).values() for turn in episode["turns"]]
    assert all(turn["text"] or turn["fault"].startswith("cut_off") for turn in turns)


def test_the_model_gives_a_checked_verdict_or_none(url):
    result = social_envs.calibrate(f"openai:{MODEL}@{url}", limit=1, judge_options={"max_tokens": 24})
    assert result["talks"] == 1
    assert all("no usable answer in 3 attempts" in error for error in result["errors"])  # and no fault of the server's


def test_a_wrong_model_name_stops_the_run(url, tmp_path):
    with pytest.raises(social_envs.UsageError, match="model's name"):
        social_envs.evaluate(ENV, f"openai:another-model@{url}", out=tmp_path)
