"""A policy trained on the acts interface with Stable-Baselines3, as a player of the text game."""

import json
from pathlib import Path
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.save_util import load_from_zip_file

from social_envs.agents.interpreter import SeatInterpreter
from social_envs.core.errors import UsageError
from social_envs.core.policy import InstantPolicy, Observation
from social_envs.hico.acts.menus import room_for
from social_envs.hico.acts.view import Layout
from social_envs.hico.briefs import read_role
from social_envs.hico.scale import Scale


class SB3Player(InstantPolicy):
    """Makes the likeliest move. A MaskablePPO model is given the mask, and a PPO model isn't, as in its training."""

    def __init__(self, path: str) -> None:
        self.path, self.model = path, _load(Path(path).expanduser())
        spaces: Any = self.model
        self.layout = Layout.of(spaces.observation_space.shape[0], int(spaces.action_space.n))

    def __call__(self, observation: Observation) -> str:
        role = read_role(observation["facts"])
        scale = json.loads(observation["facts"]).get("scale")
        scale = scale and Scale(*scale)
        room = room_for(role.setting, scale, [role.card])
        if room.plans > self.layout.plans or room.width > self.layout.width:
            raise UsageError(
                f"{self.path} was trained with smaller spaces than this {role.setting.name} scenario needs. "
                "Evaluate it on the environment that it was trained on."
            )
        interpreter = SeatInterpreter(observation, scale, self.layout)
        seen = interpreter.observation()
        mask = {"action_masks": seen["action_mask"]} if isinstance(self.model, MaskablePPO) else {}
        action, _ = self.model.predict(seen["observation"], deterministic=True, **mask)  # type: ignore[arg-type]
        return interpreter.text(int(action))


def _load(path: Path) -> PPO | MaskablePPO:
    way_out = "Pass the .zip that model.save() wrote for a PPO or MaskablePPO model of the acts interface."
    try:
        data, _, _ = load_from_zip_file(path, device="cpu")
    except (OSError, ValueError) as error:
        raise UsageError(f"Can't load sb3:{path} ({error}). {way_out}") from error
    algorithm = next(
        (a for a in (MaskablePPO, PPO) if data and data["policy_class"] is a.policy_aliases["MlpPolicy"]), None
    )
    if not (data and algorithm and hasattr(data["action_space"], "n")):
        raise UsageError(f"sb3:{path} is another kind of model. {way_out}")
    return algorithm.load(path, device="cpu")
