"""What an agent sees while it reads for a question (section 7.1.1), whoever answers it."""

import os
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from neat_env.compiling import kernel
from neat_env.modules.blocks import BLOCK, load, prefetch, store
from neat_env.modules.frozen import load_modules
from neat_env.modules.layers import prefetch_row
from neat_env.tasks.captions import question_caption
from neat_env.tasks.layout import Layout, Slice
from neat_env.tasks.qa.extras import make_extras
from neat_env.tasks.task import Indices, Lanes, Mask, Observations, Task
from neat_env.text.tokens import MAX_TOKENS
from neat_env.text.vocabulary import ENTITY_ID, Vocabulary

Ints = NDArray[np.int32]

PREVIEW = 0
MATCH_DECAY = 0.85
LONGEST_WORD = 20

_WORD, _IN_QUESTION, _CHARACTERS = range(3)
"""The columns of a lane's copy of its text."""

_FEATURES = (
    Slice("position", low=-0.5, high=0.5),
    Slice("condition", low=-0.5, high=0.5),
    Slice("position_by_condition", low=-0.5, high=0.5),
    Slice("in_question"),
    Slice("previous_match", depends_on_actions=True),
    Slice("match_average", depends_on_actions=True),
    Slice("previous_read", depends_on_actions=True),
    Slice("length"),
    Slice("frequency", low=-0.5, high=0.5),
    Slice("entity"),
)


class QAView(Task):
    """The conditions and the observation of ``NEAT/QA-v0``. Subclass it with a ``score`` for another task module.

    If that ``score`` gives a ``prediction``, the index of the token that it points to, rendering shows the word.
    """

    conditions = ("preview", "no-preview")
    default_alpha = 2.25

    def __init__(self, modules: str | os.PathLike[str] | None = None, observe: Sequence[str] = ()) -> None:
        """Take word vectors from the modules, by default the shipped ones, and add the slices in ``observe``."""
        self.modules = load_modules(modules)
        self._extras = make_extras(observe, self.modules)
        embedding = Slice("embedding", self.modules.vocabulary.vectors.shape[1], low=-1)
        self.layout = Layout(embedding, *_FEATURES, *(extra.slice for extra in self._extras))

    def attach(self, lanes: Lanes) -> None:
        """Look up the corpus's words, and make room for each lane's text."""
        self.type_ids = _shared_ids(self.modules.vocabulary, lanes.corpus.types)
        self._texts = np.zeros((*lanes.fixated.shape, 3), np.int32)
        self._history = np.zeros((len(lanes.cursors), 3), np.float32)  # the three slices that depend on actions
        for extra in self._extras:
            extra.attach(lanes)

    def begin(self, lanes: Lanes, started: Indices, rng: np.random.Generator) -> None:
        """Copy what will be seen of each new text. In No Preview the question is never looked at."""
        corpus = lanes.corpus
        source = corpus.tokens, corpus.spans, corpus.text_ranges, corpus.question_ranges, self.type_ids
        _begin(*source, lanes.examples, lanes.conditions, started, self._texts, self._history)
        for extra in self._extras:
            for lane in started:
                extra.begin(lane, _previewed_tokens(lanes, lane), self.type_ids)

    def advance(self, lanes: Lanes, moved: Mask) -> None:
        """Note whether the word was read, and in the question."""
        _advance(lanes.cursors, lanes.fixated, moved, self._texts, self._history)
        for extra in self._extras:
            extra.advance(lanes, moved, self._texts[..., _WORD])

    def observe(self, lanes: Lanes) -> Observations:
        """The word's vector and features; all zero after the last word."""
        vocabulary = self.modules.vocabulary
        out = np.empty((len(lanes.cursors), self.layout.size), np.float32)
        state = lanes.cursors, lanes.lengths, lanes.conditions, self._texts, self._history
        _observe(*state, self.modules.observed_vectors, vocabulary.vectors.shape[1], vocabulary.frequencies, out)
        if self._extras:
            for extra in self._extras:
                out[:, self.layout[extra.slice.name]] = extra.observe(lanes, self._texts[..., _WORD])
            out[lanes.cursors == lanes.lengths] = 0
        return out

    def caption(self, lanes: Lanes, lane: int) -> str:
        """The question, once the agent may know it. At the end, also the right answer and the networks' answer."""
        return question_caption(self, lanes, lane)


@lru_cache(maxsize=4)
def _shared_ids(vocabulary: Vocabulary, types: tuple[str, ...]) -> Ints:
    """Training and evaluation make many envs on one corpus."""
    return vocabulary.lookup(types)


def _previewed_tokens(lanes: Lanes, lane: int) -> Ints:
    """The question's tokens in Preview, and none in No Preview."""
    start, stop = lanes.corpus.question_ranges[lanes.examples[lane]]
    if lanes.conditions[lane] != PREVIEW:
        stop = start
    return lanes.corpus.tokens[start:stop]


@kernel
def _begin(
    tokens: Ints,
    spans: Ints,
    text_ranges: Indices,
    question_ranges: Indices,
    type_ids: Ints,
    examples: Indices,
    conditions: Indices,
    started: Indices,
    texts: Ints,
    history: Observations,
) -> None:
    for lane in started:
        start, stop = text_ranges[examples[lane]]
        first, last = question_ranges[examples[lane]]
        question = tokens[first : last if conditions[lane] == PREVIEW else first]
        text, asked = tokens[start:stop], np.zeros(stop - start, np.bool_)
        for token in question:
            for t in range(len(text)):
                asked[t] |= text[t] == token
        for t, token in enumerate(text):
            texts[lane, t, _WORD] = type_ids[token] if token >= 0 else ENTITY_ID
            texts[lane, t, _IN_QUESTION] = asked[t]
            texts[lane, t, _CHARACTERS] = spans[start + t, 1] - spans[start + t, 0]
        history[lane] = 0


@kernel
def _advance(cursors: Indices, fixated: Mask, moved: Mask, texts: Ints, history: Observations) -> None:
    for lane in range(len(cursors)):
        if moved[lane]:
            read = fixated[lane, cursors[lane] - 1]
            match = read & texts[lane, cursors[lane] - 1, _IN_QUESTION]
            average = MATCH_DECAY * history[lane, 1] + (1 - MATCH_DECAY) * match
            history[lane, 0] = match
            history[lane, 1] = average if average > 1e-9 else 0  # denormal numbers would slow down a policy
            history[lane, 2] = read


@kernel(error_model="numpy")
def _observe(
    cursors: Indices,
    lengths: Indices,
    conditions: Indices,
    texts: Ints,
    history: Observations,
    vectors: Observations,
    size: int,
    frequencies: Observations,
    out: Observations,
) -> None:
    """Fill ``out[B, D]``: a vector of ``size`` numbers, then ``_FEATURES``."""
    whole = size - size % BLOCK  # this much is copied in blocks of floats (see ``blocks.py``)
    for lane in range(len(cursors)):
        t = cursors[lane]
        if t == lengths[lane]:
            out[lane] = 0
            continue
        word, following = texts[lane, t, _WORD], texts[lane, t + 1, _WORD]
        prefetch(texts, (lane, t + 4, _WORD))  # later steps will want these, and need not wait for the memory
        prefetch(frequencies, (following,))
        prefetch_row(vectors, following)
        for d in range(0, whole, BLOCK):
            store(out, (lane, d), load(vectors, (word, d)))
        for d in range(whole, size):
            out[lane, d] = vectors[word, d]
        position, condition = min(t / MAX_TOKENS, 1) - 0.5, conditions[lane] - 0.5
        out[lane, size] = position
        out[lane, size + 1] = condition
        out[lane, size + 2] = 2 * position * condition
        out[lane, size + 3] = texts[lane, t, _IN_QUESTION]
        for i in range(3):
            out[lane, size + 4 + i] = history[lane, i]
        out[lane, size + 7] = min(texts[lane, t, _CHARACTERS] / LONGEST_WORD, 1)
        out[lane, size + 8] = frequencies[word]
        out[lane, size + 9] = word == ENTITY_ID
