"""What a credit function is given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from social_envs.credit import TurnCredit
from social_envs.evaluation.episode import Episode
from social_envs.evaluation.measures import succeeded
from social_envs.wrappers.probes import Probed

if TYPE_CHECKING:
    from social_envs.agents.engine.sample import Sample


@dataclass
class Dialogue:
    """The learner's side of one scored episode. Its outputs are its messages, and then its record."""

    outputs: list["Sample"]
    rewards: list[float]  # of each output: a reward model's score, and on the last also the game's reward
    episode: Episode | None = None  # None for a single reply to a stored prompt
    probes: Sequence[Probed] = ()  # after each message, for methods that probe
    turn_credits: Sequence[TurnCredit] = ()  # the gate and potential of each probe

    @property
    def reward(self) -> float:
        return sum(self.rewards)

    @property
    def succeeded(self) -> bool:
        return bool(self.episode and succeeded(self.episode))

    @property
    def anchors(self) -> list[Hashable]:
        """For each output, all that it was shown. A record's prompt asks for one, so it is never a message's."""
        return [tuple(output.prompt_ids) for output in self.outputs]

    @property
    def lengths(self) -> list[int]:
        """For each output, the tokens that the model chose."""
        return [len(output.choices) for output in self.outputs]


Group = list[Dialogue | str]  # in place of a dialogue that couldn't be scored stands the reason
