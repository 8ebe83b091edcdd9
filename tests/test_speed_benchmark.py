"""The speed benchmark runs to its end at a tiny size. It checks for itself that each job is really done."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "benchmarks" / "speed.py"
JOBS = {
    "start_up": "`import` and `make`",
    "text_envs": "`multiwoz/recommendation`: step",
    "acts": "`make_vec`",
    "wrappers": "`ProbeShaping`",
    "evaluation": "`evaluate` on `sotopia/all`",
    "stored_runs": "`validate` command",
    "growth": "| `label` | turns",
    **({"report_page": "in Chromium: filter"} if shutil.which("chromium") else {}),
    **({"training": "`TalkTrainer`"} if find_spec("trl") else {}),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads peak memory from /proc")
def test_it_prints_each_section_and_prints_the_same_from_what_it_saved(tmp_path):
    def printed(*options):
        command = [sys.executable, SCRIPT, *JOBS, "--quick", *options]
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout

    tables = printed()
    assert [job for job in JOBS.values() if job not in tables] == []
    assert "not installed" in tables or find_spec("sotopia")
    assert printed("--resume") == tables
