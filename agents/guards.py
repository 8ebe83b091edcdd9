"""A user's own callable may raise, hang or return anything."""

import asyncio
from dataclasses import dataclass

from social_envs.agents.keys import without_keys
from social_envs.core.errors import PolicyError, UsageError
from social_envs.core.policy import AsyncPolicy, InstantPolicy, Observation, Policy, Reply, ask


class CallableError(PolicyError):
    """A user's own callable raised, hung or returned no text."""

    reason = "policy"


@dataclass(frozen=True)
class Guarded(AsyncPolicy):
    """A user's callable, held to a deadline, so that its faults cost one episode only."""

    policy: Policy
    timeout: float

    async def reply(self, observation: Observation) -> str:
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                reply = await ask(self.policy, observation)
        except (UsageError, PolicyError):
            raise
        except (Exception, SystemExit) as error:
            cause = f"No reply within {self.timeout:g} s." if deadline.expired() else without_keys(repr(error))
            raise CallableError(cause) from error
        if isinstance(reply, Reply):  # a client's own usage holds nested details and Nones, which can't be added up
            reply.usage = {name: tokens for name, tokens in dict(reply.usage).items() if type(tokens) is int}
        if not isinstance(reply, str) and observation["phase"] != "judge":
            raise CallableError(f"The policy returned {type(reply).__name__}, not a string.")
        return reply


def guarded(policy: Policy, timeout: float) -> Policy:
    return policy if isinstance(policy, InstantPolicy | AsyncPolicy) else Guarded(policy, timeout)
