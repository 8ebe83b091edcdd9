"""RLlib's PPO trains both seats at once, a policy each, on Ray with two workers. Needs the rllib extra.

    python examples/rllib_self_play.py [--iterations 30]

With no scripted partner, the two must find out together how to make a deal and record it.
"""

import argparse

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

import social_envs
from social_envs.hico.acts.view import Act


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default networks take no action mask."""

    def setup(self):
        (inputs,) = self.observation_space["observation"].shape
        self.actor, self.critic = (
            nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, outputs))
            for outputs in (int(self.action_space.n), 1)
        )
        # At first, all plans together are about as likely as one other move. Else two novices' records never match.
        nn.init.constant_(self.actor[-1].bias[Act.PLAN :], -3.5)

    def _forward(self, batch, **kwargs):
        logits, mask = self.actor(batch[Columns.OBS]["observation"]), batch[Columns.OBS]["action_mask"]
        return {Columns.ACTION_DIST_INPUTS: torch.where(mask > 0, logits, -1e8)}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def make_env(config):
    return PettingZooEnv(social_envs.make("hico/bounded-quantity", interface="acts", resample=True, max_turns=4))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--iterations", type=int, default=30)
    iterations = parser.parse_args().iterations

    ray.init(address="local", num_cpus=2, include_dashboard=False)
    register_env("hico", make_env)
    algorithm = (
        PPOConfig()
        .environment("hico")
        .env_runners(num_env_runners=2, num_envs_per_env_runner=16, sample_timeout_s=300)
        .multi_agent(policies={"player_0", "player_1"}, policy_mapping_fn=lambda agent, *args, **kwargs: agent)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=4, lr=5e-3, lambda_=0.9)
        .debugging(seed=0)
        .build_algo()
    )
    for iteration in range(1, iterations + 1):
        returns = algorithm.train()["env_runners"]["agent_episode_returns_mean"]
        print(f"iteration {iteration}: mean reward {returns['player_0']:.2f}", flush=True)
    algorithm.stop()
    ray.shutdown()
