import os
import signal

import pytest
from mock_server import MockServer

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # TRL reports each trainer that is made

# A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def running_server():
    with MockServer() as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch, tmp_path):
    """The mock on its best behaviour, with short back-offs, no keys, and an empty working folder."""
    monkeypatch.setattr("social_envs.agents.openai_chat.FIRST_WAIT", 0.002)
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    running_server.behave()
    return running_server
