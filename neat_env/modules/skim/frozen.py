"""A pre-trained answerer, with its word pieces, as one file."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from neat_env.modules.english import learned_on_english
from neat_env.modules.files import PRETRAINED, read_modules, require_architecture, write_modules
from neat_env.modules.padding import Weights
from neat_env.modules.skim.folding import Folded, fold
from neat_env.modules.skim.pieces import Pieces
from neat_env.modules.skim.sizes import Sizes

SHIPPED = PRETRAINED / "skim"

_ARCHITECTURE = "skim"


@dataclass(frozen=True, eq=False)
class SkimModules:
    """The frozen network of the Skim task."""

    pieces: Pieces
    sizes: Sizes
    weights: Weights
    """The ``state_dict`` of a ``Network``."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies of an env share their modules, which nothing changes."""
        return self

    @cached_property
    def folded(self) -> Folded:
        """The weights as the compiled layers take them."""
        return fold(self.weights, self.sizes)

    @cached_property
    def is_english(self) -> bool:
        """Whether they learned on English."""
        return learned_on_english(self.pieces.spellings, -self.pieces.surprisals)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the pieces and weights. A policy is only good with the modules that it learned on."""
        arrays: list[np.ndarray] = [self.pieces.vectors, self.pieces.surprisals]
        arrays += [self.weights[name] for name in sorted(self.weights)]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]

    def to_tree(self) -> dict[str, Any]:
        """What a file holds of these modules."""
        return {
            "architecture": _ARCHITECTURE,
            "sizes": asdict(self.sizes),
            "pieces": self.pieces.to_tree(),
            "weights": self.weights,
        }

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> Self:
        """The inverse of ``to_tree``."""
        require_architecture(tree, _ARCHITECTURE)
        weights = {name: np.asarray(array) for name, array in tree["weights"].items()}
        return cls(Pieces.from_tree(tree["pieces"]), Sizes(**tree["sizes"]), weights)

    def save(self, folder: Path) -> None:
        """Write the file that ``load_modules`` reads."""
        write_modules(folder, self.to_tree())


def load_modules(path: str | os.PathLike[str] | None = None) -> SkimModules:
    """Load modules from a file or its folder; by default the shipped ones."""
    return read_modules(path or SHIPPED, SkimModules.from_tree)
