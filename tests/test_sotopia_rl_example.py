"""examples/sotopia_rl.sh itself, with tiny random models, and the mock server as the labeller."""

import json
import os
import shutil
import subprocess
import sysconfig

import pytest
import tiny_models
from manual import ROOT
from mock_server import completion, error

from social_envs.labelling import LabelSet


def influences(seat):
    marks = {f"turn_{seat + 2 * n}": {"reasoning": "Why.", "score": score} for n, score in enumerate((3, 1))}
    return completion(json.dumps({"scores": marks}))


@pytest.mark.skipif(not shutil.which("bash"), reason="The example is a bash script.")
def test_it_runs_from_self_play_to_a_comparison_and_keeps_a_failed_label_missing(server, tmp_path):
    network = tiny_models.model(max_position_embeddings=4096)
    network.generation_config.eos_token_id = [1, *range(700, 900)]  # so that its replies end before the token limit
    model = str(tiny_models.saved(network, tmp_path / "tiny"))
    server.behave(first=[influences(0), error(400), *[influences(0), influences(1)] * 11])
    settings = {
        "POLICY": model,
        "ENCODER": model,
        "TEACHER": "py:role_play:wordy",
        "JUDGE": "py:role_play:word_counter",
        "LABELLER": server.spec,
        "PYTHONPATH": str(ROOT / "tests"),
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    }
    command = ["bash", ROOT / "examples/sotopia_rl.sh", "out"]
    ran = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=900)
    assert ran.returncode == 0, ran.stdout + ran.stderr

    rows = LabelSet("out/labels").rows()
    assert (len(rows), sum(row.labels["goal"] is None for row in rows)) == (48, 2)
    assert "2 utterances have no label" in ran.stderr
    steps = [json.loads(line) for line in (tmp_path / "out/policy/metrics.jsonl").read_text().splitlines()]
    assert steps[-1]["dialogues"] == 64
    assert "8 tasks are scored in both runs" in ran.stdout and "Words per utterance" in ran.stdout
    assert "hf:out/policy" in ran.stdout.partition("Second:")[2]
