"""A pre-trained reader and decoder, with their lexicon and design, as one file."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from neat_env.modules.english import learned_on_english
from neat_env.modules.files import PRETRAINED, read_modules, require_architecture, write_modules
from neat_env.modules.memorize.design import Design
from neat_env.modules.memorize.lexicon import Lexicon
from neat_env.modules.memorize.network import MemorizeNetwork

SHIPPED = PRETRAINED / "memorize"

_ARCHITECTURE = "memorize"
_HASHED_DESIGN = (
    "Design(cells={cells}, dimensions={dimensions}, vocabulary={vocabulary}, decoder='{decoder}', "
    "spelling={spelling}, parafovea={parafovea}, first_letters={first_letters}, reach={reach}, acuity={acuity}, "
    "lm_weight={lm_weight}, word_weight={word_weight}, letter_weight={letter_weight})"
)
"""The text that the fingerprint hashes. Stored runs hold that hash, so this stays as it is whatever is renamed."""


@dataclass(frozen=True, eq=False)
class MemorizeModules:
    """The frozen networks of the Memorize task."""

    lexicon: Lexicon
    design: Design
    weights: Mapping[str, np.ndarray]
    """The ``state_dict`` of a ``MemorizeNetwork``."""
    _networks: dict[torch.device, MemorizeNetwork] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, lexicon: Lexicon, design: Design, network: MemorizeNetwork, dtype: type = np.float16) -> Self:
        """Freeze a network. Half precision halves the file, and changes a word's surprisal by under 0.01 bits."""
        design = Design(**{field.name: getattr(design, field.name) for field in fields(Design)})
        weights = {name: tensor.cpu().numpy().astype(dtype) for name, tensor in network.state_dict().items()}
        return cls(lexicon, design, weights)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies of an env share their modules, which nothing changes."""
        return self

    @property
    def is_english(self) -> bool:
        """Whether they learned on English."""
        return learned_on_english(self.lexicon.forms, self.lexicon.frequencies)

    def network(self, device: torch.device) -> MemorizeNetwork:
        """The networks, ready to compute on a device."""
        if device not in self._networks:
            with torch.random.fork_rng([]):  # loading must not shift the user's random numbers
                network = MemorizeNetwork(self.design, len(self.lexicon))
            network.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
            self._networks[device] = network.requires_grad_(False).eval().to(device)
        return self._networks[device]

    @cached_property
    def unit_embeddings(self) -> np.ndarray:
        """``[ids, dimensions]``: the reader's word vectors, each of length 1."""
        vectors = self.weights["reader.embeddings.weight"].astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the design and the weights."""
        arrays = (self.weights[name].tobytes() for name in sorted(self.weights))
        design = _HASHED_DESIGN.format(**asdict(self.design))
        return hashlib.sha256(b"".join([design.encode(), *arrays])).hexdigest()[:16]

    def to_tree(self) -> dict[str, Any]:
        """What a file holds of these modules."""
        return {
            "architecture": _ARCHITECTURE,
            "design": asdict(self.design),
            "forms": "\n".join(self.lexicon.forms),
            "frequencies": self.lexicon.frequencies,
            "spellings": self.lexicon.spellings,
            "weights": self.weights,
        }

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> Self:
        """The inverse of ``to_tree``."""
        require_architecture(tree, _ARCHITECTURE)
        lexicon = Lexicon(tuple(tree["forms"].split("\n")), tree["frequencies"], tree["spellings"])
        return cls(lexicon, Design(**tree["design"]), tree["weights"])

    def save(self, folder: Path) -> None:
        """Write the file that ``load_modules`` reads."""
        write_modules(folder, self.to_tree())


def load_modules(path: str | os.PathLike[str] | None = None) -> MemorizeModules:
    """Load modules from a file or its folder; by default the shipped ones."""
    return read_modules(path or SHIPPED, MemorizeModules.from_tree)
