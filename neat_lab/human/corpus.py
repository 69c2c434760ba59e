"""Reading data in any format, as one tidy table of readers and words."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from neat_env import InputError
from neat_lab.frames import numbers, source_of
from neat_lab.human import cells, files, fixations, natural_stories, regions, reports
from neat_lab.human.cells import TRIAL, WORD
from neat_lab.human.formats import FIXATION_FIELDS, TIMES, Format, Table
from neat_lab.human.natural_stories import Alignment
from neat_lab.human.tags import with_tags
from neat_lab.human.words import report_gaps, with_stimuli, word_table, words_in
from neat_lab.stimuli import WORD_COLUMNS, Stimuli, words_of

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_FIRST = (*TRIAL, "region", "word_index", "word", "words", "n_words", "fixated", *TIMES, "pos", "line")


@dataclass(frozen=True)
class Corpus:
    """What was read, and how. Both frames are sorted, and ``subject`` and ``text_id`` are strings."""

    readings: pd.DataFrame
    """``subject``, ``text_id``, ``word_index``, ``word``, ``fixated``, the times, and the user's columns as text.

    ``fixated`` is 1.0 for a word fixated on the first pass, 0.0 for a skip, and NaN if unknown. A skipped word's
    first-pass times are NaN; ``total_ms`` is 0 for a word that was never fixated.
    """
    words: pd.DataFrame
    """``text_id``, ``word_index``, ``word`` and any ``region``, for each word of the texts that were read."""

    @property
    def texts(self) -> list[list[str]]:
        """Each text's words, for a model to read. Laid end to end, they are the rows of ``words``."""
        unbroken = self.words["word"].str.replace(r"\s+", "", regex=True)
        return [own.tolist() for _, own in unbroken.groupby(self.words["text_id"], sort=False)]

    def stimuli(self) -> pd.DataFrame:
        """``text_id`` and ``text``, with ``|`` between any regions: what ``predict`` and ``surprisal`` take.

        They number the words afresh, so each text must be whole, and each of its words a single one.
        """
        words = self.words
        texts = words.groupby("text_id", sort=False)
        if (odd := words[(texts.cumcount() != words["word_index"]) | words["word"].str.contains(r"[\s|]")]).size:
            text, index, word = odd.iloc[0][list(WORD_COLUMNS)]
            raise InputError(
                f"text {text} cannot be written out with its words' numbers unchanged: word_index {index}, {word!r}, "
                "follows a missing word, or holds a space or a |"
            )
        marked = words["word"]
        if "region" in words:
            marked = marked.mask(texts["region"].shift().ne(words["region"]) & words["word_index"].gt(0), "| " + marked)
        return marked.groupby(words["text_id"], sort=False).agg(" ".join).rename("text").reset_index()


def load_corpus(
    path: Source,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    stimuli: Stimuli | None = None,
    areas: Source | None = None,
    alignment: Alignment | None = None,
    encoding: str | None = None,
    drift_correction: bool = True,
    pooling: bool = True,
    by: Literal["word", "region"] = "word",
    numeric: Sequence[str] = (),
) -> Corpus:
    """Read a file, a corpus's folder or a data frame. docs/human.md describes the formats and options.

    ``columns`` maps fields to the user's columns, and the ``numeric`` ones among the rest are read as numbers.
    """
    source, columns = _source(path), dict(columns or {})
    spec = files.choose_format(source, format)
    words = _stimuli(source, spec, stimuli)
    if spec.fixations:
        of_fixations, of_areas = _shared_out(columns, spec)
        events = _read(source, spec.fixations, of_fixations, encoding, ["subject", "duration_ms"], spec.is_report)
        if shown := _areas(source, spec, areas):
            rows = _word_rows(_read(*shown, of_areas, encoding, ["subject", "word"], spec.is_report), spec)
        else:
            rows = _trial_rows(events, words, spec)
    else:
        if areas is not None:
            raise InputError("--areas goes with a table of fixations: give --format eyelink-fixations or fixations")
        required = ["subject", *["word"] * (words is None)]
        rows = _word_rows(_read(source, files.main_table(spec), columns, encoding, required, spec.is_report), spec)
    if words is None:
        words = words_in(rows)
        report_gaps(words)
    else:
        words = cells.in_order(_with_versions(words, rows), WORD)
    rows = with_stimuli(rows, words)
    if spec.fixations:
        events, rows = fixations.shared_trials(events, rows)
        area = regions.region_numbers(rows) if by == "region" else np.arange(len(rows))
        measures = fixations.measure(events, rows, area, drift_correction, pooling, spec)
        rows = fixations.with_trial_columns(rows, events)
    rows = rows.assign(**{name: numbers(rows, name) for name in numeric})
    if spec.fixations:
        rows = (regions.region_rows(rows) if by == "region" else rows.reset_index(drop=True)).join(measures)
    else:
        rows = cells.with_measures(rows)
        if _is_natural_stories(rows, files.mapped(files.main_table(spec), columns)):
            rows = natural_stories.aligned(rows, words, alignment)
        elif alignment not in (None, "as-is"):
            raise InputError(f"--alignment is for Natural Stories, which {source_of(rows)} is not")
        rows = regions.summed_by_region(rows, words) if by == "region" else rows
    words = words[words["text_id"].isin(rows["text_id"].unique()) & words["word"].ne("")]
    return Corpus(
        _finished(rows, [*(name for name in _FIRST if name in rows), *rows]),
        _finished(words, [*WORD_COLUMNS, *["region"] * ("region" in words)]),
    )


def load_readings(
    path: Source, format: str | None = None, columns: Mapping[str, str] | None = None, **options: Any
) -> pd.DataFrame:
    """The ``readings`` of ``load_corpus``."""
    return load_corpus(path, format, columns, **options).readings


def _source(path: Source) -> Path | pd.DataFrame:
    return path if isinstance(path, pd.DataFrame) else Path(path)


def _read(
    source: Path | pd.DataFrame,
    table: Table,
    columns: Mapping[str, str],
    encoding: str | None,
    required: Sequence[str],
    is_report: bool,
) -> pd.DataFrame:
    """A lab's own report need not name its texts."""
    table = replace(files.mapped(table, columns), encoding=encoding or table.encoding)
    is_named = not is_report or bool(table.files) or "text_id" in columns
    found = source if isinstance(source, pd.DataFrame) else [source] if source.is_file() else files.find(source, table)
    if not len(found):
        raise InputError("the table has no rows" if isinstance(source, pd.DataFrame) else f"no file at {source}")
    return cells.with_names(files.read_table(found, table, [*required, *columns, *["text_id"] * is_named]))


def _shared_out(columns: Mapping[str, str], spec: Format) -> tuple[dict[str, str], dict[str, str]]:
    """The user's columns in the table of fixations, and in that of areas. A report's texts are named in the latter."""
    own = {*FIXATION_FIELDS, "trial"} - ({"text_id"} if spec.is_report else set())
    files.mapped(files.main_table(spec), columns)  # refuses an unknown field
    declared = spec.rows.columns if spec.rows else {}
    both = {
        name: f"{columns[name]}|{declared[name]}" for name in (*TRIAL, "trial") if name in columns and name in declared
    }
    of_areas = {name: column for name, column in columns.items() if name not in own}
    return {name: column for name, column in columns.items() if name in own}, both | of_areas


def _areas(source: Path | pd.DataFrame, spec: Format, areas: Source | None) -> tuple[Path | pd.DataFrame, Table] | None:
    """Where the words of each trial are listed, if anywhere."""
    if spec.rows and areas is not None:
        return _source(areas), spec.rows
    if spec.rows and isinstance(source, Path) and files.find(source, spec.rows):
        return source if source.is_dir() else source.parent, spec.rows
    return None


def _stimuli(source: Path | pd.DataFrame, spec: Format, stimuli: Stimuli | None) -> pd.DataFrame | None:
    """The user's texts, or else those in the corpus's files, with any tags that it has."""

    def beside(table: Table | None) -> pd.DataFrame | None:
        if table and isinstance(source, Path) and (found := files.find(source, table)):
            return files.read_table(found, table, list(table.columns))
        return None

    if stimuli is not None:
        words = word_table(words_of(stimuli))
    elif (texts := beside(spec.stimuli)) is not None:
        words = word_table(words_of(texts[["text_id", "text"]]) if "text" in texts else texts)
    else:
        return None
    words.attrs = {}  # its rows need not be a file's lines
    return words if (tags := beside(spec.tags)) is None else with_tags(words, tags)


def _with_versions(words: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The stimuli, and the words of a report's further versions of them."""
    names = rows["text_id"]
    others = names.str.contains(reports.VERSION, regex=False) & ~names.isin(words["text_id"].unique())
    return pd.concat([words, words_in(rows[others])], ignore_index=True) if others.any() else words


def _word_rows(rows: pd.DataFrame, spec: Format) -> pd.DataFrame:
    if spec.is_report:
        rows = reports.with_texts(cells.with_word_index(reports.numbered_areas(rows)))
    else:
        rows = cells.with_word_index(rows)
        cells.refuse_duplicates(rows, [*TRIAL, "word_index"], ". A table of fixations needs --format fixations")
    return reports.with_lines(cells.in_order(rows, [*TRIAL, "word_index"]))


def _trial_rows(events: pd.DataFrame, words: pd.DataFrame | None, spec: Format) -> pd.DataFrame:
    """A row for each word of each trial that has fixations."""
    if words is None or "text_id" not in events:
        need = "--areas, the interest-area report" if spec.is_report else "--stimuli or --areas"
        need = f"{spec.stimuli.files[0]} beside it" if spec.stimuli else need
        raise InputError(f"{source_of(events)} does not show the words that were skipped, so it needs {need}")
    cells.refuse(events, ~events["text_id"].isin(words["text_id"].unique()), "text_id", "must be one of the stimuli")
    if "trial" in events:
        trials = events.drop_duplicates([*TRIAL, "trial"])
        cells.refuse_duplicates(trials, TRIAL, ", in another trial. Give each reading its own text_id")
    rows = events[TRIAL].drop_duplicates().merge(words[list(WORD_COLUMNS)])
    rows.attrs = {}
    return cells.in_order(rows, [*TRIAL, "word_index"])


def _is_natural_stories(rows: pd.DataFrame, table: Table) -> bool:
    names = {str(name).lower() for name in (*rows, *table.columns.values())}
    return "reading_time_ms" in rows and natural_stories.is_natural_stories(names)


def _finished(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    frame = frame[list(dict.fromkeys(names))].reset_index(drop=True)
    frame.attrs = {}
    return frame
