"""The options of ``train.py``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction

from neat_lab.cli.options import OutputOptions, shown


@dataclass(frozen=True)
class Options(OutputOptions):
    """Train an agent to choose which words to read.

    Other commands, each with its own --help: train.py sweep, train.py modules
    """

    agent: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """reinforce, ppo, a2c, dqn or recurrent-ppo; or a heuristic: random, frequency, length, entities, first-words,
    overlap or entities-overlap. (default: reinforce)"""
    policy: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """trace, mlp, logistic (Eq. 6), attention (Eq. 1) or gru. (default: trace; attention for memorize)"""
    task: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """What the text is read for: qa or memorize. (default: qa)"""
    preset: Annotated[str | None, shown("NAME")] = None
    """'paper' trains reinforce as the paper does; for memorize, 'human' trains it as the shipped policy was."""
    data: Annotated[str | None, shown("NAME|PATH")] = None
    """builtin, cnn-dailymail, a file or a folder. (default: builtin)"""
    modules: Annotated[Path | None, shown("PATH")] = None
    """Frozen networks from 'train.py modules'. (default: the shipped ones)"""
    condition: Annotated[str | None, shown("NAME")] = None
    """preview, no-preview or mixed. (default: mixed)"""
    observe: Annotated[UseAppendAction[list[list[str]]], shown("SLICE")] = field(default_factory=list)
    """More for the policy to see: token_id, question, question_ids, reader_state."""
    alpha: Annotated[float | None, shown("A")] = None
    """In nats, the price of reading a whole text (default: 2.25) or, for memorize, one word (default: 8)."""
    fixation_rate: Annotated[float | None, shown("R")] = None
    """The fraction of words to read, in place of --alpha: the run finds the alpha that gives it."""
    alpha_range: Annotated[tuple[float, float] | None, shown("LOW HIGH")] = None
    """In place of --alpha: each text draws an alpha, which the policy sees, so that it learns a whole frontier."""
    steps: Annotated[int | None, shown("N")] = None
    """Stop after this many words. (default: about a minute's worth)"""
    seconds: Annotated[float | None, shown("S")] = None
    """Stop after this much training time."""
    device: Annotated[str, shown("auto|cpu|cuda")] = "auto"
    """Where to compute. auto takes a GPU only for networks large enough to gain by it. (default: auto)"""
