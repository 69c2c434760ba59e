"""``evaluate.py study preview``."""

import shlex
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from agents.runs.config import RunConfig
from neat_env import InputError
from neat_env.text.sources import canonical_name
from neat_lab.cli.options.study_preview import Options
from neat_lab.cli.shell import resumable
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.studies.preview import run_study
from neat_lab.studies.preview.pictures import read_stimuli
from neat_lab.studies.study import Study
from neat_lab.sweeps.grid import grid
from neat_lab.sweeps.sweep import sweep

MAX_TEXTS = 1000

_FULL = {"runs": 24, "frontier": (0.1, 0.15, 0.2, 0.3, 0.5, 0.6, 0.7, 0.8), "steps": 30_000_000, "texts": 100}
_QUICK = {"runs": 2, "frontier": (0.2,), "steps": 600_000, "texts": 10}


def main(options: Options, command: list[str]) -> None:
    """Train the runs that are missing, and analyse them. Nothing is written until the options have proved good."""
    size: dict[str, Any] = _QUICK if options.quick else _FULL
    size = {name: usual if getattr(options, name) is None else getattr(options, name) for name, usual in size.items()}
    if size["runs"] < 2 or not 2 <= size["texts"] <= MAX_TEXTS:
        raise InputError(f"--runs must be at least 2, and --texts from 2 to {MAX_TEXTS:,}")
    if options.text and not options.stimuli:
        raise InputError("--text names one of the --stimuli, so give those too")
    stimuli = read_stimuli(options.stimuli, options.text) if options.stimuli else []

    data, rate = canonical_name(options.data), options.fixation_rate
    base = RunConfig(policy=options.policy, preset=options.preset, data=data, seed=options.seed, steps=size["steps"])
    assignments = [assignment for group in options.set for assignment in group]
    modules = str(options.modules.resolve()) if options.modules else None
    runs = partial(grid, base, assignments=assignments, modules=modules)
    configs = runs(rates=[rate], seeds=range(base.seed, base.seed + size["runs"]))
    configs |= runs(rates=[rate, *size["frontier"]])
    first = next(iter(configs.values()))
    environment = first.make_environment(modules, ())
    corpus = environment.on("validation").corpus

    recipe = {"config": asdict(replace(first, data=corpus.fingerprint)), "modules": environment.fingerprint}
    recipe |= {name: size[name] for name in ("runs", "texts")}
    study = Study("Study 2: reading with a preview", options.folder("preview"), recipe, options.overwrite)
    set_up_torch()
    with resumable([word for word in command if word != "--overwrite"]):
        outcome = sweep(
            configs,
            study.steps / "runs",
            modules=modules,
            workers=options.workers,
            ray=options.ray,
            device=options.device,
            command=shlex.join(command),
        )
        outcome.require_all()
        run_study(study, outcome.results, rate, Path(data).name, size["texts"], stimuli, options.seed, options.quick)
