"""Training speed beside stock PPO on CartPole-v1: of the same PPO on NEAT/QA-v0, and of our REINFORCE.

Then REINFORCE with a GRU, beside sb3-contrib's recurrent PPO as our ``recurrent-ppo`` agent runs it, which is far
quicker than its stock settings. Both have as many memory cells, and two threads. Last, each task's default learner on
two threads, beside itself on one.

Usage: python benchmarks/ppo_speed.py
"""

import time
from collections.abc import Callable
from statistics import median

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecEnv

from agents.runs.config import RunConfig
from agents.runs.cores import updates_on
from agents.torch_setup import set_up_torch, torch_set_up
from neat_env import make_sb3_vec_env

ROLLOUT, CELLS, ROUNDS, SECONDS = 32_768, 24, 3, 2.0


def stock_ppo(venv: VecEnv) -> float:
    """Time one rollout and the training on it. Only the rollout's length is not a default."""
    model = PPO("MlpPolicy", venv, n_steps=ROLLOUT // venv.num_envs, device="cpu", seed=0)
    start = time.perf_counter()
    model.learn(1)
    return model.num_timesteps / (time.perf_counter() - start)


def our_agent(config: RunConfig) -> Callable[[], float]:
    """A function that trains an agent for a while, after an update that warms up, and gives its words a second."""
    config, rng = config.completed([], []), np.random.default_rng(0)
    agent = config.make_agent(config.make_environment(None, []), [])

    def speed() -> float:
        with torch_set_up(config.threads), updates_on(config.threads, agent) as update:
            update(rng)
            start, words = time.perf_counter(), 0
            while time.perf_counter() - start < SECONDS:
                words += update(rng).words
            return words / (time.perf_counter() - start)

    return speed


def compare(label: str, ours: RunConfig, peer: RunConfig) -> None:
    """Print medians over rounds that take turns."""
    time_ours, time_peer = our_agent(ours), our_agent(peer)
    rounds = [(time_ours(), time_peer()) for _ in range(ROUNDS)]
    speeds = " | ".join(f"{median(side):,.0f}" for side in zip(*rounds, strict=True))
    print(f"| {label} | {speeds} | {median(a / b for a, b in rounds):.2f} |", flush=True)


if __name__ == "__main__":
    set_up_torch()
    print("| training | steps/s | stock PPO on CartPole-v1 | ratio |\n|---|---|---|---|")
    cases = [
        ("REINFORCE, 256 lanes", our_agent(RunConfig())(), 256),
        ("stock PPO, 64 envs", stock_ppo(make_sb3_vec_env("NEAT/QA-v0", 64)), 64),
    ]
    for label, ours, envs in cases:
        peer = stock_ppo(make_vec_env("CartPole-v1", envs))
        print(f"| {label} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.2f} |")

    print("\n| task | REINFORCE with a GRU | recurrent PPO | ratio |\n|---|---|---|---|")
    for task in ("qa", "skim"):
        cells = {"policy.cells": CELLS}
        gru = RunConfig(task=task, policy="gru", threads=2, settings=cells)
        compare(task, gru, RunConfig(task=task, agent="recurrent-ppo", threads=2, settings=cells))

    print("\n| task | REINFORCE on two threads | on one | ratio |\n|---|---|---|---|")
    for task in ("qa", "skim", "gaze", "memorize"):
        env = {"split": "validation"} if task == "gaze" else {}  # few texts, whose priors are soon all worked out
        compare(task, RunConfig(task=task, env=env, threads=2), RunConfig(task=task, env=env))
