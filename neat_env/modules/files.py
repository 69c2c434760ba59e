"""The file in which any task's frozen networks are kept."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from neat_env.errors import InputError
from neat_env.io.storage import FileFormat

FILE_NAME = "modules.safetensors"
PRETRAINED = Path(__file__).parents[1] / "pretrained"

_FORMAT = FileFormat("modules", version=1)

T = TypeVar("T")


def write_modules(folder: Path, tree: Mapping[str, Any]) -> None:
    """Save a tree that names its ``architecture``."""
    _FORMAT.write(folder / FILE_NAME, tree)


def require_architecture(tree: Mapping[str, Any], *known: str) -> None:
    """Refuse modules that were made for another task."""
    if tree["architecture"] not in known:
        raise InputError(
            f"these are {tree['architecture']!r} modules, and this task takes {' or '.join(map(repr, known))} ones: "
            "choose the `task` that they were made for, or upgrade NEAT if it has none"
        )


def read_modules(path: str | os.PathLike[str], from_tree: Callable[[Mapping[str, Any]], T]) -> T:
    """Load modules from a file or its folder, once per process unless the file changes."""
    file = Path(path).expanduser().resolve()
    if file.is_dir():
        file /= FILE_NAME
    return _read(file, from_tree, file.stat().st_ctime_ns if file.exists() else 0)


@lru_cache(maxsize=8)
def _read(file: Path, from_tree: Callable[[Mapping[str, Any]], T], _changed_ns: int) -> T:
    return from_tree(_FORMAT.read(file))
