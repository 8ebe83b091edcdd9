"""The RLlib example, on a real Ray with two workers."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("ray.rllib")

EXAMPLE = Path(__file__).parents[1] / "examples" / "rllib_self_play.py"


@pytest.mark.slow
def test_rllib_trains_both_seats(tmp_path):
    # Keep Ray on this machine: on loopback, with no usage report, and with no need to ask clouds which one it runs in.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    local = {"HOME": str(tmp_path), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    command = [sys.executable, EXAMPLE, "--iterations", "8"]
    output = subprocess.check_output(command, env=os.environ | local, cwd=tmp_path, text=True)
    rewards = [float(reward) for reward in re.findall(r"mean reward ([\d.]+)", output)]
    assert len(rewards) == 8
    assert rewards[-1] > rewards[0] + 0.05
