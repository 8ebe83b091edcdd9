"""One episode, for a person to play or to watch."""

from typing import Any

from social_envs import agents
from social_envs.core.errors import UsageError
from social_envs.core.outcome import RULES
from social_envs.core.policy import Policy
from social_envs.core.state import AGENTS
from social_envs.core.waiting import wait_for
from social_envs.evaluation.episode import tested_roles
from social_envs.evaluation.measures import own_value
from social_envs.evaluation.outcomes import check_outcome
from social_envs.evaluation.settings import SELF
from social_envs.factory import check_player, make
from social_envs.judges import require_judge
from social_envs.wrappers import SingleAgent


def play(
    id: str,
    agent: str | Policy = "human",
    partner: str | Policy = agents.DEFAULT_PARTNER,
    *,
    role: int | None = None,
    scenario: str | None = None,
    world: int | None = None,
    seed: int | None = None,
    split: str | None = None,
    judge: str | Policy = RULES,
    **options: Any,
) -> dict[str, Any]:
    """Returns the `context`, `names`, `cards`, `transcript` and `outcome`, and the agent's `metrics` and `ratings`.

    The other options are those of `make`.
    """
    split = split or ("all" if scenario else None)
    dialogue = make(id, split=split, judge=judge, render_mode="ansi", **options)
    game, roles = dialogue.game, tested_roles(dialogue.game)
    require_judge(game, [judge])
    if role is not None and role not in roles:
        raise UsageError(f"No role {role!r} for an agent in {game.id}. Pass {' or '.join(map(str, roles))}.")
    seat = AGENTS[roles[0] if role is None else role]
    for player in (agent, partner):
        check_player(game, player)
    policy = agents.load(agent)
    env = SingleAgent(dialogue, policy if partner == SELF else partner, seat)
    observation, info = env.reset(seed=seed, options={"scenario": scenario, "world": world})
    while "outcome" not in info:
        observation, _, _, _, info = env.step(wait_for(policy(observation)))
    case, outcome = game.case(dialogue.episode), info["outcome"]
    check_outcome(game, outcome)
    return {
        "context": case.context,
        "names": case.names,
        "cards": case.cards,
        "transcript": env.render(),
        "outcome": outcome,
        "metrics": {name: own_value(outcome, key, seat) for name, key in game.metrics.items()},
        "ratings": outcome.get("ratings", {}).get(seat, {}),
    }
