"""People's readings in two conditions, with the answers marked and each word described."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neat_env.io.progress import say
from neat_env.text.entities import Entities
from neat_env.text.normalising import normalised
from neat_env.text.tokens import tokenize
from neat_lab.human import Corpus
from neat_lab.human.baselines import zipf_frequency
from neat_lab.human.cells import TRIAL, WORD, flags
from neat_lab.human.words import locate, normalised_words
from neat_lab.io.frames import TableError, from_file, numbers, require_columns, with_columns
from neat_lab.prediction import full_surprisal
from neat_lab.studies.published import MEASURES
from neat_lab.studies.terms import NO_PREVIEW, PREVIEW

FIELDS = ("condition", "is_answer", "answer", "question", "correct", "is_entity", "surprisal_bits")
"""The study's columns, besides those of any reading data."""

_FLAGS = ("is_answer", "correct", "is_entity")
_WRITTEN = ("condition", "question", "answer")
_QUICK_TEXTS = 4


@dataclass(frozen=True, eq=False)
class Experiment:
    """Readings of the same texts in two conditions."""

    name: str
    """What the claims call it."""
    corpus: Corpus
    readings: pd.DataFrame
    """The corpus's ``marked_readings``."""
    is_simulated: bool = False
    """If so, its measures are still to be drawn."""


def lab_experiment(
    corpus: Corpus, path: Path, columns: Mapping[str, str], preview: str, stimuli: pd.DataFrame | None, quick: bool
) -> Experiment:
    """The data that was read from ``path``, as ``marked_readings``; with ``quick``, only its most read texts."""
    if quick:
        kept = corpus.readings.groupby("text_id")["subject"].nunique().nlargest(_QUICK_TEXTS).index
        corpus = Corpus(*(table[table["text_id"].isin(kept)] for table in (corpus.readings, corpus.words)))
    with from_file(path):
        readings = marked_readings(corpus, columns, preview, stimuli)
    return Experiment(path.resolve().name.partition(".")[0], corpus, readings)


def marked_readings(
    corpus: Corpus, columns: Mapping[str, str], preview: str, stimuli: pd.DataFrame | None
) -> pd.DataFrame:
    """The readings, with ``condition``, ``is_answer``, and any of the other ``FIELDS`` checked and given their types.

    ``columns`` has the user's names for fields, and ``preview`` is theirs for that condition. The ``stimuli`` may hold
    each text's question and answer.
    """
    rows = with_columns(corpus.readings, [*FIELDS, *columns.values()])
    require_columns(rows, list(columns.values()))
    rows = rows.assign(**{field: rows[column] for field, column in columns.items()})
    if stimuli is not None:
        texts = with_columns(stimuli, ["answer"]).astype({"text_id": "str"}).set_index("text_id")
        for name in ("question", "answer"):
            if name in texts and name not in rows:
                rows[name] = rows["text_id"].map(texts[name])
    require_columns(rows, ["condition"])
    rows = rows.assign(**{name: _typed(rows, name) for name in (*_FLAGS, "surprisal_bits") if name in rows})
    rows = rows.assign(**{name: _as_text(rows[name]) for name in _WRITTEN if name in rows})
    rows["condition"] = rows["condition"].str.lower()
    rows = rows.assign(**{name: _for_whole_trials(rows, name) for name in (*_WRITTEN, "correct") if name in rows})
    rows["condition"] = _conditions(rows, preview)
    rows["is_answer"] = _answer_marks(rows, corpus)
    kept = [name for name in (*TRIAL, "word_index", "word", "line", *MEASURES, *FIELDS) if name in rows]
    return rows[kept].reset_index(drop=True)


def described_words(corpus: Corpus, given: Sequence[str], language: str) -> pd.DataFrame:
    """Each word's predictors, but for those that are ``given``. ``item`` numbers the words."""
    words = corpus.words[[*WORD, "word"]].reset_index(drop=True)
    seen = normalised_words(words["word"])
    words = words.assign(item=words.index, frequency=zipf_frequency(seen, language), length=seen.str.len())
    if "is_entity" not in given:
        words["is_entity"] = np.concatenate([_in_names(list(map(normalised, text))) for text in corpus.texts])
    if "surprisal_bits" not in given:
        words["surprisal_bits"] = full_surprisal(corpus.texts)
    return words


def with_words(rows: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """The readings of ``described_words``, with their predictors."""
    places = locate(rows, words)
    rows, places = rows[places >= 0], places[places >= 0]
    rows = rows.assign(**{name: words[name].to_numpy()[places] for name in words if name not in rows})
    return rows.assign(is_entity=rows["is_entity"].eq(1))


def _typed(rows: pd.DataFrame, name: str) -> pd.Series:
    """A column as numbers. The rows have been sorted, so a message cannot name the file's line."""
    convert = flags if name in _FLAGS else numbers
    try:
        return convert(rows, name)
    except TableError as error:
        raise TableError(error.problem) from None


def _as_text(cells: pd.Series) -> pd.Series:
    """A column as text, which is missing where it is empty or has a tracker's or R's mark for that."""
    text = cells.astype("str")
    return text.mask(text.str.strip().isin(["", ".", "NA"]))


def _for_whole_trials(rows: pd.DataFrame, name: str) -> pd.Series:
    """A column that has one value in each trial, though it may be written in only some of its rows."""
    first = rows.groupby(TRIAL)[name].transform("first")
    differs = rows[name].notna() & rows[name].ne(first)
    if differs.any():
        subject, text = rows.loc[differs, TRIAL].iloc[0]
        raise TableError(f"subject {subject} has more than one {name!r} in text {text}")
    return first


def _conditions(rows: pd.DataFrame, preview: str) -> pd.Series:
    cells = rows["condition"]
    if cells.isna().any():
        subject, text = rows.loc[cells.isna(), TRIAL].iloc[0]
        raise TableError(f"subject {subject} has no condition in text {text}")
    levels = sorted(cells.unique())
    if len(levels) != 2:
        raise TableError(f"the study needs two conditions, and these are: {', '.join(levels[:10])}")
    if preview.lower() not in levels:
        raise TableError(f"say with `preview` which condition saw the question first, {' or '.join(levels)}")
    return cells.eq(preview.lower()).map({True: PREVIEW, False: NO_PREVIEW})


def _answer_marks(rows: pd.DataFrame, corpus: Corpus) -> pd.Series:
    """Whether each row's word is part of its trial's answer."""
    if "is_answer" in rows:
        is_answer = rows["is_answer"].eq(1)
    elif "answer" in rows:
        is_answer = pd.Series(_occurrences(rows, corpus), rows.index)
    else:
        raise TableError("mark the answers, with a column 'is_answer' of 1 and 0, or 'answer' with its text")
    if is_answer.nunique() < 2:
        raise TableError(f"{'every' if is_answer.any() else 'no'} word is part of an answer")
    has_answer = is_answer.groupby([rows[key] for key in TRIAL]).any()
    if not has_answer.all():
        say(f"In {(~has_answer).sum():,} trials no word is part of the answer. They are kept, but not split at it.")
    return is_answer


def _occurrences(rows: pd.DataFrame, corpus: Corpus) -> np.ndarray:
    """Whether each row's word is in a mention of its trial's answer, letter case apart."""
    texts = dict(zip(corpus.words["text_id"].unique(), corpus.texts, strict=True))
    indices = corpus.words.groupby("text_id", sort=False)["word_index"]
    marked = np.zeros(len(rows), bool)
    for (text, answer), places in rows.groupby(["text_id", "answer"]).indices.items():
        seen = list(map(normalised, texts[text]))
        tokens = tokenize(" ".join(seen))
        wanted = [word.lower() for word in tokenize(normalised(answer)).words]
        words = [word.lower() for word in tokens.words]
        starts = [i for i in range(len(words)) if words[i : i + len(wanted)] == wanted]
        inside = _touched(seen, [(tokens.starts[i], tokens.ends[i + len(wanted) - 1]) for i in starts])
        marked[places] = rows["word_index"].iloc[places].isin(indices.get_group(text)[inside])
    return marked


def _in_names(words: Sequence[str]) -> np.ndarray:
    """Which words are in a name, as the environment finds names."""
    text = Entities(tokenize(" ".join(words))).article
    return _touched(words, [(text.starts[i], text.ends[i]) for i in text.entities])


def _touched(words: Sequence[str], spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Which words overlap any of some spans of characters, in the words joined by spaces."""
    word_of_character = np.repeat(np.arange(len(words)), [len(word) + 1 for word in words])
    touched = np.zeros(len(words), bool)
    for start, end in spans:
        touched[word_of_character[start:end]] = True
    return touched
