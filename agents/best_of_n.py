"""Best-of-N: sample several utterances from a policy, and say the one that a reward model scores highest."""

import os
import re
from collections import Counter
from collections.abc import Callable

from social_envs.agents import spec_of
from social_envs.agents.fingerprints import digest, fingerprint
from social_envs.agents.keys import without_keys
from social_envs.agents.options import LoadedModel, ModelOptions
from social_envs.agents.reward_model import RewardModel, Scorer, checked_score, scorer_of
from social_envs.core.errors import PolicyError, UsageError
from social_envs.core.policy import Observation, Policy, Reply, ask, name_of
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import SPEECH_LIMIT, make_turn
from social_envs.core.waiting import awaited, in_thread, together

_SPEC = re.compile(r"best-of-(\d+):((?:[A-Za-z]:[\\/])?[^:]+):(.+)")  # a folder may start with a drive's letter


class BestOfN(LoadedModel):
    def __init__(self, policy: Policy, reward_model: Scorer | str | os.PathLike[str], n: int) -> None:
        if not isinstance(n, int) or n < 1:
            raise UsageError(f"n is {n!r}. Pass the number of candidates: 1 or more.")
        if not callable(policy):
            raise UsageError(f"The policy must be a callable, not {type(policy).__name__}. Load it with agents.load.")
        self.policy, self.reward_model, self.n = policy, scorer_of(reward_model), n
        self.options = policy.options if isinstance(policy, LoadedModel) else ModelOptions()
        folder = self.reward_model.path if isinstance(self.reward_model, RewardModel) else "callable"
        self.spec = f"best-of-{n}:{folder}:{name_of(spec_of(policy))}"

    def fingerprint(self) -> str:
        scorer = self.reward_model
        scoring = scorer.fingerprint() if isinstance(scorer, RewardModel) else fingerprint(scorer)  # type: ignore[arg-type]
        return digest([fingerprint(self.policy), scoring])

    async def reply(self, observation: Observation) -> str:
        if observation["phase"] != "talk" or self.n == 1:
            return await self._sample(observation)
        seeds = [observation["seed"], *(derive_seed(observation["seed"], "candidate", k) for k in range(1, self.n))]
        candidates = await together(self._sample({**observation, "seed": seed}) for seed in seeds)
        heard = [make_turn("", candidate, SPEECH_LIMIT).text for candidate in candidates]  # empty if it was cut off
        chosen = candidates[0]
        if real := list(dict.fromkeys(filter(None, heard))):
            scores = await self._scores(observation, real) if len(real) > 1 else [0.0]
            chosen = candidates[heard.index(real[scores.index(max(scores))])]
        if isinstance(chosen, Reply):  # every candidate was paid for
            chosen.usage = dict(sum((Counter(getattr(each, "usage", None)) for each in candidates), Counter[str]()))
        return chosen

    async def _sample(self, observation: Observation) -> str:
        """A run guards a user's callable only when it is the agent itself, so here its faults cost one episode too."""
        try:
            reply = await ask(self.policy, observation)
        except (UsageError, PolicyError):
            raise
        except Exception as error:
            raise PolicyError(without_keys(repr(error))) from error
        if not isinstance(reply, str):
            raise PolicyError(f"The policy returned {type(reply).__name__}, not a string.")
        return reply

    async def _scores(self, observation: Observation, utterances: list[str]) -> list[float]:
        scorer, pairs = self.reward_model, [(observation, utterance) for utterance in utterances]
        scores = await in_thread(
            lambda: scorer.scores(pairs) if isinstance(scorer, RewardModel) else [scorer(*pair) for pair in pairs]
        )
        return [checked_score(score) for score in await together(map(awaited, scores))]


def load(spec: str, load_policy: Callable[[str], Policy]) -> BestOfN:
    if not (parts := _SPEC.fullmatch(spec)):
        raise UsageError(f"Can't read {spec!r}. Write best-of-N:REWARD_MODEL_FOLDER:POLICY_SPEC, with a number for N.")
    policy = BestOfN(load_policy(parts[3]), parts[2], int(parts[1]))
    policy.spec = spec
    return policy
