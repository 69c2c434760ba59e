"""Agents: learning rules. Logging, checkpoints and evaluation are written once, outside them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch

from agents.environment import Environment
from agents.episodes import Episodes
from agents.policies import Policy

Defaults = Mapping[tuple[str | None, str | None], Mapping[str, Any]]
"""Settings, and ``policy``, ``steps`` or ``alpha``, by a task's profile and a preset. None stands for any."""


@dataclass(frozen=True)
class Report:
    """What one update did."""

    words: int
    """The steps that it took."""
    episodes: Episodes
    """Those that ended during it."""
    scalars: Mapping[str, float] = field(default_factory=dict)
    """Anything else to log, by TensorBoard tag."""
    exploration: float = 0.0
    """The share of the actions that a coin chose, not the policy. The search for alpha allows for them."""


@dataclass(frozen=True)
class NoSettings:
    """For an agent with no hyperparameters."""


class Agent(ABC):
    """Improves a policy, one batch at a time."""

    Settings: ClassVar[type] = NoSettings
    """A dataclass of hyperparameters, which ``settings`` and ``--set`` reach."""
    defaults: ClassVar[Defaults] = {}
    """Other values than those of ``Settings``, for some tasks and presets."""
    default_policy: ClassVar[str | None] = "trace"
    """None stands for the policy that has the agent's own name."""
    default_steps: ClassVar[int] = 50_000_000
    """The length of a run, unless the user gives one."""
    takes_any_policy: ClassVar[bool] = True
    """Whether the user may choose the policy."""
    sets_own_rate: ClassVar[bool] = False
    """Whether it meets ``environment.fixation_rate`` by itself. Otherwise a search for alpha does that."""
    search_gain: ClassVar[float] = 1.0
    """How hard that search answers a change of rate. Lower it for an agent that learns from old rewards."""

    def __init__(self, environment: Environment, policy: Policy, settings: Any) -> None:
        """Keep the arguments. A subclass makes its envs and optimisers here."""
        self.environment = environment
        self.policy = policy
        self.settings = settings

    @abstractmethod
    def update(self, rng: np.random.Generator) -> Report:
        """Learn from one batch. With all randomness from ``rng`` or torch, a resumed run equals an unbroken one."""

    @property
    def finished(self) -> bool:
        """Whether more steps would change nothing."""
        return False

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint needs besides the policy: by default, every attribute that is a module or an optimiser."""
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore what ``state_dict`` gave. Arrays come back as tensors."""
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, torch.nn.Module | torch.optim.Optimizer]:
        kinds = torch.nn.Module, torch.optim.Optimizer
        return {name: part for name, part in vars(self).items() if isinstance(part, kinds) and part is not self.policy}


def joined(reports: Sequence[Report]) -> Report:
    """Several reports as one, in which each scalar is the mean over those that have it."""
    reported = defaultdict(list)
    for report in reports:
        for tag, value in report.scalars.items():
            reported[tag].append(value)
    return Report(
        words=sum(report.words for report in reports),
        episodes=Episodes.join([report.episodes for report in reports]),
        scalars={tag: float(np.mean(values)) for tag, values in reported.items()},
        exploration=float(np.mean([report.exploration for report in reports])),
    )


def decayed(learning_rate: float, words: int, halving_words: float) -> float:
    """A rate that depends on the words so far, not on the run's length, so that a run can be extended."""
    return learning_rate / (1 + words / halving_words) if halving_words else learning_rate
