"""The commands' options, a module for each. ``--help`` is made from their docstrings, so they import little."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction, arg


def shown(metavar: str) -> object:
    """How ``--help`` writes an option's value."""
    return arg(metavar=metavar, help_behavior_hint="")


@dataclass(frozen=True)
class OutputOptions:
    """What every command that trains something has."""

    out: Annotated[Path | None, shown("DIR")] = None
    """The folder for the result; by default a new one under runs/."""
    resume: bool = False
    """Go on from the checkpoint in --out."""
    overwrite: bool = False
    """Replace the result in --out."""
    seed: Annotated[int | None, shown("N")] = None
    """The same seed gives the same result. (default: 0)"""
    set: Annotated[UseAppendAction[list[list[str]]], shown("KEY=VALUE")] = field(default_factory=list)
    """Change hyperparameters. An unknown key lists the known ones."""
    threads: Annotated[int | None, shown("N")] = None
    """PyTorch's threads. (default: 1)"""

    @property
    def assignments(self) -> list[str]:
        """Every ``key=value``, however many times ``--set`` was given."""
        return [assignment for group in self.set for assignment in group]


@dataclass(frozen=True)
class StudyOptions:
    """What every study has."""

    out: Annotated[Path | None, shown("DIR")] = None
    """The folder for tables, figures and work in progress. The same command resumes it. (default: studies/NAME)"""
    overwrite: bool = False
    """Start again, rather than resume."""
    quick: bool = False
    """Run a small form, which shows that everything works but tests no claim well."""
    seed: Annotated[int, shown("N")] = 0
    """The same seed gives the same result. (default: 0)"""

    def folder(self, name: str) -> Path:
        """Where the study of this name goes."""
        return self.out or Path("studies", name + "-quick" * self.quick)
