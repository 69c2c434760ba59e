"""Building a vocabulary, with word vectors that are trained here or that the user brings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.utils import open as open_compressed
from numpy.typing import NDArray

from neat_env.errors import InputError
from neat_env.text.corpus import Corpus
from neat_env.text.vocabulary import ENTITY_ID, SPECIAL_WORDS, Vocabulary

_MIN_COUNT = 3


@dataclass(frozen=True)
class _Texts:
    """Each distinct text as a list of words. gensim walks through it once an epoch."""

    corpora: Sequence[Corpus]

    def __iter__(self) -> Iterator[list[str]]:
        for corpus in self.corpora:
            types = np.array([*corpus.types, SPECIAL_WORDS[ENTITY_ID]], object)
            for start, stop in np.unique(corpus.text_ranges, axis=0):
                yield types[np.maximum(corpus.tokens[start:stop], -1)].tolist()


def train_vocabulary(corpora: Sequence[Corpus], size: int, dimensions: int, epochs: int, seed: int) -> Vocabulary:
    """The commonest words, with word2vec vectors. One worker trains them, so that they repeat."""
    counts = _count(corpora)
    words = _commonest(counts, size)
    model = Word2Vec(vector_size=dimensions, sg=1, min_count=1, sample=1e-4, workers=1, seed=seed)
    model.build_vocab_from_freq({word: counts[word] for word in words})
    model.train(_Texts(corpora), total_words=counts.total(), epochs=epochs)
    return _vocabulary(words, model.wv[words], counts, seed)


def read_vocabulary(corpora: Sequence[Corpus], size: int, file: Path, seed: int) -> Vocabulary:
    """The commonest words that have a vector in a GloVe or word2vec file (text, or binary if named ``.bin``)."""
    vectors = _read_vectors(file)
    spellings = {word.lower(): word for word in reversed(vectors.index_to_key) if word}  # the commonest one wins
    counts = _count(corpora)
    words = _commonest(Counter({word: count for word, count in counts.items() if word in spellings}), size)
    found = vectors[[spellings[word] for word in words]]
    if not np.isfinite(found).all():
        raise InputError(f"{file} holds a vector that is not finite")
    return _vocabulary(words, found, counts, seed)


def _read_vectors(file: Path) -> KeyedVectors:
    path = str(file.resolve())
    try:
        with open_compressed(path, "rb") as stream:
            has_header = [field.isdigit() for field in stream.readline(1000).split()] == [True, True]
        return KeyedVectors.load_word2vec_format(path, binary=".bin" in file.suffixes, no_header=not has_header)
    except (OSError, ValueError, EOFError, TypeError, IndexError) as error:
        raise InputError(f"cannot read {file} as GloVe or word2vec vectors: {error}") from None


def _count(corpora: Sequence[Corpus]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in _Texts(corpora):
        counts.update(text)
    return counts


def _commonest(counts: Counter[str], size: int) -> list[str]:
    words = [word for word, count in counts.most_common() if count >= _MIN_COUNT and word not in SPECIAL_WORDS]
    if len(words) < 2:
        raise InputError(f"too few words for a vocabulary: a word must occur {_MIN_COUNT} times, and have a vector")
    return words[:size]


def _vocabulary(words: list[str], vectors: NDArray[np.float32], counts: Mapping[str, int], seed: int) -> Vocabulary:
    """Centre the vectors, so that unrelated words have a cosine near 0, and give the special words random ones."""
    vectors = _unit(vectors)
    special = np.random.default_rng(seed).standard_normal((len(SPECIAL_WORDS), vectors.shape[1]), np.float32)
    log_counts = np.log([counts[words[-1]]] * len(SPECIAL_WORDS) + [counts[word] for word in words])
    return Vocabulary(
        words=(*SPECIAL_WORDS, *words),
        vectors=_unit(np.vstack([special, vectors - vectors.mean(0)])).astype(np.float16).astype(np.float32),
        frequencies=((log_counts - log_counts.min()) / max(np.ptp(log_counts), 1) - 0.5).astype(np.float32),
    )


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
