"""A trained reward model, loaded from its folder. `social_envs.training.reward_model` makes one."""

import json
import math
import os
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from social_envs.agents.fingerprints import digest, of_files
from social_envs.agents.reward_folder import INFO, Info, read_info
from social_envs.core.errors import JudgeError, UsageError, needs_extra
from social_envs.core.paths import user_path
from social_envs.core.policy import Observation
from social_envs.core.registry import game_class
from social_envs.core.speech import SPEECH_LIMIT, make_turn
from social_envs.credit.attribution import aggregate, check_weights

if TYPE_CHECKING:
    from social_envs.agents.reward_network import RewardNetwork

Scorer = Callable[[Observation, str], float | Awaitable[float]]  # whatever serves as a reward model
Pair = tuple[Observation, str]


class RewardModel:
    """Scores an utterance in 0...1, given what its speaker had seen."""

    def __init__(self, path: Path, info: Info, network: "RewardNetwork", weights: Mapping[str, float]):
        self.path, self.network, self.weights = path, network, dict(weights)
        self.dimensions, self.trained_on = info.dimensions, info.trained_on
        self._files = of_files(str(path / INFO))  # which has the digests of the others
        self._lock = threading.Lock()  # a tokenizer serves one thread at a time

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], weights: Mapping[str, float] | None = None, device: str | None = None
    ) -> Self:
        """`weights` by dimension replace those of the rubric."""
        folder = user_path(path)
        info = Info.model_validate(read_info(folder))
        weights = info.weights if weights is None else weights
        check_weights(weights, info.dimensions)
        with needs_extra("local", "A reward model"):
            from social_envs.agents.reward_network import load_network

        return cls(folder, info, load_network(folder, device, len(info.dimensions), **info.reading), weights)

    def __call__(self, observation: Observation, utterance: str) -> float:
        return self.scores([(observation, utterance)])[0]

    def scores(self, pairs: Sequence[Pair]) -> list[float]:
        """What calling it on each pair gives, but what the pairs have in common is read once."""
        return [aggregate(values, self.weights) for values in self.by_dimension(pairs)]

    def by_dimension(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        with self._lock:
            rows = self.network.predict([self.network.formatter.path(*pair) for pair in pairs])
        return [dict(zip(self.dimensions, row, strict=True)) for row in rows]

    def fingerprint(self) -> str:
        return digest([self._files, self.weights])


def scorer_of(reward_model: Scorer | str | os.PathLike[str]) -> Scorer:
    """A callable as it is, or the model in a folder."""
    if isinstance(reward_model, str | os.PathLike):
        return RewardModel.load(reward_model)
    if not callable(reward_model):
        raise UsageError(f"The reward_model must be a callable or a folder, not {type(reward_model).__name__}.")
    return reward_model


def as_heard(observation: Observation, reply: str) -> str:
    """A raw reply in the form that labels are given to. Empty if it is a pass, cut off or unreadable."""
    try:
        name = json.loads(observation["facts"])["game"]
    except (ValueError, LookupError, TypeError):  # a user's game may have any facts
        name = ""
    return game_class(name).plain_form(make_turn("", reply, SPEECH_LIMIT)).text


def checked_score(score: Any) -> float:
    with suppress(TypeError, ValueError):
        if math.isfinite(score):
            return float(score)
    raise JudgeError(f"The reward model gave {score!r:.60}, which isn't one finite number.")
