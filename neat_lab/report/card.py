"""The card that goes with a set of frozen modules: their data, command and scores."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from agents.environment import Environment
from agents.evaluation.episodes import read_examples
from agents.policies.heuristics import Random
from neat_env import InputError
from neat_env.modules.frozen import load_modules
from neat_env.modules.pretraining import Pretraining
from neat_env.tasks.qa import QATask
from neat_lab.report.tables import markdown_table

_RATES = (1, 0.6, 0.3)
_TITLES = {"pointer": "Frozen reader and pointer", "attentive": "Frozen Attentive Reader"}


def modules_card(folder: Path, corpora: Sequence[str], settings: Pretraining, command: str) -> str:
    """Score the modules in ``folder`` on each corpus's validation split, and describe them in Markdown."""
    modules = load_modules(folder)
    header = ["data", "training questions", "validation questions", "guess", "read all"]
    header += [f"random, rate {rate}" for rate in _RATES[1:]]
    table = markdown_table(header, [_scores(folder, data) for data in corpora])
    return (
        f"# {_TITLES[modules.architecture]}\n\n"
        f"Fingerprint `{modules.fingerprint}`: {len(modules.vocabulary.words):,} fixed word vectors, and "
        f"{sum(weights.size for weights in modules.weights.values()):,} weights trained under random skipping.\n\n"
        f"```sh\n{command}\n```\n\n"
        f"Settings: {', '.join(f'`{key}={value}`' for key, value in asdict(settings).items())}.\n\n"
        f"## Accuracy on validation questions\n\n{table}\n"
    )


def _scores(folder: Path, data: str) -> list[str]:
    training = Environment(QATask, data=data, modules=str(folder))
    environment = training.on("validation")
    try:
        examples = np.arange(len(environment.corpus))
    except InputError:  # too small a corpus to have the split
        return [data, f"{len(training.corpus):,}", "0", *[""] * (1 + len(_RATES))]
    readings = (read_examples(environment, Random(environment.layout, rate), examples, "preview") for rate in _RATES)
    successes = [QATask(folder).guess(environment.corpus), *(episodes.is_success for episodes in readings)]
    return [data, f"{len(training.corpus):,}", f"{len(examples):,}", *(f"{s.mean():.3f}" for s in successes)]
