"""The options of ``train.py sweep``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from neat_lab.cli.options import shown, training


@dataclass(frozen=True)
class Options(training.Options):
    """Train every agent at every alpha with every seed, on the local cores or on Ray.

    The other options are train.py's, and go to each agent that takes them. The same command does only what is missing.
    """

    out: Annotated[Path | None, shown("DIR")] = None
    """The folder for the runs. (default: one under runs/ that is named for the options which the runs share)"""
    resume: bool = False
    """Changes nothing: a sweep always resumes."""
    overwrite: bool = False
    """Train the runs anew, even those that are finished."""
    agents: Annotated[list[str], shown("NAME|FILE.py:CLASS ...")] = field(default_factory=list)
    """Several in place of --agent."""
    alphas: Annotated[list[float], shown("A ...")] = field(default_factory=list)
    """Several in place of --alpha."""
    fixation_rates: Annotated[list[float], shown("R ...")] = field(default_factory=list)
    """Several in place of --fixation-rate."""
    seeds: Annotated[list[int], shown("N ...")] = field(default_factory=list)
    """Several in place of --seed: the seeds themselves, not their number."""
    workers: Annotated[int | None, shown("N")] = None
    """The runs at a time on this machine. (default: one for each core)"""
    ray: Annotated[str | None, shown("ADDRESS")] = None
    """Train on this Ray cluster: HOST:PORT, ray://HOST:PORT or auto."""
    json: bool = False
    """Print the rows of 'evaluate.py --json' in place of the table."""
