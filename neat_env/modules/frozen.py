"""Opening the QA task's frozen networks, as the ``Answerer`` that their file names."""

import os
from collections.abc import Mapping
from typing import Any

from neat_env.modules.answerer import Answerer
from neat_env.modules.attentive.answerer import AttentiveAnswerer
from neat_env.modules.files import PRETRAINED, read_modules, require_architecture
from neat_env.modules.pointer.answerer import PointerAnswerer

SHIPPED = PRETRAINED / "qa"

_ANSWERERS: dict[str, type[Answerer]] = {kind.architecture: kind for kind in (PointerAnswerer, AttentiveAnswerer)}


def load_modules(path: str | os.PathLike[str] | None = None) -> Answerer:
    """Load modules from a file or its folder; by default the shipped ones."""
    return read_modules(path or SHIPPED, answerer_from_tree)


def answerer_from_tree(tree: Mapping[str, Any]) -> Answerer:
    """The inverse of any answerer's ``to_tree``."""
    require_architecture(tree, *_ANSWERERS)
    return _ANSWERERS[tree["architecture"]].from_tree(tree)
