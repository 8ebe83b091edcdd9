"""Nothing private reaches the other player, or the next episode."""

import json

from social_envs.core.state import AGENTS
from social_envs.testing.players import SECRETS
from social_envs.testing.trial import Played, Trial, require


def cards_stay_private(trial: Trial, episode: Played) -> None:
    if trial.reveal or episode.players.name != "small talk":  # other players may well recite their card
        return
    cards = trial.game.case(episode.state).cards
    for agent, other in (AGENTS, AGENTS[::-1]):
        private = cards[other] not in cards[agent]
        require(not (private and _holds(episode, agent, cards[other])), f"{agent} sees the card of {other}.")


def thoughts_and_records_stay_private(trial: Trial, episode: Played) -> None:
    for agent, other in (AGENTS, AGENTS[::-1]):
        if any(SECRETS[other] in action for action in episode.actions):
            leaked = _holds(episode, agent, SECRETS[other])
            require(not leaked, f"{agent} sees the hidden reasoning or the record of {other}.")


def nothing_survives_a_reset(trial: Trial, episode: Played) -> None:
    again = trial.replay(episode, episode.start.world)
    require(again.seen == episode.seen, "The same seed and words gave other observations the second time.")


def _holds(episode: Played, agent: str, text: str) -> bool:
    """Whether the agent saw the text, be it in a message or inside the JSON of its facts."""
    seen = json.dumps(episode.seen[agent], default=str)
    forms = text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]
    return any(json.dumps(form)[1:-1] in seen for form in forms)


CHECKS = (cards_stay_private, thoughts_and_records_stay_private, nothing_survives_a_reset)
