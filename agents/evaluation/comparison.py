"""Means with bootstrap intervals, and paired differences between readers that can be compared."""

import json
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from agents.evaluation.results import Result, Setting

RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval; NaN where the measure is undefined."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """One reader, or one reader's seeds, in one condition."""

    results: list[Result]
    reward: Estimate
    accuracy: Estimate
    fixation_rate: Estimate
    difference: Estimate
    """The reward, less that of the best run of the same setting and condition, on the same texts."""


def compare(results: Sequence[Result], group_seeds: bool = True) -> list[list[Summary]]:
    """A block for each setting and condition: its runs, best first, and then the baselines."""
    blocks: defaultdict[Hashable, defaultdict[Hashable, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in _seeds_at_one_alpha(results) if group_seeds else results:
        reader = _recipe(result) if group_seeds else result.run and result.run.folder
        blocks[result.setting, result.condition][result.baseline, reader].append(result)
    return [_summarise(list(groups.values())) for groups in blocks.values()]


def _seeds_at_one_alpha(results: Sequence[Result]) -> list[Result]:
    """Seeds that searched for alpha each found their own. To share a row, all are charged the median one."""
    found: defaultdict[Hashable, set[Setting]] = defaultdict(set)
    for result in results:
        if result.run and result.run.config.searches:
            found[_recipe(result), replace(result.setting, alpha=None)].add(result.setting)
    moved = []
    for result in results:
        own = result.setting
        seeds = sorted(found.get((_recipe(result), replace(own, alpha=None)), [own]), key=lambda s: s.alpha or 0)
        median = seeds[len(seeds) // 2]
        if median == own or not own.alpha:
            moved.append(result)
        else:
            episodes = result.episodes.repriced((median.alpha or 0) / own.alpha)
            moved.append(replace(result, setting=median, episodes=episodes))
    left = {result.setting for result in results if result.run} - {result.setting for result in moved if result.run}
    return [result for result in moved if result.setting not in left]


def _recipe(result: Result) -> str | None:
    """What runs share if they differ in their seed alone. The data that they learned from is part of it."""
    return json.dumps({**asdict(result.run.config), "seed": None}, sort_keys=True) if result.run else None


def _summarise(groups: list[list[Result]]) -> list[Summary]:
    rewards = {id(group): np.nan_to_num(np.mean([r.episodes.reward for r in group]), nan=-np.inf) for group in groups}
    groups.sort(key=lambda group: (group[0].baseline is not None, group[0].run is None, -rewards[id(group)]))
    bootstrap = _Bootstrap(groups[0][0].texts)
    summaries, best = [], None
    for group in groups:
        reward, accuracy, rate = (
            bootstrap.means([getattr(result.episodes, column) for result in group])
            for column in ("reward", "is_success", "fixation_rate")
        )
        best = reward if best is None else best
        summaries.append(Summary(group, *map(_estimate, (reward, accuracy, rate, reward - best))))
    return summaries


class _Bootstrap:
    """Resamples whole texts, the same ones for every reader, and each reader's seeds."""

    def __init__(self, texts: np.ndarray) -> None:
        self._rng = np.random.default_rng(0)
        self._texts = np.unique(texts, return_inverse=True)[1]
        self._counts = np.bincount(self._texts)
        self._weights = self._resample(len(self._counts))

    def means(self, by_seed: Sequence[np.ndarray]) -> np.ndarray:
        """``[1 + RESAMPLES]``: the mean of values ``[seeds, episodes]``, and then that of each resample."""
        totals = np.stack([np.bincount(self._texts, values) for values in by_seed], 1)
        per_seed = self._weights @ totals / (self._weights @ self._counts)[:, None]
        return (per_seed * self._resample(len(by_seed))).mean(1)

    def _resample(self, size: int) -> np.ndarray:
        """``[1 + RESAMPLES, size]``: how often each item is drawn. The first row takes each once."""
        draws = (np.bincount(self._rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
        return np.stack([np.ones(size), *draws])


def _estimate(means: np.ndarray) -> Estimate:
    return Estimate(float(means[0]), *np.quantile(means[1:], [0.025, 0.975]).tolist())
