"""The rows that are left out of an analysis (section 5.1.2), and the split into development and test texts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from neat_env import InputError
from neat_env.text.sentences import sentence_starts
from neat_lab.human.baselines import check_frequencies_fit
from neat_lab.human.cells import TRIAL, WORD, natural_order
from neat_lab.human.trials import REREAD, VERSION
from neat_lab.human.words import locate, normalised_words

DEVELOPMENT_EVERY = 5
VOCABULARY_SIZE = 10_000
LONG_SKIP_WORDS = 4
MAX_FIRST_PASS_MS, SELF_PACED_MS = 2000, (100, 3000)

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_FIRST_TO_LAST_LETTER = re.compile(r"[^\W_](?:.*[^\W_])?")


def is_development(readings: pd.DataFrame) -> pd.Series:
    """Whether each row is of the 1st, 6th, 11th... text by ``text_id``. Ask before excluding any rows."""
    names = readings["text_id"].astype("str")
    texts = {name: name.partition(VERSION)[0] for name in names.unique()}
    chosen = set(natural_order(texts.values())[::DEVELOPMENT_EVERY])
    return names.isin([name for name, text in texts.items() if text in chosen])


def neighbour(readings: pd.DataFrame, column: str, step: int = -1) -> pd.Series:
    """A column's value at the word before (-1) or after (1) in the same trial; missing if that has no row."""
    trials = readings.groupby(TRIAL, sort=False)
    return trials[column].shift(-step).where(trials["word_index"].shift(-step) == readings["word_index"] + step)


def _track_loss(rows: pd.DataFrame) -> pd.Series | None:
    return rows.groupby(TRIAL)["total_ms"].transform("max").eq(0) if "total_ms" in rows else None


def _text_edges(rows: pd.DataFrame) -> pd.Series:
    places = rows.groupby("text_id")["word_index"]
    return rows["word_index"].eq(places.transform("min")) | rows["word_index"].eq(places.transform("max"))


def _line_edges(rows: pd.DataFrame) -> pd.Series | None:
    if "line" not in rows:
        return None
    before, after = neighbour(rows, "line"), neighbour(rows, "line", 1)
    return (before.notna() & before.ne(rows["line"])) | (after.notna() & after.ne(rows["line"]))


def _sentence_edges(rows: pd.DataFrame) -> pd.Series:
    words = rows[rows["word"].ne("")].drop_duplicates(WORD).sort_values(WORD).reset_index(drop=True)
    starts = []
    for _, text in normalised_words(words["word"]).groupby(words["text_id"]):
        starts += text.index[sentence_starts(text.tolist())].tolist()
    edges = {*starts, *((start - 1) % len(words) for start in starts)}
    return pd.Series(locate(rows, words), index=rows.index).isin(edges)


def _rereading(rows: pd.DataFrame) -> pd.Series:
    return rows["text_id"].str.endswith(REREAD)


def _not_words(rows: pd.DataFrame) -> pd.Series:
    words = [word for word in rows["word"].unique() if _LETTER_OR_DIGIT.search(word) and len(word.split()) == 1]
    return ~rows["word"].isin(words)


def _long_skips(rows: pd.DataFrame) -> pd.Series:
    unseen = rows["total_ms" if "total_ms" in rows else "fixated"].eq(0)
    runs = (~unseen | neighbour(rows, "word_index").isna()).cumsum()
    return unseen & unseen.groupby(runs).transform("sum").ge(LONG_SKIP_WORDS)


def _outliers(rows: pd.DataFrame) -> pd.Series | None:
    if "reading_time_ms" in rows:
        return ~rows["reading_time_ms"].between(*SELF_PACED_MS)
    return rows["first_pass_ms"].gt(MAX_FIRST_PASS_MS) if "first_pass_ms" in rows else None


def _rare(rows: pd.DataFrame, language: str) -> pd.Series:
    from wordfreq import top_n_list

    check_frequencies_fit(rows, language)
    common, words = set(top_n_list(language, VOCABULARY_SIZE)), normalised_words(rows["word"])
    return ~words.isin([word for word in words.unique() if _bare(word) in common])


def _bare(word: str) -> str:
    """A word as ``wordfreq`` lists it: case-folded, and with no punctuation at either end."""
    letters = _FIRST_TO_LAST_LETTER.search(word)
    return letters[0].casefold() if letters else ""


@dataclass(frozen=True)
class Rule:
    """A reason to leave rows out."""

    description: str
    rows: Callable[..., pd.Series | None]
    """Which of a tidy table's rows it applies to; None if the table lacks what is needed to tell."""
    takes_language: bool = False


RULES = {
    "track-loss": Rule("trials with no time on any word", _track_loss),
    "rereading": Rule("a reader's second trial on a text", _rereading),
    "text-edges": Rule("a text's first and last word", _text_edges),
    "line-edges": Rule("a line's first and last word", _line_edges),
    "not-words": Rule("punctuation alone, and areas of several words", _not_words),
    "long-skips": Rule(f"{LONG_SKIP_WORDS} or more words in a row with no fixation", _long_skips),
    "outliers": Rule(
        f"a first pass over {MAX_FIRST_PASS_MS} ms; a self-paced time outside {'-'.join(map(str, SELF_PACED_MS))} ms",
        _outliers,
    ),
    "rare": Rule(f"words outside the {VOCABULARY_SIZE:,} commonest of the language", _rare, takes_language=True),
    "sentence-edges": Rule("a sentence's first and last word", _sentence_edges),
}
DEFAULT = ("track-loss", "rereading", "text-edges", "line-edges", "not-words")
PRESETS = {"default": DEFAULT, "paper": (*DEFAULT, "long-skips", "outliers", "rare"), "none": ()}


def exclude(
    readings: pd.DataFrame, rules: Sequence[str] = DEFAULT, needed: Sequence[str] = (), language: str = "en"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that remain, and a table of how many each rule took of those left by the rules before it.

    ``rules`` are names in ``RULES`` or ``PRESETS``. Rows that lack a value in a ``needed`` column go too.
    """
    names = list(dict.fromkeys(name for rule in rules for name in PRESETS.get(rule, (rule,))))
    steps = []
    for name in names:
        if name not in RULES:
            raise InputError(f"no exclusion {name!r}; there are {', '.join([*PRESETS, *RULES])}")
        rule = RULES[name]
        rows = rule.rows(readings, language) if rule.takes_language else rule.rows(readings)
        steps.append((name, rule.description, rows))
    for column in needed:
        if readings[column].isna().any():
            steps.append(("missing", f"no value of {column}", readings[column].isna()))
    kept, counts = pd.Series(True, index=readings.index), [("", "all rows", 0, len(readings))]
    for name, description, rows in steps:
        before = int(kept.sum())
        if rows is None:
            description += " (not known in these data)"
        else:
            kept &= ~rows
        counts.append((name, description, before - int(kept.sum()), int(kept.sum())))
    return readings[kept], pd.DataFrame(counts, columns=["exclusion", "what", "removed", "left"])
