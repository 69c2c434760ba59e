"""The options of ``train.py modules ngram``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction

from neat_lab.cli.options import shown


@dataclass(frozen=True)
class Options:
    """Estimate an interpolated modified Kneser-Ney model, for evaluate.py surprisal --model DIR."""

    data: Annotated[UseAppendAction[list[list[str]]], shown("NAME|PATH ...")] = field(default_factory=list)
    """One or more corpora: builtin, cnn-dailymail, files or folders. (default: builtin)"""
    split: Annotated[str | None, shown("NAME")] = None
    """train, validation, test or all. (default: train if the corpus has its own splits, else all)"""
    order: Annotated[int | None, shown("N")] = None
    """From 1 to 5. (default: 5)"""
    lowercase: bool = False
    """Ignore letter case, here and in the texts that the model scores."""
    arpa: Annotated[bool, shown("")] = True
    """Leave out ngram.arpa, which other programs read and which takes three times the model's room."""
    from_arpa: Annotated[Path | None, shown("FILE")] = None
    """Estimate nothing, but save this ARPA file's model in the form that opens quickly."""
    out: Annotated[Path | None, shown("DIR")] = None
    """The folder for the result; by default a new one under runs/."""
    overwrite: bool = False
    """Replace the result in --out."""
