"""``evaluate.py study memorize PATH``."""

import pandas as pd

from agents.runs.folder import CHECKPOINT, Run
from neat_lab.cli.measures import open_corpus
from neat_lab.cli.options.study_memorize import Options
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.prediction.predictor import SHIPPED
from neat_lab.studies.memorize import run_study
from neat_lab.studies.study import Study, digest


def main(options: Options, command: list[str]) -> None:
    """Run the study, or what is left of it."""
    set_up_torch()
    corpus, run = open_corpus(options.path, options), Run.open(options.run or SHIPPED / "memorize")
    contents = {
        "readings": pd.util.hash_pandas_object(corpus.readings, index=False).to_numpy().tobytes(),
        "run": (run.folder / CHECKPOINT).read_bytes(),
    }
    recipe = {name: digest(content) for name, content in contents.items()}
    recipe |= {name: str(getattr(options, name)) for name in ("exclude", "seed", "quick")}
    study = Study("Study 1: reading to memorize", options.folder("memorize"), recipe, options.overwrite)
    name = options.path.resolve().name
    run_study(
        study,
        corpus,
        "UCL" if name.lower() == "ucl" else name,
        run.folder,
        options.exclude,
        options.seed,
        options.quick,
    )
