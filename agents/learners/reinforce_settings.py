"""REINFORCE's hyperparameters, and the table of their defaults."""

from dataclasses import dataclass
from typing import Literal

from agents.learners import Defaults
from neat_env import InputError
from neat_env.settings import require_positive


@dataclass(frozen=True)
class ReinforceSettings:
    """REINFORCE's hyperparameters."""

    texts: int = 64
    """Examples in a batch."""
    readings: int = 4
    """Readings of each."""
    baseline: Literal["none", "running-mean", "leave-one-out", "bilstm", "critic"] = "leave-one-out"
    gae_lambda: float = 1.0
    """Below 1, a decision is judged more by the critic's next estimates, and less by the rest of its episode."""
    cut_short: float = 0.0
    """The share of a batch's episodes, the longest, that are not waited for. The critic estimates their rest."""
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 0.05
    momentum: float = 0.9
    """SGD's momentum, or Adam's first beta."""
    halving_words: float = 1e7
    """The learning rate is divided by ``1 + words / halving_words``; 0 keeps it fixed."""
    baseline_learning_rate: float = 0.01
    entropy: float = 0.3
    """The weight of the policy's entropy: of its mean over words, or of its sum if the task's loss is such a sum."""
    later_costs: bool = True
    """Charge a decision for the later fixations that it causes. Eq. 11 does not, and so is biased."""
    distant_credit: float = 1.0
    """The share of the task's loss that a decision over 8 words from the answer is held to. Below 1 it is biased."""
    auxiliary: float = 0.0
    """The weight of a head that guesses, from the policy's last hidden layer, where the answer is."""
    answerable_only: bool = False
    """Learn only from examples that are answered correctly when every word is read (section 8.1.2)."""

    def __post_init__(self) -> None:
        """Refuse values that cannot work."""
        require_positive(self, "texts", "readings", "learning_rate", "baseline_learning_rate")
        require_positive(self, "halving_words", "entropy", "auxiliary", or_zero=True)
        if not 0 <= self.distant_credit <= 1:
            raise InputError(f"distant_credit must be from 0 to 1, not {self.distant_credit}")
        if not 0 <= self.gae_lambda <= 1:
            raise InputError(f"gae_lambda must be from 0 to 1, not {self.gae_lambda}")
        if not 0 <= self.cut_short < 1:
            raise InputError(f"cut_short must be at least 0 and below 1, not {self.cut_short}")
        if (self.gae_lambda < 1 or self.cut_short) and self.baseline != "critic":
            raise InputError(f"the {self.baseline} baseline needs gae_lambda=1 and cut_short=0; others are for critic")
        if not 0 <= self.momentum < 1:
            raise InputError(f"momentum must be at least 0 and below 1, not {self.momentum}")
        if self.baseline == "leave-one-out" and self.readings < 2:
            raise InputError("the leave-one-out baseline needs readings=2 or more")


DEFAULTS: Defaults = {
    # At the usual rate it falls into reading everything.
    ("qa/attentive", None): {"learning_rate": 0.01},
    ("memorize", None): {
        "policy": "attention",
        "steps": 2_000_000,
        "texts": 32,
        "learning_rate": 0.02,
        "halving_words": 3e5,
    },
    # A text has hundreds of decisions, and a dozen decide its loss, so these spend some bias on much less noise.
    ("skim", None): {
        "policy": "gated",
        "policy.hidden": 32,
        "steps": 90_000_000,
        "readings": 2,
        "learning_rate": 0.015,
        "entropy": 0.03,
        "later_costs": False,
        "distant_credit": 0.05,
        "auxiliary": 4.0,
    },
    # Smaller batches and more entropy, with which seeds agree in a third of the words.
    ("skim", "short"): {
        "steps": 30_000_000,
        "texts": 32,
        "readings": 4,
        "learning_rate": 0.02,
        "halving_words": 4e6,
        "momentum": 0.5,
        "entropy": 0.5,
        "auxiliary": 2.0,
    },
    # A fixation's effect is local, so a critic can judge it long before the text ends.
    ("gaze", None): {
        "policy": "deep",
        "steps": 30_000_000,
        "texts": 256,
        "readings": 1,
        "baseline": "critic",
        "gae_lambda": 0.7,
        "cut_short": 0.2,
        "learning_rate": 0.005,
        "baseline_learning_rate": 0.004,
        "entropy": 0.1,  # with much less, regressions die out before the policy finds their use
    },
    # Eq. 11-12 and section 8.1. The paper does not give its entropy weight, so that stays at the default.
    (None, "paper"): {
        "policy": "logistic",
        "texts": 64,
        "readings": 1,
        "baseline": "none",
        "optimizer": "sgd",
        "learning_rate": 0.001,
        "momentum": 0.95,
        "halving_words": 0.0,
        "later_costs": False,
        "distant_credit": 1.0,
        "auxiliary": 0.0,
        "answerable_only": True,
    },
    # Sections 4.3 and 5.1.1.
    ("memorize", "paper"): {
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
    },
    # Gives up some reward for graded probabilities, which fit people far better than a best policy's zeros and ones.
    ("memorize", "human"): {
        "steps": 16_000_000,
        "texts": 256,
        "halving_words": 1.5e6,
        "entropy": 3.0,
        "policy.bound": 2.7,
        "policy.vector_scale": 0.0,
        "policy.state_scale": 0.0,
    },
}
