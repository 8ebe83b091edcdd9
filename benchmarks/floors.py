"""The table in docs/agents.md: what players with and without the skill score on the test split.

python benchmarks/floors.py
"""

from tempfile import TemporaryDirectory

from tables import print_table

import social_envs
from social_envs.agents.hico_player import Seat
from social_envs.agents.scripted import Reticent
from social_envs.hico.families import FAMILIES
from social_envs.hico.plan import Plan, agreement
from social_envs.hico.values import Span


def constant(*talk: str):
    """Says these things, the last one over and over, and records a decline."""

    async def policy(observation) -> str:
        said = talk[min(len(observation["turns"]) // 2, len(talk) - 1)]
        return said if observation["phase"] == "talk" else '{"kind": "decline", "terms": null}'

    return policy


class Haggler(Reticent):
    """Never asks, but hears yes and no: it offers each edge of its own range or windows, and then gives up."""

    def speak(self, me: Seat) -> str:
        edges, offered = self.edges(me), sum(entry.seat == me.seat for entry in me.ledger.entries)
        if me.ledger.deal:
            return "Thank you. [done]"
        return me.setting.offers(edges[offered])[0] if offered < len(edges) else "No deal. [done]"

    def edges(self, me: Seat) -> list[Plan]:
        setting, facts = me.setting, me.setting.facts(me.card)
        match setting.name:
            case "bounded-quantity":
                return [agreement(edge) for edge in facts.values()]
            case "resource-allocation":
                return [agreement((edge, setting.total - edge)[:: 1 - 2 * me.seat]) for edge in facts.values()]
            case "joint-scheduling":
                starts = [start for first, last in facts["windows"] for start in (first, last - setting.minutes)]
                return [agreement(Span(start, start + setting.minutes)) for start in starts]
        return [setting.solve(me.world({}))]


AGENTS = {f"`{spec}`": spec for spec in ("scripted", "blind", "parrot", "random", "silent")} | {
    'always "yes"': constant("yes"),
    "declines at once": constant("No deal. [done]"),
    "asks, then declines": constant("What are your conditions?", "No deal. [done]"),
    "haggles": Haggler(),
}


def row(name):
    with TemporaryDirectory() as folder:
        run = social_envs.evaluate("hico/all", AGENTS[name], out=folder)
    shares = [*(run["by_family"][family]["success"] for family in FAMILIES), run["success"], run["both_worlds"]]
    return [name, *(f"{100 * share['mean']:.1f}" for share in shares), f"{run['reward']['mean']:.2f}"]


if __name__ == "__main__":
    print_table(["agent", *FAMILIES, "all", "both worlds", "reward"], map(row, AGENTS))
