"""The state that the core shares with a movement and a task. A lane is one sub-environment, which reads one text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neat_env.text.corpus import TextCorpus

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Observations = NDArray[np.float32]
Metrics = dict[str, np.ndarray]


@dataclass(frozen=True)
class Lanes:
    """``B`` readings in progress. The core and the movement change these arrays in place, and a task only looks."""

    corpus: TextCorpus
    examples: Indices
    """``[B]``: indices into the corpus."""
    conditions: Indices
    """``[B]``: indices into the task's ``conditions``."""
    firsts: Indices
    """``[B]``: where each text starts among the corpus's ``tokens``."""
    lengths: Indices
    """``[B]``: the words in each text."""
    cursors: Indices
    """``[B]``: where the eyes are. In read or skip it is the word to decide on, and the length after the last."""
    fixated: Mask
    """``[B, W]``: the words fixated so far. ``W`` is one more than the longest text, so any cursor indexes it."""
    going: Mask
    """``[B]``: false once a lane's episode has ended."""
    moved: Mask
    """``[B]``: the lanes that took the latest step."""
    parameters: NDArray[np.float64]
    """``[B, P]``: each reader's values for the task's ``parameters``, and then for the movement's."""
    look_places: NDArray[np.float64]
    """``[B, 2]``: under saccades, the character at which the eyes were as the latest step began, and as it ended."""
    look_ms: NDArray[np.float64]
    """``[B, 2]``: how long they looked at each of those places in that step."""
    looked_ms: NDArray[np.float64]
    """``[B]``: how long they had already been at the first place."""
    load: NDArray[np.float64]
    """``[B]``: how much harder than usual the fixated word feels. The task alone sets it, and it delays saccades."""

    @classmethod
    def idle(cls, corpus: TextCorpus, count: int, parameter_count: int = 0) -> Self:
        """Lanes that have not begun."""
        examples, conditions, firsts, lengths, cursors = (np.zeros(count, np.int64) for _ in range(5))
        fixated = np.zeros((count, corpus.lengths.max() + 1), np.bool_)
        going, moved = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        parameters, look_places, look_ms = (np.zeros((count, size)) for size in (parameter_count, 2, 2))
        eyes = look_places, look_ms, np.zeros(count), np.zeros(count)
        return cls(corpus, examples, conditions, firsts, lengths, cursors, fixated, going, moved, parameters, *eyes)

    def at_cursor(self, per_word: np.ndarray) -> np.ndarray:
        """Pick each lane's present word from an array ``[B, W, ...]``."""
        return per_word[np.arange(len(self.cursors)), self.cursors]
