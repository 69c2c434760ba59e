"""The core as a Gymnasium ``Env``."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from neat_env.envs.face import METADATA, Face
from neat_env.tasks import Observations


class ReadingEnv(Face, gym.Env[np.ndarray, Any]):
    """One lane of the core, for any task. Action 0 skips a word and 1 reads it; the reward comes at the end."""

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        """Take the arguments of ``Core`` and of the task."""
        super().__init__(1, render_mode, arguments)
        self.observation_space = self.layout.space()
        self.action_space = gym.spaces.Discrete(2)
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start a text: a random one, or the one that ``options`` name."""
        super().reset(seed=seed)
        address = self._core.addresses(self._core.reset(self.np_random, options))
        self._ended = False
        return self._core.observe()[0], {key: values.item() for key, values in address.items()}

    def step(self, action: int) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        """Skip or read one word."""
        if self._ended:
            raise ResetNeeded("the text has ended: call reset() before step()")
        core = self._core
        endings = core.step(np.asarray(action).ravel())
        if endings is None:
            return core.observe()[0], 0.0, False, False, {}
        self._ended = True
        return core.observe()[0], endings.rewards.item(), True, False, endings.info_of(0)

    def render(self) -> Any:
        """The text with its read and skipped words."""
        return self._frames()[0] if self.render_mode else None
