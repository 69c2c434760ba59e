"""Where in its word each fixation fell, in characters: the first letter spans 0 to 1, and the space before -1 to 0."""

import numpy as np
import pandas as pd

from neat_env.io.progress import say
from neat_lab.human.area_measures import OFF_TEXT
from neat_lab.human.words import normalised_words
from neat_lab.io.frames import is_numeric, numbers

_ENOUGH_INSIDE = 0.9
"""The share of fixations whose ``character`` must lie in their word, for the layout to count as known."""


def word_starts(lengths: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Where each word starts in its line, with a space between words. ``line`` labels runs of words.

    >>> word_starts(np.array([3, 2, 4, 1]), np.array([0, 0, 0, 1]))
    array([0, 4, 7, 0])
    """
    starts = np.cumsum(lengths + 1) - (lengths + 1)
    opens_line = np.diff(line, prepend=line[0] - 1) != 0
    return starts - np.maximum.accumulate(np.where(opens_line, starts, 0))


def saccade_lengths(position: np.ndarray, line: np.ndarray) -> np.ndarray:
    """How far the eyes moved to reach each fixation, or NaN if they came from another line or trial."""
    return np.where(np.diff(line, prepend=np.nan) == 0, np.diff(position, prepend=np.nan), np.nan)


def word_lengths(words: pd.Series) -> np.ndarray:
    """The characters that a reader sees in each word, with its punctuation."""
    return normalised_words(words).str.len().to_numpy(np.int64)


def places_in_words(
    fixations: pd.DataFrame, word: np.ndarray, lengths: np.ndarray, starts: list[np.ndarray], boxes: np.ndarray | None
) -> np.ndarray:
    """Each fixation's place, or NaN, from whichever of ``character``, ``x_px`` and ``landing`` can tell.

    ``word`` is its row in ``lengths``, in the ``boxes``, and in each of the ``starts`` that the text may have had.
    """
    length = np.where(word == OFF_TEXT, np.nan, lengths[word])
    if "character" in fixations:
        places = _from_characters(numbers(fixations, "character").to_numpy(), length, [each[word] for each in starts])
        if places is not None:
            return places
        say("The fixations' characters do not lie in their words, so they give no landing positions.")
    if boxes is not None:
        left, right = boxes[word].T[:2]
        return _from_shares((numbers(fixations, "x_px").to_numpy() - left) / (right - left), length)
    if "landing" in fixations:
        shares = numbers(fixations, "landing") if is_numeric(fixations["landing"]) else None
        if shares is not None and shares.dropna().between(0, 1).mean() >= _ENOUGH_INSIDE:
            return _from_shares(shares.to_numpy(), length)
        say("The column 'landing' is not a share of each word's width, from 0 to 1, so it gives no landing positions.")
    return np.full(len(word), np.nan)


def _from_shares(share: np.ndarray, length: np.ndarray) -> np.ndarray:
    """A word's box is taken to start with the space before it."""
    return share * (length + 1) - 1


def _from_characters(character: np.ndarray, length: np.ndarray, starts: list[np.ndarray]) -> np.ndarray | None:
    """The places under the layout that fits best. Whole numbers count letters, from 0 or 1, and mean their middles."""
    is_known = np.isfinite(character + length)
    if not is_known.any():
        return None
    shifts = (0.5, -0.5) if np.all(character[is_known] % 1 == 0) else (0.0,)
    candidates = [np.where(is_known, character + shift - start, np.nan) for start in starts for shift in shifts]
    best = max(candidates, key=lambda place: np.count_nonzero((place >= -1) & (place <= length)))
    is_inside = (best >= -1) & (best <= length + 1)  # some trackers give a word the space after it
    return np.where(is_inside, best, np.nan) if is_inside.sum() >= _ENOUGH_INSIDE * is_known.sum() else None
