"""Tune any learner in the same way: an evolution strategy over its settings, scored by reward on validation text.

One trial says little, since seeds differ by more than most settings do. So a generation tries mirrored pairs of
random changes to all the settings at once, with one seed and corpus, and the centre moves towards the better ones.
The result is the last centre, not the luckiest trial. Trials go two at a time.

Usage: python benchmarks/tune.py AGENT [SECONDS [GENERATIONS [DATA ...]]]
"""

import sys
import time
from collections.abc import Mapping
from itertools import count, cycle
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed
from scipy.stats import rankdata

from agents.evaluation.episodes import read_examples, spread_sample
from agents.runs.config import RunConfig
from neat_lab.cli.torch_setup import set_up_torch

SHARED = "learning_rate halving_words policy.vector_scale"
ON_POLICY = f"{SHARED} ent_coef exploration_words n_envs"
SEARCHED = {
    "reinforce": f"{SHARED} entropy texts policy.hidden",
    "ppo": f"{ON_POLICY} batch_size policy.hidden",
    "a2c": f"{ON_POLICY} n_steps policy.hidden",
    "recurrent-ppo": f"{ON_POLICY} batch_size policy.cells",
    "dqn": f"{SHARED} exploration_final_eps n_steps buffer_size train_freq policy.hidden policy.advantage_scale",
}
PAIRS = 6
SPREAD = 0.6
"""Of the logarithm of each setting."""


def rounded(values: np.ndarray, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with two digits, and of their defaults' types. A rollout holds a whole number of minibatches."""
    settings = {key: type(defaults[key])(float(f"{value:.2g}")) for key, value in zip(defaults, values, strict=True)}
    if "batch_size" in settings:
        settings["batch_size"] = 512 * (texts := max(1, round(settings["batch_size"] / 512)))
        settings["n_envs"] = texts * max(1, round(settings["n_envs"] / texts))
    return {key: max(value, 1) if isinstance(value, int) else value for key, value in settings.items()}


def score(config: RunConfig, seconds: float) -> tuple[float, float, int]:
    """Train for some seconds, and return the validation reward and fixation rate, and the words."""
    set_up_torch()
    torch.manual_seed(config.seed)
    agent = config.completed([], []).make_agent(config.make_environment(None, []), [])
    start, words = time.process_time(), 0
    for update in count():
        words += agent.update(np.random.default_rng([config.seed, update])).words
        if time.process_time() - start > seconds:
            break
    unseen = agent.environment.on("validation")
    examples = spread_sample(len(unseen.corpus), 2000)
    readings = [read_examples(unseen, agent.policy, examples, condition) for condition in unseen.conditions]
    reward, rate = np.mean([[episodes.reward, episodes.fixation_rate] for episodes in readings], axis=(0, 2))
    return reward, rate, words


def written(settings: Mapping[str, Any]) -> str:
    """As ``--set`` takes them."""
    return " ".join(f"{key}={value}" for key, value in settings.items())


def tune(agent: str, seconds: str = "25", generations: str = "6", *corpora: str) -> None:
    """Start from the defaults. The corpora take turns, and the seeds are none that docs/results.md reports."""
    known = RunConfig(agent=agent).completed([], []).settings
    defaults = {key: known[key] for key in SEARCHED[agent].split()}
    centre, rng = np.log(list(defaults.values())), np.random.default_rng()
    for _, data in zip(range(int(generations)), cycle(corpora or ["builtin"])):
        steps, seed = rng.normal(0, SPREAD, (PAIRS, len(centre))), int(rng.integers(100, 10**6))
        steps = np.concatenate([steps, -steps])
        trials = [rounded(np.exp(centre + step), defaults) for step in steps]
        configs = (RunConfig(agent=agent, data=data, seed=seed, settings=trial) for trial in trials)
        scores = Parallel(2)(delayed(score)(config, float(seconds)) for config in configs)
        for trial, (reward, rate, words) in zip(trials, scores, strict=True):
            print(f"{data}, seed {seed}: {reward:.3f} at {rate:.2f} after {words:,} words with {written(trial)}")
        weights = np.log(PAIRS + 0.5) - np.log(rankdata([-reward for reward, *_ in scores]))
        centre += np.average(steps, axis=0, weights=weights.clip(min=0))
        print(f"{agent}'s centre:", written(rounded(np.exp(centre), defaults)), flush=True)


if __name__ == "__main__":
    tune(*sys.argv[1:])
