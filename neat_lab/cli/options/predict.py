"""The options of ``evaluate.py predict``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction

from neat_lab.cli.options import shown


@dataclass(frozen=True)
class Options:
    """Predict where people look: a CSV row for each word, with its fixation probability and surprisal."""

    file: Annotated[Positional[Path], shown("FILE")]
    """Plain text, or a table (csv, tsv, xlsx, jsonl, parquet) with a column 'text'. A | marks a region's edge."""
    run: Annotated[Path | None, shown("RUN")] = None
    """A run's folder. (default: the shipped Memorize policy, or the shipped QA one with --question)"""
    question: Annotated[str | None, shown("TEXT|column")] = None
    """Read with this question in mind, or with each text's own from the table's column 'question'."""
    by: Literal["word", "region"] = "word"
    """Sum over regions, or not."""
    report: Annotated[Path | None, shown("FILE.html")] = None
    """Also draw the texts, coloured by fixation probability."""
    seed: Annotated[int, shown("N")] = 0
    """Seeds the readings. (default: 0)"""
    alpha: Annotated[float | None, shown("A")] = None
    """The price of reading, for a run that learned a range of them."""
    policy: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the run's own policy. No code is executed unless it is named."""
    task: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the run's own task."""
