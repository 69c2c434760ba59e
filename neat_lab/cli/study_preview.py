"""``evaluate.py study preview``."""

import shlex
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction

from neat_lab.cli.options import StimuliOptions, StudyOptions, env_arguments, shown
from neat_lab.cli.shell import resumable


@dataclass(frozen=True, kw_only=True)
class Options(StudyOptions, StimuliOptions):
    """Redo the paper's Study 2: train agents at people's fixation rate, and see what a preview of the question does."""

    task: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """qa, skim, or any task with the conditions preview and no-preview. (default: qa)"""
    env: Annotated[UseAppendAction[list[list[str]]], shown("KEY=VALUE")] = field(default_factory=list)
    """Any argument of gym.make, such as paragraphs=3."""
    data: Annotated[str | None, shown("NAME|PATH")] = None
    """builtin, cnn-dailymail, squad, a file or a folder. (default: builtin)"""
    modules: Annotated[Path | None, shown("PATH")] = None
    """Frozen networks from 'train.py modules'. (default: the shipped ones)"""
    stimuli: Annotated[Path | None, shown("PATH")] = None
    """Your texts for Figure 11: a table of text, question and perhaps answer and text_id."""
    text: Annotated[str | None, shown("TEXT_ID")] = None
    """The stimulus that is also drawn for print. (default: the first)"""
    fixation_rate: Annotated[float, shown("R")] = 0.42
    """The rate that the runs find their alpha for. (default: people's, 0.42)"""
    runs: Annotated[int | None, shown("N")] = None
    """How many seeds learn at that rate. (default: 24)"""
    frontier: Annotated[tuple[float, ...] | None, shown("R ...")] = None
    """The rates of Figure 10's further runs. (default: 0.1 0.15 0.2 0.3 0.5 0.6 0.7 0.8)"""
    steps: Annotated[int | None, shown("N")] = None
    """The words that each run learns from. (default: 30 million)"""
    texts: Annotated[int | None, shown("N")] = None
    """The validation texts for Table 5. (default: 100)"""
    policy: Annotated[str | None, shown("NAME|FILE.py:CLASS")] = None
    """As in train.py. (default: the paper's, logistic; with --task, that task's own)"""
    preset: Annotated[str | None, shown("NAME")] = None
    """'paper' trains as the paper does, which needs many more --steps. For skim, 'short' suits the default steps."""
    set: Annotated[UseAppendAction[list[list[str]]], shown("KEY=VALUE")] = field(default_factory=list)
    """Change REINFORCE's hyperparameters. An unknown key lists the known ones."""
    workers: Annotated[int | None, shown("N")] = None
    """The runs at a time on this machine. (default: one for each core)"""
    ray: Annotated[str | None, shown("ADDRESS")] = None
    """Train on this Ray cluster."""
    device: Annotated[str, shown("auto|cpu|cuda")] = "auto"
    """Where to train. (default: auto)"""


def main(options: Options, command: list[str]) -> None:
    """Run the study, or what is left of it."""
    from neat_env import InputError
    from neat_lab.studies.preview import FULL, QUICK, Plan, Size, run_study
    from neat_lab.studies.preview.pictures import read_questions

    how_to_read = options.stimuli_arguments()
    if not options.stimuli and (options.text or any(how_to_read.values())):
        raise InputError(
            "--text, --text-column, --sheet, --encoding and --per-line are about --stimuli: give those too"
        )
    sizes = {size.name: getattr(options, size.name) for size in fields(Size)}
    given_sizes = {name: value for name, value in sizes.items() if value is not None}
    plan = Plan(
        size=replace(QUICK if options.quick else FULL, **given_sizes),
        task=options.task,
        env=env_arguments(options.env),
        data=options.data,
        modules=options.modules,
        fixation_rate=options.fixation_rate,
        policy=options.policy,
        preset=options.preset,
        assignments=list(chain(*options.set)),
        stimuli=read_questions(options.stimuli, options.text, **how_to_read) if options.stimuli else [],
        seed=options.seed,
        quick=options.quick,
    )
    with resumable([word for word in command if word != "--overwrite"]):
        study = run_study(
            plan,
            options.folder("preview"),
            overwrite=options.overwrite,
            workers=options.workers,
            ray=options.ray,
            device=options.device,
            command=shlex.join(command),
        )
    print(study.markdown)
