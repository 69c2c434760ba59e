"""The options of ``train.py modules pcfg``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import Suppress, UseAppendAction

from neat_lab.cli.options import OutputOptions, shown


@dataclass(frozen=True)
class Options(OutputOptions):
    """Induce a probabilistic grammar from Penn-style trees, for evaluate.py surprisal --model DIR."""

    data: Annotated[UseAppendAction[list[list[Path]]], shown("PATH ...")] = field(default_factory=list)
    """Files of trees, or folders of .mrg or .ptb files. What a folder names heldout, dev or test is held out."""
    heldout: Annotated[UseAppendAction[list[list[Path]]], shown("PATH ...")] = field(default_factory=list)
    """Trees to measure perplexity on. They are never trained on, even if they lie in a folder of --data."""
    fine: bool = False
    """Split the labels into latent kinds, which predicts better and parses more slowly."""
    resume: Suppress[bool] = False
    threads: Suppress[int | None] = None
