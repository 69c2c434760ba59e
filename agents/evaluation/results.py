"""Letting runs and their baselines read the same unseen texts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agents.environment import Environment
from agents.evaluation.episodes import read_examples, spread_sample
from agents.policies.heuristics import Random
from agents.readings import Episodes
from agents.runs.folder import Run
from neat_env import InputError
from neat_env.progress import say
from neat_env.text.sources import canonical_name


@dataclass(frozen=True)
class Setting:
    """What must be equal for rewards to be comparable."""

    task: str
    data: str
    split: str
    modules: str
    alpha: float | None


@dataclass(frozen=True)
class Result:
    """One reader's episodes in one condition."""

    baseline: str | None
    """``read-all``, ``random`` or ``guess``; None for a run itself."""
    run: Run | None
    """The run; for ``random``, the one whose rate it has."""
    setting: Setting
    condition: str
    episodes: Episodes
    texts: np.ndarray
    """Each episode's text. Questions about one text are not independent."""


def evaluate(
    runs: Sequence[Run],
    data: str | None = None,
    split: str = "validation",
    limit: int | None = None,
    seed: int = 0,
    code: Sequence[str] = (),
) -> list[Result]:
    """Evaluate runs on a split of ``data``, by default each one's own, or on at most ``limit`` of its examples.

    Data with no splits of its own is used whole, unless one of the runs was trained on it.
    """
    if data is not None:
        data = canonical_name(data)
        corpus = runs[0].environment(code, data=data, split="all").corpus
        if not (data == "builtin" or corpus.has_own_splits or corpus.fingerprint in {r.origin.corpus for r in runs}):
            split = "all"
    by_setting = defaultdict(list)
    for run in runs:
        if not (progress := run.progress()).finished:
            say(f"{run.folder} has not finished: this is its checkpoint after {progress.words:,} words.")
        environment = run.environment(code, data=data or run.config.data, split=split)
        seen = environment.corpus
        if environment.data == run.config.data and seen.fingerprint != run.origin.corpus and not seen.has_own_splits:
            raise InputError(
                f"{environment.data} has changed since {run.folder} was trained, so its splits would now hold "
                "training text: restore it, or give unseen text as --data"
            )
        setting = Setting(run.config.task, environment.data, split, run.origin.modules, environment.present_alpha)
        by_setting[setting].append((run, environment, run.load_policy(environment, code)))

    results = []
    for setting, members in by_setting.items():
        examples = spread_sample(len(members[0][1].corpus), limit)
        texts = members[0][1].corpus.examples["text"][examples]
        for run, environment, policy in members:
            for condition in environment.conditions:
                episodes = read_examples(environment, policy, examples, condition, seed, f"Evaluating {run.folder}")
                random = Random(environment.layout, episodes.fixation_rate.mean())
                at_random = read_examples(environment, random, examples, condition, seed, "Skipping at random")
                results.append(Result(None, run, setting, condition, episodes, texts))
                results.append(Result("random", run, setting, condition, at_random, texts))
        plain = {c: replace(environment, observe=()) for _, environment, _ in members for c in environment.conditions}
        for condition, environment in plain.items():
            for name, episodes in _fixed_baselines(environment, examples, condition, seed):
                results.append(Result(name, None, setting, condition, episodes, texts))
    return results


def _fixed_baselines(
    environment: Environment, examples: np.ndarray, condition: str, seed: int
) -> Iterator[tuple[str, Episodes]]:
    whole = read_examples(environment, Random(environment.layout, 1), examples, condition, seed, "Reading everything")
    yield "read-all", whole
    guesses = environment.task.guess(environment.corpus.subset(examples))
    if guesses is not None:  # a guess counts the names in the whole text, and has no loss
        undefined = np.full(len(examples), np.nan)
        yield "guess", replace(whole, is_success=guesses.astype(float), reward=undefined, task_loss=undefined)
