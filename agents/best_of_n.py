"""Best-of-N: sample several utterances from a policy, and say the one that a reward model scores highest."""

import asyncio
import os
import re
from collections import Counter
from functools import partial

from social_envs.agents import spec_of
from social_envs.agents.fingerprints import digest, fingerprint
from social_envs.agents.guards import guarded
from social_envs.agents.keys import without_keys
from social_envs.agents.options import LoadedModel, ModelOptions
from social_envs.agents.reward_model import RewardModel, Scorer, as_heard, checked_score, scorer_of
from social_envs.core.errors import JudgeError, PolicyError, UsageError
from social_envs.core.policy import Observation, Policy, Reply, ask, name_of
from social_envs.core.seeds import derive_seed
from social_envs.core.waiting import awaited, in_thread, together

MOST_CANDIDATES = 4096
_SPEC = re.compile(r"best-of-(\d{1,9}):((?:[A-Za-z]:[\\/])?[^:]+):(.+)")  # a folder may start with a drive's letter


class BestOfN(LoadedModel):
    def __init__(
        self,
        policy: Policy,
        reward_model: Scorer | str | os.PathLike[str],
        n: int,
        timeout: float = ModelOptions.timeout,
    ) -> None:
        """`timeout` is in seconds, for a policy or a reward model that is a plain callable."""
        if not isinstance(n, int) or not 1 <= n <= MOST_CANDIDATES:
            raise UsageError(f"n is {n!r}. Pass the number of candidates, from 1 to {MOST_CANDIDATES:,}.")
        if not callable(policy):
            raise UsageError(f"The policy must be a callable, not {type(policy).__name__}. Load it with agents.load.")
        self.policy, self.reward_model, self.n = policy, scorer_of(reward_model), n
        self._sample, self._timeout = partial(ask, guarded(policy, timeout)), timeout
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
        heard = [as_heard(observation, candidate) for candidate in candidates]
        chosen = candidates[0]
        if real := list(dict.fromkeys(filter(None, heard))):
            scores = await self._scores(observation, real) if len(real) > 1 else [0.0]
            chosen = candidates[heard.index(real[scores.index(max(scores))])]
        if isinstance(chosen, Reply):  # every candidate was paid for
            chosen.usage = dict(sum((Counter(getattr(each, "usage", None)) for each in candidates), Counter[str]()))
        return chosen

    async def _scores(self, observation: Observation, utterances: list[str]) -> list[float]:
        scorer, pairs = self.reward_model, [(observation, utterance) for utterance in utterances]
        if isinstance(scorer, RewardModel):
            return [checked_score(score) for score in await in_thread(partial(scorer.scores, pairs))]
        try:
            async with asyncio.timeout(self._timeout):
                scores = await together(map(awaited, await in_thread(lambda: [scorer(*pair) for pair in pairs])))
        except (UsageError, PolicyError):
            raise
        except Exception as error:  # a user's own, so it costs one episode only
            raise JudgeError(f"The reward model failed: {without_keys(repr(error))}") from error
        return [checked_score(score) for score in scores]


def load(spec: str, load_policy: "partial[Policy]") -> BestOfN:
    """`load_policy` has the model options bound to it."""
    if not (parts := _SPEC.fullmatch(spec)):
        raise UsageError(f"Can't read {spec!r}. Write best-of-N:REWARD_MODEL_FOLDER:POLICY_SPEC, with a number for N.")
    policy = BestOfN(load_policy(parts[3]), parts[2], int(parts[1]), ModelOptions(**load_policy.keywords).timeout)
    policy.spec = spec
    return policy
