"""The core as a Gymnasium ``VectorEnv``."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from neat_env.envs.face import METADATA, Face
from neat_env.errors import InputError
from neat_env.tasks import Indices, Metrics, Observations


class ReadingVectorEnv(Face, VectorEnv[Observations, np.ndarray, np.ndarray]):
    """Many lanes of the core, in any autoreset mode. With autoreset disabled, a finished lane idles."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        """Take the arguments of ``Core`` and of the task."""
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(mode.value for mode in AutoresetMode)
            raise InputError(f"unknown autoreset_mode {autoreset_mode!r}: choose from {modes}") from None
        super().__init__(num_envs, render_mode, arguments)
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.num_envs = num_envs
        self.single_observation_space = self.layout.space()
        self.single_action_space = Discrete(2)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._due: Indices | None = None  # the lanes that the next step restarts

    @property
    def lengths(self) -> Indices:
        """The number of words in each lane's text."""
        return self._core.lanes.lengths.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start every lane, or those in ``options["reset_mask"]``."""
        super().reset(seed=seed)
        started = self._core.reset(self.np_random, options)
        if self._due is not None:
            self._due = np.setdiff1d(self._due, started)
        return self._core.observe(), self._batched({}, started, self._core.addresses(started))

    def step(self, actions: np.ndarray) -> tuple[Observations, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Skip or read one word in each lane."""
        core, count = self._core, self.num_envs
        endings = core.step(actions)
        due, self._due = self._due, None
        rewards, terminated, info = np.zeros(count), np.zeros(count, np.bool_), {}
        if endings is not None:
            rewards[endings.lanes], terminated[endings.lanes] = endings.rewards, True
            info = self._batched({}, endings.lanes, endings.info)
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._due = endings.lanes
            elif self.autoreset_mode is AutoresetMode.SAME_STEP:
                due, info = endings.lanes, self._as_final(info, terminated)
        if due is not None:
            core.restart(due, self.np_random)
            self._batched(info, due, core.addresses(due))
        return core.observe(), rewards, terminated, np.zeros(count, np.bool_), info

    def render(self) -> tuple[Any, ...] | None:
        """Each lane's text with its read and skipped words."""
        return tuple(self._frames()) if self.render_mode else None

    def _batched(self, info: dict[str, Any], lanes: Indices, values: Metrics) -> dict[str, Any]:
        """Add some lanes' values to ``info``, with the mask that Gymnasium keeps beside each key."""
        mask = np.zeros(self.num_envs, np.bool_)
        mask[lanes] = True
        for key, column in values.items():
            if key in info:
                info["_" + key] |= mask
            else:
                info[key], info["_" + key] = np.zeros(self.num_envs, column.dtype), mask.copy()
            info[key][lanes] = column
        return info

    def _as_final(self, info: dict[str, Any], terminated: np.ndarray) -> dict[str, Any]:
        last, final = self._core.observe(), np.empty(self.num_envs, object)
        for lane in np.flatnonzero(terminated):
            final[lane] = last[lane].copy()
        return {
            "final_obs": final,
            "_final_obs": terminated.copy(),
            "final_info": info,
            "_final_info": terminated.copy(),
        }
