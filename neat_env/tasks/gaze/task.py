"""Reading so that every word is identified."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from neat_env.errors import InputError
from neat_env.tasks.gaze import sight
from neat_env.tasks.gaze.priors import CorpusPriors, PriorSource, shipped_priors
from neat_env.tasks.layout import Layout, Slice
from neat_env.tasks.task import Indices, Lanes, Mask, Metrics, Observations, Task
from neat_env.text.corpus import TextCorpus

_LETTERS = re.compile(r"[^\W_](?:.*[^\W_])?")
_SIGHT_SHAPE = 8.0
"""The evidence of one look is multiplied by a gamma number of this shape, whose mean is 1."""


class GazeTask(Task):
    """Letters are made out near the fixation, and priors do the rest. ``GazeEnv`` has the manual."""

    whole_words = True
    default_alpha = 3.0
    cost_unit = "word"
    loss_unit = "word"
    profiles = ("gaze",)
    parameters = sight.PARAMETERS
    reported_metrics = ("identified", "words_per_minute")
    tradeoff = ("words_per_minute", "identified")
    layout = Layout(
        Slice("lengths", sight.WINDOW, depends_on_actions=True),
        Slice("evidence", sight.WINDOW, depends_on_actions=True),
        Slice("confidence", sight.WINDOW, depends_on_actions=True),
        Slice("familiarity", sight.WINDOW, low=-1, depends_on_actions=True),
        Slice("words_left", depends_on_actions=True),
    )

    def __init__(self, priors: PriorSource = shipped_priors) -> None:
        """``priors`` gives the surprisals of texts' words."""
        if not callable(priors):
            raise InputError(f"`priors` takes a function from texts to their words' surprisals, not {priors!r}")
        self._source = priors

    def attach(self, lanes: Lanes) -> None:
        """Make room for what is known of each letter and word."""
        corpus, (count, width) = lanes.corpus, lanes.fixated.shape
        self.priors, self._margins = _shared_priors(corpus, self._source), _margins(corpus)
        self._letters = np.zeros((count, width, 2), np.int32)
        self._unseen = np.ones((count, corpus.spans[corpus.text_ranges[:, 1] - 1, 1].max()), np.float32)
        self._beliefs = np.zeros((count, width, sight.WORD_COLUMNS), np.float32)

    def begin(self, lanes: Lanes, started: Indices, rng: np.random.Generator) -> None:
        """Forget the last text, and draw the noise of this reading."""
        self.priors.require(lanes.examples[started])
        words = lanes.lengths[started].sum()
        normals, uniforms = rng.standard_normal((words, 2), np.float32), rng.random(words, np.float32)
        text = lanes.corpus.spans, lanes.corpus.tokens, self._margins, lanes.firsts, lanes.lengths
        known = self._letters, self._unseen, self._beliefs
        sight.forget(started, normals, uniforms, lanes.parameters, *text, *known)
        self._rng = rng

    def advance(self, lanes: Lanes, moved: Mask) -> NDArray[np.float64]:
        """Take in what the eyes have looked at. The loss is paid as the reader believes it to be."""
        noise = self._rng.standard_gamma(_SIGHT_SHAPE, (len(moved), 2)) / _SIGHT_SHAPE
        text = lanes.corpus.spans, self._letters, self.priors.bits, lanes.firsts, lanes.lengths
        eyes = lanes.cursors, lanes.look_places, lanes.look_ms, lanes.looked_ms, lanes.load
        losses = np.zeros(len(moved))
        sight.take_in(moved, noise, lanes.parameters, *text, *eyes, self._unseen, self._beliefs, losses)
        return losses

    def observe(self, lanes: Lanes) -> Observations:
        """What the reader feels about the words around the fixation."""
        return sight.describe(self._letters, lanes.lengths, lanes.cursors, self._beliefs)

    def score(self, lanes: Lanes, finished: Indices) -> Metrics:
        """What is left to pay of the true loss."""
        owed, identified = sight.settle(
            finished,
            lanes.parameters,
            lanes.corpus.spans,
            self._letters,
            self.priors.bits,
            lanes.firsts,
            lanes.lengths,
            self._beliefs,
        )
        return {"task_loss": owed, "identified": identified}

    def caption(self, lanes: Lanes, lane: int) -> str:
        """There is no question to show."""
        return "Identify every word."


@lru_cache(maxsize=4)
def _shared_priors(corpus: TextCorpus, source: PriorSource) -> CorpusPriors:
    return CorpusPriors(corpus, source)


@lru_cache(maxsize=4)
def _margins(corpus: TextCorpus) -> NDArray[np.int32]:
    """``[types, 2]``: the punctuation marks before and after each word's letters, which need not be made out."""
    margins = np.zeros((len(corpus.types), 2), np.int32)
    for i, word in enumerate(corpus.types):
        if not word.isalnum() and (letters := _LETTERS.search(word)):
            margins[i] = letters.start(), len(word) - letters.end()
    return margins
