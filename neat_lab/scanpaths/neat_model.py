"""NEAT as a model of eye movements: a Gaze run's policy reads the texts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat

import numpy as np
import torch
from numpy.typing import NDArray

from agents.distributions import distribution_for
from agents.policies import Policy
from agents.runs.loading import RunLike, load_run, say_if_unfinished
from agents.torch_setup import torch_set_up
from neat_env import InputError
from neat_env.envs.core import Core
from neat_env.movements.saccades import Saccades
from neat_env.parameters import Parameter
from neat_env.tasks.gaze.task import GazeTask
from neat_env.text.corpus import TextCorpus
from neat_env.text.sources import from_word_lists
from neat_lab.scanpaths.model import Scanpaths, TextPriors

_MOST_LANES, _MOST_LANE_WORDS = 4096, 2_000_000
"""Readings that go on at once, and the words that they may hold between them."""
_ON, _STEPS_TO_PASS = Saccades.actions.index("on 1"), 2
"""A reader who nears the env's time limit is moved on, so that the rest of the text does not pass for skipped."""
_THREADS, _FEWEST_SHARED = 2, 600
"""The work is cut in the same way on every machine, so that a seed gives the same readings."""


class NeatModel:
    """A policy that has learned to read as any reader of ``NEAT/Gaze-v0`` should."""

    parameters: Sequence[Parameter] = GazeTask.parameters + Saccades.parameters

    def __init__(self, run: RunLike | None = None) -> None:
        """Open a Gaze run; by default the shipped one."""
        opened = load_run(run or "gaze")
        if opened.config.task != "gaze":
            raise InputError(f"{opened.folder} did not learn to move the eyes: give a run of the task gaze")
        if opened.config.alpha_range or opened.config.env.keys() & {"reader", "budget"}:
            raise InputError(f"{opened.folder} must have learned for every reader, at one alpha and with no budget")
        say_if_unfinished(opened)
        environment = replace(opened.environment(device="cpu"), arguments={"data": from_word_lists([["word"]])})
        self.policy: Policy = opened.load_policy(environment)
        _, state = self.policy(torch.zeros(1, 1, environment.layout.size), None)
        if state is not None:
            raise InputError(f"{opened.folder} has a policy with memory, and simulation takes one without")

    def simulate(self, texts: Sequence[TextPriors], readers: NDArray[np.float64], seed: int) -> Scanpaths:
        """Let each of ``readers[R, P]`` read every text once."""
        corpus = from_word_lists([[word or "-" for word in text.words] for text in texts])  # a word may be invisible
        readings = np.arange(len(readers) * len(texts))
        shares = np.array_split(readings, _THREADS if len(readings) >= _FEWEST_SHARED else 1)
        cores = [_make_core(corpus, texts, len(share)) for share in shares]
        generators = np.random.default_rng(seed).spawn(len(shares))
        with torch_set_up(), ThreadPoolExecutor(len(shares)) as pool:
            parts = list(pool.map(self._read, cores, shares, repeat(readers), generators))
        reading, fixations = (np.concatenate(columns) for columns in zip(*parts, strict=True))
        reader, text_number = np.divmod(reading, len(texts))
        word, character, duration_ms = fixations.T
        return Scanpaths(reader, text_number, word.astype(np.int64), character.astype(float), duration_ms.astype(float))

    @torch.inference_mode()
    def _read(
        self, core: Core, waiting: np.ndarray, readers: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each fixation's reading, and its row of ``scanpaths``. A lane that ends takes up the next that is waiting."""
        assert isinstance(core.movement, Saccades)
        texts, lanes = len(core.corpus), len(core.lanes.cursors)
        distribution = distribution_for(core.layout.actions)
        in_lane = np.zeros(lanes, np.int64)
        free, readings, fixations = np.arange(lanes), [], []
        core.started = True
        while len(waiting) or core.lanes.going.any():
            if len(free) and len(waiting):
                free = free[: len(waiting)]
                in_lane[free], waiting = waiting[: len(free)], waiting[len(free) :]
                core.restart(free, rng, in_lane[free] % texts, readers=readers[in_lane[free] // texts])
            going = np.flatnonzero(core.lanes.going)
            logits, _ = self.policy(torch.from_numpy(core.observe().take(going, 0))[None], None)
            actions = np.zeros(lanes, np.int64)
            actions[going] = distribution.choose(logits[0].numpy(), distribution.noise(rng, 1, len(going))[0])
            actions[core.movement.steps_left <= _STEPS_TO_PASS * (core.lanes.lengths - core.lanes.cursors + 1)] = _ON
            outcome = core.step(actions)
            free = outcome.finished if outcome else free[:0]
            if len(free):
                readings.append(in_lane[free].repeat(core.movement.fixations(core.lanes, free)))
                fixations.append(core.movement.scanpaths(core.lanes, free))
        reading = np.concatenate(readings)
        order = np.argsort(reading, kind="stable")
        return reading[order], np.concatenate(fixations).take(order, 0)


def _make_core(corpus: TextCorpus, texts: Sequence[TextPriors], readings: int) -> Core:
    lanes = max(1, min(readings, _MOST_LANES, _MOST_LANE_WORDS // corpus.lengths.max()))
    core = Core(lanes, GazeTask, Saccades, data=corpus)
    assert isinstance(core.task, GazeTask)
    for example in np.flatnonzero(~core.task.priors.scored).tolist():  # cores of one corpus share their priors
        text = texts[example]
        core.task.priors.set(example, (text.unigram_bits, text.context_bits), len(text.words))
    return core
