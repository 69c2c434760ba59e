"""Finding the text of each trial in a report, where ``TRIAL_INDEX`` is only the order of presentation."""

import numpy as np
import pandas as pd

from neat_env.io.progress import say
from neat_lab.human.area_numbers import with_area_ranks, with_missing_areas_counted
from neat_lab.human.cells import TRIAL, WORD
from neat_lab.human.matching import among_stimuli, names_by_wording
from neat_lab.human.words import normalised_words, spelling
from neat_lab.io.frames import numbers

VERSION = "~"
"""In a ``text_id``, what follows this mark tells apart versions of one text."""
REREAD = f"{VERSION}again"


def with_texts(rows: pd.DataFrame, words: pd.DataFrame | None) -> pd.DataFrame:
    """Give each trial a ``text_id`` that stands for one sequence of areas, read once by each reader.

    If the ``words`` of the stimuli are given, only their trials are kept.
    """
    keys = [name for name in (*TRIAL, "trial") if name in rows]
    rows = with_area_ranks(rows, keys)
    trials = rows.groupby(keys, sort=False).ngroup()
    if words is not None:
        if "text_id" not in rows:
            rows = rows.assign(text_id=names_by_wording(rows, trials, words))
        rows = among_stimuli(rows, trials, words)
        trials = trials[rows.index]
    rows = with_missing_areas_counted(rows, trials, words)
    if "text_id" in rows:
        spelled = pd.Series(spelling(rows["word"]), index=rows.index)
        rows = _with_versions(rows, spelled, _wordings(spelled, trials))
    else:
        # Punctuation counts here, since conditions may differ by a comma.
        wording = _wordings(normalised_words(rows["word"]), trials)
        rows = rows.assign(text_id=(wording + 1).astype("str"))
        say(
            f"Trials with the same words count as one text: {wording.max() + 1:,} texts, numbered from 1. "
            "To use your own names, give `columns` text_id=COLUMN."
        )
    earlier = trials.groupby([rows["subject"], rows["text_id"]]).rank(method="dense").astype(int) - 1
    if earlier.any():
        say(f"{trials[earlier > 0].nunique():,} trials are rereadings, and have {REREAD} after their text_id.")
        marks = earlier.map({count: REREAD * count for count in earlier.unique()})
        rows = rows.assign(text_id=rows["text_id"] + marks.astype("str"))
    return rows


def _wordings(words: pd.Series, trials: pd.Series) -> pd.Series:
    """For each row, a number that trials with the same words share."""
    texts = words.groupby(trials).agg(" ".join)
    return trials.map(pd.Series(pd.factorize(texts)[0], texts.index))


def _with_versions(rows: pd.DataFrame, spelled: pd.Series, wording: pd.Series) -> pd.DataFrame:
    """Give each rarer wording of a text its own ``text_id``, if readers have different words at one position.

    That happens when a word is broken at the end of one reader's line, which shifts all later areas.
    """
    differs = spelled.groupby([rows[key] for key in WORD]).transform("nunique") > 1
    names = rows["text_id"].copy()
    for text, wordings in wording[names.isin(names[differs].unique())].groupby(names):
        for number, version in enumerate(wordings.value_counts().index[1:], 2):
            names[wordings.index[wordings == version]] = f"{text}{VERSION}{number}"
    changed = names[names != rows["text_id"]].unique()
    if len(changed):
        say(
            "Readers' areas differ within a text, so each rarer version has a text_id of its own, "
            f"such as {changed[0]} ({len(changed):,} in all)."
        )
    return rows.assign(text_id=names)


def with_lines(rows: pd.DataFrame) -> pd.DataFrame:
    """Number each trial's lines from 0, if the areas' boxes are known. The rows must be in order."""
    if "line" in rows or "top_px" not in rows or "bottom_px" not in rows:
        return rows
    top, bottom = numbers(rows, "top_px"), numbers(rows, "bottom_px")
    trials = [rows[key] for key in TRIAL]
    moved = np.abs((top + bottom).groupby(trials).diff()) > bottom - top
    return rows.assign(line=moved.groupby(trials).cumsum())
