"""REINFORCE on several cores: each samples a whole batch from the same policy, and then each batch makes its own step.

Halving one batch would gain little, since much of a step's cost does not depend on the number of lanes.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from agents.learners import Agent, Report, joined
from agents.learners.reinforce import Reinforce
from agents.runs.workers import Workers, can_fork
from agents.torch_setup import torch_set_up
from neat_env.envs.prices import Multiplier

MOST_BATCHES = 4
"""The last of them makes its step from a gradient that is three steps old, which already slows the start of a run."""

Update = Callable[[np.random.Generator], Report]


@contextmanager
def updates_on(cores: int, agent: Agent) -> Iterator[Update]:
    """The agent's update, on so many cores. Where it cannot be spread, they are left to PyTorch's threads."""
    has_own_update = type(agent).update is not Reinforce.update
    if cores == 1 or not isinstance(agent, Reinforce) or has_own_update or not can_fork():
        yield agent.update
        return
    with torch_set_up(threads=1), closing(_SpreadReinforce(agent, min(cores, MOST_BATCHES))) as spread:
        yield spread.update


@dataclass(frozen=True)
class _Batch:
    """All that decides a gradient. A worker keeps nothing between batches, so a resumed run is exact."""

    examples: np.ndarray
    seed: int
    weights: dict[str, np.ndarray]
    alpha: float | Multiplier | None


class _SpreadReinforce:
    def __init__(self, agent: Reinforce, count: int) -> None:
        self._agent = agent
        self._networks = nn.ModuleList(part for part in vars(agent).values() if isinstance(part, nn.Module))
        self._parameters = list(self._networks.parameters())
        agent.draw_batches(np.random.default_rng(0), 1)  # any search for examples is made once, before the forks
        self._workers = Workers(self._gradient, count)

    def update(self, rng: np.random.Generator) -> Report:
        weights = {name: tensor.numpy() for name, tensor in self._networks.state_dict().items()}
        batches = [
            _Batch(examples, int(rng.integers(2**63)), weights, self._agent.environment.alpha)
            for examples in self._agent.draw_batches(rng, self._workers.count)
        ]
        reports = []
        for gradients, report in self._workers.map(batches):
            for parameter, gradient in zip(self._parameters, gradients, strict=True):
                parameter.grad = None if gradient is None else torch.from_numpy(gradient)
            self._agent.step(report.words)
            reports.append(report)
        return joined(reports)

    def close(self) -> None:
        self._workers.close()

    def _gradient(self, batch: _Batch) -> tuple[list[np.ndarray | None], Report]:
        self._networks.load_state_dict({name: torch.from_numpy(array) for name, array in batch.weights.items()})
        self._networks.zero_grad()
        alpha = self._agent.environment.alpha
        if isinstance(alpha, Multiplier) and isinstance(batch.alpha, Multiplier):
            alpha.value = batch.alpha.value
        torch.manual_seed(batch.seed)
        report = self._agent.find_gradient(batch.examples, np.random.default_rng(batch.seed))
        return [None if part.grad is None else part.grad.numpy() for part in self._parameters], report
