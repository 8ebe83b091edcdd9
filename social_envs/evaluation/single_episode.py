"""One episode, for a person to play or to watch."""

from typing import Any

from social_envs import agents
from social_envs.core.policy import Policy
from social_envs.core.waiting import wait_for
from social_envs.evaluation.settings import SELF
from social_envs.factory import make_single


def play(
    id: str,
    agent: str | Policy = "human",
    partner: str | Policy = agents.DEFAULT_PARTNER,
    *,
    scenario: str | None = None,
    world: int | None = None,
    seed: int | None = None,
    split: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Returns the `names`, `cards`, `transcript` and `outcome`. The other options are those of `make_single`."""
    policy = agents.load(agent)
    split = split or ("all" if scenario else None)
    env = make_single(id, policy if partner == SELF else partner, split=split, render_mode="ansi", **options)
    observation, info = env.reset(seed=seed, options={"scenario": scenario, "world": world})
    while "outcome" not in info:
        observation, _, _, _, info = env.step(wait_for(policy(observation)))
    dialogue: Any = env.env.unwrapped
    case = dialogue.game.case(dialogue.episode)
    return {"names": case.names, "cards": case.cards, "transcript": env.render(), "outcome": info["outcome"]}
