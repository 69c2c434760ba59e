"""``evaluate.py RUN...``."""

import json
from collections.abc import Sequence
from pathlib import Path

from agents.evaluation.results import evaluate
from agents.runs.folder import CONFIG, Run
from neat_env import InputError
from neat_lab.cli.options.evaluation import Options
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.report.comparison import comparison_rows, comparison_text, write_episodes


def main(options: Options, command: list[str]) -> None:
    """Print the comparison."""
    if options.seed < 0 or (options.limit is not None and options.limit < 1):
        raise InputError("--seed must be zero or more, and --limit at least 1")
    if options.episodes and not options.episodes.parent.is_dir():
        raise InputError(f"no folder {options.episodes.parent} to write {options.episodes.name} in")
    set_up_torch()
    code = options.policy + options.task
    results = evaluate(_open_runs(options.runs), options.data, options.split, options.limit, options.seed, code)
    print(json.dumps(comparison_rows(results), indent=2) if options.json else comparison_text(results))
    if options.episodes:
        write_episodes(results, options.episodes)


def _open_runs(paths: Sequence[Path]) -> list[Run]:
    """Each run once, whether it is named itself or lies in a folder that is."""
    if not paths:
        raise InputError("name at least one run folder")
    folders: dict[Path, Path] = {}
    for path in paths:
        inside = [] if (path / CONFIG).exists() else [file.parent for file in sorted(path.glob(f"*/{CONFIG}"))]
        folders |= {folder.resolve(): folder for folder in inside or [path]}
    return [Run.open(folder) for folder in folders.values()]
