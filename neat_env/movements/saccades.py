"""Saccades: look a little longer, or move the eyes to a word nearby. Moving takes time, and misses."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neat_env.compiling import kernel
from neat_env.errors import checked_count
from neat_env.lanes import Indices, Lanes, Mask, Metrics, Observations
from neat_env.modules.layers import inlined
from neat_env.movements.movement import Movement
from neat_env.parameters import Parameter
from neat_env.tasks import Slice
from neat_env.tasks.line import word_at

PARAMETERS = (
    Parameter("haste", 1.2, 0.4, 2.0, "What the price of time is multiplied by"),
    Parameter("latency_ms", 110, 90, 200, "The mean time from the decision to move until the eyes move"),
    Parameter("inhibition", 0.21, 0.0, 0.4, "How strongly a hard word lengthens that time, by at most a half"),
    Parameter("landing_noise", 1.7, 0.6, 3.0, "The spread of a landing place, in characters, for a saccade of 8"),
    Parameter("range_error", 0.4, 0.0, 0.6, "How far a saccade to a later word is pulled to 8 characters"),
)
_HASTE, _LATENCY, _INHIBITION, _LANDING_NOISE, _RANGE_ERROR = range(len(PARAMETERS))

LOOK_MS = 50.0
"""The mean time between two decisions within a fixation."""
SACCADE_MS = 75.0
"""The time that a saccade costs. Nothing is seen in it, and it is part of no fixation."""
_PREFERRED_LENGTH = 8.0
_TIMING_SHAPE = 6.0
"""Times have a gamma distribution of this shape."""
_LOOK, _REFIXATE = 0, 3
_STEPS_PER_WORD, _SPARE_STEPS = 10, 30
_LONG_FIXATION_MS, _LONG_WORD = 500.0, 16.0
_BAD_ACTION = -1


class Saccades(Movement):
    """The eyes are at a place on one line of text. Aiming past the last word ends the episode."""

    actions = ("look", "back 2", "back 1", "refixate", "on 1", "on 2", "on 3")
    parameters = PARAMETERS
    slices: tuple[Slice, ...] = (
        Slice("fixation_time", depends_on_actions=True),
        Slice("place_in_word", 2, depends_on_actions=True),
    )

    def __init__(self, budget: int | None = None) -> None:
        """With a ``budget``, an episode ends after so many fixations, and the observation shows the share left."""
        self._budget = 0 if budget is None else checked_count("budget", budget)
        if self._budget:
            self.slices = (*self.slices, Slice("budget", depends_on_actions=True))

    def attach(self, lanes: Lanes) -> None:
        """Make room for each lane's clocks and counts."""
        count = len(lanes.cursors)
        self._paths = np.zeros((count, _step_limit(lanes.fixated.shape[1]), 3), np.float32)
        self._readers = lanes.parameters[:, -len(PARAMETERS) :]
        self._fixation_ms, self._total_ms = np.zeros(count), np.zeros(count)
        self._fixations, self._timed_out = np.zeros(count, np.int64), np.zeros(count, np.bool_)
        self.steps_left = np.zeros(count, np.int64)
        """``[B]``: until each lane's episode is truncated."""

    def begin(self, lanes: Lanes, started: Indices, rng: np.random.Generator) -> None:
        """Put the eyes in the middle of the first word."""
        text, eyes = (lanes.corpus.spans, lanes.firsts, lanes.lengths), (lanes.look_places, lanes.fixated, lanes.load)
        _begin(started, *text, *eyes, self._fixation_ms, self._total_ms, self.steps_left, self._fixations)

    def step(self, lanes: Lanes, actions: np.ndarray, rng: np.random.Generator) -> bool:
        """Look on; or look until the eyes move, and then take a first look at the new place."""
        if actions.dtype.kind not in "iu":
            self.check(actions)
            actions = actions.astype(np.int64)
        timing = rng.standard_gamma(_TIMING_SHAPE, (len(actions), 2)) / _TIMING_SHAPE
        misses = rng.standard_normal(len(actions))
        ended = _step(
            actions,
            self._budget,
            timing,
            misses,
            self._readers,
            lanes.load,
            lanes.corpus.spans,
            lanes.firsts,
            lanes.lengths,
            lanes.cursors,
            lanes.look_places,
            lanes.look_ms,
            lanes.looked_ms,
            lanes.fixated,
            lanes.going,
            lanes.moved,
            self._fixation_ms,
            self._total_ms,
            self.steps_left,
            self._fixations,
            self._timed_out,
            self._paths,
        )
        if ended == _BAD_ACTION:
            self.refuse(actions)
        return ended > 0

    def step_limits(self, lanes: Lanes) -> Indices:
        """About three times what a slow reader needs."""
        return _step_limit(lanes.lengths)

    def observe(self, lanes: Lanes) -> Observations:
        """How long this fixation has lasted, and how much of the word lies to its left and to its right."""
        seen = _observe(lanes.corpus.spans, lanes.firsts, lanes.cursors, lanes.look_places, self._fixation_ms)
        if self._budget:
            return np.concatenate([seen, 1 - self._fixations[:, None] / self._budget], 1, dtype=np.float32)
        return seen

    def fixations(self, lanes: Lanes, which: Indices) -> Indices:
        """Refixations and regressions count too."""
        return self._fixations[which]

    def effort(self, lanes: Lanes, which: Indices, fixations: Indices) -> NDArray[np.float64]:
        """Seconds, as the reader feels them."""
        return (self._total_ms * self._readers[:, _HASTE])[which] / 1000

    def metrics(self, lanes: Lanes, finished: Indices) -> Metrics:
        """The time taken, saccades included."""
        total_ms = self._total_ms[finished]
        return {"reading_ms": total_ms, "words_per_minute": 60_000 * lanes.lengths[finished] / total_ms}

    def scanpaths(self, lanes: Lanes, which: Indices) -> NDArray[np.float32]:
        """A fixation is listed once it has ended."""
        counts = self._fixations[which]
        longest = counts.max(initial=0)
        return self._paths[which, :longest][np.arange(longest) < counts[:, None]]

    def timed_out(self, lanes: Lanes, finished: Indices) -> Mask:
        """Those that had not left the text by their step limit."""
        return self._timed_out[finished]


@inlined
def _step_limit(words: Any) -> Any:
    return _STEPS_PER_WORD * words + _SPARE_STEPS


@inlined
def _latency_ms(reader: np.ndarray, load: float) -> float:
    return reader[_LATENCY] * (0.5 + 1 / (1 + math.exp(-2 * reader[_INHIBITION] * load)))  # 1 + tanh / 2, but quicker


@inlined
def _landing(spans: np.ndarray, place: float, here: int, target: int, reader: np.ndarray, miss: float) -> float:
    """Where a saccade from ``place`` in the token ``here`` lands. ``miss`` is a standard normal number."""
    start, end = spans[target, 0], spans[target, 1]
    aim = (start + end) / 2
    if target == here:  # a refixation aims into the larger part of the word
        aim = (place + 2 * end) / 3 if place < aim else (place + 2 * start) / 3
    length = abs(aim - place)
    if target > here:
        aim += reader[_RANGE_ERROR] * (_PREFERRED_LENGTH - length)
    return aim + miss * reader[_LANDING_NOISE] * (0.5 + length / 16)


@kernel
def _begin(
    started: Indices,
    spans: np.ndarray,
    firsts: Indices,
    lengths: Indices,
    look_places: np.ndarray,
    fixated: Mask,
    load: np.ndarray,
    fixation_ms: np.ndarray,
    total_ms: np.ndarray,
    steps_left: Indices,
    fixations: Indices,
) -> None:
    for lane in started:
        look_places[lane], fixated[lane, 0] = spans[firsts[lane], 1] / 2, True
        load[lane] = fixation_ms[lane] = total_ms[lane] = fixations[lane] = 0
        steps_left[lane] = _step_limit(lengths[lane])


@kernel(error_model="numpy", nogil=True, _nrt=False)
def _step(
    actions: np.ndarray,
    budget: int,
    timing: np.ndarray,
    misses: np.ndarray,
    readers: np.ndarray,
    load: np.ndarray,
    spans: np.ndarray,
    firsts: Indices,
    lengths: Indices,
    cursors: Indices,
    look_places: np.ndarray,
    look_ms: np.ndarray,
    looked_ms: np.ndarray,
    fixated: Mask,
    going: Mask,
    moved: Mask,
    fixation_ms: np.ndarray,
    total_ms: np.ndarray,
    steps_left: Indices,
    fixations: Indices,
    timed_out: Mask,
    paths: np.ndarray,
) -> int:
    """Take one action in each lane, and return the number of lanes that end. A bad action changes nothing."""
    for action in actions:
        if action < 0 or action > 2 * _REFIXATE:
            return _BAD_ACTION
    ended = 0
    for lane in range(len(cursors)):
        moved[lane] = going[lane]
        if not moved[lane]:
            continue
        reader, first, last, word = readers[lane], firsts[lane], lengths[lane] - 1, cursors[lane]
        place, launches = look_places[lane, 1], actions[lane] != _LOOK
        target = max(0, word + np.int64(actions[lane]) - _REFIXATE)
        steps_left[lane] -= 1
        leaves = launches and (target > last or fixations[lane] + 1 == budget)
        timed_out[lane] = not leaves and steps_left[lane] == 0
        going[lane] = not (leaves or timed_out[lane])
        ended += not going[lane]

        look_places[lane, 0], looked_ms[lane] = place, fixation_ms[lane]
        look_ms[lane, 0] = timing[lane, 0] * (_latency_ms(reader, load[lane]) if launches else LOOK_MS)
        look_ms[lane, 1] = 0
        fixation_ms[lane] += look_ms[lane, 0]
        total_ms[lane] += look_ms[lane, 0]
        if launches or not going[lane]:
            paths[lane, fixations[lane], 0] = word
            paths[lane, fixations[lane], 1] = place - spans[first + word, 0]
            paths[lane, fixations[lane], 2] = fixation_ms[lane]
            fixations[lane] += 1
        if not launches or not going[lane]:
            continue

        place = _landing(spans, place, first + word, first + target, reader, misses[lane])
        place = min(max(place, 0.0), spans[first + last, 1] - 0.5)
        word = word_at(spans, first, target, place)
        cursors[lane], fixated[lane, word], look_places[lane, 1] = word, True, place
        fixation_ms[lane] = look_ms[lane, 1] = timing[lane, 1] * LOOK_MS
        total_ms[lane] += SACCADE_MS + look_ms[lane, 1]
    return ended


@kernel(error_model="numpy", nogil=True)
def _observe(
    spans: np.ndarray, firsts: Indices, cursors: Indices, look_places: np.ndarray, fixation_ms: np.ndarray
) -> Observations:
    seen = np.empty((len(cursors), 3), np.float32)
    for lane in range(len(cursors)):
        token, place = firsts[lane] + cursors[lane], look_places[lane, 1]
        seen[lane, 0] = min(fixation_ms[lane] / _LONG_FIXATION_MS, 1.0)
        seen[lane, 1] = min((place - spans[token, 0] + 1) / _LONG_WORD, 1.0)
        seen[lane, 2] = min((spans[token, 1] - place) / _LONG_WORD, 1.0)
    return seen
