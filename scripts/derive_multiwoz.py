"""Write social_envs/multiwoz/data from MultiWOZ 2.1.

python scripts/derive_multiwoz.py SOURCE

SOURCE holds val.json.zip and test.json.zip (data/multiwoz in thu-coai/ConvLab-2), and hotel_db.json and
restaurant_db.json (db in budzianowski/multiwoz).
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from random import Random
from string import capwords
from zipfile import ZipFile

from social_envs.multiwoz.database import SLOTS, places
from social_envs.multiwoz.scenarios import Scenario, differences, possible_profiles

DATA = Path(__file__).parents[1] / "social_envs/multiwoz/data"
SOURCE_SLOTS = {"price": "pricerange", "wifi": "internet"}
DEV_EVERY = 5


def dialogues(source: Path, split: str) -> dict:
    with ZipFile(source / f"{split}.json.zip") as archive:
        return json.loads(archive.read(f"{split}.json"))


def our_slots(domain: str, row: dict) -> dict:
    return {slot: row[key] for slot in SLOTS[domain] if (key := SOURCE_SLOTS.get(slot, slot)) in row}


def goals(source: Path, split: str) -> dict:
    """The id of the first goal with each profile, among those with a match, no booking and no name."""
    found = {}
    for dialogue_id, dialogue in sorted(dialogues(source, split).items()):
        for domain in SLOTS:
            goal = dialogue["goal"].get(domain)
            if goal and not goal.get("book") and "name" not in goal["info"]:
                wanted = our_slots(domain, goal["info"])
                if any(not place.misses(wanted) for place in places(domain).values()):
                    found.setdefault((domain, tuple(wanted.items())), f"{domain}-{dialogue_id.lower()}")
    return found


def pair_up(ids: dict, owners: dict) -> list[Scenario]:
    """Give each goal a twin that no other split has, and that no scenario has if there is one."""
    rng, scenarios, pairs = Random(0), [], set()
    for domain, goal in rng.sample(list(ids), len(ids)):
        split = owners[domain, goal]
        twins = [
            twin
            for twin in possible_profiles(domain, dict(goal))
            if len(differences(goal, twin)) == 1
            and owners.get((domain, twin), split) == split
            and (domain, twin, goal) not in pairs
        ]
        if twins := [twin for twin in twins if (domain, twin) not in owners] or twins:
            slot = rng.choice(sorted({differences(goal, twin)[0] for twin in twins}))  # or it would mostly be the food
            twin = rng.choice([twin for twin in twins if differences(goal, twin) == [slot]])
            owners[domain, twin] = split
            pairs.add((domain, goal, twin))
            scenarios.append(Scenario(ids[domain, goal], split, domain, (goal, twin)))
    return sorted(scenarios, key=lambda scenario: scenario.id)


def write_table(name: str, rows: list[dict]) -> None:
    (DATA / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def main(source: Path) -> None:
    for domain in SLOTS:
        rows = json.loads((source / f"{domain}_db.json").read_text("utf-8"))
        write_table(domain, [{"name": capwords(row["name"]), **our_slots(domain, row)} for row in rows])

    test = goals(source, "test")
    val = {goal: id for goal, id in goals(source, "val").items() if goal not in test}
    owners = dict.fromkeys(test, "test") | {goal: "train" if n % DEV_EVERY else "dev" for n, goal in enumerate(val)}
    before = Counter((split, domain) for (domain, _), split in owners.items())
    scenarios = pair_up(test | val, owners)
    write_table("scenarios", [scenario.to_dict() for scenario in scenarios])
    after = Counter((scenario.split, scenario.family) for scenario in scenarios)
    for key, count in sorted(before.items()):
        print(*key, f"{after[key]} scenarios from {count} goals")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    main(parser.parse_args().source)
