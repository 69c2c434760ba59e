"""The two commands. Options are parsed before anything heavy is imported, so that ``--help`` is quick."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import tyro

from neat_lab.cli.options import EvaluateOptions, ModulesOptions, TrainOptions
from neat_lab.cli.shell import program


def train(arguments: Sequence[str] | None = None) -> None:
    """``python train.py``, or ``neat-train``."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["modules"]:
        _run(ModulesOptions, "modules", [*program("train"), "modules"], arguments[1:])
    else:
        _run(TrainOptions, "training", program("train"), arguments)


def evaluate(arguments: Sequence[str] | None = None) -> None:
    """``python evaluate.py``, or ``neat-evaluate``."""
    _run(EvaluateOptions, "evaluation", program("evaluate"), list(sys.argv[1:] if arguments is None else arguments))


def _run(options_class: Any, module: str, name: list[str], arguments: list[str]) -> None:
    """Parse the options, and hand them to the ``main`` of a module in this package."""
    options = tyro.cli(options_class, prog=" ".join(name), args=arguments, config=(tyro.conf.FlagCreatePairsOff,))
    from neat_env import InputError

    try:
        import_module(f"{__name__}.{module}").main(options, [*name, *arguments])
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
