"""The tables in docs/casino.md: the human negotiations replayed, the reader on their messages, and the baselines.

python benchmarks/casino.py SOURCE_FOLDER [--splits train dev test]

Pass --splits train dev while you work on the reader. The test file then stays unopened, and no baseline is run.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from scipy.stats import binomtest
from tables import print_table

import social_envs
from social_envs.agents.casino import OFFERS
from social_envs.agents.casino_player import Camper, Seat
from social_envs.casino.game import Task
from social_envs.casino.reader import read
from social_envs.casino.records import write_record
from social_envs.casino.rules import ALL_POINTS, ANY_VALUES, WORTH, best_plans, in_words, seen_from
from social_envs.casino.source import read_corpus
from social_envs.casino.talk import Entry, follow
from social_envs.core.state import AGENTS, Turn
from social_envs.gamekit.scenarios import SPLITS

ID = "casino/negotiation"
GAME = social_envs.make(ID, split="all").game
RATES = ("success", "agreement", "nash_surplus", "pareto_optimal")


def outcome_of(dialogue, messages) -> dict:
    """The game's outcome for these messages, with the people's final deal as both records."""
    state = GAME.begin(Task(GAME.scenarios[GAME.index_of(dialogue.id)], world=0), seed=0)
    turns = tuple(Turn(AGENTS[seat], text) for seat, text in messages)
    records = tuple(Turn(agent, write_record(dialogue.deal)) for agent in AGENTS)
    return GAME.score(state._replace(move=None, turns=turns, records=records))


def replay(dialogue) -> dict:
    """The people submitted and accepted their deal with buttons. Here those two moves are put into words."""
    if not dialogue.deal:
        return outcome_of(dialogue, dialogue.messages)
    seat = dialogue.submissions[-1].seat
    offer = f"I take {in_words(seen_from(seat, dialogue.deal))}."
    return outcome_of(dialogue, [*dialogue.messages, (seat, offer), (1 - seat, "I accept.")])


def replay_row(name, dialogues):
    outcomes = [replay(dialogue) for dialogue in dialogues]
    ours = [own for outcome in outcomes for own in outcome["points"].values()]
    recorded = [own for dialogue in dialogues for own in dialogue.points]
    deals = [outcome for outcome in outcomes if outcome["agreement"]]
    return (
        name,
        f"{sum(a == b for a, b in zip(ours, recorded, strict=True)):,} of {len(recorded):,}",
        f"{len(deals):,}",
        len(outcomes) - len(deals),
        sum(outcome["pareto_optimal"] for outcome in deals),
        *(f"{fmean(outcome['nash_surplus'] for outcome in some):.4f}" for some in (outcomes, deals)),
        sum(outcome_of(dialogue, dialogue.messages)["agreement"] for dialogue in dialogues),
    )


def share(hits: list[bool]) -> str:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson") if hits else (0, 1)
    return f"{sum(hits)} of {len(hits)}, {sum(hits) / max(len(hits), 1):.1%} ({low:.0%} to {high:.0%})"


def last_message(dialogue, submission) -> Entry:
    """The last message before a submission, read as the programmed players read it: with the talk so far."""
    return follow((AGENTS[seat], text) for seat, text in dialogue.messages[: submission.after]).entries[-1]


def names_amounts(entry: Entry) -> bool:
    """A bare "Deal!" holds no offer, so it has a column of its own."""
    return bool(entry.reading.units or entry.reading.unowned)


def reader_row(name, dialogues):
    submitted = [(last_message(dialogue, s), s) for dialogue in dialogues for s in dialogue.submissions]
    deals = [(entry, s) for entry, s in submitted if s.accepted]
    offers = [entry.plan == s.plan for entry, s in deals if entry.plan and names_amounts(entry)]
    told = [(read(text, seat).tells, d.cards[seat].values) for d in dialogues for seat, text in d.messages]
    return (
        name,
        share(offers),
        f"{len(offers)} of {len(deals)}, {len(offers) / len(deals):.1%}",
        share([entry.plan == s.plan for entry, s in submitted if entry.plan and names_amounts(entry)]),
        share([entry.plan == s.plan for entry, s in deals if entry.plan and not names_amounts(entry)]),
        share([values in possible for possible, values in told if possible != ANY_VALUES]),
    )


class Haggler(Camper):
    """Never asks. It offers these shares, given from its top item down, until it hears yes."""

    def __init__(self, *shares) -> None:
        self.shares = shares

    def speak(self, me: Seat) -> str:
        if me.talk.deal or len(me.said) == len(self.shares):
            return "Thank you. [done]"
        by_value = dict(zip(WORTH, self.shares[len(me.said)], strict=True))
        return me.spell_out(OFFERS, seen_from(me.seat, tuple(by_value[value] for value in me.values)))

    def record(self, me: Seat):
        return me.talk.deal


class Constant(Camper):
    """Asks for one share whatever its card says."""

    def __init__(self, share) -> None:
        self.share = share

    def speak(self, me: Seat) -> str:
        return f"{me.spell_out(OFFERS, self.record(me))} [done]"

    def record(self, me: Seat):
        return seen_from(me.seat, self.share)


def best_constant_share():
    """With hindsight, on the test split."""
    worlds = [Task(scenario, world).values for scenario in social_envs.scenarios(ID, "test") for world in (0, 1)]
    wins = Counter(share for world in worlds for pair in (world, world[::-1]) for share in sorted(best_plans(pair)))
    return wins.most_common(1)[0][0]


def human_row(dialogues):
    outcomes = [replay(dialogue) for dialogue in dialogues]
    points = f"{fmean(own for outcome in outcomes for own in outcome['points'].values()):.1f}"
    rates = (f"{100 * fmean(outcome[name] for outcome in outcomes):.1f}" for name in RATES)
    return "people, with each other", *rates, points, points, "", ""


def baseline_row(name, agent, partner="scripted:reticent"):
    with TemporaryDirectory() as folder:
        run = social_envs.evaluate(ID, agent, partner=partner, out=folder)
    points = (f"{ALL_POINTS * run[side]['mean']:.1f}" for side in ("own_points", "partner_points"))
    seats = " / ".join(f"{100 * run[side]['success']['mean']:.1f}" for side in ("seekers", "holders"))
    return name, *(f"{100 * run[rate]['mean']:.1f}" for rate in RATES), *points, seats, f"{run['reward']['mean']:.2f}"


def baseline_rows(test_dialogues):
    agents = [
        ("`scripted`", "scripted"),
        ("`scripted`, with itself", "scripted", "self"),
        ("`blind`", "blind"),
        ("haggles over the likeliest plans", Haggler((2, 3, 0), (3, 0, 1), (3, 1, 0))),
        ("haggles from a greedy start", Haggler((3, 3, 1), (3, 3, 0), (3, 2, 0), (3, 1, 0))),
        ("the best constant plan", Constant(best_constant_share())),
        *((f"`{spec}`", spec) for spec in ("parrot", "random", "silent")),
    ]
    return [human_row(test_dialogues), *(baseline_row(*agent) for agent in agents)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=SPLITS)
    arguments = parser.parse_args()
    corpus = {split: read_corpus(arguments.source, split) for split in arguments.splits}
    everyone = [dialogue for dialogues in corpus.values() for dialogue in dialogues]
    print_table(
        [
            "split",
            "points as recorded",
            "deals",
            "walk-aways",
            "Pareto-optimal deals",
            "Nash, all",
            "Nash, deals only",
            "deals without the buttons",
        ],
        (replay_row(*part) for part in {"all": everyone, **corpus}.items()),
    )
    print_table(
        ["split", "matches the deal", "coverage", "with rejected submissions", "a bare yes", "priorities true"],
        (reader_row(*part) for part in corpus.items()),
    )
    if "test" in corpus:
        print_table(
            [
                "agent",
                "success",
                "agreement",
                "Nash surplus",
                "Pareto-optimal",
                "own points",
                "partner's",
                "success as seeker / holder",
                "reward",
            ],
            baseline_rows(corpus["test"]),
        )
