"""Rearranging trained weights for scoring.

The weights are frozen, so whatever is linear in a word or a gap is worked out once, as a table.
An LSTM's step then starts from a sum of table rows instead of a matrix product.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neat_env.text.vocabulary import SPECIAL_WORDS, Vocabulary

Floats = NDArray[np.float32]

READER, AHEAD, BACK = range(3)
"""The order of the three LSTMs that run over the text."""


class Folded(NamedTuple):
    """The network's weights. ``G`` is four gates of ``H`` cells, and a matrix's last row may be its bias."""

    vectors: Floats  # [V, D], zero for the special words, which are like no other
    lexical: Floats  # [V, L]
    word_gates: Floats  # [3, V, G]
    gap_gates: Floats  # [3, gaps, G]
    recurrent: Floats  # [3, H, G]
    question_input: Floats  # [2, L + 2, G]
    offset_gates: Floats  # [2, offsets, G]
    question_recurrent: Floats  # [2, H, G]
    match: Floats  # [2H + 1, 2M]
    match_gates: Floats  # [2, M, G]
    query: Floats  # [2H + 1, U]
    mention: Floats  # [3H, U]
    entity: Floats  # [U + 2 + 1, U]
    unseen: Floats  # [2H + 3 + 1, U]
    outputs: Floats  # [3, U + 1]: attention, entity, unseen
    cells: tuple[int, ...]  # H zeros: a tuple's length is part of its type, so loops over it are compiled unrolled


def fold(vocabulary: Vocabulary, weights: Mapping[str, Floats]) -> Folded:
    """Fold the ``state_dict`` of a ``Network``."""

    def affine(layer: str) -> Floats:
        return np.vstack([weights[f"{layer}.weight"].T, weights[f"{layer}.bias"]])

    cells = weights["reader.weight_hh_l0"].shape[1]
    halve = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), cells)  # sigmoid(x) = (1 + tanh(x / 2)) / 2

    def gates(lstms: list[str], part: str, rows: slice) -> Floats:
        return np.stack([weights[f"{lstm}.weight_{part}_l0"].T[rows] * halve for lstm in lstms])

    def biases(lstms: list[str]) -> Floats:
        return np.stack([(weights[f"{n}.bias_ih_l0"] + weights[f"{n}.bias_hh_l0"]) * halve for n in lstms])[:, None]

    inputs = 4 * np.column_stack([vocabulary.vectors, vocabulary.frequencies])
    lexical = np.tanh(inputs @ weights["lexical.weight"].T + weights["lexical.bias"])
    vectors = vocabulary.vectors.copy()
    vectors[: len(SPECIAL_WORDS)] = 0
    text, question = ["reader", "context.ahead", "context.back"], ["question.ahead", "question.back"]
    word, after_gap = lexical.shape[1], lexical.shape[1] + weights["gap.weight"].shape[1]
    query = affine("query")
    query[-1] += weights["mention.bias"]
    tables = {
        "vectors": vectors,
        "lexical": lexical,
        "word_gates": lexical @ gates(text, "ih", np.s_[:word]),
        "gap_gates": weights["gap.weight"] @ gates(text, "ih", np.s_[word:after_gap]) + biases(text),
        "recurrent": gates(text, "hh", np.s_[:]),
        "question_input": np.hstack([gates(question, "ih", np.s_[:word]), gates(question, "ih", np.s_[-2:])]),
        "offset_gates": weights["offset.weight"] @ gates(question, "ih", np.s_[word:-2]) + biases(question),
        "question_recurrent": gates(question, "hh", np.s_[:]),
        "match": affine("match"),
        "match_gates": gates(text[AHEAD:], "ih", np.s_[after_gap:]),
        "query": query,
        "mention": weights["mention.weight"].T,
        "entity": affine("entity.0"),
        "unseen": affine("unseen.0"),
        "outputs": np.hstack([affine("attention"), affine("entity.2"), affine("unseen.2")]).T,
    }
    return Folded(**{name: _aligned(table) for name, table in tables.items()}, cells=(0,) * cells)


def _aligned(table: Floats) -> Floats:
    """A copy that starts on a cache line: a wide load across two lines costs double."""
    spare = np.empty(table.size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    aligned = spare[start : start + table.size].reshape(table.shape)
    aligned[...] = table
    return aligned
