"""Giving a task a Gymnasium id. Everything is imported when first used, so that ``import neat_env`` is quick."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

    from neat_env.tasks import Task


def register_task(env_id: str, task: "type[Task] | str", env_class: str = "neat_env.envs.single:ReadingEnv") -> None:
    """Give a task (a class, or ``"module:Class"``) an id for ``gym.make``, ``make_vec`` and ``make_sb3_vec_env``."""
    gym.register(env_id, env_class, vector_entry_point="neat_env.envs.vector:ReadingVectorEnv", kwargs={"task": task})


def make_sb3_vec_env(env_id: str, n_envs: int = 1, seed: int | None = None, **kwargs: Any) -> "VecEnv":
    """The batched core as a monitored Stable-Baselines3 ``VecEnv``. Other arguments are those of ``gym.make``."""
    from stable_baselines3.common.vec_env import VecMonitor

    from neat_env.envs.sb3 import ReadingVecEnv

    venv = ReadingVecEnv(n_envs, **{**gym.spec(env_id).kwargs, **kwargs})
    venv.seed(seed)
    return VecMonitor(venv)
