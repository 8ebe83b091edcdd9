"""Derive social_envs/casino/data from the CaSiNo corpus: a folder with its three splits and its LICENSE.

python scripts/derive_casino.py SOURCE_FOLDER
"""

import argparse
import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from social_envs.casino.rules import best_plans
from social_envs.casino.scenario import Card, draw_twin
from social_envs.casino.source import Dialogue, read_corpus
from social_envs.gamekit.scenarios import SPLITS

DATA = Path(__file__).parents[1] / "social_envs" / "casino" / "data"


def sides(number: int, dialogue: Dialogue) -> tuple[Card, Card]:
    """The seeker's card and the holder's. The seats take turns to hold."""
    return dialogue.cards[1 - number % 2], dialogue.cards[number % 2]


def holders_can_guess(dialogues: list[Dialogue], twins: list[Card]) -> bool:
    """Whether one plan for each order of priorities, picked with hindsight, wins over half of a holder's tasks."""
    wins = defaultdict(Counter)
    for number, (dialogue, twin) in enumerate(zip(dialogues, twins, strict=True)):
        seeker, holder = sides(number, dialogue)
        for card in (holder, twin):
            wins[number % 2, card.values].update(best_plans((card.values, seeker.values)))
    won = [sum(max(plans.values()) for (seat, _), plans in wins.items() if seat == holder) for holder in (0, 1)]
    return max(won) > len(dialogues) / 2


def draw_twins(dialogues: list[Dialogue], rng: Random) -> list[Card]:
    pool = [card for dialogue in dialogues for card in dialogue.cards]
    while True:  # a small split can favour some guess by chance
        twins = [draw_twin(rng, pool, *sides(number, dialogue)) for number, dialogue in enumerate(dialogues)]
        if not holders_can_guess(dialogues, twins):
            return twins


def rows(dialogues: list[Dialogue], rng: Random) -> list[dict]:
    places = {
        card: {"id": dialogue.id, "seat": seat} for dialogue in dialogues for seat, card in enumerate(dialogue.cards)
    }
    return [
        {
            "id": dialogue.id,
            "cards": [card.to_dict() for card in dialogue.cards],
            "holder": number % 2,
            "twin": places[twin],
            "deal": dialogue.deal,
            "points": dialogue.points,
        }
        for number, (dialogue, twin) in enumerate(zip(dialogues, draw_twins(dialogues, rng), strict=True))
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    source = parser.parse_args().source
    for split in SPLITS:
        derived = rows(read_corpus(source, split), Random(split))
        lines = [json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in derived]
        (DATA / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")
    shutil.copyfile(source / "LICENSE", DATA / "LICENSE")
