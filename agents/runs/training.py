"""The training loop, which is the same for every agent."""

import math
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch

from agents.learners import Agent, Report
from agents.runs.board import Board
from agents.runs.config import RunConfig
from agents.runs.cores import Update, updates_on
from agents.runs.folder import TENSORBOARD, Progress, Run
from agents.runs.search import RateSearch
from neat_env import InputError
from neat_env.envs.prices import Multiplier
from neat_env.io.progress import progress_bar, say

_CHECKPOINT_SECONDS = 2


def learn(run: Run, agent: Agent) -> Progress:
    """Update an agent from the run's checkpoint, if any, until its steps or seconds are used up."""
    progress = replace(run.restore(agent), finished=False)
    progress = replace(progress, search=_search(run.config, agent, progress))
    run.note_training_texts(agent.environment)
    run.save(agent, progress)
    start, first_weights = progress, [weights.clone() for weights in agent.policy.parameters()]
    saved = time.monotonic()
    with (
        updates_on(run.config.threads, agent) as update,  # it forks, so it comes before the others start threads
        closing(Board(run.folder / TENSORBOARD, agent, progress)) as board,
        progress_bar("Training", 1) as show,
    ):
        while (done := _fraction_done(run.config, progress)) < 1 and not agent.finished:
            report, progress = _update(agent, update, run.config.seed, progress)
            if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                run.save(agent, progress)
                saved = time.monotonic()
            board.add(report, progress, done)
            show(done, board.status)
        if progress.search and agent.environment.movement.reads_or_skips:
            progress = replace(progress, search=progress.search.trimmed(agent.environment, agent.policy))
        progress = replace(progress, finished=True)
        run.save(agent, progress)
        board.finish(progress)
        show(1, board.status)
    is_unchanged = all(map(torch.equal, first_weights, agent.policy.parameters()))
    if first_weights and is_unchanged and progress.words > start.words:
        say(f"No weight changed in these {progress.words - start.words:,} words. The agent may need more to begin.")
    return progress


def _search(config: RunConfig, agent: Agent, progress: Progress) -> RateSearch | None:
    """The search to go on with, if any. A finished run's shift does not hold for further learning."""
    if progress.search:
        return replace(progress.search, shift=0.0, unshifted_rate=None)
    if config.searches and config.fixation_rate:
        return RateSearch.start(config.fixation_rate, agent.environment.task.default_alpha, agent.search_gain)
    return None


def _update(agent: Agent, update: Update, seed: int, progress: Progress) -> tuple[Report, Progress]:
    """One update, at the search's alpha if there is one."""
    rng = np.random.default_rng([seed, progress.updates])
    torch.manual_seed(int(rng.integers(2**63)))
    search, price = progress.search, agent.environment.alpha
    if search and isinstance(price, Multiplier):
        price.value = search.alpha
    start = time.monotonic()
    report = update(rng)
    seconds = progress.seconds + time.monotonic() - start
    _check(agent, report, progress)
    if search:
        report = replace(report, scalars={**report.scalars, "search/alpha": search.alpha})
        search = search.after(report)
    return report, Progress(progress.updates + 1, progress.words + report.words, seconds, search=search)


def _fraction_done(config: RunConfig, progress: Progress) -> float:
    return max(progress.words / (config.steps or math.inf), progress.seconds / (config.seconds or math.inf))


def _check(agent: Agent, report: Report, progress: Progress) -> None:
    """Stop before anything that is not finite can replace the checkpoint."""
    broken = [tag for tag, value in report.scalars.items() if not math.isfinite(value)]
    if not np.isfinite(report.episodes.reward).all():
        broken.insert(0, "the reward")
    if not all(weights.isfinite().all() for weights in agent.policy.parameters()):
        broken.append("a weight of the policy")
    if broken:
        raise InputError(
            f"{broken[0]} is not finite after {progress.words + report.words:,} words, so the run stopped "
            "and kept its last checkpoint. A lower learning_rate may help"
        )
    if report.words < 1:
        raise InputError("the agent's update reported no words, so the run would never end")
