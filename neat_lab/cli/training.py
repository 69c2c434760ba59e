"""``train.py``: from options to a finished run."""

import shlex
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

import torch

from agents.evaluation.results import evaluate
from agents.plugins import AGENTS, POLICIES, TASKS, shown_name
from agents.runs.config import RunConfig
from agents.runs.folder import Run
from agents.runs.training import train
from neat_env import InputError
from neat_env.progress import say
from neat_env.text.sources import canonical_name
from neat_lab.cli.options.training import Options
from neat_lab.cli.shell import new_folder, program, resumable
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.report.comparison import comparison_text

_REGISTRIES = {"agent": AGENTS, "policy": POLICIES, "task": TASKS}
_PLAIN = ("preset", "condition", "alpha", "alpha_range", "fixation_rate", "seed", "steps", "seconds", "threads")


def main(options: Options, command: list[str]) -> None:
    """Train, then show a short table and the next commands. Nothing is written until the options have proved good."""
    own = {kind: name for kind in _REGISTRIES if ".py:" in (name := getattr(options, kind) or "")}
    code = list(own.values())
    if options.resume:
        run = _resumed(options, code)
        config, environment = run.config, run.environment(code, device=options.device)
        if environment.corpus.fingerprint != run.origin.corpus:
            raise InputError(f"{config.data} has changed since {run.folder} began")
    else:
        modules = str(options.modules) if options.modules else None
        config = RunConfig(**given_config(options)).completed(options.assignments, code, modules)
        environment = config.make_environment(modules, code, options.device)
    set_up_torch(config.threads)
    torch.manual_seed(config.seed)
    agent = config.make_agent(environment, code)
    if options.resume:
        run.write_config()
    else:
        folder = options.out or new_folder(shown_name(config.agent))
        run = Run.create(folder, config, environment, shlex.join(command), options.overwrite)

    say(f"Run folder: {run.folder}")
    flags = {kind: [f"--{kind}", name] for kind, name in own.items()}
    with resumable([*program("train"), "--out", str(run.folder), "--resume", *chain(*flags.values())]):
        progress = train(run, agent)
    say(f"Trained on {progress.words:,} words in {progress.seconds:.0f} s.\n")
    if progress.search:
        print(f"{progress.search.summary()}\n", flush=True)
    try:
        results = evaluate(
            [run],
            limit=environment.task.quick_sample,
            code=code,
            alphas=config.alpha_range or (),
            device=options.device,
        )
        print(comparison_text(results, intervals=False), flush=True)
    except InputError as error:
        say(f"The run is saved, but was not evaluated: {error}")
    evaluation = [*program("evaluate"), str(run.folder), *flags.get("policy", []), *flags.get("task", [])]
    say(f"\nNext:\n  {shlex.join(evaluation)}\n  {shlex.join(['tensorboard', '--logdir', str(run.folder)])}")


def given_config(options: Options) -> dict[str, Any]:
    """The fields of a ``RunConfig`` that the user gave."""
    given = {name: getattr(options, name) for name in _PLAIN}
    given |= {
        kind: registry.stored_name(name) for kind, registry in _REGISTRIES.items() if (name := getattr(options, kind))
    }
    given["data"] = None if options.data is None else canonical_name(options.data)
    given["observe"] = tuple(name for group in options.observe for item in group for name in item.split(",")) or None
    return {name: value for name, value in given.items() if value is not None}


def _resumed(options: Options, code: list[str]) -> Run:
    """The run in ``--out``. Options may lengthen it, or say where its data now is, and must otherwise agree with it."""
    if options.out is None or options.overwrite:
        raise InputError("--resume needs the run's folder as --out, and does not go with --overwrite")
    run, given = Run.open(options.out), given_config(options)
    if given.keys() & {"steps", "seconds"}:
        given = {"steps": None, "seconds": None} | given
    config = replace(run.config, **given).completed(options.assignments, code)
    before, after = (asdict(c) | c.settings for c in (run.config, config))
    for key in before:
        if key not in ("steps", "seconds", "threads", "data", "settings") and before[key] != after[key]:
            raise InputError(f"cannot resume with {key}={after[key]}: {run.folder} has {key}={before[key]}")
    if options.modules and config.make_environment(str(options.modules), code).fingerprint != run.origin.modules:
        raise InputError(f"cannot resume with {options.modules}: {run.folder} was trained with other modules")
    return replace(run, config=config)
