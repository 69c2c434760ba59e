"""Writing a model in the ARPA format, as KenLM and SRILM read it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from neat_lab.surprisal.ngram.trie import Trie

_LINES_AT_ONCE = 200_000


def arpa_bytes(trie: Trie) -> Iterator[bytes]:
    """The file, a part at a time. Each number has the digits that give back its float32."""
    present = ~np.isnan(trie.log10_probability[: trie.sizes[0]])
    sizes = [present.sum(), *trie.sizes[1:]]
    yield ("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))).encode()
    vocabulary, edges = pa.array(trie.vocabulary, pa.string()), np.cumsum([0, *trie.sizes])
    for order in range(1, len(edges)):
        yield f"\n\\{order}-grams:\n".encode()
        for start in range(edges[order - 1], edges[order], _LINES_AT_ONCE):
            nodes = np.arange(start, min(start + _LINES_AT_ONCE, edges[order]), dtype=np.int32)
            yield _lines(trie, vocabulary, nodes[present[nodes]] if order == 1 else nodes, order)
    yield b"\n\\end\\\n"


def _lines(trie: Trie, vocabulary: pa.Array, nodes: np.ndarray, order: int) -> bytes:
    path = [nodes]
    for _ in range(1, order):
        path.insert(0, np.searchsorted(trie.children, path[0], side="right").astype(np.int32) - 1)
    ngrams = pc.binary_join_element_wise(*(vocabulary.take(trie.last_token[step]) for step in path), " ")
    fields = [pa.array(trie.log10_probability[nodes]).cast(pa.string()), ngrams]
    if order < len(trie.sizes):
        fields.append(pa.array(trie.log10_backoff[nodes]).cast(pa.string()))
    lines = pc.binary_join_element_wise(*fields, "\t")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer().to_pybytes() + b"\n"
