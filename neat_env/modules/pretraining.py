"""Pre-training the reader and the task module under random skipping (section 7.3)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch

from neat_env.modules.architecture import Sizes
from neat_env.modules.batches import Encoder, make_batch
from neat_env.modules.frozen import Modules
from neat_env.modules.learning import learn, read_checkpoint
from neat_env.modules.network import Batch, Network
from neat_env.modules.skipping import random_fixations
from neat_env.modules.vectors import train_vocabulary
from neat_env.progress import say
from neat_env.settings import require_positive
from neat_env.text.corpus import Corpus
from neat_env.text.vocabulary import Vocabulary

_POOL_BATCHES = 32
"""This many batches are drawn together and sorted by words read, so that little of each is padding."""


@dataclass(frozen=True)
class Pretraining(Sizes):
    """The hyperparameters of pre-training, and the layer sizes."""

    epochs: float = 6
    """Passes over the training questions."""
    batch_size: int = 32
    learning_rate: float = 4e-3
    """AdamW's, at its peak; it falls to zero over the last 70% of training."""
    vocabulary: int = 20_000
    """The most words to keep."""
    dimensions: int = 64
    """The size of trained word vectors."""
    vector_epochs: int = 4
    """word2vec's passes over the texts."""

    def __post_init__(self) -> None:
        """Refuse values that cannot work."""
        require_positive(self, *(field.name for field in fields(self)))


def pretrain(
    corpora: Sequence[Corpus], settings: Pretraining, seed: int, checkpoint: Path, vocabulary: Vocabulary | None = None
) -> Modules:
    """Train modules on the corpora's questions, going on from ``checkpoint`` if it exists.

    Without a ``vocabulary``, word vectors are trained first.
    """
    sizes = Sizes(**{field.name: getattr(settings, field.name) for field in fields(Sizes)})
    if saved := read_checkpoint(checkpoint):
        vocabulary = Modules.from_tree(saved["modules"]).vocabulary
    elif vocabulary is None:
        say("Training word vectors.")
        vocabulary = train_vocabulary(corpora, settings.vocabulary, settings.dimensions, settings.vector_epochs, seed)
    torch.manual_seed(seed)
    network = Network(vocabulary, sizes)
    modules = Modules(vocabulary, sizes, {name: weight.numpy() for name, weight in network.state_dict().items()})
    encoders = [Encoder(corpus, vocabulary) for corpus in corpora]
    order = _shuffled_epochs(corpora, settings.epochs, seed)

    def losses_from(done: int) -> Iterator[tuple[int, torch.Tensor]]:
        pool = order[done : done + _POOL_BATCHES * settings.batch_size]
        for batch in _batches(encoders, pool, vocabulary, settings.batch_size, np.random.default_rng([seed, done])):
            yield len(batch.answers), network(batch)[0].mean()

    learn(network, losses_from, len(order), settings.learning_rate, checkpoint, modules.to_tree)
    return modules  # its arrays are views of the network's weights


def _shuffled_epochs(corpora: Sequence[Corpus], epochs: float, seed: int) -> np.ndarray:
    """``[n, 2]``: the corpus and the example, in the order in which they are learned."""
    pairs = np.array([(which, index) for which, corpus in enumerate(corpora) for index in range(len(corpus))])
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(pairs) for _ in range(math.ceil(epochs))])[: math.ceil(epochs * len(pairs))]


def _batches(
    encoders: Sequence[Encoder], pool: np.ndarray, vocabulary: Vocabulary, size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    examples = [encoders[which][index] for which, index in pool]
    readings = [(example, random_fixations(example, vocabulary.frequencies, rng)) for example in examples]
    readings.sort(key=lambda reading: reading[1].sum())
    for start in rng.permutation(range(0, len(readings), size)):
        yield make_batch(readings[start : start + size])
