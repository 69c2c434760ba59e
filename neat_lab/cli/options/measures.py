"""The options of ``evaluate.py measures``, and those of every command that reads human data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction

from neat_lab.cli.options import shown


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """How to read human data."""

    format: Annotated[str | None, shown("NAME")] = None
    """table, fixations, eyelink, eyelink-fixations, ucl, ucl-fixations, onestop, onestop-fixations, provo,
    provo-fixations, geco, dundee or natural-stories. (default: table, or the corpus that the folder holds)"""
    columns: Annotated[UseAppendAction[list[list[str]]], shown("FIELD=COLUMN")] = field(default_factory=list)
    """Your names for the fields, as in subject=participant text_id=item+condition word_number=position."""
    stimuli: Annotated[Path | None, shown("FILE")] = None
    """A table of text_id and text, which words are checked against. | marks regions."""
    areas: Annotated[Path | None, shown("FILE")] = None
    """The interest-area report that goes with a fixation report."""
    alignment: Annotated[Literal["corrected", "original", "as-is"] | None, shown("corrected|original|as-is")] = None
    """For Natural Stories, whose releases from before 2025-05-12 are off by one word."""
    encoding: Annotated[str | None, shown("NAME")] = None
    """Such as utf-16 or cp1252. (default: UTF-8, or the corpus's own)"""
    drift_correction: Annotated[bool, shown("")] = True
    """Leave fixations on the words that the eye tracker gave them."""
    pooling: Annotated[bool, shown("")] = True
    """Keep short fixations as they are."""


@dataclass(frozen=True)
class Options(ReadingOptions):
    """Write reading data as CSV, with a row for each reader and word. Measures are computed from any fixations."""

    path: Annotated[Positional[Path], shown("PATH")]
    """A file, or a corpus's folder."""
    by: Literal["word", "region"] = "word"
    """Regions come from --stimuli, or from a column 'region'."""
    exclude: Annotated[tuple[str, ...], shown("RULE...")] = ()
    """Leave out rows, as evaluate.py human does: default, paper, or single rules. (default: none)"""
    out: Annotated[Path | None, shown("FILE.csv")] = None
    """Write the table here rather than to standard output."""
    texts: Annotated[Path | None, shown("FILE.csv")] = None
    """Also write the texts, for evaluate.py predict and surprisal."""
