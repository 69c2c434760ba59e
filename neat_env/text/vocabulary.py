"""The words that a set of networks knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from neat_env.text.tokens import BLANK

SPECIAL_WORDS = ("<unknown word>", "<any entity>", BLANK)
UNKNOWN_ID, ENTITY_ID, BLANK_ID = range(len(SPECIAL_WORDS))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words with their vectors and frequencies, starting with ``SPECIAL_WORDS``."""

    words: tuple[str, ...]
    vectors: NDArray[np.float32]
    """``[V, D]``, each of unit length."""
    frequencies: NDArray[np.float32]
    """``[V]``: log frequency, scaled to [-0.5, 0.5]. The special words count as the rarest."""

    def lookup(self, types: Iterable[str]) -> NDArray[np.int32]:
        """The id of each word; see ``word_ids`` for a corpus's tokens."""
        index = self._index
        return np.array([index.get(word, UNKNOWN_ID) for word in types], np.int32)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}


def word_ids(tokens: NDArray[np.int32], type_ids: NDArray[np.int32]) -> NDArray[np.int32]:
    """Vocabulary ids of a corpus's tokens, given the ``lookup`` of its types. All entities share one id."""
    return np.where(tokens < 0, ENTITY_ID, type_ids.take(tokens, mode="clip"))
