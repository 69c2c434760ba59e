"""``Network.forward`` for frozen weights, compiled, one reading at a time.

Texts of unequal length end one by one, so an env's speed is set by the cost of scoring a single
text, where PyTorch's overhead is many times the arithmetic. Tests hold this file equal to the network.
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from neat_env.modules.architecture import BLANK_REACH, MAX_GAP, MAX_QUESTION, SIMILAR, UNSEEN_ENTITIES
from neat_env.modules.folding import AHEAD, BACK, READER, Floats, Folded
from neat_env.text.vocabulary import BLANK_ID, ENTITY_ID

Ints = NDArray[np.integer]

# Not all of fastmath: if operations may be reordered or fused, freshly compiled and cached code round differently.
_MATH = {"nnan", "ninf", "nsz"}
_compiled = numba.njit(cache=True, fastmath=_MATH, error_model="numpy")
_inlined = numba.njit(fastmath=_MATH, error_model="numpy", inline="always")
f32 = np.float32


@_compiled
def score_readings(
    net: Folded,
    tokens: Ints,
    type_ids: Ints,
    text_ranges: Ints,
    question_ranges: Ints,
    answers: Ints,
    examples: Ints,
    fixated: NDArray[np.bool_],
    lanes: Ints,
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """``-log P(answer)`` and success for some ``lanes`` of ``examples[B]``, read as in ``fixated[B, T]``."""
    losses, successes = np.empty(len(lanes)), np.empty(len(lanes), np.bool_)
    for i, lane in enumerate(lanes):
        example = examples[lane]
        text = tokens[text_ranges[example, 0] : text_ranges[example, 1]]
        question = tokens[question_ranges[example, 0] : question_ranges[example, 1]]
        losses[i], successes[i] = _score(net, type_ids, text, fixated[lane], question, answers[example])
    return losses, successes


@_compiled
def advance_reader(
    net: Folded,
    words: Ints,
    cursors: Ints,
    fixated: NDArray[np.bool_],
    moved: NDArray[np.bool_],
    gaps: Ints,
    states: Floats,
) -> None:
    """Run the reader alone, a word at a time: update ``gaps[B]`` and ``states[B, 2, H]`` of the lanes that moved."""
    for lane in np.flatnonzero(moved):
        t = cursors[lane] - 1
        if fixated[lane, t]:
            gates = net.word_gates[READER, words[lane, t]] + net.gap_gates[READER, min(gaps[lane], MAX_GAP)]
            _lstm_step(gates, states[lane], net.recurrent[READER], len(net.cells))
        gaps[lane] = 0 if fixated[lane, t] else gaps[lane] + 1


@_compiled
def _score(
    net: Folded, type_ids: Ints, text: Ints, fixated: NDArray[np.bool_], question: Ints, answer: int
) -> tuple[float, bool]:
    read, gaps = _keep_fixated(text, fixated)
    words = _word_ids(read, type_ids)
    question, blank = _around_blank(question, _word_ids(question, type_ids))
    asked = _word_ids(question, type_ids)
    matches, strengths, found = _matches(net, read, words, question, asked)
    encoded = _ask(net, asked, blank, found)
    states = _read(net, words, gaps, matches, strengths, encoded)
    logits, counts = _entity_logits(net, read, states, encoded[blank])

    coverage = np.array([len(read) / len(text), math.log1p(len(read)) / 4, math.log1p(counts.sum()) / 2], np.float32)
    unseen = _output(net.outputs[2], _affine(np.concatenate((encoded[blank], coverage)), net.unseen))
    each_unseen = unseen - math.log(UNSEEN_ENTITIES)
    peak, rival, chosen = unseen, each_unseen, each_unseen
    for entity in np.flatnonzero(counts):
        peak = max(peak, logits[entity])
        if entity == answer:
            chosen = logits[entity]
        else:
            rival = max(rival, logits[entity])
    total = math.exp(unseen - peak) + np.exp(logits[counts > 0] - peak).sum()
    return peak + math.log(total) - chosen, chosen > rival


@_compiled
def _keep_fixated(text: Ints, fixated: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    """The tokens that were read, and the gaps around them. Nothing else of the text goes further."""
    read, gaps = np.empty(len(text), np.int32), np.empty(len(text) + 1, np.int32)
    count = gap = 0
    for i in range(len(text)):
        read[count], gaps[count] = text[i], min(gap, MAX_GAP)
        count += fixated[i]
        gap = (gap + 1) * (1 - fixated[i])
    gaps[count] = min(gap, MAX_GAP)
    return read[:count], gaps[: count + 1]


@_compiled
def _word_ids(tokens: Ints, type_ids: Ints) -> Ints:
    return np.array([type_ids[token] if token >= 0 else ENTITY_ID for token in tokens], np.int32)


@_compiled
def _around_blank(question: Ints, asked: Ints) -> tuple[Ints, int]:
    blank = int(np.argmax(asked == BLANK_ID))
    start = max(0, min(blank - MAX_QUESTION // 2, len(question) - MAX_QUESTION))
    return question[start : start + MAX_QUESTION], blank - start


@_compiled
def _matches(net: Folded, read: Ints, words: Ints, question: Ints, asked: Ints) -> tuple[Ints, Floats, Floats]:
    """For each word read, its matches: ``2k`` if it is question word ``k``, ``2k + 1`` if like it, then -1."""
    vectors = net.vectors
    columns = _scratch(vectors.shape[1], MAX_QUESTION)
    columns[:] = 0
    for k in range(len(asked)):
        for d in range(vectors.shape[1]):
            columns[d, k] = vectors[asked[k], d]
    matches = np.empty((len(read), len(asked) + 1), np.int32)
    strengths = np.empty((len(read), len(asked) + 1), np.float32)
    found, cosines = np.zeros(len(asked), np.float32), _scratch(1, MAX_QUESTION)[0]
    for t in range(len(read)):
        for k in range(MAX_QUESTION):
            cosines[k] = -SIMILAR
        _add_product(cosines, vectors[words[t]], columns, MAX_QUESTION)
        count = 0
        for k in range(len(asked)):
            if read[t] == question[k]:
                found[k] += 1
                matches[t, count], strengths[t, count] = 2 * k, 1
                count += 1
            elif cosines[k] > 0:
                matches[t, count], strengths[t, count] = 2 * k + 1, cosines[k] / (1 - SIMILAR)
                count += 1
        matches[t, count] = -1
    return matches, strengths, found


@_compiled
def _ask(net: Folded, asked: Ints, blank: int, found: Floats) -> Floats:
    """The question's BiLSTM: ``[Q, 2H]``."""
    cells, size = len(net.cells), net.lexical.shape[1]
    encoded, inputs = np.empty((len(asked), 2 * cells), np.float32), np.empty(size + 2, np.float32)
    gates, state = _scratch(1, 4 * cells)[0], _scratch(2, cells)
    for side in range(2):
        state[:] = 0
        for step in range(len(asked)):
            k = len(asked) - 1 - step if side else step
            _copy(inputs, net.lexical[asked[k]], size)
            inputs[size], inputs[size + 1] = min(found[k], 1), math.log1p(found[k])
            _copy(
                gates, net.offset_gates[side, min(max(k - blank, -BLANK_REACH), BLANK_REACH) + BLANK_REACH], 4 * cells
            )
            _add_product(gates, inputs, net.question_input[side], 4 * cells)
            _lstm_step(gates, state, net.question_recurrent[side], cells)
            _copy(encoded[k, side * cells :], state[0], cells)
    return encoded


@_compiled
def _read(net: Folded, words: Ints, gaps: Ints, matches: Ints, strengths: Floats, encoded: Floats) -> Floats:
    """The reader and the pointer's BiLSTM: ``[T, 3H]``."""
    cells, size = len(net.cells), net.match_gates.shape[1]
    width = 4 * cells
    match_gates = _scratch(4 * len(encoded), width).reshape(2, -1, width)
    match_gates[:] = 0
    for k in range(len(encoded)):
        match = _affine(encoded[k], net.match)
        for side in range(2):
            for kind in range(2):
                _add_product(
                    match_gates[side, 2 * k + kind],
                    match[kind * size : (kind + 1) * size],
                    net.match_gates[side],
                    width,
                )

    states = np.empty((len(words), 3 * cells), np.float32)
    inputs, state = _scratch(len(words), width), _scratch(2, cells)
    for lstm in (READER, AHEAD, BACK):
        for t in range(len(words)):
            gates, word, gap = inputs[t], net.word_gates[lstm, words[t]], net.gap_gates[lstm, gaps[t + (lstm == BACK)]]
            for j in range(width):
                gates[j] = word[j] + gap[j]
        if lstm != READER:
            for t in range(len(words)):
                m = 0
                while matches[t, m] >= 0:
                    gates, match, strength = inputs[t], match_gates[lstm - AHEAD, matches[t, m]], strengths[t, m]
                    for j in range(width):
                        gates[j] += strength * match[j]
                    m += 1
        state[:] = 0
        for step in range(len(words)):
            t = len(words) - 1 - step if lstm == BACK else step
            _lstm_step(inputs[t], state, net.recurrent[lstm], cells)
            if words[t] == ENTITY_ID:
                _copy(states[t, lstm * cells :], state[0], cells)
    return states


@_compiled
def _entity_logits(net: Folded, read: Ints, states: Floats, blank: Floats) -> tuple[NDArray[np.float64], Ints]:
    """Each entity's logit, and how many of its mentions were read."""
    size = net.mention.shape[1]
    entities = max(0, -read.min()) if len(read) else 0
    logits, counts = np.zeros(entities), np.zeros(entities, np.int64)
    best = np.zeros((entities, size + 2), np.float32)
    query, hidden = _affine(blank, net.query), np.empty(size, np.float32)
    for t in np.flatnonzero(read < 0):
        entity = ~read[t]
        _copy(hidden, query, size)
        _add_product(hidden, states[t], net.mention, size)
        attention = _output(net.outputs[0], hidden)
        logits[entity] = np.logaddexp(logits[entity], attention) if counts[entity] else attention
        counts[entity] += 1
        for j in range(size):
            best[entity, j] = max(best[entity, j], hidden[j])
    for entity in np.flatnonzero(counts):
        best[entity, size], best[entity, size + 1] = math.log1p(counts[entity]), counts[entity] == 1
        logits[entity] += _output(net.outputs[1], _affine(best[entity], net.entity))
    return logits, counts


@_inlined
def _lstm_step(gates: Floats, state: Floats, recurrent: Floats, cells: int) -> None:
    """Advance ``state`` (output, memory), given the input's part of the ``gates``, which it uses up."""
    _add_product(gates, state[0], recurrent, 4 * cells)
    for j in range(4 * cells):
        gates[j] = _tanh(gates[j])
    for j in range(cells):
        state[1, j] = f32(0.5) * (
            (f32(1) + gates[cells + j]) * state[1, j] + (f32(1) + gates[j]) * gates[2 * cells + j]
        )
    for j in range(cells):
        state[0, j] = f32(0.5) * (f32(1) + gates[3 * cells + j]) * _tanh(state[1, j])


@_inlined
def _tanh(x: np.float32) -> np.float32:
    """A minimax rational fit to tanh, good to float32's rounding. Unlike the library's, it vectorises."""
    x = min(max(x, f32(-8.3)), f32(8.3))
    s = x * x
    above = ((f32(1.46283548e-8) * s + f32(2.14940213e-5)) * s + f32(3.54828286e-3)) * s + f32(0.13425123)
    below = ((f32(8.28693545e-7) * s + f32(3.37250574e-4)) * s + f32(2.60765725e-2)) * s + f32(0.467584486)
    return x * (above * s + f32(1)) / (below * s + f32(1))


@_compiled
def _affine(inputs: Floats, matrix: Floats) -> Floats:
    outputs = matrix[-1].copy()
    _add_product(outputs, inputs, matrix, len(outputs))
    return outputs


@_inlined
def _output(weights: Floats, hidden: Floats) -> float:
    """One linear unit over rectified hidden units."""
    total = np.float64(weights[-1])
    for j in range(len(hidden)):
        total += np.float64(weights[j] * max(hidden[j], f32(0)))
    return total


@_inlined
def _add_product(out: Floats, x: Floats, matrix: Floats, width: int) -> None:
    """``out += x @ matrix``, eight rows to a pass, so that ``out`` is stored less often."""
    whole = len(x) - len(x) % 8
    for k in range(0, whole, 8):
        x0, x1, x2, x3, x4, x5, x6, x7 = x[k], x[k + 1], x[k + 2], x[k + 3], x[k + 4], x[k + 5], x[k + 6], x[k + 7]
        m = matrix[k : k + 8]
        for j in range(width):
            half = out[j] + x0 * m[0, j] + x1 * m[1, j] + x2 * m[2, j] + x3 * m[3, j]
            out[j] = half + x4 * m[4, j] + x5 * m[5, j] + x6 * m[6, j] + x7 * m[7, j]
    for k in range(whole, len(x)):
        for j in range(width):
            out[j] += x[k] * matrix[k, j]


@_inlined
def _copy(target: Floats, source: Floats, size: int) -> None:
    for j in range(size):
        target[j] = source[j]


@_compiled
def _scratch(rows: int, columns: int) -> Floats:
    """An empty matrix that starts on a cache line."""
    spare = np.empty(rows * columns + 16, np.float32)
    start = (64 - np.int64(spare.ctypes.data) % 64) // 4
    return spare[start : start + rows * columns].reshape(rows, columns)
