"""A policy trained on the acts interface with Stable-Baselines3, as a player of the text game."""

from pathlib import Path
from typing import Any

from gymnasium.spaces import Box, Discrete
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from social_envs.agents.interpreter import SeatInterpreter
from social_envs.core.errors import UsageError
from social_envs.core.paths import user_path
from social_envs.core.policy import InstantPolicy, Observation
from social_envs.hico.acts.menus import room_for
from social_envs.hico.acts.view import Layout
from social_envs.hico.briefs import Role, read_role
from social_envs.hico.families import FAMILIES
from social_envs.hico.family import Family
from social_envs.hico.scale import Scale
from social_envs.hico.scenario_files import load_scenarios, shipped

_WAY_OUT = "Pass the .zip that model.save() wrote for a PPO or MaskablePPO model of the acts interface."


class SB3Player(InstantPolicy):
    """Makes the likeliest move. A MaskablePPO model is given the mask, and a PPO model isn't, as in its training.

    `target` is PATH or PATH@SCENARIOS. A text observation lacks the grid, so it is looked up in those scenarios.
    """

    def __init__(self, target: str) -> None:
        self.path, _, source = (target, "", "") if Path(target).is_file() else target.partition("@")
        self.model, self.layout = _load(user_path(self.path))
        self._scales: dict[Family[Any], set[Scale | None]] = {}
        for scenario in load_scenarios(source) if source else [s for name in FAMILIES for s in shipped(name)]:
            self._scales.setdefault(scenario.setting, set()).add(scenario.scale)

    def __call__(self, observation: Observation) -> str:
        interpreter = SeatInterpreter(observation, self._scale(read_role(observation["facts"])), self.layout)
        seen = interpreter.observation()
        if isinstance(self.model, MaskablePPO):
            action, _ = self.model.predict(seen["observation"], deterministic=True, action_masks=seen["action_mask"])
        else:
            action, _ = self.model.predict(seen["observation"], deterministic=True)
        return interpreter.text(int(action))

    def _scale(self, role: Role) -> Scale | None:
        scales, players = self._scales.get(role.setting, set()), " and ".join(role.setting.names)
        if not scales:
            raise UsageError(f"The scenario of {players} is unknown. Name its file, as in sb3:{self.path}@SCENARIOS.")
        if len(scales) > 1:
            raise UsageError(f"The scenarios of {players} differ in scale, yet look alike. Give them other names.")
        (scale,) = scales
        room = room_for(role.setting, scale, [role.card])
        if room.plans > self.layout.plans or room.width > self.layout.width:
            raise UsageError(
                f"{self.path} was trained with smaller spaces than this {role.setting.name} scenario needs. "
                "Evaluate it on the environment that it was trained on."
            )
        return scale


def _load(path: Path) -> tuple[PPO | MaskablePPO, Layout]:
    try:
        data = load_from_zip_file(path, device="cpu")[0] or {}
    except (OSError, ValueError) as error:
        raise UsageError(f"Can't load sb3:{path} ({error}). {_WAY_OUT}") from error
    policy, seen, actions = data.get("policy_class", object), data.get("observation_space"), data.get("action_space")
    if isinstance(seen, Box) and isinstance(actions, Discrete) and "clip_range" in data:
        layout = Layout.of(seen.shape[0], int(actions.n))
        if min(layout) > 0 and seen == layout.observation_space():
            if issubclass(policy, MaskableActorCriticPolicy):
                return MaskablePPO.load(path, device="cpu"), layout
            if issubclass(policy, ActorCriticPolicy):
                return PPO.load(path, device="cpu"), layout
    raise UsageError(f"sb3:{path} is another kind of model. {_WAY_OUT}")
