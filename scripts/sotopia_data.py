"""Derive social_envs/sotopia/data from SOTOPIA's profile files.

    python scripts/sotopia_data.py FOLDER

FOLDER holds environment_profiles.jsonl, agent_profiles.jsonl, env_agent_combo_storages.jsonl and hard_env_ids.txt.
The NOTICE beside the data says where they are from.
"""

import argparse
import json
from itertools import cycle
from pathlib import Path

from social_envs.sotopia.scenarios import Character, Scenario

DATA = Path(__file__).parent.parent / "social_envs" / "sotopia" / "data"
GENDERS = {"Man": "male", "Woman": "female", "Nonbinary": "nonbinary"}
SPLITS = "test", "train", "train", "dev", "train", "train", "train"  # dealt in turn to the scenarios that aren't hard


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(name, rows):
    (DATA / name).write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())


def character(row):
    name = f"{row['first_name']} {row['last_name']}"
    who = f"{row['age']}-year-old {GENDERS[row['gender']]} {row['occupation'].lower()}"
    introduction = f"{name} is a {who}. {row['gender_pronoun']} pronouns. {row['public_info']}"
    return Character(name, introduction.strip(), row["personality_and_values"].strip(), row["secret"].strip())


def scenarios(folder, characters):
    hard, splits = set((folder / "hard_env_ids.txt").read_text(encoding="utf-8").split()), cycle(SPLITS)
    pairings = sorted(read(folder / "env_agent_combo_storages.jsonl"), key=lambda row: row["combo_id"])
    # In the order of their sources, so that each split gets its share of each source.
    for row in sorted(read(folder / "environment_profiles.jsonl"), key=lambda row: (row["source"], row["env_id"])):
        id = row["env_id"]
        yield Scenario(
            id=id,
            family=row["source"],
            codename=row["codename"],
            context=row["scenario"],
            goals=row["agent_goals"],
            relationship=int(row["relationship"]),
            split="test" if id in hard else next(splits),
            hard=id in hard,
            pairings=[[characters[agent].name for agent in p["agent_ids"]] for p in pairings if p["env_id"] == id],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    characters = {row["agent_id"]: character(row) for row in read(folder / "agent_profiles.jsonl")}
    write("characters.jsonl", (character._asdict() for character in sorted(characters.values())))
    write("scenarios.jsonl", (scenario.to_dict() for scenario in scenarios(folder, characters)))


if __name__ == "__main__":
    main()
