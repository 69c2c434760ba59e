"""Means with bootstrap intervals, and paired differences between readers that can be compared."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agents.bootstrap import Bootstrap, Estimate
from agents.evaluation.names import recipe
from agents.evaluation.results import Result, Setting


@dataclass(frozen=True)
class Summary:
    """One reader, or one reader's seeds, in one condition."""

    results: list[Result]
    reward: Estimate
    accuracy: Estimate
    fixation_rate: Estimate
    difference: Estimate
    """The reward, less that of the best reader of the same setting and condition, on the same texts."""
    score: Estimate | None
    """The reward, on a scale from the best rule's (0) to the informed reader's (1). None unless both have read."""

    def reported_means(self) -> dict[str, float]:
        """The task's own metrics, each over the episodes that have a value."""
        means = {}
        for name in self.results[0].reported:
            values = np.concatenate([result.episodes.metrics.get(name, []) for result in self.results])
            known = values[~np.isnan(values)]
            means[name] = float(known.mean()) if len(known) else np.nan
        return means


def compare(results: Sequence[Result], group_seeds: bool = True) -> list[list[Summary]]:
    """A block for each setting and condition: its readers, best first, and then the baselines."""
    blocks: defaultdict[Hashable, defaultdict[Hashable, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in _seeds_at_one_alpha(results) if group_seeds else results:
        row = recipe(result.reader) if group_seeds else result.reader
        blocks[result.setting, result.condition][result.baseline, row].append(result)
    return [_summarise(list(groups.values())) for groups in blocks.values()]


def _seeds_at_one_alpha(results: Sequence[Result]) -> list[Result]:
    """Seeds that searched for alpha each found their own. To share a row, all are charged the median one."""

    def row_of(result: Result) -> Hashable:
        return recipe(result.reader), replace(result.setting, alpha=None)

    found: defaultdict[Hashable, set[Setting]] = defaultdict(set)
    for result in results:
        if result.run and result.run.config.searches:
            found[row_of(result)].add(result.setting)
    moved = []
    for result in results:
        settings = sorted(found.get(row_of(result), [result.setting]), key=lambda setting: setting.alpha or 0)
        median = settings[len(settings) // 2]
        if median == result.setting or not result.setting.alpha:
            moved.append(result)
        else:
            episodes = result.episodes.repriced((median.alpha or 0) / result.setting.alpha)
            moved.append(replace(result, setting=median, episodes=episodes))
    emptied = {result.setting for result in results if result.reader}
    emptied -= {result.setting for result in moved if result.reader}
    return [result for result in moved if result.setting not in emptied]


def _summarise(groups: list[list[Result]]) -> list[Summary]:
    groups.sort(key=_rank)
    bootstrap = Bootstrap(groups[0][0].texts)
    samples = [
        [
            bootstrap.means_over_seeds([getattr(result.episodes, column) for result in group])
            for column in ("reward", "is_success", "fixation_rate")
        ]
        for group in groups
    ]
    rewards = [reward for reward, _, _ in samples]
    rules = [reward for group, reward in zip(groups, rewards, strict=True) if group[0].is_rule]
    ceilings = [reward for group, reward in zip(groups, rewards, strict=True) if group[0].baseline == "informed"]
    summaries = []
    for group, (reward, accuracy, rate) in zip(groups, samples, strict=True):
        score = _score(reward, rules[0], ceilings[0]) if rules and ceilings else None
        estimates = [Estimate.from_samples(values) for values in (reward, accuracy, rate)]
        difference = Estimate.from_samples(reward - rewards[0])
        summaries.append(Summary(group, estimates[0], estimates[1], estimates[2], difference, score))
    return summaries


def _score(reward: np.ndarray, rule: np.ndarray, informed: np.ndarray) -> Estimate | None:
    """From bootstrap samples. The scale exists only where the informed reader is ahead of the rule."""
    is_ahead = informed > rule
    if not is_ahead[0]:
        return None
    samples = slice(None) if is_ahead.all() else slice(1)  # the data's own value alone has no interval
    return Estimate.from_samples((reward - rule)[samples] / (informed - rule)[samples])


def _rank(group: list[Result]) -> tuple[bool, bool, float]:
    """Readers, then their random twins, then the other baselines; each by reward."""
    reward = np.nan_to_num(np.mean([result.episodes.reward for result in group]), nan=-np.inf)
    return group[0].baseline is not None, group[0].reader is None, -reward
