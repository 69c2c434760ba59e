"""``train.py modules``: pre-train the frozen networks, and write them with a card."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from neat_env import InputError
from neat_env.modules.frozen import FILE_NAME
from neat_env.modules.pretraining import Pretraining, pretrain
from neat_env.modules.vectors import read_vocabulary
from neat_env.progress import say
from neat_env.settings import parse_assignments, settings_of
from neat_env.storage import claim_folder, write_atomically
from neat_env.tasks.qa import named_answers
from neat_env.text.sources import load_corpus
from neat_lab.cli.options import ModulesOptions
from neat_lab.cli.shell import new_folder, program, resumable
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.report.card import modules_card

_RECIPE, _CHECKPOINT, _CARD = "recipe.json", "checkpoint.safetensors", "README.md"


def main(options: ModulesOptions, command: list[str]) -> None:
    """Pre-train, then print the card."""
    set_up_torch(1 if options.threads is None else options.threads)
    names = [name for group in options.data for name in group] or ["builtin"]
    settings = Pretraining(**parse_assignments(options.assignments, settings_of(Pretraining)))
    seed = options.seed or 0
    if seed not in range(2**32):
        raise InputError(f"the seed must be from 0 to 2**32 - 1, not {seed}")
    corpora = [named_answers(load_corpus(name, "train")) for name in names]
    vocabulary = read_vocabulary(corpora, settings.vocabulary, options.vectors, seed) if options.vectors else None
    recipe = {"data": [corpus.fingerprint for corpus in corpora], "seed": seed, **asdict(settings)}
    recipe["vectors"] = options.vectors.name if options.vectors else None
    folder = _resumed(options, recipe) if options.resume else _started(options, recipe)

    again = [word for word in command if word not in ("--overwrite", "--resume")]
    with resumable([*again, *([] if options.out else ["--out", str(folder)]), "--resume"]):
        pretrain(corpora, settings, seed, folder / _CHECKPOINT, vocabulary).save(folder)
    card = modules_card(folder, names, settings, shlex.join(again))
    write_atomically(folder / _CARD, card.encode())
    print(card, flush=True)
    training = [*program("train"), "--agent", "reinforce", "--modules", str(folder), "--data", names[0]]
    say(f"Next:\n  {shlex.join(training)}")


def _started(options: ModulesOptions, recipe: dict[str, Any]) -> Path:
    folder = options.out or new_folder("modules")
    if claim_folder(folder, _RECIPE, "vector_epochs", options.overwrite):
        for name in (_CHECKPOINT, FILE_NAME, _CARD):
            (folder / name).unlink(missing_ok=True)
    write_atomically(folder / _RECIPE, _as_bytes(recipe))
    return folder


def _resumed(options: ModulesOptions, recipe: dict[str, Any]) -> Path:
    if options.out is None or not (options.out / _RECIPE).is_file():
        raise InputError("--resume needs --out to name the folder of an earlier 'train.py modules'")
    if (options.out / _RECIPE).read_bytes() != _as_bytes(recipe):
        raise InputError(
            f"cannot resume: the data, vectors, seed or settings differ from those in {options.out / _RECIPE}"
        )
    return options.out


def _as_bytes(recipe: dict[str, Any]) -> bytes:
    return (json.dumps(recipe, indent=2) + "\n").encode()
