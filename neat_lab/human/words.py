"""The words of the texts that were read, and joins that check them."""

import re
import unicodedata

import numpy as np
import pandas as pd

from neat_env.io.progress import say
from neat_env.text.normalising import normalised
from neat_lab.human.cells import WORD, in_order, refuse_duplicates, with_names, with_word_index
from neat_lab.io.frames import TableError, require_columns
from neat_lab.io.stimuli import WORD_COLUMNS

_OF_WORDS = ("pos", "region")


def spelling(words: pd.Series) -> np.ndarray:
    """Words as they are compared: without case or punctuation, which exports and spreadsheets change."""
    codes, distinct = pd.factorize(words.fillna(""))
    plain = [re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", normalised(word))).casefold() for word in distinct]
    return np.array(plain, dtype=object)[codes]


def normalised_words(words: pd.Series) -> pd.Series:
    """Words as a baseline or a rule should see them: normalised, as for a model."""
    return words.map({word: normalised(word) for word in words.unique()}).astype("str")


def words_in(readings: pd.DataFrame) -> pd.DataFrame:
    """A row for each word that any reader has a row for. Readers must agree on what it is."""
    words = readings.drop_duplicates(WORD)
    words = words[[*WORD_COLUMNS, *(name for name in _OF_WORDS if name in words)]]
    found = locate(readings, words)
    advice = ". If an item has several versions, give each its own name in `columns`, as text_id=item+condition"
    check_words(readings, words, found, advice, origin="another reader's row")
    return in_order(words, WORD)


def word_table(table: pd.DataFrame) -> pd.DataFrame:
    """Check a table that has a row for each word of some texts."""
    require_columns(table, ["text_id", "word"])
    table = with_word_index(with_names(table))
    refuse_duplicates(table, WORD)
    return table


def locate(rows: pd.DataFrame, words: pd.DataFrame) -> np.ndarray:
    """The position in ``words`` of each row's word, or -1."""
    return pd.MultiIndex.from_frame(words[WORD]).get_indexer(pd.MultiIndex.from_frame(rows[WORD]))


def agrees(rows: pd.DataFrame, words: pd.DataFrame, found: np.ndarray) -> np.ndarray:
    """Whether each row has the word at its position ``found`` in ``words``. A row at -1 has not."""
    return (found >= 0) & (spelling(rows["word"]) == spelling(words["word"])[found])


def check_words(
    rows: pd.DataFrame, words: pd.DataFrame, found: np.ndarray, advice: str = "", origin: str = "the text"
) -> None:
    """Refuse a row whose word is not the one at its position in ``words``. The message calls those ``origin``."""
    wrong = (found >= 0) & ~agrees(rows, words, found)
    if wrong.any():
        row, other = rows.iloc[np.argmax(wrong)], words.iloc[found[np.argmax(wrong)]]
        raise TableError(
            f"word_index {other['word_index']} of text {other['text_id']} is {row['word']!r}, but {origin} has "
            f"{other['word']!r}{advice}",
            row.name,
        )


def with_stimuli(rows: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """Give each row its word as the stimuli spell it, and those of their columns that it lacks."""
    found = locate(rows, words)
    if (found < 0).any():
        row = rows.iloc[np.argmax(found < 0)]
        raise TableError(f"the stimuli have no word_index {row['word_index']} in text {row['text_id']}", row.name)
    if "word" in rows:
        check_words(rows, words, found)
    return rows.assign(**{name: words[name].array[found] for name in words if name == "word" or name not in rows})


def report_gaps(words: pd.DataFrame) -> None:
    """Say if texts have holes, since a model then reads something else than the readers did."""
    places = words.groupby("text_id")["word_index"]
    if places.min().eq(1).all():
        say("No text has a word_index 0. If yours count from 1, give `columns` word_number=COLUMN.")
    gaps = int((places.max() + 1 - places.size()).sum())
    if gaps:
        say(f"{gaps:,} words of the texts are in no row, so models read on without them. `stimuli` supplies them.")
