"""The core as a Stable-Baselines3 ``VecEnv``."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from neat_env.envs.face import METADATA, Face
from neat_env.tasks import Observations


class ReadingVecEnv(Face, VecEnv):
    """Many lanes of the core. They share their attributes, so ``set_attr`` changes all of them."""

    def __init__(self, n_envs: int, render_mode: str | None = None, **arguments: Any) -> None:
        """Take the arguments of ``Core`` and of the task."""
        Face.__init__(self, n_envs, render_mode, arguments)
        VecEnv.__init__(self, n_envs, self.layout.space(), gym.spaces.Discrete(2))
        self.metadata = dict(METADATA)
        self._rng = np.random.default_rng()

    def reset(self) -> Observations:
        """Start every lane, with the seed and options that were set since the last reset."""
        if self._seeds[0] is not None:
            self._rng = np.random.default_rng(self._seeds[0])
        options = {key: [lane.get(key) for lane in self._options] for key in set().union(*self._options)}
        self._note_addresses(self._core.reset(self._rng, options))
        self._reset_seeds()
        self._reset_options()
        return self._core.observe()

    def step_async(self, actions: np.ndarray) -> None:
        """Keep the actions for ``step_wait``."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Skip or read one word in each lane, and restart those that finish."""
        core, count = self._core, self.num_envs
        endings = core.step(self._actions)
        rewards, dones = np.zeros(count, np.float32), np.zeros(count, np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(count)]
        if endings is not None:
            rewards[endings.lanes], dones[endings.lanes] = endings.rewards, True
            last = core.observe()[endings.lanes]
            for i, lane in enumerate(endings.lanes):
                infos[lane] = {**endings.info_of(i), "terminal_observation": last[i], "TimeLimit.truncated": False}
            core.restart(endings.lanes, self._rng)
            self._note_addresses(endings.lanes)
        return core.observe(), rewards, dones, infos

    def close(self) -> None:
        """Nothing is held open."""

    def get_images(self) -> Sequence[Any]:
        """Each lane, rendered."""
        return self._frames()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute, once for each lane."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute, such as ``alpha``, for all lanes."""
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"the lanes share {attr_name!r}, so it cannot be set for only some of them")
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call a method once, and repeat its result for each lane."""
        return [getattr(self, method_name)(*args, **kwargs)] * len(list(self._get_indices(indices)))

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        """Lanes are not envs, so none has a wrapper."""
        return [False for _ in self._get_indices(indices)]

    def _note_addresses(self, lanes: np.ndarray) -> None:
        addresses = self._core.addresses(lanes)
        for i, lane in enumerate(lanes):
            self.reset_infos[lane] = {key: values.item(i) for key, values in addresses.items()}
