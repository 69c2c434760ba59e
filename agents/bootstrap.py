"""The bootstrap behind NEAT's 95% intervals: whole texts are resampled, and seeds where there are several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 2000
_DRAWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval; NaN where the measure is undefined."""

    mean: float
    low: float
    high: float

    @classmethod
    def from_samples(cls, samples: np.ndarray) -> Self:
        """The percentile interval of a statistic ``[1 + resamples]``, whose first value is that of the data itself."""
        if len(samples) == 1:
            return cls(float(samples[0]), np.nan, np.nan)
        low, high = np.quantile(samples[1:], [0.025, 0.975])
        return cls(float(samples[0]), float(low), float(high))


class Bootstrap:
    """Resamples of whole texts. Every statistic of one instance uses the same resamples, so differences are paired.

    Each method returns ``1 + resamples`` values: first that of the data itself, then that of each resample. A single
    text cannot be resampled, so it has the first value alone, and no interval.

    Args:
        texts: ``[rows]``: the text that each row (an episode, a word) belongs to, by any label that can be sorted.
        seed: Fixes the resamples.
    """

    def __init__(self, texts: ArrayLike, seed: int = 0) -> None:
        """Draw the resamples."""
        labels, self._text_of_row = np.unique(np.asarray(texts), return_inverse=True)
        self._rng = np.random.default_rng(seed)
        self._resamples = RESAMPLES if len(labels) > 1 else 0
        self._text_counts = self._draw_counts(len(labels))
        self._row_counts = self._text_counts @ np.bincount(self._text_of_row)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """``[1 + resamples, ...]``: the sums of ``values[rows, ...]`` over the rows."""
        by_text = np.zeros((self._text_counts.shape[1], *values.shape[1:]))
        np.add.at(by_text, self._text_of_row, values)
        return np.tensordot(self._text_counts, by_text, 1)

    def means(self, values: np.ndarray) -> np.ndarray:
        """``[1 + resamples]``: the means of ``values[rows]``."""
        return self._text_counts @ np.bincount(self._text_of_row, values) / self._row_counts

    def means_over_seeds(self, by_seed: Sequence[np.ndarray]) -> np.ndarray:
        """``[1 + resamples]``: the means of values ``[seeds, rows]``. Each call resamples the seeds afresh."""
        seed_means = np.stack([self.means(values) for values in by_seed], axis=1)
        return (seed_means * self._draw_counts(len(by_seed))).mean(axis=1)

    def _draw_counts(self, size: int) -> np.ndarray:
        """``[1 + resamples, size]``: how often each of ``size`` things is drawn. The first row takes each once."""
        counts = np.ones((1 + self._resamples, size))
        rows = max(1, _DRAWS_AT_ONCE // max(size, 1))
        for start in range(1, len(counts), rows):
            part = counts[start : start + rows]
            cells = self._rng.integers(size, size=part.shape) + size * np.arange(len(part))[:, None]
            part[:] = np.bincount(cells.ravel(), minlength=part.size).reshape(part.shape)
        return counts
