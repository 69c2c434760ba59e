"""The options of ``evaluate.py study memorize``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional

from neat_lab.cli.options import StudyOptions, shown
from neat_lab.cli.options.measures import ReadingOptions


@dataclass(frozen=True, kw_only=True)
class Options(StudyOptions, ReadingOptions):
    """Redo the paper's Study 1: a Memorize run against people's fixations and reading times."""

    path: Annotated[Positional[Path], shown("PATH")]
    """The UCL corpus's folder, or any English data that evaluate.py human reads."""
    run: Annotated[Path | None, shown("RUN")] = None
    """The run to test. (default: the shipped Memorize policy)"""
    exclude: Annotated[tuple[str, ...], shown("RULE...")] = ("default",)
    """As in evaluate.py human."""
