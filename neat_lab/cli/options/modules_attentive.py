"""The options of ``train.py modules attentive``."""

from dataclasses import dataclass

from neat_lab.cli.options import modules


@dataclass(frozen=True)
class Options(modules.Options):
    """Pre-train the paper's own task module, the Attentive Reader (Eq. 7-9), at a fixation rate from 1.0 down to 0.6.

    It needs some hundred thousand questions, and hours on a CPU or minutes on a GPU. See docs/attentive-reader.md.
    """
