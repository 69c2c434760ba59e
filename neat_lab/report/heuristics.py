"""What simple rules achieve at each fixation rate, to draw beside a frontier."""

import numpy as np
import pandas as pd

from agents.environment import Environment
from agents.examples import read_examples, spread_sample
from agents.plugins import POLICIES
from agents.policies.heuristics import random_reader
from agents.readings import rollout

RULES = {
    "random": (),
    "length": ("length",),
    "frequency": ("frequency",),
    "entities-overlap": ("entity", "frequency", "in_question"),
}
"""The heuristics that are drawn, with the slices that each needs. The last is the best of all on questions."""

_RATES = (0.05, 0.09, 0.12, 0.16, 0.22, 0.32, 0.5, 0.75)
_CALIBRATION_TEXTS = 128


def heuristic_curves(environment: Environment, examples: np.ndarray, seed: int = 0) -> pd.DataFrame:
    """Let each rule that the task allows read these examples, at rates up to 1.

    The columns are ``rule``, ``condition``, ``fixation_rate``, ``accuracy`` and ``task_loss``.
    """
    layout, rows = environment.layout, []
    sample = examples[spread_sample(len(examples), _CALIBRATION_TEXTS)]
    for condition in environment.conditions:
        envs, rng = environment.make_vec(len(sample)), np.random.default_rng(seed)
        texts = rollout(envs, random_reader(environment, 0), rng, sample, condition=condition)
        whole = read_examples(
            environment, random_reader(environment, 1), examples, condition, seed, "Reading everything"
        )
        for rule in (rule for rule, slices in RULES.items() if all(name in layout for name in slices)):
            policy, curve = POLICIES.load(rule)(layout), []
            for rate in _RATES:
                policy.calibrate(texts.observations, texts.mask, rate)
                curve.append(read_examples(environment, policy, examples, condition, seed, f"Trying {rule}"))
            rows += [
                (rule, condition, e.fixation_rate.mean(), e.is_success.mean(), e.task_loss.mean())
                for e in (*curve, whole)
            ]
    return pd.DataFrame(rows, columns=["rule", "condition", "fixation_rate", "accuracy", "task_loss"])
