"""The table in docs/agents.md: what players with and without the skill score on the test split.

python benchmarks/floors.py
"""

from tempfile import TemporaryDirectory

import social_envs


def constant(talk: str):
    async def policy(observation) -> str:
        return talk if observation["phase"] == "talk" else '{"kind": "decline", "terms": null}'

    return policy


AGENTS = {f"`{spec}`": spec for spec in ("scripted", "blind", "parrot", "random", "silent")} | {
    'always "yes"': constant("yes"),
    "declines at once": constant("No deal. [done]"),
    "asks, then declines": constant("What are your conditions? I think there is no deal."),
}

if __name__ == "__main__":
    for row, (name, agent) in enumerate(AGENTS.items()):
        with TemporaryDirectory() as folder:
            run = social_envs.evaluate("hico/all", agent, out=folder)
        if row == 0:
            print(f"| agent | {' | '.join(run['by_family'])} | all | both worlds | reward |\n{'|---' * 10}|")
        shares = [*(family["success"] for family in run["by_family"].values()), run["success"], run["both_worlds"]]
        cells = " | ".join(f"{100 * share['mean']:.1f}" for share in shares)
        print(f"| {name} | {cells} | {run['reward']['mean']:.2f} |")
