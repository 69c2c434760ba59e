"""Finding a report's trials among the user's stimuli. Fillers and practice trials need not be there."""

import difflib
import re
from collections import defaultdict

import pandas as pd

from neat_env.io.progress import say
from neat_lab.human.words import normalised_words, spelling
from neat_lab.io.frames import TableError

_SHOWN_CHARACTERS = 200
_COMPARED_TEXTS = 100
_NEARLY = 0.85


def names_by_wording(rows: pd.DataFrame, trials: pd.Series, words: pd.DataFrame) -> pd.Series:
    """The ``text_id`` of the stimulus that each row's trial showed, or NaN. ``trials`` numbers the rows' trials.

    Case and punctuation may be what conditions differ in, so they are ignored only where nothing agrees exactly.
    """
    shown = normalised_words(rows["word"]).groupby(trials).agg(" ".join)
    texts = normalised_words(words["word"]).groupby(words["text_id"], sort=False).agg(" ".join)
    names: dict[str, str] = {}
    for simplified in (_without_spaces, spelling):
        unnamed, unread = shown[~shown.isin(names)].drop_duplicates(), texts[~texts.index.isin(names.values())]
        candidates = defaultdict(list)
        for name, key in zip(unread.index, simplified(unread), strict=True):
            candidates[key].append(name)
        for (trial, wording), key in zip(unnamed.items(), simplified(unnamed), strict=True):
            found = candidates[key]
            if len(found) > 1:
                raise TableError(
                    f"the trial's words fit both text {found[0]} and text {found[1]} of the stimuli. Give those a "
                    "column text_id, and name the report's in `columns`, as text_id=COLUMN",
                    trials.eq(trial).idxmax(),
                )
            if found:
                names[wording] = found[0]
    unread = texts[~texts.index.isin(names.values())]
    _refuse_slips(shown[~shown.isin(names)].drop_duplicates(), unread, trials)
    if names and len(unread):
        say(f"No trial shows {len(unread):,} of the {len(texts):,} stimuli, such as text {unread.index[0]}.")
    return trials.map(shown.map(names)).astype("str")


def _without_spaces(texts: pd.Series) -> list[str]:
    """Some programs write a label's spaces as underscores."""
    return [re.sub(r"[\s_]", "", text) for text in texts]


def _refuse_slips(unnamed: pd.Series, unread: pd.Series, trials: pd.Series) -> None:
    """A trial that is nearly a stimulus which nobody read is no filler: one of the two is mistyped."""
    for name, text in unread.head(_COMPARED_TEXTS).items():
        matcher = difflib.SequenceMatcher(b=text.split())
        for trial, wording in unnamed.head(_COMPARED_TEXTS).items():
            matcher.set_seq1(wording.split())
            if matcher.quick_ratio() >= _NEARLY and matcher.ratio() >= _NEARLY:
                _, start, end, first, last = next(code for code in matcher.get_opcodes() if code[0] != "equal")
                in_trial, in_text = " ".join(wording.split()[start:end]), " ".join(text.split()[first:last])
                raise TableError(
                    f"the trial is nearly text {name} of the stimuli, but has {in_trial!r} for {in_text!r}. Correct "
                    "that text, or add this one",
                    trials.eq(trial).idxmax(),
                )


def among_stimuli(rows: pd.DataFrame, trials: pd.Series, words: pd.DataFrame) -> pd.DataFrame:
    """Leave out, aloud, the trials whose ``text_id`` is not that of a stimulus."""
    known = rows["text_id"].isin(words["text_id"].unique())
    if known.all():
        return rows
    first = rows[trials == trials[~known].iloc[0]]
    name, wording = first["text_id"].iloc[0], " ".join(first["word"])[:_SHOWN_CHARACTERS]
    example = repr(wording) if pd.isna(name) else f"text_id {name!r}"
    if not known.any():
        problem = f"no trial, such as {example}, is among the stimuli"
        if pd.notna(name):
            problem += f"; the first of them is {words['text_id'].iloc[0]!r}. Without a text_id, trials match by words"
        raise TableError(problem)
    say(f"Left out {trials[~known].nunique():,} trials that are not among the stimuli, such as {example}.")
    return rows[known]
