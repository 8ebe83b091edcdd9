"""Groups of dialogues that the learner plays itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from social_envs.agents.reward_model import RewardModel, as_heard
from social_envs.core.errors import PolicyError
from social_envs.core.policy import Observation, Policy
from social_envs.core.seeds import derive_seed
from social_envs.core.state import AGENTS
from social_envs.core.waiting import together
from social_envs.credit import paired_credit
from social_envs.evaluation.episode import TaskKey
from social_envs.training.dialogue import Dialogue, Group
from social_envs.training.methods import METHODS
from social_envs.training.settings import Settings
from social_envs.training.table import Recorded, Table
from social_envs.wrappers.probes import Gate, paired, probe_talk


@dataclass(frozen=True)
class Rollouts:
    table: Table
    policy: Policy
    settings: Settings
    gate: Gate
    reward_model: RewardModel | None

    async def __call__(self, number: int) -> Group:
        method, key, size = METHODS[self.settings.method], self.table.task(number), self.settings.group
        worlds = [member % self.table.game.worlds if method.paired else key.world for member in range(size)]
        group = await together(self._play(key._replace(world=world), member) for member, world in enumerate(worlds))
        if method.probes:
            self._pair(group, number)
        return group

    async def _play(self, key: TaskKey, member: int) -> Dialogue | str:
        game, agent, learner = self.table.game, AGENTS[key.role], Recorded(self.policy, member)
        episode, state = await self.table.play(key, learner)
        if episode["outcome"] is None:
            return str(episode["error"])
        dialogue = Dialogue(learner.samples, message_scores(self.reward_model, learner.moves), episode)
        if dialogue.outputs:  # the partner may have ended the game at once
            dialogue.rewards[-1] += game.rewards(episode["outcome"])[agent]
        if METHODS[self.settings.method].probes:
            try:
                dialogue.probes = await probe_talk(paired(game), state, agent, Recorded(self.policy, member), self.gate)
            except PolicyError as error:
                return f"A probe failed: {error}"
        return dialogue

    def _pair(self, group: Group, number: int) -> None:
        """The members' worlds alternate, so each one's twin is its neighbour, and two on is its own world again."""
        settings = self.settings
        probes = [[] if isinstance(member, str) else [probed.probe for probed in member.probes] for member in group]
        for place, dialogue in enumerate(group):
            if isinstance(dialogue, Dialogue):
                other = probes[place ^ (2 if settings.ablation == "same-world" else 1)]
                seed = derive_seed(settings.seed, number, place)
                dialogue.turn_credits = paired_credit(
                    probes[place], other, settings.alpha, settings.beta, settings.ablation, seed
                )


def message_scores(model: RewardModel | None, moves: Sequence[tuple[Observation, str]]) -> list[float]:
    """A reward model's score of each move, as the other player heard it. Records and silence earn nothing."""
    if model is None:
        return [0.0] * len(moves)
    heard = [(seen, as_heard(seen, said) if seen["phase"] == "talk" else "") for seen, said in moves]
    scores = iter(model.scores([(seen, text) for seen, text in heard if text]))
    return [next(scores) if text else 0.0 for _, text in heard]
