"""Do SOTOPIA's own episode logs import whole, with their overall scores?

    python benchmarks/sotopia_logs.py FOLDER

FOLDER holds episodes*.jsonl, such as the example episodes of https://github.com/sotopia-lab/sotopia-rl.
An episode is whole if its turns, written back in SOTOPIA's wording, give the logged transcript.
"""

import argparse
import json
import math
import re
from pathlib import Path
from statistics import fmean

from social_envs.sotopia.logs import read_episodes


def as_logged(name, text):
    if text == "[done]":
        return f"{name}: left the conversation"
    if text.startswith(("[action] ", "[non-verbal communication] ")):
        return f"{name}: {text}"
    return f'{name} said: "{text}"' if text else ""


def is_whole(state, row):
    written = "\n\n".join(as_logged(state.briefs[turn.agent].name, turn.text) for turn in state.turns)
    # Spaces at a turn's ends are trimmed, and a log leaves out an opening pass.
    ours, theirs = (re.sub(r"[ \t]", "", text).lstrip("\n") for text in (written, row["social_interactions"]))
    return ours == theirs and ("raw_messages" not in row or len(state.turns) == len(row["raw_messages"]) - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    whole, reproduced, overall, goal, turns = [], [], [], [], 0
    for path in sorted(parser.parse_args().folder.glob("episodes*.jsonl")):
        rows = map(json.loads, path.read_bytes().splitlines())
        for (_, state, outcome), row in zip(read_episodes(path), rows, strict=True):
            whole.append(is_whole(state, row))
            turns += len(state.turns)
            overall += outcome["reward"].values()
            goal += outcome["goal"].values()
            for ours, logged in zip(outcome["reward"].values(), row["rewards"], strict=True):
                reproduced.append(math.isclose(ours, logged["overall_score"], abs_tol=1e-9))
    if not whole:
        parser.error("the folder holds no episodes*.jsonl")
    print(f"Episodes imported whole: {sum(whole)} of {len(whole)}, with {turns} turns")
    print(f"Overall scores reproduced: {sum(reproduced)} of {len(reproduced)}")
    print(f"Mean overall {fmean(overall):.4f}, mean goal {fmean(goal):.2f}")
    raise SystemExit(not all(whole + reproduced))


if __name__ == "__main__":
    main()
