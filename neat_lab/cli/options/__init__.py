"""The commands' options. ``--help`` is made from these docstrings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction, arg


def _shown(metavar: str) -> object:
    return arg(metavar=metavar, help_behavior_hint="")


@dataclass(frozen=True)
class _OutputOptions:
    out: Annotated[Path | None, _shown("DIR")] = None
    """The folder for the result; by default a new one under runs/."""
    resume: bool = False
    """Go on from the checkpoint in --out."""
    overwrite: bool = False
    """Replace the result in --out."""
    seed: Annotated[int | None, _shown("N")] = None
    """The same seed gives the same result. (default: 0)"""
    set: Annotated[UseAppendAction[list[list[str]]], _shown("KEY=VALUE")] = field(default_factory=list)
    """Change hyperparameters. An unknown key lists the known ones."""
    threads: Annotated[int | None, _shown("N")] = None
    """PyTorch's threads. (default: 1)"""

    @property
    def assignments(self) -> list[str]:
        """Every ``key=value``, however many times ``--set`` was given."""
        return [assignment for group in self.set for assignment in group]


@dataclass(frozen=True)
class TrainOptions(_OutputOptions):
    """Train an agent to choose which words to read.

    To pre-train the frozen networks instead, see: train.py modules --help
    """

    agent: Annotated[str | None, _shown("NAME|FILE.py:CLASS")] = None
    """reinforce, ppo, a2c, dqn or recurrent-ppo; or a heuristic: random, frequency, length, entities, first-words,
    overlap or entities-overlap. (default: reinforce)"""
    policy: Annotated[str | None, _shown("NAME|FILE.py:CLASS")] = None
    """trace, mlp, logistic (Eq. 6) or gru. (default: trace)"""
    task: Annotated[str | None, _shown("NAME|FILE.py:CLASS")] = None
    """What the text is read for. (default: qa)"""
    preset: Annotated[str | None, _shown("NAME")] = None
    """'paper' trains reinforce as the paper does."""
    data: Annotated[str | None, _shown("NAME|PATH")] = None
    """builtin, cnn-dailymail, a file or a folder. (default: builtin)"""
    modules: Annotated[Path | None, _shown("PATH")] = None
    """Frozen networks from 'train.py modules'. (default: the shipped ones)"""
    condition: Annotated[str | None, _shown("NAME")] = None
    """preview, no-preview or mixed. (default: mixed)"""
    observe: Annotated[UseAppendAction[list[list[str]]], _shown("SLICE")] = field(default_factory=list)
    """More for the policy to see: token_id, question, question_ids, reader_state."""
    alpha: Annotated[float | None, _shown("A")] = None
    """The price of reading a whole text, in nats. (default: 2.25)"""
    fixation_rate: Annotated[float | None, _shown("R")] = None
    """The fraction of words that a heuristic reads. (default: the one with the best reward)"""
    steps: Annotated[int | None, _shown("N")] = None
    """Stop after this many words. (default: about a minute's worth)"""
    seconds: Annotated[float | None, _shown("S")] = None
    """Stop after this much training time."""


@dataclass(frozen=True)
class ModulesOptions(_OutputOptions):
    """Pre-train the reader and the task module under random skipping."""

    data: Annotated[UseAppendAction[list[list[str]]], _shown("NAME|PATH ...")] = field(default_factory=list)
    """One or more corpora: builtin, cnn-dailymail, files or folders. (default: builtin)"""
    vectors: Annotated[Path | None, _shown("FILE")] = None
    """GloVe or word2vec vectors: text, or binary if named .bin. (default: train word2vec on the data)"""


@dataclass(frozen=True)
class EvaluateOptions:
    """Compare runs on unseen text, beside reading everything, skipping at random and guessing."""

    runs: Annotated[Positional[list[Path]], _shown("RUN...")]
    """Run folders, or folders that hold some."""
    data: Annotated[str | None, _shown("NAME|PATH")] = None
    """Another corpus than each run's own. One with no splits is used whole."""
    split: Literal["validation", "test"] = "validation"
    """Keep the test split for the end."""
    json: bool = False
    """Print a list of rows, one for each run and baseline in each condition."""
    episodes: Annotated[Path | None, _shown("FILE.csv")] = None
    """Also write a row for each episode."""
    limit: Annotated[int | None, _shown("N")] = None
    """Use only this many examples, spread over the split."""
    seed: Annotated[int, _shown("N")] = 0
    """Seeds the readings. (default: 0)"""
    policy: Annotated[UseAppendAction[list[str]], _shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the runs' own policies. No code is executed unless it is named."""
    task: Annotated[UseAppendAction[list[str]], _shown("FILE.py:CLASS")] = field(default_factory=list)
    """The code of the runs' own tasks."""
