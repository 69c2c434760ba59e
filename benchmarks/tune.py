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

CHANGES: dict[str, str] = {}


def score(agent_name: str, assignments: list[str], seconds: float, data: str) -> float:
    """Train for some seconds, and print and return the mean validation reward."""
    config = RunConfig(agent=agent_name, data=data).completed(assignments, [])
    torch.manual_seed(0)
    agent = config.make_agent(config.make_environment(None, []), [])
    start, words = time.monotonic(), 0
    for update in count():
        words += agent.update(np.random.default_rng([0, update])).words
        if time.monotonic() - start > seconds:
            break
    unseen = agent.environment.on("validation")
    examples = spread_sample(len(unseen.corpus), 2000)
    readings = [read_examples(unseen, agent.policy, examples, condition) for condition in unseen.conditions]
    reward, accuracy, rate = np.mean([[e.reward, e.is_success, e.fixation_rate] for e in readings], axis=(0, 2))
    print(f"reward {reward:.3f}  accuracy {accuracy:.3f}  rate {rate:.3f}  {words:>11,} words", *assignments, flush=True)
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
