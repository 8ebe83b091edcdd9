"""The tables in docs/multiwoz.md.

python benchmarks/multiwoz.py                    what players with and without the skill score on the test split
python benchmarks/multiwoz.py val.json.zip       the reader against the dialog acts of MultiWOZ 2.1's dialogues
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from tables import print_table

import social_envs
from social_envs.agents.multiwoz import visit
from social_envs.agents.multiwoz_player import Player, Seat
from social_envs.multiwoz.database import SLOTS, in_english, places, values_of
from social_envs.multiwoz.names import places_named
from social_envs.multiwoz.reader import read
from social_envs.multiwoz.talk import ASSISTANT

ID = "multiwoz/recommendation"
ACT_SLOTS = {slot.title(): slot for slots in SLOTS.values() for slot in slots} | {"Internet": "wifi"}
ACT_VALUES = {"center": "centre", "guest house": "guesthouse", "guesthouses": "guesthouse", "hotels": "hotel"}
ACT_VALUES |= {"moderately": "moderate", "moderately priced": "moderate", "free": "yes", "none": "yes"}
ACT_VALUES |= {"zero": "0", "two": "2", "three": "3", "four": "4"}


@cache
def best_guesses(domain: str, split: str) -> list:
    """The places, each of which meets the most goals of a split that those before it have missed."""
    goals = [s.constraints(world) for s in social_envs.scenarios(ID, split) if s.family == domain for world in (0, 1)]
    remaining, order = list(places(domain).values()), []
    while remaining:
        order.append(max(remaining, key=lambda place: sum(not place.misses(goal) for goal in goals)))
        remaining.remove(order[-1])
        goals = [goal for goal in goals if order[-1].misses(goal)]
    return order


def constant(me: Seat) -> str:
    """Chosen with hindsight, on the test split, so that no constant does better."""
    return f"I recommend {best_guesses(me.domain, 'test')[0].name}. [done]" if me.heard else "Hello."


def guess(me: Seat) -> str:
    """Never asks, but knows the database and the train split: describes one place after another until it hears yes."""
    if me.heard and me.heard.reading.answer:
        return "Goodbye. [done]"
    place = best_guesses(me.domain, "train")[len(me.talk.by(ASSISTANT))]
    return f"I recommend {place.name}. It is {in_english(place.values)}."


def player_rows() -> Iterator[list[str]]:
    agents = {f"`{spec}`": spec for spec in ("scripted", "blind", "parrot", "random", "silent")}
    for name, assist in {"the best constant answer": constant, "names places until it hears yes": guess}.items():
        agents[name] = Player(assist, visit, lambda me: me.talk.recommended)
    lineups = [(name, "scripted:reticent") for name in agents]
    for name, partner in [*lineups, (lineups[0][0], "scripted:agreeable"), (lineups[-1][0], "scripted:agreeable")]:
        with TemporaryDirectory() as folder:
            run = social_envs.evaluate(ID, agents[name], partner=partner, out=folder)
        shares = [*(run["by_family"][domain]["success"] for domain in SLOTS), run["success"], run["both_worlds"]]
        yield [name, f"`{partner}`", *(f"{100 * s['mean']:.1f}" for s in shares), f"{run['reward']['mean']:.2f}"]


def readings(dialogue: dict) -> Iterator[tuple[str, set, set]]:
    """What was read and what was annotated, in each turn whose acts are about hotels alone or restaurants alone."""
    asked = frozenset()
    for number, turn in enumerate(dialogue["log"]):
        acts = [(*act.lower().split("-"), *pair) for act, pairs in turn["dialog_act"].items() for pair in pairs]
        domains = {domain for domain, *_ in acts} - {"general", "booking"}
        if len(domains) != 1 or (domain := domains.pop()) not in SLOTS:
            asked = frozenset()
            continue
        reading = read(domain, turn["text"], asked)
        stated = [(act, ACT_SLOTS[s], v.strip().lower()) for _, act, s, v in acts if ACT_SLOTS.get(s) in SLOTS[domain]]
        if number % 2:
            yield "slots that the assistant asks for", {*reading.asks}, {s for act, s, _ in stated if act == "request"}
            spans = [value for _, _, slot, value in acts if slot == "Name" and value not in ("?", "none")]
            # A name that the reader can't resolve stays as it was written, and so counts as missed.
            named = {name for span in spans for name in places_named(domain, span) or [span]}
            yield "places that the assistant names", {*places_named(domain, turn["text"])}, named
        else:
            told = {(slot, ACT_VALUES.get(value, value)) for act, slot, value in stated if act == "inform"}
            known = {(slot, value) for slot, value in told if value in values_of(domain, slot)}
            yield "constraints that the visitor tells", {*reading.tells.items()}, known
        asked = reading.asks if number % 2 else frozenset()


def reader_rows(path: Path) -> Iterator[list[str]]:
    with ZipFile(path) as archive:
        dialogues = json.loads(archive.read(path.stem)).values()
    counts = defaultdict(Counter)
    for dialogue in dialogues:
        for what, found, annotated in readings(dialogue):
            counts[what].update(found=len(found), annotated=len(annotated), both=len(found & annotated))
    for what, n in counts.items():
        yield [what, f"{n['annotated']:,}", *(f"{100 * n['both'] / n[total]:.1f}" for total in ("found", "annotated"))]


if __name__ == "__main__":
    if sys.argv[1:]:
        print_table(["", "annotated", "precision %", "recall %"], reader_rows(Path(sys.argv[1])))
    else:
        print_table(["assistant", "visitor", *SLOTS, "all", "both worlds", "reward"], player_rows())
