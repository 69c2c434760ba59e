"""What every language model offers."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd

from neat_env import InputError

Texts: TypeAlias = Sequence[Sequence[str]]
"""Each text as its whitespace-separated words."""


@runtime_checkable
class LanguageModel(Protocol):
    """Gives each word its surprisal (Eq. 4 of van Schijndel's slides)."""

    @property
    def name(self) -> str:
        """What the output records in its ``model`` column."""

    def score(self, texts: Texts, entropy: bool = False) -> pd.DataFrame:
        """A row for each word of the texts laid end to end.

        The columns are ``surprisal_bits``; with ``entropy``, also ``entropy_bits``, where row i holds the entropy
        over word i + 1; and any of the model's own. An undefined value is NaN, as is a text's last entropy.
        """


def text_lengths(texts: Texts) -> np.ndarray:
    """The number of words in each text. Refuses an empty text, and a string in place of a text's words."""
    if not len(texts):
        raise InputError("there is no text to score")
    if any(isinstance(text, str) for text in texts):
        raise InputError("a model takes each text as a list of its words: use text.split()")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    if not lengths.all():
        raise InputError(f"text {lengths.argmin()} is empty")
    return lengths
