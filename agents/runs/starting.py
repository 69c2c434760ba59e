"""``agents.train``: from a user's arguments to a finished run. Commands and sweeps train through it too."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from agents.environment import Environment
from agents.learners import Agent
from agents.plugins import Code, is_users, shown_name
from agents.policies.causality import require_causal
from agents.policies.heuristics import random_reader
from agents.readings import rollout
from agents.runs.config import RunConfig
from agents.runs.folder import Origin, Run, hold_run
from agents.runs.loading import require_used
from agents.runs.request import Request
from agents.runs.training import learn
from agents.torch_setup import torch_set_up
from neat_env import InputError
from neat_env.io.outputs import check_overwrite, new_folder
from neat_env.io.progress import say

_FREE_ON_RESUME = ("steps", "seconds", "threads", "data", "name")
_PROBE_TEXTS, _PROBE_STEPS = 3, 24


def train(
    task: Code | None = None,
    agent: Code | None = None,
    policy: Code | None = None,
    *,
    env: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    preset: str | None = None,
    data: str | os.PathLike[str] | None = None,
    modules: str | os.PathLike[str] | None = None,
    condition: str | None = None,
    observe: Sequence[str] | None = None,
    alpha: float | None = None,
    fixation_rate: float | None = None,
    alpha_range: tuple[float, float] | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    name: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    command: str = "agents.train",
    on_start: Callable[[Run], None] | None = None,
) -> Run:
    """Train an agent, and return its run. Nothing is written until the arguments have proved good.

    Args:
        task: ``"qa"`` (the default), another task's name, a registered id, a ``Task`` class or ``"FILE.py:CLASS"``.
        agent: ``"reinforce"`` (the default), another name, an ``Agent`` class or ``"FILE.py:CLASS"``.
        policy: A name, a ``Policy`` class or ``"FILE.py:CLASS"``. By default the agent's own for the task.
        env: Any arguments of ``gym.make``, such as ``{"budget": 40}``. The run stores them with the env's id.
        settings: Hyperparameters, such as ``{"learning_rate": 0.01, "policy.cells": 32}``.
        preset: A named set of hyperparameters, such as ``"paper"``.
        data: The corpus: ``"builtin"`` (the default), another name, a file or a folder.
        modules: Frozen networks from ``train.py modules``, in place of the shipped ones.
        condition: One of the task's conditions, or ``"mixed"`` (the default).
        observe: More slices for the policy to see.
        alpha: The price of reading. By default the task's.
        fixation_rate: In place of ``alpha``: the share of words to read. The run finds the alpha that gives it.
        alpha_range: In place of ``alpha``: each episode draws one from this range, and the policy sees it.
        steps: Stop after this many steps. By default, about a minute's worth.
        seconds: Stop after this much training time.
        seed: The same seed gives the same run. By default 0.
        threads: The cores to train on, by default 1. REINFORCE samples a batch on each; others give them to PyTorch.
        device: ``"auto"`` (the default), ``"cpu"`` or ``"cuda"``.
        name: What tables and figures call the run. Give the seeds of one reader the same name.
        out: The run's folder. By default a new one under ``runs/``.
        resume: Go on with the run in ``out``. Other arguments may lengthen it, and must otherwise agree with it.
        overwrite: Replace the run in ``out``.
        command: What the run records as the command that made it.
        on_start: Called with the run once its folder is written, before it learns.

    Raises:
        InputError: For a bad argument, a folder that is in use, or a loss that is not finite.
    """
    request = Request.of(
        task=task,
        agent=agent,
        policy=policy,
        env=env,
        preset=preset,
        data=data,
        modules=modules,
        condition=condition,
        observe=observe,
        alpha=alpha,
        fixation_rate=fixation_rate,
        alpha_range=alpha_range,
        steps=steps,
        seconds=seconds,
        seed=seed,
        threads=threads,
        device=device,
        name=name,
    )
    assignments = [f"{key}={value}" for key, value in (settings or {}).items()]
    folder = None if out is None else Path(out).expanduser()
    if not resume:
        return _start(request, assignments, folder, overwrite, command, on_start)
    if folder is None or overwrite:
        raise InputError("`resume=True` needs the run's folder as `out`, and does not go with `overwrite=True`")
    Run.open(folder)  # a folder with no run is refused before it is made
    with hold_run(folder):
        run = _resumed(Run.open(folder), request, assignments)
        environment = run.environment(device=request.device)
        if environment.corpus.fingerprint != run.origin.corpus:
            raise InputError(f"{run.config.data} has changed since {run.folder} began")
        with torch_set_up(run.config.threads):
            learner = _make_agent(run.config, environment, run.code)
            run.write_config()
            return _learn(run, learner, on_start)


def _start(
    request: Request,
    assignments: Sequence[str],
    folder: Path | None,
    overwrite: bool,
    command: str,
    on_start: Callable[[Run], None] | None,
) -> Run:
    config = RunConfig(**request.fields).completed(assignments, request.code, request.modules)
    environment = config.make_environment(request.modules, request.code, request.device)
    origin = Origin.of(config, environment, request.code, command)
    if folder and overwrite and request.modules:
        check_overwrite(folder, [Path(request.modules)])
    with torch_set_up(config.threads):
        learner = _make_agent(config, environment, request.code)
        run = Run(folder or new_folder(shown_name(config.agent)), config, origin, request.code)
        with hold_run(run.folder) as has_run:
            if has_run and not overwrite:
                raise InputError(
                    f"{run.folder} already holds a result: choose another `out`, or add `resume=True` or "
                    "`overwrite=True`"
                )
            run.start(environment)
            return _learn(run, learner, on_start)


def _resumed(run: Run, request: Request, assignments: Sequence[str]) -> Run:
    """A request may lengthen a run, rename it, or say where its data now is, and must otherwise agree with it."""
    changes = dict(request.fields, env=run.config.env | request.fields.get("env", {}))
    if changes.keys() & {"steps", "seconds"}:
        changes = {"steps": None, "seconds": None} | changes
    _require_agreement(run, replace(run.config, **changes))
    run = run.with_code(request.code)
    require_used(request.code, [run])
    config = replace(run.config, **changes).completed(assignments, run.code, run.modules)
    _require_agreement(run, config)
    if request.modules and config.make_environment(request.modules, run.code).fingerprint != run.origin.modules:
        raise InputError(f"cannot resume with {request.modules}: {run.folder} was trained with other modules")
    return replace(run, config=config, origin=replace(run.origin, code=config.code_fingerprints(run.code)))


def _require_agreement(run: Run, config: RunConfig) -> None:
    """A setting that the run does not have is one that a later release added."""
    before, after = run.config.flat(), config.flat()
    for key in [*before, *config.env]:
        is_new_id = key == "env_id" and before[key] is None
        if key not in _FREE_ON_RESUME and not is_new_id and before.get(key) != after[key]:
            raise InputError(f"cannot resume with {key}={after[key]}: {run.folder} has {key}={before.get(key)}")


def _make_agent(config: RunConfig, environment: Environment, code: Sequence[Code]) -> Agent:
    torch.manual_seed(config.seed)
    learner = config.make_agent(environment, code)
    if is_users(config.policy):
        envs, rng = environment.make_vec(_PROBE_TEXTS), np.random.default_rng(0)
        seen = rollout(envs, random_reader(environment, 0.5), rng).observations[:_PROBE_STEPS]
        require_causal(learner.policy, seen)
    return learner


def _learn(run: Run, learner: Agent, on_start: Callable[[Run], None] | None) -> Run:
    say(f"Run folder: {run.folder}")
    if on_start:
        on_start(run)
    progress = learn(run, learner)
    say(f"Trained on {progress.words:,} words in {progress.seconds:.0f} s.\n")
    return run
