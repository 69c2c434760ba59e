"""The baselines of Table 1."""

import numpy as np
import pandas as pd

from neat_env import InputError
from neat_lab.human.cells import WORD
from neat_lab.human.words import normalised_words
from neat_lab.language import require_language

_SAMPLED_WORDS = 2000
_LEAST_MEAN_ZIPF = 2.5
"""German textbooks average 5.0 in German's list, and from 1.6 to 2.4 in those of four other languages."""
_CLEAR_LEAD_ZIPF = 0.5
"""Words that are on average three times as common in English as in another language are not of that language."""


def log_length(words: pd.Series) -> pd.Series:
    """The log of each word's number of characters, with its punctuation."""
    return np.log(normalised_words(words).str.len().clip(lower=1).astype(float))


def zipf_frequency(words: pd.Series, language: str = "en") -> pd.Series:
    """Each word's log10 frequency per billion in ``wordfreq``; 0 if it is not listed."""
    import wordfreq

    _check_known(language)
    codes, distinct = pd.factorize(normalised_words(words))
    return pd.Series(np.array([wordfreq.zipf_frequency(word, language) for word in distinct])[codes], words.index)


def check_frequencies_fit(rows: pd.DataFrame, language: str) -> None:
    """Refuse word frequencies of another language than that of a table's words."""
    _check_known(language)
    words = rows.drop_duplicates(WORD)["word"]
    if language == "en":
        instead = 'Name the language, as in `language="de"`.'
        require_language([words.tolist()], "the default list of word frequencies", instead)
        return
    sample = words.iloc[:: 1 + len(words) // _SAMPLED_WORDS]
    mean = zipf_frequency(sample, language).mean()
    if mean < _LEAST_MEAN_ZIPF or zipf_frequency(sample, "en").mean() > mean + _CLEAR_LEAD_ZIPF:
        raise InputError(f"the texts do not fit the word frequencies of {language!r}: give their own `language`")


def _check_known(language: str) -> None:
    import wordfreq

    known = wordfreq.available_languages()
    if language not in known:
        raise InputError(f"no word frequencies for the language {language!r}; there are {', '.join(sorted(known))}")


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
