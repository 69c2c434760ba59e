"""Options that several commands share. ``--help`` is made from their docstrings."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from tyro.conf import UseAppendAction, arg

WRITTEN = "written"
"""Marks an option that names a file to write. The guard takes any other option that names a file for an input."""


def shown(metavar: str) -> object:
    """How ``--help`` writes an option's value."""
    return arg(metavar=metavar, help_behavior_hint="")


def split_assignments(groups: Sequence[Sequence[str]]) -> dict[str, str]:
    """The ``KEY=VALUE`` words of an option that may be repeated. Of two with one key, the later counts."""
    return dict(assignment_pairs(groups))


def assignment_pairs(groups: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """The same words, each as its key and value."""
    from neat_env import InputError

    pairs = []
    for word in (word for group in groups for word in group):
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"expected key=value, not {word!r}")
        pairs.append((key.strip().replace("-", "_"), value.strip()))
    return pairs


def folder_or_name(run: Path) -> Path | str:
    """What ``--run`` stands for: the path if there is such a thing, and otherwise perhaps a shipped run's name."""
    return run if run.exists() else str(run)


def env_arguments(groups: Sequence[Sequence[str]]) -> dict[str, Any]:
    """The words of ``--env`` as arguments of ``gym.make``."""
    from neat_env import InputError

    arguments: dict[str, Any] = {}
    for key, text in assignment_pairs(groups):
        if arguments.setdefault(key, env_value(key, text)) != env_value(key, text):
            raise InputError(f"--env gives {key} two values; a sweep tries several with --envs")
    return arguments


def env_value(key: str, text: str) -> Any:
    """A number, a list, true, false or none as Python has them, and anything else as text.

    >>> [env_value("key", text) for text in ("40", "0.5,9", "false", "None", "step")]
    [40, (0.5, 9), False, None, 'step']
    """
    if key in ("data", "modules"):  # a folder may be called 2024
        return text
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text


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
    """The cores to train on. (default: 1)"""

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
        return self.out or Path("studies", f"{name}-quick" if self.quick else name)


@dataclass(frozen=True, kw_only=True)
class StimuliOptions:
    """How to read the user's texts: the arguments of ``read_stimuli``."""

    text_column: Annotated[str | None, shown("NAME")] = None
    """The column of the stimuli that holds the texts. (default: text)"""
    sheet: Annotated[str | None, shown("NAME")] = None
    """The sheet of the stimuli's workbook, if several have texts."""
    encoding: Annotated[str | None, shown("NAME")] = None
    """Such as mac-roman or cp437. (default: UTF-8, UTF-16 or Windows-1252, or a known corpus's own)"""
    per_line: bool = False
    """Take each line of a plain file as a text of its own."""

    def stimuli_arguments(self) -> dict[str, Any]:
        """These options alone, without those of a subclass."""
        return {option.name: getattr(self, option.name) for option in fields(StimuliOptions)}


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(StimuliOptions):
    """How to read human data."""

    format: Annotated[str | None, shown("NAME")] = None
    """table, fixations, eyelink, eyelink-fixations, ibex, ucl, ucl-fixations, onestop, onestop-fixations,
    provo, provo-fixations, geco, dundee or natural-stories. (default: table, or the corpus that the folder holds)"""
    columns: Annotated[UseAppendAction[list[list[str]]], shown("FIELD=COLUMN")] = field(default_factory=list)
    """Your names for the fields, as in subject=participant text_id=item+condition word_number=position."""
    stimuli: Annotated[Path | None, shown("FILE")] = None
    """The texts, as predict takes them, which words are checked against. | marks regions."""
    areas: Annotated[Path | None, shown("FILE")] = None
    """The interest-area report that goes with a fixation report."""
    alignment: Annotated[Literal["corrected", "original", "as-is"] | None, shown("corrected|original|as-is")] = None
    """For Natural Stories, whose releases from before 2025-05-12 are off by one word."""
    drift_correction: Annotated[bool, shown("")] = True
    """Leave fixations on the words that the eye tracker gave them."""
    pooling: Annotated[bool, shown("")] = True
    """Keep short fixations as they are."""


@dataclass(frozen=True, kw_only=True)
class ScanpathOptions:
    """What the commands that simulate eye movements have."""

    lm: Annotated[str | None, shown("MODEL")] = None
    """What readers expect of each word: any model of surprisal, such as openai-community/gpt2. (default: the shipped
    reader)"""
    language: Annotated[str | None, shown("CODE")] = None
    """The language of the word frequencies, such as de. With no --lm, readers expect words by frequency alone."""
    run: Annotated[Path | None, shown("RUN")] = None
    """A Gaze run, in place of NEAT's shipped policy."""
    seed: Annotated[int, shown("N")] = 0
    """The same seed gives the same result. (default: 0)"""
