"""The options of ``evaluate.py RUN...``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction

from neat_lab.cli.options import shown


@dataclass(frozen=True)
class Options:
    """Compare runs on unseen text, beside reading everything, skipping at random and guessing.

    Other commands, each with its own --help: evaluate.py predict, surprisal, human, measures, fit, study
    """

    runs: Annotated[Positional[list[Path]], shown("RUN...")]
    """Run folders, or folders that hold some."""
    data: Annotated[str | None, shown("NAME|PATH")] = None
    """Another corpus than each run's own. One with no splits is used whole."""
    split: Literal["validation", "test"] = "validation"
    """Keep the test split for the end."""
    alpha: Annotated[list[float], shown("A ...")] = field(default_factory=list)
    """The alphas for runs that were trained with --alpha-range. (default: seven, over each one's range)"""
    json: bool = False
    """Print a list of rows, one for each run and baseline in each condition."""
    episodes: Annotated[Path | None, shown("FILE.csv")] = None
    """Also write a row for each episode."""
    latex: Annotated[Path | None, shown("FILE.tex")] = None
    """Also write the agents' accuracy, fixation rate and reward as a LaTeX table."""
    report: Annotated[Path | None, shown("FILE.html")] = None
    """Also write a page: the frontier, learning curves, coloured texts and the tables. Its figures go beside it."""
    examples: Annotated[list[int], shown("N ...")] = field(default_factory=list)
    """The examples that the page colours. (default: two of ordinary length)"""
    limit: Annotated[int | None, shown("N")] = None
    """Use only this many examples, spread over the split."""
    seed: Annotated[int, shown("N")] = 0
    """Seeds the readings. (default: 0)"""
    device: Annotated[str, shown("auto|cpu|cuda")] = "auto"
    """Where to compute. auto takes a GPU only for networks large enough to gain by it. (default: auto)"""
    policy: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the runs' own policies. No code is executed unless it is named."""
    task: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the runs' own tasks."""
