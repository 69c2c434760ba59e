"""Steps per second of stock PPO with 64 envs, on NEAT/QA-v0 and on CartPole-v1, with the same default settings.

Usage: python benchmarks/ppo_speed.py
"""

import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecEnv

from neat_env import make_sb3_vec_env

ENVS = 64


def speed(venv: VecEnv) -> float:
    """Time one rollout and the training on it."""
    model = PPO("MlpPolicy", venv, device="cpu", seed=0)
    start = time.perf_counter()
    model.learn(1)
    return model.num_timesteps / (time.perf_counter() - start)


if __name__ == "__main__":
    torch.set_num_threads(1)
    ours, peer = speed(make_sb3_vec_env("NEAT/QA-v0", ENVS)), speed(make_vec_env("CartPole-v1", ENVS))
    print(f"NEAT/QA-v0 {ours:,.0f} steps/s, CartPole-v1 {peer:,.0f} steps/s, ratio {ours / peer:.2f}")
