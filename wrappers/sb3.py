"""A vector env as Stable-Baselines3's own `VecEnv`, with no loop over the games."""

import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from social_envs.core.errors import UsageError, needs_extra
from social_envs.hico.acts.view import Array
from social_envs.wrappers.arguments import check_vector

with needs_extra("sb3", "SB3VecEnv"):
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn


class SB3VecEnv(VecEnv):
    """It reports returns, lengths and `is_success` by itself, so it needs no `VecMonitor`."""

    def __init__(self, env: VectorEnv[Array, Array, Array]) -> None:
        check_vector(env)
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._started = time.monotonic()

    def reset(self) -> Array:
        if any(options != self._options[0] for options in self._options):
            raise UsageError("All games reset with the same options. Pass one dict to set_options.")
        observations, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, _, batched = self.env.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(dones)):
            seconds = time.monotonic() - self._started
            columns = {
                name: v[ended].tolist() for name, v in batched["final_info"]["outcome"].items() if name[0] != "_"
            }
            games = (
                ended.tolist(),
                batched["final_obs"][ended],
                self._returns[ended].tolist(),
                self._lengths[ended].tolist(),
            )
            for game, last_seen, total, length, *values in zip(*games, *columns.values(), strict=True):
                outcome = dict(zip(columns, values, strict=True))
                infos[game] = {
                    "outcome": outcome,
                    "is_success": outcome["success"],
                    "episode": {"r": total, "l": length, "t": seconds},
                    "terminal_observation": last_seen,
                    "TimeLimit.truncated": False,
                }
            self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        masks: Array = self._attribute("action_masks")()
        return masks

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """The method is called once for all games. An array of results is taken to have a row for each."""
        result = self._attribute(method_name)(*args, **kwargs)
        if isinstance(result, np.ndarray):
            return result if indices is None else result[list(self._get_indices(indices))]
        return [result for _ in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise UsageError("All games share their attributes. Leave out indices.")
        setattr(self.env, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.env.close()

    def _attribute(self, name: str) -> Any:
        """Gymnasium's vector wrappers don't pass attributes on."""
        return getattr(self.env if hasattr(self.env, name) else self.env.unwrapped, name)
