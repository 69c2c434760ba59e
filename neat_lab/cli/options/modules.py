"""The options of ``train.py modules``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction

from neat_lab.cli.options import OutputOptions, shown


@dataclass(frozen=True)
class Options(OutputOptions):
    """Pre-train the reader and the task module under random skipping.

    Other models, each with its own --help: train.py modules attentive, memorize, ngram, pcfg
    """

    data: Annotated[UseAppendAction[list[list[str]]], shown("NAME|PATH ...")] = field(default_factory=list)
    """One or more corpora: builtin, cnn-dailymail, files or folders. (default: builtin)"""
    vectors: Annotated[Path | None, shown("FILE")] = None
    """GloVe or word2vec vectors: text, or binary if named .bin. (default: train word2vec on the data)"""
    device: Annotated[str, shown("NAME")] = "auto"
    """auto, cpu, cuda or cuda:N. Only on a CPU does a seed give the very same weights. (default: auto)"""
