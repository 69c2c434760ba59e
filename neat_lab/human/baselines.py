"""The baselines of Table 1."""

import numpy as np
import pandas as pd

from neat_env import InputError
from neat_lab.human.cells import WORD


def log_length(words: pd.Series) -> pd.Series:
    """The log of each word's number of characters, with its punctuation."""
    return np.log(words.str.len().clip(lower=1).astype(float))


def zipf_frequency(words: pd.Series, language: str = "en") -> pd.Series:
    """Each word's log10 frequency per billion in ``wordfreq``; 0 if it is not listed."""
    import wordfreq

    if language not in (known := wordfreq.available_languages()):
        raise InputError(f"no word frequencies for the language {language!r}; there are {', '.join(sorted(known))}")
    codes, distinct = pd.factorize(words)
    return pd.Series(np.array([wordfreq.zipf_frequency(word, language) for word in distinct])[codes], words.index)


def reader_baselines(rows: pd.DataFrame, usual_rate: float) -> pd.DataFrame:
    """What the other readers of each row's word did: the next one, most of them, and their rate.

    The last reader's next is the first. Where there is no other reader, or a tie, the ``usual_rate`` stands in.
    """
    fixated = rows.groupby(WORD, sort=False)["fixated"]
    others = fixated.transform("size") - 1
    if not others.any():
        return pd.DataFrame(index=rows.index)
    fixating = fixated.transform("sum") - rows["fixated"]
    return pd.DataFrame(
        {
            "next_reader": fixated.shift(-1).fillna(fixated.transform("first")).where(others > 0, usual_rate),
            "majority": (2 * fixating > others).astype(float).mask(2 * fixating == others, usual_rate),
            "other_readers": (fixating + 2 * usual_rate) / (others + 2),  # smoothed, so that its logit is finite
        }
    )
