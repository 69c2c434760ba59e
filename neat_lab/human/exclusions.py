"""The rows that are left out of an analysis (section 5.1.2), and the split into development and test texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from neat_env import InputError
from neat_env.text.sentences import sentence_starts
from neat_lab.human.cells import TRIAL, WORD, natural_order
from neat_lab.human.reports import REREAD, VERSION
from neat_lab.human.words import locate

DEVELOPMENT_EVERY = 5
VOCABULARY_SIZE = 10_000
LONG_SKIP_WORDS = 4
MAX_FIRST_PASS_MS, SELF_PACED_MS = 2000, (100, 3000)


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
    starts = [own.index[i] for _, own in words.groupby("text_id")["word"] for i in sentence_starts(own.tolist())]
    edges = {*starts, *((start - 1) % len(words) for start in starts)}
    return pd.Series(locate(rows, words), index=rows.index).isin(edges)


def _long_skips(rows: pd.DataFrame) -> pd.Series:
    unseen = rows["total_ms" if "total_ms" in rows else "fixated"].eq(0)
    runs = (~unseen | neighbour(rows, "word_index").isna()).cumsum()
    return unseen & unseen.groupby(runs).transform("sum").ge(LONG_SKIP_WORDS)


def _outliers(rows: pd.DataFrame) -> pd.Series | None:
    if "reading_time_ms" in rows:
        return ~rows["reading_time_ms"].between(*SELF_PACED_MS)
    return rows["first_pass_ms"].gt(MAX_FIRST_PASS_MS) if "first_pass_ms" in rows else None


def _rare(rows: pd.DataFrame) -> pd.Series:
    from wordfreq import top_n_list

    bare = rows["word"].str.replace(r"^[^\pL\pN]+|[^\pL\pN]+$", "", regex=True).str.replace("’", "'")
    return ~bare.str.lower().isin(top_n_list("en", VOCABULARY_SIZE))


@dataclass(frozen=True)
class Rule:
    """A reason to leave rows out."""

    description: str
    rows: Callable[[pd.DataFrame], pd.Series | None]
    """Which of a tidy table's rows it applies to; None if the table lacks what is needed to tell."""


RULES = {
    "track-loss": Rule("trials with no time on any word", _track_loss),
    "rereading": Rule("a reader's second trial on a text", lambda rows: rows["text_id"].str.endswith(REREAD)),
    "text-edges": Rule("a text's first and last word", _text_edges),
    "line-edges": Rule("a line's first and last word", _line_edges),
    "not-words": Rule(
        "punctuation alone, and areas of several words",
        lambda rows: ~rows["word"].str.contains(r"[\pL\pN]") | rows["word"].str.contains(r"\s"),
    ),
    "long-skips": Rule(f"{LONG_SKIP_WORDS} or more words in a row with no fixation", _long_skips),
    "outliers": Rule(
        f"a first pass over {MAX_FIRST_PASS_MS} ms; a self-paced time outside {'-'.join(map(str, SELF_PACED_MS))} ms",
        _outliers,
    ),
    "rare": Rule(f"words outside the {VOCABULARY_SIZE:,} commonest of English", _rare),
    "sentence-edges": Rule("a sentence's first and last word", _sentence_edges),
}
DEFAULT = ("track-loss", "rereading", "text-edges", "line-edges", "not-words")
PRESETS = {"default": DEFAULT, "paper": (*DEFAULT, "long-skips", "outliers", "rare"), "none": ()}


def exclude(
    readings: pd.DataFrame, rules: Sequence[str] = DEFAULT, needed: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that remain, and a table of how many each rule took of those left by the rules before it.

    ``rules`` are names in ``RULES`` or ``PRESETS``. Rows that lack a value in a ``needed`` column go too.
    """
    names = list(dict.fromkeys(name for rule in rules for name in PRESETS.get(rule, (rule,))))
    if unknown := [name for name in names if name not in RULES]:
        raise InputError(f"no exclusion {unknown[0]!r}; there are {', '.join([*PRESETS, *RULES])}")
    steps = [(name, RULES[name].description, RULES[name].rows(readings)) for name in names]
    steps += [("missing", f"no value of {name}", gap) for name in needed if (gap := readings[name].isna()).any()]
    kept, counts = pd.Series(True, index=readings.index), [("", "all rows", 0, len(readings))]
    for name, description, rows in steps:
        before = int(kept.sum())
        kept = kept if rows is None else kept & ~rows
        description += " (not known in these data)" * (rows is None)
        counts.append((name, description, before - int(kept.sum()), int(kept.sum())))
    return readings[kept], pd.DataFrame(counts, columns=["exclusion", "what", "removed", "left"])
