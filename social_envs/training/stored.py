"""Groups that come from others' talks: a teacher's or a run folder's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from social_envs.agents.local import LocalModel
from social_envs.agents.reward_model import RewardModel
from social_envs.core.errors import PolicyError, UsageError
from social_envs.core.game import Game
from social_envs.core.policy import Observation, Policy
from social_envs.core.state import AGENTS, Move, State
from social_envs.core.view import before_turn, observe
from social_envs.core.waiting import together
from social_envs.evaluation.episode import Episode, finished_state
from social_envs.evaluation.measures import succeeded
from social_envs.evaluation.store import RunFolder
from social_envs.training.dialogue import Dialogue, Group
from social_envs.training.rollouts import message_scores
from social_envs.training.settings import Settings
from social_envs.training.table import Recorded, Table, shuffled


def stored_episodes(folders: Sequence[str], game: Game[Any], successful: bool) -> list[Episode]:
    """The finished episodes on the scenarios in training. Others stay out, or a test run would train on the test."""
    scenarios, prefix = {scenario.id for scenario in game.scenarios}, f"{game.id.partition('/')[0]}/"
    runs = [RunFolder(folder) for folder in folders]
    if revealed := [run.path for run in runs if run.info().settings.reveal]:
        raise UsageError(f"In {revealed[0]} the players saw both cards, which the model won't. Name another run.")
    episodes = [e for run in runs if run.info().settings.env.startswith(prefix) for e in run.episodes()]
    usable = [episode for episode in episodes if episode["finished"] and episode["scenario"] in scenarios]
    if not usable:
        raise UsageError(
            f"{', '.join(folders)} holds no finished episode of {game.id} on the split in training. "
            "Play some with `social-envs eval --split train`, or name that run's split with --split."
        )
    if not (usable := [episode for episode in usable if not successful or _is_worth_imitating(game, episode)]):
        raise UsageError(f"No episode in {', '.join(folders)} is a success. Imitate a better run, or the teacher.")
    return usable


@dataclass(frozen=True)
class Taught:
    """Fresh talks of a teacher. One that fails gives an empty group."""

    table: Table
    teacher: Policy
    learner: LocalModel

    async def __call__(self, number: int) -> Group:
        game = self.table.game
        episode, state = await self.table.play(self.table.task(number), self.teacher, "success" in game.metrics)
        if episode["error"]:
            return [episode["error"]]
        return [_imitation(self.learner, episode, state)] if _is_worth_imitating(game, episode) else []


@dataclass(frozen=True)
class Replayed:
    game: Game[Any]
    episodes: Sequence[Episode]
    learner: LocalModel
    seed: int

    async def __call__(self, number: int) -> Group:
        episode = self.episodes[shuffled(len(self.episodes), number, self.seed)[0]]
        return [_imitation(self.learner, episode, finished_state(self.game, episode))]


class SingleTurns:
    """Several fresh replies at one turn of a stored talk, scored by the reward model. Nobody answers them."""

    def __init__(
        self, game: Game[Any], episodes: Sequence[Episode], policy: Policy, model: RewardModel, settings: Settings
    ) -> None:
        self._game, self._policy, self._model, self._settings = game, policy, model, settings
        self._prompts = [
            (episode, number)
            for episode in episodes
            for number, turn in enumerate(episode["turns"])
            if turn["agent"] == AGENTS[episode["role"]]
        ]
        if not self._prompts:
            raise UsageError("The tested player never speaks in these episodes. Name a run folder with talks.")

    async def __call__(self, number: int) -> Group:
        index, rounds = shuffled(len(self._prompts), number, self._settings.seed)
        episode, turn = self._prompts[index]
        seen = before_turn(finished_state(self._game, episode), turn)
        size = self._settings.group
        members = [Recorded(self._policy, hash((self._settings.seed, rounds, member))) for member in range(size)]
        try:
            await together(member.reply(seen) for member in members)
        except PolicyError as error:
            return [str(error)] * size
        scores = message_scores(self._model, [member.moves[0] for member in members])
        return [Dialogue(member.samples, [score]) for member, score in zip(members, scores, strict=True)]


def _is_worth_imitating(game: Game[Any], episode: Episode) -> bool:
    return "success" not in game.metrics or bool(succeeded(episode))


def _imitation(learner: LocalModel, episode: Episode, state: State[Any]) -> Dialogue | str:
    try:
        outputs = [learner.demonstrate(*said) for said in _valid_moves(state, AGENTS[episode["role"]])]
    except PolicyError as error:
        return str(error)
    return Dialogue(outputs, [0.0] * len(outputs), episode)


def _valid_moves(state: State[Any], agent: str) -> Iterator[tuple[Observation, str]]:
    for number, turn in enumerate(state.turns):
        if turn.agent == agent and turn.text and not turn.fault:
            yield before_turn(state, number), turn.text
    for record in state.records:
        if record.agent == agent and record.text and not record.fault:
            yield observe(state._replace(move=Move(agent, "record"), records=()), agent), record.text
