"""What TensorBoard shows of a whole sweep: its frontier, and a row of the HParams table for each run."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from torch.utils.tensorboard import SummaryWriter

from agents.evaluation.results import Result
from agents.plugins import shown_name
from agents.runs.folder import TENSORBOARD
from neat_lab.report.comparison import run_options
from neat_lab.report.frontier import frontier_figure
from neat_lab.report.points import Point

_MEASURES = {"reward": "reward", "accuracy": "is_success", "fixation_rate": "fixation_rate", "task_loss": "task_loss"}
_ALWAYS = ("agent", "alpha", "seed")


def write_board(folder: Path, points: Sequence[Point]) -> None:
    """Replace the sweep's own log. The table has the hyperparameters in which the runs differ."""
    shutil.rmtree(folder / TENSORBOARD, ignore_errors=True)
    with SummaryWriter(str(folder / TENSORBOARD)) as writer:
        writer.add_figure("frontier", frontier_figure(points))
    rows: dict[str, list[Result]] = {}
    values = {}
    for point in points:
        for run, result in zip(point.runs, point.results, strict=True):
            name = run.folder.name + f"-at{result.setting.alpha:g}" * bool(run.config.alpha_range)
            rows.setdefault(name, []).append(result)
            own = shown_name(run.config.agent), result.setting.alpha, run.config.seed
            values[name] = dict(zip(_ALWAYS, own, strict=True)) | run_options(run.config)
    keys = {key for row in values.values() for key in row}
    varied = {key for key in keys if len({row[key] for row in values.values() if key in row}) > 1} | {*_ALWAYS}
    for name, results in rows.items():
        shown = {key: value for key, value in values[name].items() if key in varied and value not in (None, "")}
        with SummaryWriter(str(folder / TENSORBOARD / name)) as writer:
            writer.file_writer.add_summary(hparams_pb(shown, trial_id=name))
            for result in results:
                for tag, column in _MEASURES.items():
                    if not np.isnan(mean := getattr(result.episodes, column).mean()):
                        writer.add_scalar(f"validation/{result.condition}/{tag}", mean)
