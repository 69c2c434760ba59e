"""Readers that follow a rule. Each ranks the words, and reads those above a threshold."""

from typing import Any

import torch
from torch import Tensor

from agents.environment import Environment
from agents.policies import CERTAIN, Policy
from neat_env.tasks import Layout

_NO_MATCH_YET = 1000.0


class Heuristic(Policy):
    """A ranking with a threshold for each condition. Ties are read by chance, so any rate can be had."""

    thresholds: Tensor
    tie_logits: Tensor

    def __init__(self, layout: Layout) -> None:
        """Start out reading everything."""
        super().__init__(layout)
        self.register_buffer("thresholds", torch.full((2,), -torch.inf))
        self.register_buffer("tie_logits", torch.zeros(2))

    def rank(self, observations: Tensor, state: Any) -> tuple[Tensor, Any]:
        """``[T, B]``: higher for words that the rule prefers. It must not depend on earlier actions."""
        raise NotImplementedError

    def forward(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """Read above the threshold, and skip below it."""
        ranks, state = self.rank(observations, state)
        side = self.side(observations)
        thresholds = self.thresholds[side]
        return torch.where(ranks == thresholds, self.tie_logits[side], CERTAIN * (ranks - thresholds).sign()), state

    def side(self, observations: Tensor) -> Tensor:
        """``[T, B]``: which threshold applies; 1 in No Preview, and 0 otherwise."""
        if "condition" not in self.layout:
            return torch.zeros(observations.shape[:2], dtype=torch.long)
        return (self._feature(observations, "condition") > 0).long()

    def calibrate(self, observations: Tensor, mask: Tensor, rate: float) -> None:
        """Set the threshold of these texts' condition, so that their mean fixation rate is ``rate``."""
        ranks = self.rank(observations, None)[0][mask]
        weights = (mask / mask.sum(0).double() / mask.shape[1])[mask]
        negated, group = (-ranks).unique(return_inverse=True)
        shares = torch.zeros(len(negated), dtype=torch.double).index_add(0, group, weights)
        last = min(int(torch.searchsorted(shares.cumsum(0), rate)), len(shares) - 1)
        side = self.side(observations)[0, 0]
        self.thresholds[side] = -negated[last]
        self.tie_logits[side] = torch.logit((rate - shares[:last].sum()) / shares[last], eps=1e-15)

    def _feature(self, observations: Tensor, name: str) -> Tensor:
        return observations[..., self.layout[name].start]


class Random(Heuristic):
    """Every word has the same chance."""

    def __init__(self, layout: Layout, rate: float | None = None) -> None:
        """Read at ``rate``, until calibrated."""
        super().__init__(layout)
        if rate is not None:
            self.thresholds[:], self.tie_logits[:] = 0, _logit(rate)

    def rank(self, observations: Tensor, state: None) -> tuple[Tensor, None]:
        """All words tie."""
        return observations.new_zeros(observations.shape[:2]), None


class _Constant(Policy):
    """Gives the same logit everywhere, which is several times quicker than ranking."""

    def __init__(self, layout: Layout, logit: float) -> None:
        super().__init__(layout)
        self._logit = logit

    def forward(self, observations: Tensor, state: None = None) -> tuple[Tensor, None]:
        return self.as_logits(observations.new_full((*observations.shape[:2], self.logit_count), self._logit)), None


def random_reader(environment: Environment, rate: float) -> Policy:
    """One that reads a share of the words at random. Under another movement, it takes any action with equal chance."""
    return _Constant(environment.layout, _logit(rate) if environment.movement.reads_or_skips else 0.0)


def _logit(rate: float) -> float:
    return torch.logit(torch.tensor(rate, dtype=torch.double), eps=1e-15).item()


class Frequency(Heuristic):
    """Read rare words."""

    def rank(self, observations: Tensor, state: None) -> tuple[Tensor, None]:
        """Rarer is higher."""
        return -self._feature(observations, "frequency"), None


class Length(Heuristic):
    """Read long words."""

    def rank(self, observations: Tensor, state: None) -> tuple[Tensor, None]:
        """Longer is higher."""
        return self._feature(observations, "length"), None


class Entities(Heuristic):
    """Read names, and other words at random only if the rate is more than the names take."""

    def rank(self, observations: Tensor, state: None) -> tuple[Tensor, None]:
        """Names are higher."""
        return self._feature(observations, "entity"), None


class FirstWords(Heuristic):
    """Read the start of the text."""

    def rank(self, observations: Tensor, state: None) -> tuple[Tensor, None]:
        """Earlier is higher."""
        return -self._feature(observations, "position"), None


class Overlap(Heuristic):
    """Read the question's words and a window after each, as wide as the rate allows. In No Preview it is random."""

    def __init__(self, layout: Layout, max_frequency: float = 0.3) -> None:
        """Words more frequent than ``max_frequency``, such as "the", do not count as overlap."""
        super().__init__(layout)
        self._max_frequency = max_frequency

    def rank(self, observations: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """Nearer to the last question word is higher. The state ``[B]`` is that distance."""
        rare = self._feature(observations, "frequency") <= self._max_frequency
        distance = torch.full(observations.shape[1:2], _NO_MATCH_YET) if state is None else state
        distances = []
        for match in rare & (self._feature(observations, "in_question") > 0):
            distance = (distance + 1).clamp(max=_NO_MATCH_YET) * ~match
            distances.append(distance)
        return -torch.stack(distances), distance


class EntitiesAndOverlap(Overlap):
    """Read names first, then as ``Overlap`` does."""

    def rank(self, observations: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """Names are above everything else."""
        ranks, state = super().rank(observations, state)
        return torch.where(self._feature(observations, "entity") > 0, 1, ranks), state
