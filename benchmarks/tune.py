"""Tune every learner in the same way: one pass of coordinate search, scored by reward on validation text.

From an agent's defaults, each change below is tried for the same training time, and kept if it is better.

Usage: python benchmarks/tune.py AGENT [SECONDS [DATA [CHANGE ...]]]
"""

import sys
import time
from itertools import count

import numpy as np
import torch

from agents.evaluation.episodes import read_examples, spread_sample
from agents.runs.config import RunConfig
from neat_lab.cli.torch_setup import set_up_torch

CHANGES = {
    "reinforce": "learning_rate=0.1 learning_rate=0.02 texts=32 texts=16 readings=8 entropy=0.1 entropy=0.03 "
    "halving_words=3e6 halving_words=3e7 policy.hidden=64 policy.hidden=32 momentum=0.97",
    "ppo": "learning_rate=0.01 learning_rate=0.02 n_steps=256 n_envs=128 batch_size=4096 batch_size=16384 n_epochs=2 "
    "gae_lambda=0.99 ent_coef=0.001 vf_coef=0.1 policy.hidden=32 clip_range=0.2 halving_words=3e6 max_grad_norm=5",
    "a2c": "learning_rate=0.02 learning_rate=0.04 n_steps=256 n_steps=128 n_envs=64 n_envs=128 gae_lambda=0.99 "
    "ent_coef=0.001 policy.hidden=32 normalize_advantage=false vf_coef=0.1 halving_words=3e6",
    "recurrent-ppo": "n_envs=64 n_envs=128,n_steps=256 n_steps=64 n_epochs=2 batch_size=16384 learning_rate=0.005 "
    "learning_rate=0.015 policy.cells=16 policy.layers=1 gae_lambda=0.995 clip_range=0.2 ent_coef=0.002",
    "dqn": "learning_rate=1e-3 n_steps=100 n_steps=500 exploration_final_eps=0.1 exploration_words=1e6 train_freq=2 "
    "train_freq=16 batch_size=4096 policy.hidden=32 target_update_interval=30000 buffer_size=300000 halving_words=2e6",
}


def score(agent_name: str, assignments: list[str], seconds: float, data: str) -> float:
    """Train for some seconds, and print and return the mean validation reward."""
    config = RunConfig(agent=agent_name, data=data).completed(assignments, [])
    torch.manual_seed(0)
    agent = config.make_agent(config.make_environment(None, []), [])
    start, words = time.process_time(), 0
    for update in count():
        words += agent.update(np.random.default_rng([0, update])).words
        if time.process_time() - start > seconds:
            break
    unseen = agent.environment.on("validation")
    examples = spread_sample(len(unseen.corpus), 2000)
    readings = [read_examples(unseen, agent.policy, examples, condition) for condition in unseen.conditions]
    reward, accuracy, rate = np.mean([[e.reward, e.is_success, e.fixation_rate] for e in readings], axis=(0, 2))
    print(
        f"reward {reward:.3f}  accuracy {accuracy:.3f}  rate {rate:.3f}  {words:>11,} words", *assignments, flush=True
    )
    return reward


def tune(agent: str, seconds: str = "20", data: str = "builtin", *changes: str) -> None:
    """Try each change; one may set several keys, joined by commas."""
    kept: list[str] = []
    best = score(agent, kept, float(seconds), data)
    for change in changes or CHANGES[agent].split():
        trial = kept + change.split(",")
        if (reward := score(agent, trial, float(seconds), data)) > best:
            kept, best = trial, reward
    print(f"{agent}: {best:.3f} with", " ".join(kept) or "the defaults")


if __name__ == "__main__":
    set_up_torch()
    tune(*sys.argv[1:])
