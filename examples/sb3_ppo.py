"""Stable-Baselines3's PPO learns to bargain, with no action masks. Needs the sb3 extra.

python examples/sb3_ppo.py
"""

from pathlib import Path

import numpy as np
from stable_baselines3 import PPO

import social_envs
from social_envs.wrappers import SB3VecEnv

env = SB3VecEnv(social_envs.make_vec("hico/bounded-quantity", 512, resample=True))
model = PPO("MlpPolicy", env, n_steps=16, batch_size=512, n_epochs=4, learning_rate=3e-3, ent_coef=0.02, seed=0)
for _ in range(8):
    model.learn(49_152, reset_num_timesteps=False)
    print(f"{model.num_timesteps:>9,} steps: {np.mean(model.ep_success_buffer):.0%} of the last 100 games succeeded")
Path("runs").mkdir(exist_ok=True)
model.save("runs/ppo.zip")
print("Read its talks: social-envs eval hico/bounded-quantity --agent sb3:runs/ppo.zip")
