"""The rollout benchmark runs to its end, and it checks there that all three systems wrote the same tokens."""

from importlib import import_module
from pathlib import Path

import pytest
import tiny_models as tiny


@pytest.mark.parametrize("options", [["--same-kernel"], ["--qwen3-8b-shape", "--partner", "scripted:reticent"]])
def test_the_benchmark_plays_one_batch_through_all_three(options, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    rollouts = import_module("rollouts")
    monkeypatch.setattr(rollouts, "QWEN3_8B", tiny.CONFIGS["qwen3"] | {"vocab_size": 1000})
    small = ["--device", "cpu", "--scenarios", "1", "--turns", "2", "--max-tokens", "4"]
    monkeypatch.setattr("sys.argv", ["rollouts", "--model", str(tiny.saved(tiny.model(), tmp_path)), *small, *options])
    rollouts.main()
    printed = capsys.readouterr().out
    for line in ("4 probes", "batched generate", "continuous batching", "× as fast"):
        assert line in printed
