"""REINFORCE (Williams, 1992), as sections 4.3 and 7.3 of the paper apply it to reading."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from agents.environment import Environment
from agents.evaluation.episodes import read_examples
from agents.learners import Agent, Report, decayed
from agents.learners.baselines import BASELINES, Baseline
from agents.policies import Policy
from agents.policies.heuristics import Random
from agents.policies.placing import device_of
from agents.readings import Readings, rollout
from neat_env import InputError
from neat_env.settings import require_positive

_LENGTH_BANDS = 16


@dataclass(frozen=True)
class ReinforceSettings:
    """REINFORCE's hyperparameters."""

    texts: int = 64
    """Examples in a batch."""
    readings: int = 4
    """Readings of each."""
    baseline: Literal["none", "running-mean", "leave-one-out", "bilstm"] = "leave-one-out"
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 0.05
    momentum: float = 0.9
    """SGD's momentum, or Adam's first beta."""
    halving_words: float = 1e7
    """The learning rate is divided by ``1 + words / halving_words``; 0 keeps it fixed."""
    baseline_learning_rate: float = 0.01
    entropy: float = 0.3
    """The weight of the policy's entropy: of its mean over words, or of its sum if the task charges by the word."""
    later_costs: bool = True
    """Charge a decision for the later fixations that it causes. Eq. 11 does not, and so is biased."""
    answerable_only: bool = False
    """Learn only from examples that are answered correctly when every word is read (section 8.1.2)."""

    def __post_init__(self) -> None:
        """Refuse values that cannot work."""
        require_positive(self, "texts", "readings", "learning_rate", "baseline_learning_rate")
        require_positive(self, "halving_words", "entropy", or_zero=True)
        if not 0 <= self.momentum < 1:
            raise InputError(f"momentum must be at least 0 and below 1, not {self.momentum}")
        if self.baseline == "leave-one-out" and self.readings < 2:
            raise InputError("the leave-one-out baseline needs readings=2 or more")


PAPER = {
    "policy": "logistic",
    "texts": 64,
    "readings": 1,
    "baseline": "none",
    "optimizer": "sgd",
    "learning_rate": 0.001,
    "momentum": 0.95,
    "halving_words": 0.0,
    "later_costs": False,
    "answerable_only": True,
}
"""Eq. 11-12 and section 8.1. The paper does not give its entropy weight, so that stays at the default."""


MEMORIZE = {
    "policy": "attention",
    "steps": 2_000_000,
    "texts": 32,
    "learning_rate": 0.02,
    "halving_words": 3e5,
}
"""The defaults for the Memorize task, whose rewards are sums over words."""

MEMORIZE_HUMAN = {
    "steps": 16_000_000,
    "texts": 256,
    "halving_words": 1.5e6,
    "entropy": 3.0,
    "policy.bound": 2.7,
    "policy.vector_scale": 0.0,
    "policy.state_scale": 0.0,
}
"""Gives up some reward for graded probabilities, which fit people far better than a best policy's zeros and ones."""

MEMORIZE_PAPER = {
    "alpha": 5.0,
    "policy": "attention",
    "policy.equation_1": True,
    "policy.vector_scale": 1.0,
    "policy.state_scale": 1.0,
    "baseline": "bilstm",
    "learning_rate": 0.01,
    "momentum": 0.0,
    "entropy": 5.0,
    "answerable_only": False,
}
"""Sections 4.3 and 5.1.1, over ``PAPER``."""


def losses(
    logits: Tensor, readings: Readings, baseline: Baseline, settings: ReinforceSettings, per_word: bool = False
) -> dict[str, Tensor]:
    """The policy's and the baseline's losses, and the entropy, for ``logits[T, B]`` that carry a gradient.

    The gradient of ``loss/policy`` is an estimate of that of Eq. 10, less the entropy term. That is a
    mean over words, like the cost in Eq. 10, or with ``per_word`` a sum, like that in Eq. 4.
    """
    mask, episodes = readings.mask, readings.episodes
    task_loss, price = (torch.from_numpy(x).to(logits) for x in (episodes.task_loss, episodes.cost_per_fixation))
    probabilities = torch.sigmoid(logits)
    entropy = mask * cross_entropy(logits, probabilities, reduction="none") / (1 if per_word else readings.lengths)

    # What a word itself costs is known, so its gradient is taken exactly: the second line of Eq. 11.
    costs = mask * price * probabilities - settings.entropy * entropy

    # What follows from a decision is sampled, and weights its log probability: the first line of Eq. 11.
    returns = -task_loss.expand_as(logits)
    if settings.later_costs:
        returns = returns - (costs.sum(0) - costs.cumsum(0)).detach()
    errors = mask * (returns - baseline(readings, returns))
    surprise = cross_entropy(logits, readings.actions, reduction="none")

    return {
        "loss/policy": (surprise * errors.detach() + costs).sum(0).mean(),
        "loss/value": errors.square().sum() / mask.sum(),
        "policy/entropy": (entropy.sum(0) / (readings.lengths if per_word else 1)).mean(),
    }


class Reinforce(Agent):
    """Reads a batch of texts of like length, and takes one gradient step."""

    Settings = ReinforceSettings
    presets: ClassVar[dict[str, dict[str, Any]]] = {"paper": PAPER}
    task_defaults: ClassVar[dict[str, dict[str, Any]]] = {
        "memorize": MEMORIZE,
        "memorize/human": MEMORIZE_HUMAN,
        "memorize/paper": MEMORIZE_PAPER,
    }
    attentive_defaults: ClassVar[dict[str, Any]] = {"learning_rate": 0.01}  # at 0.05 it falls into reading everything

    def __init__(self, environment: Environment, policy: Policy, settings: ReinforceSettings) -> None:
        """Make a lane for each reading, the baseline and the optimisers."""
        super().__init__(environment, policy, settings)
        self.envs = environment.make_vec(settings.texts * settings.readings)
        self.baseline = BASELINES[settings.baseline](environment.layout).to(device_of(policy))
        self._charges_per_word = self.envs.task.fixation_weight(np.array([2])).item() == 1
        self.optimizer: torch.optim.Optimizer
        if settings.optimizer == "adam":
            self.optimizer = torch.optim.Adam(policy.parameters(), betas=(settings.momentum, 0.95))
        else:
            self.optimizer = torch.optim.SGD(policy.parameters(), momentum=settings.momentum)  # Eq. 12
        self.optimizer.param_groups[0]["words"] = 0  # kept here, so that it is saved with the optimiser
        self.baseline_optimizer = torch.optim.Adam(
            [{"params": self.baseline.parameters()}], settings.baseline_learning_rate
        )

    def update(self, rng: np.random.Generator) -> Report:
        """Sample readings with the present policy, then follow their gradient."""
        settings = self.settings
        examples = self._like_lengths(rng).repeat(settings.readings)
        conditions = rng.choice(self.environment.conditions, settings.texts).repeat(settings.readings)
        readings = rollout(self.envs, self.policy, rng, examples, condition=conditions)

        logits, _ = self.policy(readings.observations, None)
        terms = losses(logits, readings, self.baseline, settings, self._charges_per_word)
        (terms["loss/policy"] + terms["loss/value"]).backward()

        schedule = self.optimizer.param_groups[0]
        schedule["lr"] = decayed(settings.learning_rate, schedule["words"], settings.halving_words)
        schedule["words"] += readings.words
        for optimizer in (self.optimizer, self.baseline_optimizer):
            optimizer.step()
            optimizer.zero_grad()
        return Report(readings.words, readings.episodes, {tag: term.item() for tag, term in terms.items()})

    def _like_lengths(self, rng: np.random.Generator) -> np.ndarray:
        """Draw examples for many batches, sort them by length, and keep one batch (section 8.1.1)."""
        drawn = rng.choice(self._examples, _LENGTH_BANDS * self.settings.texts)
        by_length = drawn[np.argsort(self.envs.corpus.lengths[drawn], kind="stable")]
        return by_length.reshape(_LENGTH_BANDS, -1)[rng.integers(_LENGTH_BANDS)]

    @cached_property
    def _examples(self) -> np.ndarray:
        examples = np.arange(len(self.envs.corpus))
        if not self.settings.answerable_only:
            return examples
        everything, condition = Random(self.environment.layout, rate=1), self.environment.conditions[0]
        answered = read_examples(self.environment, everything, examples, condition, title="Finding answerable examples")
        if not (answered.is_success == 1).any():
            raise InputError("answerable_only leaves no example: none is answered correctly when read whole")
        return examples[answered.is_success == 1]
