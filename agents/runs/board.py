"""What a run writes to TensorBoard. Every agent gets the same tags, with words as the step."""

from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from agents.learners import Agent, Report, joined
from agents.runs.folder import Progress
from agents.runs.pictures import Pictures

_LOG_WORDS = 250_000
_LOG_SECONDS = 10
_PICTURES, _PICTURE_SECONDS = 4, 2
"""Pictures are drawn so many times in a run, but take a while, so they come no oftener than every so many seconds."""
_MEASURES = {"reward": "reward", "accuracy": "is_success", "fixation_rate": "fixation_rate"}


class Board:
    """Averages reports over some words, so that curves are equally smooth whatever an agent's batch."""

    def __init__(self, folder: Path, agent: Agent, start: Progress) -> None:
        """Open the log. What an interrupted run logged after its last checkpoint is hidden."""
        self._writer = SummaryWriter(str(folder), purge_step=start.words + 1 if start.words else None, flush_secs=5)
        self._pictures = Pictures(agent.environment, agent.policy)
        self._metrics = agent.environment.task.tradeoff or ()
        self._reports: list[Report] = []
        self._logged = start
        self._drawn, self._drawn_at = 0, start.seconds
        self.status = ""
        """The latest figures, in a line."""

    def add(self, report: Report, progress: Progress, done: float) -> None:
        """Take in an update, after which the fraction ``done`` of the run is over."""
        self._reports.append(report)
        if progress.words - self._logged.words >= _LOG_WORDS or progress.seconds - self._logged.seconds >= _LOG_SECONDS:
            self._log(progress)
        if int(done * _PICTURES) > self._drawn and progress.seconds - self._drawn_at >= _PICTURE_SECONDS:
            self._drawn, self._drawn_at = int(done * _PICTURES), progress.seconds
            self._draw(progress)

    def finish(self, progress: Progress) -> None:
        """Log what is left, and the last pictures."""
        if self._reports:
            self._log(progress)
        self._draw(progress)

    def close(self) -> None:
        """Flush the log."""
        self._writer.close()

    def _log(self, progress: Progress) -> None:
        report = joined(self._reports)
        scalars, episodes = dict(report.scalars), report.episodes
        speed = (progress.words - self._logged.words) / max(progress.seconds - self._logged.seconds, 1e-9)
        scalars |= {"time/words_per_second": speed, "time/seconds": progress.seconds}
        if len(episodes):
            scalars["loss/task"] = episodes.task_loss.mean()
            groups = {name: episodes[episodes.condition == name] for name in np.unique(episodes.condition)}
            for name, group in {"all": episodes, **groups}.items():
                scalars |= {f"{name}/{tag}": getattr(group, column).mean() for tag, column in _MEASURES.items()}
            scalars |= {
                f"all/{name}": values.mean() for name, values in episodes.metrics.items() if name in self._metrics
            }
            self._pictures.note(groups)
            self.status = (
                f"reward {scalars['all/reward']:.2f}, rate {scalars['all/fixation_rate']:.2f}, {speed:,.0f} words/s"
            )
            if "search/alpha" in scalars:
                self.status += f", alpha {scalars['search/alpha']:.2f}"
        for tag, value in scalars.items():
            if not np.isnan(value):
                self._writer.add_scalar(tag, value, progress.words)
        self._reports, self._logged = [], progress

    def _draw(self, progress: Progress) -> None:
        for tag, image in self._pictures.draw().items():
            self._writer.add_image(tag, image, progress.words, dataformats="HWC")
