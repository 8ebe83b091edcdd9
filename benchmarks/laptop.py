"""Does a real model learn on two cores? It trains as docs/training-results.md says, and measures each stage.

    python benchmarks/laptop.py

The same command resumes.
"""

import argparse
from pathlib import Path

import social_envs
from social_envs.cli import printing, terminal
from social_envs.evaluation.labels import with_interval

ENV, MODEL = "hico/bounded-quantity", "HuggingFaceTB/SmolLM2-135M-Instruct"
TASKS = {"resample": True, "repeats": 10, "max_tokens": 48, "concurrency": 48}  # 400 of them on the test split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/laptop"))
    out = parser.parse_args().out

    model = out / "model"
    social_envs.train("pacpo", ENV, model=MODEL, preset="laptop", resample=True, out=model)
    agents = {"blind": "blind", "sft": f"hf:{model / 'sft'}", "sft+pacpo": f"hf:{model}", "base": f"hf:{MODEL}"}
    runs = {name: social_envs.evaluate(ENV, agent, out=out / name, **TASKS) for name, agent in agents.items()}
    terminal.table(
        ["Agent", "Scored", "Success [95%]", "Both worlds [95%]"],
        (
            [name, run["scored"], with_interval(run["success"]), with_interval(run["both_worlds"])]
            for name, run in runs.items()
        ),
    )
    stages = out / "sft", out / "sft+pacpo"
    printing.comparison(*stages, social_envs.compare(*stages))


if __name__ == "__main__":
    main()
