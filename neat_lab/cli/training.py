"""``train.py``."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tyro.conf import UseAppendAction

from neat_lab.cli.options import OutputOptions, env_arguments, shown, split_assignments
from neat_lab.cli.shell import program, resumable

if TYPE_CHECKING:
    from agents import Run

_AS_GIVEN = (
    *("preset", "condition", "alpha", "alpha_range", "fixation_rate", "seed", "steps", "seconds", "threads"),
    *("agent", "policy", "task", "data", "modules", "device", "name"),
)


@dataclass(frozen=True)
class Options(OutputOptions):
    """Train an agent to choose which words to read.

    Other commands, each with its own --help: train.py sweep, train.py modules
    """

    agent: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """reinforce, ppo, a2c, dqn or recurrent-ppo; or a heuristic: random, frequency, length, entities, first-words,
    overlap or entities-overlap; or window, Skim's best rule. (default: reinforce)"""
    policy: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """trace, mlp, logistic (Eq. 6), attention (Eq. 1), gru, gated or deep. (default: the task's own)"""
    task: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """What the text is read for: qa, memorize, skim, gaze, or a registered id such as NEAT/QA-v0. (default: qa)"""
    preset: Annotated[str | None, shown("NAME")] = None
    """'paper' trains reinforce as the paper does; for memorize, 'human' trains it as the shipped policy was;
    for skim, 'short' takes a third of the words."""
    data: Annotated[str | None, shown("NAME|PATH")] = None
    """builtin, cnn-dailymail, squad, a file or a folder. (default: builtin)"""
    modules: Annotated[Path | None, shown("PATH")] = None
    """Frozen networks from 'train.py modules'. (default: the shipped ones)"""
    condition: Annotated[str | None, shown("NAME")] = None
    """preview, no-preview or mixed. (default: mixed)"""
    observe: Annotated[UseAppendAction[list[list[str]]], shown("SLICE")] = field(default_factory=list)
    """More for the policy to see: token_id, question, question_ids, reader_state."""
    alpha: Annotated[float | None, shown("A")] = None
    """In nats, the price of reading a whole text (default: 2.25, or 3 for skim), one word for memorize (8), or one
    second for gaze (3)."""
    fixation_rate: Annotated[float | None, shown("R")] = None
    """The fraction of words to read, in place of --alpha: the run finds the alpha that gives it."""
    alpha_range: Annotated[tuple[float, float] | None, shown("LOW HIGH")] = None
    """In place of --alpha: each text draws an alpha, which the policy sees, so that it learns a whole frontier."""
    steps: Annotated[int | None, shown("N")] = None
    """Stop after this many words. (default: about a minute's worth; three for skim and gaze)"""
    seconds: Annotated[float | None, shown("S")] = None
    """Stop after this much training time."""
    device: Annotated[str | None, shown("auto|cpu|cuda")] = None
    """Where to compute. auto takes a GPU only for networks large enough to gain by it. (default: auto)"""
    env: Annotated[UseAppendAction[list[list[str]]], shown("KEY=VALUE")] = field(default_factory=list)
    """Any argument of gym.make, such as budget=40, max_words=200 or cost_at=step."""
    name: Annotated[str | None, shown("NAME")] = None
    """What tables and figures call the run. Give the seeds of one reader the same name."""

    def arguments(self) -> dict[str, Any]:
        """Those of ``agents.train`` that say what to learn."""
        arguments = {name: getattr(self, name) for name in _AS_GIVEN}
        arguments["observe"] = [name for group in self.observe for item in group for name in item.split(",")] or None
        arguments["env"] = env_arguments(self.env)
        return arguments


def main(options: Options, command: list[str]) -> None:
    """Train, then show a short table and the next commands."""
    import agents
    from neat_env.io.progress import say

    with ExitStack() as stack:

        def advise_if_stopped(run: "Run") -> None:
            code = code_flags(options, ("agent", "policy", "task"))
            stack.enter_context(resumable([*program("train"), "--out", str(run.folder), "--resume", *code]))

        run = agents.train(
            **options.arguments(),
            settings=split_assignments(options.set),
            out=options.out,
            resume=options.resume,
            overwrite=options.overwrite,
            command=shlex.join(command),
            on_start=advise_if_stopped,
        )
    _show(run, options)
    evaluation = [*program("evaluate"), str(run.folder), *code_flags(options, ("policy", "task"))]
    say(f"\nNext:\n  {shlex.join(evaluation)}\n  {shlex.join(['tensorboard', '--logdir', str(run.folder)])}")


def code_flags(options: Options, kinds: Sequence[str]) -> list[str]:
    """Those of some options that name the user's own classes, as words of a command."""
    from agents.plugins import is_code

    return [word for kind in kinds if is_code(getattr(options, kind)) for word in (f"--{kind}", getattr(options, kind))]


def _show(run: "Run", options: Options) -> None:
    from agents.evaluation.results import score_quickly
    from neat_lab.report.comparison import comparison_text

    if search := run.progress().search:
        print(f"{search.summary()}\n", flush=True)
    if results := score_quickly(run, options.device, run.config.alpha_range or ()):
        print(comparison_text(results, intervals=False), flush=True)
