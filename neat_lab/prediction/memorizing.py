"""What a Memorize run predicts for each word."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from agents.environment import Environment
from agents.policies import Policy
from neat_env.modules.memorize.frozen import MemorizeModules
from neat_env.modules.memorize.lexicon import ID, KNOWN
from neat_env.modules.memorize.readers import Readers
from neat_env.progress import progress_bar
from neat_env.tasks.memorize_view import memorize_view
from neat_lab.prediction.averaging import PATTERNS, Attention, Averages, average_readings
from neat_lab.prediction.windows import Windows, windows_of

_LANES = 512
_SAMPLED_READINGS = 4096
"""For a policy with a memory. The standard error of a probability is then under 0.008, and mostly under 0.003."""


class MemorizePredictions:
    """Some texts, laid end to end, as a Memorize policy reads them."""

    def __init__(self, environment: Environment, policy: Policy, texts: Sequence[Sequence[str]], seed: int) -> None:
        """Describe the words."""
        self._modules: MemorizeModules = environment.task.frozen  # type: ignore[assignment]
        self._policy, self._seed, self._lengths = policy, seed, [len(text) for text in texts]
        self._words = torch.from_numpy(self._modules.lexicon.describe(list(chain.from_iterable(texts))))
        first = environment.make_vec(1).reset(seed=0)[0]
        self._alpha = torch.from_numpy(first[:, environment.task.layout.size :])  # empty unless the policy observes it
        self._forgets = policy(torch.from_numpy(first)[None], None)[1] is None

    def probabilities(self) -> np.ndarray:
        """``[words]``: the chance of a fixation."""
        return self._attended()[0]

    def table(self) -> pd.DataFrame:
        """Every measure. Random surprisal is that of skipping at random, at the policy's rate on the same text."""
        probabilities, restricted = self._attended()
        means = np.add.reduceat(probabilities, np.cumsum([0, *self._lengths[:-1]])) / self._lengths
        rates, random = torch.from_numpy(means.repeat(self._lengths)), np.zeros(len(self._words))
        for windows in self._batches(PATTERNS, "Skipping at random"):
            chances = rates[windows.places[:, 0]].repeat_interleave(PATTERNS)
            averages = self._read(windows, lambda _, words, *__, chances=chances: chances[: len(words)])  # type: ignore[misc]
            windows.fill(random, averages.surprisal_nats)
        return pd.DataFrame(
            {
                "fixation_probability": probabilities,
                "restricted_surprisal_bits": self._bits(restricted),
                "full_surprisal_bits": self.full_surprisal(),
                "random_surprisal_bits": self._bits(random),
                "in_vocabulary": self._words[:, KNOWN].numpy() > 0,
            }
        )

    @torch.inference_mode()
    def full_surprisal(self) -> np.ndarray:
        """``[words]``: in bits, when every word is read."""
        nats, reader = np.zeros(len(self._words)), self._modules.network(self._words.device).reader
        for windows in windows_of(self._lengths, _LANES // 16):
            everything = torch.ones(windows.places.shape, dtype=torch.bool)
            trace = reader(self._words[windows.places], everything, everything.long())
            windows.fill(nats, reader.surprisal(trace).numpy())
        return self._bits(nats)

    def sample(self, readings: int) -> np.ndarray:
        """``[readings, words]``: whether each word was fixated."""
        fixated, rng = np.zeros((len(self._words), readings), np.bool_), np.random.default_rng(self._seed)
        for windows in self._batches(readings, "Reading"):
            draws = rng.random((windows.places.shape[1], len(windows.lengths), readings))
            windows.fill(fixated, self._read(windows, self._attention(), draws).read)
        return fixated.T

    def _attended(self) -> tuple[np.ndarray, np.ndarray]:
        probabilities, nats = np.zeros((2, len(self._words)))
        lanes = PATTERNS if self._forgets else _SAMPLED_READINGS
        for windows in self._batches(lanes, "Reading"):
            averages = self._read(windows, self._attention(), None if self._forgets else self._draws(windows, lanes))
            windows.fill(probabilities, averages.probability)
            windows.fill(nats, averages.surprisal_nats)
        return probabilities, nats

    def _read(self, windows: Windows, attention: Attention, samples: np.ndarray | None = None) -> Averages:
        draws = self._draws(windows, PATTERNS) if samples is None else samples
        words = self._words[windows.places]
        return average_readings(self._modules, words, windows.lengths, attention, draws, branching=samples is None)

    def _draws(self, windows: Windows, lanes: int) -> np.ndarray:
        """The same for every text, so that texts which begin alike get the same values as far as they agree."""
        count, steps = windows.places.shape
        return np.random.default_rng(self._seed).random((steps, 1, lanes)).repeat(count, 1)

    def _attention(self) -> Attention:
        state: Any = None

        def attend(readers: Readers, words: Tensor, surprisal: Tensor, position: int) -> Tensor:
            nonlocal state
            seen = memorize_view(readers, words, surprisal, torch.full_like(surprisal, position))
            if seen.shape[1] < self._policy.layout.size:
                ids = words[:, ID : ID + ("token_id" in self._policy.layout)]
                seen = torch.cat([seen, ids, self._alpha.expand(len(seen), -1)], 1)
            logits, state = self._policy(seen[None], state)
            return torch.sigmoid(logits[0])

        return attend

    def _batches(self, lanes: int, title: str) -> Iterator[Windows]:
        done = 0
        with progress_bar(title, len(self._words), transient=True) as update:
            for windows in windows_of(self._lengths, max(1, _LANES // lanes)):
                yield windows
                done += int(windows.kept.sum())
                update(done, f"{done:,} words")

    def _bits(self, nats: np.ndarray) -> np.ndarray:
        """Without spelling, an unknown word has no surprisal of its own."""
        return np.where(self._modules.design.spelling | (self._words[:, KNOWN].numpy() > 0), nats / math.log(2), np.nan)
