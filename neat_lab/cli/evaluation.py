"""``evaluate.py RUN...``."""

import json
from collections.abc import Sequence
from pathlib import Path

from agents.evaluation.results import evaluate
from agents.runs.folder import CONFIG, Run
from neat_env import InputError
from neat_env.progress import say
from neat_env.storage import write_atomically
from neat_lab.cli.options.evaluation import Options
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.report.comparison import comparison_rows, comparison_text, write_episodes
from neat_lab.report.page import check_destination
from neat_lab.report.points import frontier_points, points_table
from neat_lab.report.runs_page import write_report
from neat_lab.stats.tables import format_table
from neat_lab.sweeps.folder import has_begun


def main(options: Options, command: list[str]) -> None:
    """Print the comparison."""
    if options.seed < 0 or (options.limit is not None and options.limit < 1):
        raise InputError("--seed must be zero or more, and --limit at least 1")
    if options.examples and not options.report:
        raise InputError("--examples chooses the texts on the page, so it needs --report; for fewer texts, use --limit")
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes a page, so its name must end in .html, unlike {options.report}")
    for file in (options.episodes, options.latex, options.report):
        check_destination(file)
    set_up_torch()
    code = options.policy + options.task
    runs = open_runs(options.runs)
    results = evaluate(
        runs, options.data, options.split, options.limit, options.seed, code, options.alpha, options.device
    )
    print(json.dumps(comparison_rows(results), indent=2) if options.json else comparison_text(results))
    if options.episodes:
        write_episodes(results, options.episodes)
    if options.latex:
        write_atomically(options.latex, (format_table(points_table(frontier_points(results)), "latex") + "\n").encode())
    if options.report:
        write_report(results, options.report, code, options.examples, options.seed)
        say(f"The page, with its figures beside it: {options.report}")


def open_runs(paths: Sequence[Path]) -> list[Run]:
    """Each run once, whether it is named itself or lies in a folder that is."""
    if not paths:
        raise InputError("name at least one run folder")
    folders: dict[Path, Path] = {}
    for path in paths:
        inside = [] if (path / CONFIG).exists() else [file.parent for file in sorted(path.glob(f"*/{CONFIG}"))]
        begun = [folder for folder in inside if has_begun(folder)]
        if begun and len(begun) < len(inside):
            say(f"Left out, as they have learned nothing yet: {', '.join(str(f) for f in inside if f not in begun)}")
        folders |= {folder.resolve(): folder for folder in begun or inside or [path]}
    return [Run.open(folder) for folder in folders.values()]
