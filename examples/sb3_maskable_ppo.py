"""sb3-contrib's MaskablePPO learns to bargain, and then plays the test split in English. Needs the sb3 extra.

python examples/sb3_maskable_ppo.py [--shaping]
"""

import argparse
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from sb3_contrib import MaskablePPO

import social_envs
from social_envs.wrappers import SB3VecEnv, VecProbeShaping

ID, GAMMA = "hico/bounded-quantity", 0.99

parser = argparse.ArgumentParser()
parser.add_argument("--shaping", action="store_true", help="train on paired credit, with the learner as its own probe")
games = social_envs.make_vec(ID, 512, resample=True)
if parser.parse_args().shaping:
    games = VecProbeShaping(games, lambda seen, masks: model.predict(seen, action_masks=masks)[0], gamma=GAMMA)

settings = {"n_steps": 16, "batch_size": 512, "n_epochs": 4, "learning_rate": 3e-3, "ent_coef": 0.02, "gamma": GAMMA}
model = MaskablePPO("MlpPolicy", SB3VecEnv(games), seed=0, **settings)
for _ in range(8):
    model.learn(49_152, reset_num_timesteps=False)
    print(f"{model.num_timesteps:>9,} steps: {np.mean(model.ep_success_buffer):.0%} of the last 100 games succeeded")

Path("runs").mkdir(exist_ok=True)
out = Path(mkdtemp(prefix="maskable-ppo-", dir="runs"))  # a new model needs a new run folder
model.save(out / "model.zip")
summary = social_envs.evaluate(ID, f"sb3:{out / 'model.zip'}", out=out / "test")
print(f"Test split: {summary['success']['mean']:.0%} success. Read the talks in {out / 'test' / 'report.html'}")
