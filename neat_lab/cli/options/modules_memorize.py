"""The options of ``train.py modules memorize``."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from tyro.conf import UseAppendAction

from neat_lab.cli.options import OutputOptions, shown


@dataclass(frozen=True)
class Options(OutputOptions):
    """Pre-train the Memorize task's reader and decoder under random skipping."""

    data: Annotated[UseAppendAction[list[list[str]]], shown("NAME|PATH ...")] = field(default_factory=list)
    """One or more corpora: builtin, cnn-dailymail, files or folders. (default: builtin)"""
    preset: Annotated[Literal["paper"] | None, shown("NAME")] = None
    """'paper' has the architecture and sizes of section 5.1.1."""
    device: Annotated[str, shown("auto|cpu|cuda")] = "auto"
    """auto takes a GPU if there is one. (default: auto)"""
