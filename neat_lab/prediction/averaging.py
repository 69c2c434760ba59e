"""Averages over all the ways in which a Memorize policy may read a text.

Plain sampling would need thousands of readings to be stable to 0.01. Instead there is one reader for each pattern of
the last few decisions, weighted by that pattern's probability. At each word every reader both reads and skips. Of the
two who then share a pattern, one is drawn by weight and takes on both weights. That is unbiased, and chance decides
only what happened many words ago.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from neat_env.modules.memorize.frozen import MemorizeModules
from neat_env.modules.memorize.readers import Readers

PATTERNS = 8

Attention = Callable[[Readers, Tensor, Tensor, int], Tensor]
"""From readers, their ``words[N, K, COLUMNS]``, its ``surprisal[N * K]`` and its position, to chances ``[N, K]``."""


@dataclass(frozen=True)
class Averages:
    """For ``N`` texts, padded to ``T`` words."""

    probability: np.ndarray
    surprisal_nats: np.ndarray
    """Both ``[N, T]``."""
    read: np.ndarray
    own_nats: np.ndarray
    """Both ``[N, T, K]``: each reader's decisions and surprisal. They are whole readings only without ``branching``."""


@torch.inference_mode()
def average_readings(
    modules: MemorizeModules,
    words: Tensor,
    lengths: np.ndarray,
    attention: Attention,
    draws: np.ndarray,
    branching: bool,
) -> Averages:
    """Read ``words[N, T, COLUMNS]``, longest first, with ``K`` readers each, given uniform ``draws[T, N, K]``.

    Without ``branching`` the readers just sample, and keep their places, as a policy with a memory needs them to.
    """
    count, (steps, _, lanes) = len(words), draws.shape
    readers, patterns = Readers(modules, count * lanes, words.device), np.arange(lanes)
    weights = np.full((count, lanes), 1 / lanes)
    shape = count, steps, lanes
    averages = Averages(
        np.zeros(shape[:2]), np.zeros(shape[:2]), np.zeros(shape, np.bool_), np.zeros(shape, np.float32)
    )
    parents, newest = np.stack([patterns // 2, patterns // 2 + lanes // 2]), patterns % 2 == 1
    present = words[:, 0].repeat_interleave(lanes, 0)
    for t in range(steps):
        surprisal = readers.surprisal(present, readers.queries())
        chance = attention(readers, present.view(count, lanes, -1), surprisal, t).numpy()
        averages.own_nats[:count, t] = surprisal.view(count, lanes).numpy()
        averages.probability[:count, t] = (weights * chance).sum(1)
        averages.surprisal_nats[:count, t] = (weights * averages.own_nats[:count, t]).sum(1)
        if branching:
            count = max(1, int((lengths > t + 1).sum()))
            shares = weights[:count, parents] * np.where(newest, chance[:count, parents], 1 - chance[:count, parents])
            weights = shares.sum(1)
            chosen = np.where(draws[t, :count] * weights < shares[:, 0], *parents)
            readers.select(torch.from_numpy(chosen + lanes * np.arange(count)[:, None]).flatten())
        averages.read[:count, t] = newest if branching else draws[t] < chance
        readers.advance(present[: count * lanes], torch.from_numpy(averages.read[:count, t].flatten()))
        present = words[:count, min(t + 1, steps - 1)].repeat_interleave(lanes, 0)
    return averages
