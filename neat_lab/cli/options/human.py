"""The options of ``evaluate.py human``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction

from neat_lab.cli.options import shown
from neat_lab.cli.options.measures import ReadingOptions


@dataclass(frozen=True)
class Options(ReadingOptions):
    """Test NEAT, your own predictors and the baselines against the words that people fixated."""

    path: Annotated[Positional[Path], shown("PATH")]
    """A corpus's file or folder, or a table of subject, text_id, word_index, word and fixated."""
    run: Annotated[Path | None, shown("RUN")] = None
    """The run to test. (default: the shipped Memorize policy)"""
    question: Annotated[str | None, shown("COLUMN")] = None
    """Let a QA run (by default the shipped one) see each text's question, from this column."""
    neat: Annotated[bool, shown("")] = True
    """Test no run: only your predictors and the baselines."""
    predictor: Annotated[UseAppendAction[list[list[str]]], shown("COLUMN")] = field(default_factory=list)
    """Also test these columns of PATH or of --join."""
    join: Annotated[UseAppendAction[list[list[Path]]], shown("FILE")] = field(default_factory=list)
    """Tables of text_id, word_index, word and predictors, such as the output of evaluate.py surprisal."""
    exclude: Annotated[tuple[str, ...], shown("RULE...")] = ("default",)
    """default, paper, none, or any of: track-loss, rereading, text-edges, line-edges, not-words (these are the
    default), long-skips, outliers, rare, sentence-edges."""
    threshold: Literal["calibrated", "rate"] = "calibrated"
    """Predict a fixation above a calibrated 0.5 or, as in the paper, so as to match the development rate."""
    language: Annotated[str, shown("CODE")] = "en"
    """The language of the word frequencies. (default: en)"""
    json: bool = False
    """Print a list of rows, one for each predictor."""
    report: Annotated[Path | None, shown("FILE.html")] = None
    """Also write a page with the tables, rates by part of speech, and heatmaps."""
    condition: Annotated[str | None, shown("COLUMN")] = None
    """On that page, draw people's heatmaps for each value of this column."""
    seed: Annotated[int, shown("N")] = 0
    """Seeds the readings and the bootstrap. (default: 0)"""
    alpha: Annotated[float | None, shown("A")] = None
    """The price of reading, for a run that learned a range of them."""
    policy: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the run's own policy. No code is executed unless it is named."""
    task: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the run's own task."""
