"""What every language model offers."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias, runtime_checkable

import pandas as pd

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
        over word i + 1; and any of the model's own. An undefined value is NaN.
        """
