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
    json: bool = False
    """Print a list of rows, one for each run and baseline in each condition."""
    episodes: Annotated[Path | None, shown("FILE.csv")] = None
    """Also write a row for each episode."""
    limit: Annotated[int | None, shown("N")] = None
    """Use only this many examples, spread over the split."""
    seed: Annotated[int, shown("N")] = 0
    """Seeds the readings. (default: 0)"""
    policy: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the runs' own policies. No code is executed unless it is named."""
    task: Annotated[UseAppendAction[list[str]], shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the runs' own tasks."""
