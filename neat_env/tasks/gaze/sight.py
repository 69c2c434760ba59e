"""How looking turns into belief. These compiled loops are the whole of the Gaze reader's vision."""

import math

import numpy as np

from neat_env.compiling import kernel
from neat_env.lanes import Indices, Mask, Observations
from neat_env.modules.layers import inlined
from neat_env.parameters import Parameter
from neat_env.tasks.line import word_at

PARAMETERS = (
    Parameter("sight_speed", 14.5, 4, 16, "The rate at which a fixated letter is made out, per second"),
    Parameter("span", 3.3, 2.5, 7, "The characters to the right at which that rate has halved"),
    Parameter("fade_ms", 330, 120, 450, "The time into a fixation at which that rate has fallen to 0.4 of its first"),
    Parameter("parallel", 0.88, 0.1, 1.0, "The attention that other words get before the fixated one is identified"),
    Parameter("frequency_weight", 0.21, 0.0, 0.45, "The log odds that a bit of unigram surprisal costs a word"),
    Parameter("context_weight", 0.49, 0.0, 0.55, "The same for a bit of surprisal in context"),
    Parameter("mark_odds", 2.3, 0.0, 4.0, "The log odds that a word gains from a punctuation mark after it"),
    Parameter("word_noise", 5.6, 1.5, 7.0, "The spread of a word's log odds from one reading to another"),
    Parameter("crowding", 0.18, 0.0, 0.35, "How much each further letter slows all those of a word"),
    Parameter("doubt", 0.14, 0.0, 0.4, "The chance that a later word undoes belief in a word of 10 bits"),
)
_SPEED, _SPAN, _FADE, _PARALLEL, _FREQUENCY, _CONTEXT, _MARK, _WORD_NOISE, _CROWDING, _DOUBT = range(len(PARAMETERS))

BEHIND, AHEAD = 2, 3
"""The window: the words on either side of the fixated one that can be seen, and that the observation describes."""
WINDOW = BEHIND + 1 + AHEAD
REACH = 16
"""Characters further from the fixation than this give no evidence."""

# What is kept of each word of a reading.
WORD_COLUMNS = 7
EVIDENCE, FAMILIARITY, CONFIDENCE, PAID, DIFFICULTY_NOISE, SIGHT_NOISE, DOUBT_DRAW = range(WORD_COLUMNS)

_MOST_UNIGRAM_BITS, _MOST_BITS, _TYPICAL_BITS = 20.0, 30.0, 10.0
_BASE_ODDS, _SEEN_ODDS = 1.0, 12.0
"""A word's log odds start at ``-(_BASE_ODDS + its difficulty)``. All its letters bring a typical word to this."""
_TYPICAL_SPREAD = 2.5
_LEFT_SPAN = 0.6
"""The span to the left, as a share of that to the right."""
_LONG_WORD, _FAMILIARITY_RANGE, _MANY_WORDS = 16.0, 8.0, 50.0


@inlined
def _sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@inlined
def _typical_odds(reader: np.ndarray, evidence: float) -> float:
    """The log odds of a word of typical surprisal."""
    start = -_BASE_ODDS - (reader[_FREQUENCY] + reader[_CONTEXT]) * _TYPICAL_BITS
    return start + (_SEEN_ODDS - start) * evidence


@inlined
def _ease(
    reader: np.ndarray, bits: np.ndarray, words: np.ndarray, first: int, word: int, letters: int, marked: bool
) -> float:
    """How much higher a word's log odds are than a typical word's. Context helps as far as the word before is known."""
    unigram, in_context = min(bits[first + word, 0], _MOST_UNIGRAM_BITS), min(bits[first + word, 1], _MOST_BITS)
    known = words[word - 1, CONFIDENCE] if word else 1.0
    expected = known * in_context + (1 - known) * unigram
    # Priors count for less in a long word, whose letters leave few words possible and whose parts may be common.
    shortness = 8 / (3 + max(letters, 3))
    ease = shortness * reader[_FREQUENCY] * (_TYPICAL_BITS - unigram) + reader[_CONTEXT] * (_TYPICAL_BITS - expected)
    ease *= shortness
    return ease + (reader[_MARK] if marked else 0.0) + reader[_WORD_NOISE] * words[word, DIFFICULTY_NOISE]


@inlined
def _look(unseen: np.ndarray, start: int, end: int, place: float, amount: float, span: float) -> float:
    """Make out more of the letters from ``start`` to ``end``, and return how much of them is still unseen.

    ``amount`` is the rate at the fovea times the time.
    """
    missing, right = 0.0, 1 / span
    left = -right / _LEFT_SPAN
    for letter in range(np.uint32(start), np.uint32(end)):  # an unsigned index needs no check for a sign
        distance = letter + 0.5 - place
        spans = max(distance * right, distance * left)
        blur = 1 + spans * spans * spans
        seen = amount if abs(distance) < REACH else 0.0
        unseen[letter] *= blur * blur / (blur * blur + seen * (blur + seen / 2))  # nearly exp(-seen / blur)
        missing += unseen[letter]
    return missing / (end - start)


@inlined
def _useful_ms(fixation_ms: float, fade_ms: float) -> float:
    """What a fixation has been worth so far, at its first rate: ``fade_ms * tanh(fixation_ms / fade_ms)``."""
    return fade_ms * (2 * _sigmoid(2 * fixation_ms / fade_ms) - 1) if fixation_ms else 0.0


@kernel(error_model="numpy", nogil=True, _nrt=False)
def take_in(
    moved: Mask,
    noise: np.ndarray,
    readers: np.ndarray,
    spans: np.ndarray,
    letters: np.ndarray,
    bits: np.ndarray,
    firsts: Indices,
    lengths: Indices,
    cursors: Indices,
    look_places: np.ndarray,
    look_ms: np.ndarray,
    looked_ms: np.ndarray,
    load: np.ndarray,
    unseen: np.ndarray,
    beliefs: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Add the evidence of each lane's two looks, and put in ``losses`` the change that its reader believes in.

    ``letters[B, W, 2]`` is the range of each word without its punctuation, ``unseen[B, characters]`` how much of each
    letter is still to be made out, and ``beliefs[B, W, WORD_COLUMNS]`` the rest of what is known.
    """
    for lane in range(len(moved)):
        if not moved[lane]:
            continue
        reader, words, first = readers[lane], beliefs[lane], firsts[lane]
        for look in range(2):
            if look_ms[lane, look] == 0:
                continue
            place = look_places[lane, look]
            here = word_at(spans, first, cursors[lane], place)
            since = looked_ms[lane] if look == 0 else 0.0
            useful_ms = _useful_ms(since + look_ms[lane, look], reader[_FADE]) - _useful_ms(since, reader[_FADE])
            amount = reader[_SPEED] * useful_ms / 1000 * noise[lane, look]
            known = 1.0  # how surely the words from the fixated one up to this one are identified
            for word in range(max(0, here - BEHIND), min(lengths[lane], here + AHEAD + 1)):
                start, end = letters[lane, word, 0], letters[lane, word, 1]
                if word < here:
                    share = reader[_PARALLEL] + (1 - reader[_PARALLEL]) * words[here, CONFIDENCE]
                else:
                    share = reader[_PARALLEL] + (1 - reader[_PARALLEL]) * known
                share /= 1 + reader[_CROWDING] * (end - start - 1)
                missing = _look(unseen[lane], start, end, place, amount * share, reader[_SPAN])
                if word < here and _is_doubted(words, word, here, bits[first + word, 1], reader):
                    words[word, DOUBT_DRAW], missing = np.inf, 1.0  # a word is doubted only once
                    for letter in range(start, end):
                        unseen[lane, letter] = 1
                ease = _ease(reader, bits, words, first, word, end - start, end < spans[first + word, 1])
                _believe(missing, ease, words[word], reader)
                if word >= here:
                    known *= words[word, CONFIDENCE]
        before = word_at(spans, first, cursors[lane], look_places[lane, 0])
        losses[lane] = _pay(words, before, cursors[lane])
        load[lane] = -words[cursors[lane], FAMILIARITY]


@inlined
def _pay(words: np.ndarray, before: int, now: int) -> float:
    """The change in the loss of the words behind the eyes, which have gone from the word ``before`` to ``now``."""
    change = 0.0
    for word in range(max(0, min(before, now) - BEHIND), max(before, now)):
        due = -math.log(words[word, CONFIDENCE]) if word < now else 0.0
        change += due - words[word, PAID]
        words[word, PAID] = due
    return change


@inlined
def _is_doubted(words: np.ndarray, word: int, here: int, bits: float, reader: np.ndarray) -> bool:
    """Whether the later word ``here``, once identified, shows that ``word`` was misread. Surprising words often are."""
    chance = reader[_DOUBT] * min(bits, _MOST_BITS) / _TYPICAL_BITS
    return words[word, DOUBT_DRAW] < chance and words[here, CONFIDENCE] > 0.5


@inlined
def _believe(missing: float, ease: float, word: np.ndarray, reader: np.ndarray) -> None:
    """Bring what the reader feels about a word up to date."""
    # The best estimate of the ease from a noisy view of it. With no evidence it is 0, whatever the word.
    reliability = 1 - (missing * missing) ** 3
    error = _TYPICAL_SPREAD * np.sqrt(reliability * (1 - reliability)) * word[SIGHT_NOISE]
    familiarity = reliability * ease + error
    odds = _typical_odds(reader, 1 - missing) + familiarity
    word[EVIDENCE], word[FAMILIARITY] = 1 - missing, familiarity
    word[CONFIDENCE] = _sigmoid(odds)


@kernel(error_model="numpy", nogil=True)
def settle(
    finished: Indices,
    readers: np.ndarray,
    spans: np.ndarray,
    letters: np.ndarray,
    bits: np.ndarray,
    firsts: Indices,
    lengths: Indices,
    beliefs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For some lanes, the true loss less what has been paid, and the mean chance that a word is identified."""
    owed, identified = np.zeros(len(finished)), np.zeros(len(finished))
    for i, lane in enumerate(finished):
        reader, words = readers[lane], beliefs[lane]
        for word in range(lengths[lane]):
            start, end = letters[lane, word, 0], letters[lane, word, 1]
            marked = end < spans[firsts[lane] + word, 1]
            odds = _typical_odds(reader, words[word, EVIDENCE]) + _ease(
                reader, bits, words, firsts[lane], word, end - start, marked
            )
            chance = _sigmoid(odds)
            owed[i] += -math.log(chance) - words[word, PAID]
            identified[i] += chance / lengths[lane]
    return owed, identified


@kernel(error_model="numpy", nogil=True)
def describe(letters: np.ndarray, lengths: Indices, cursors: Indices, beliefs: np.ndarray) -> Observations:
    """``[B, 4 * WINDOW + 1]``: the window's lengths, evidence, confidence and familiarity, and the words left."""
    seen = np.zeros((len(cursors), 4 * WINDOW + 1), np.float32)
    for lane in range(len(cursors)):
        for slot in range(WINDOW):
            word = cursors[lane] - BEHIND + slot
            if 0 <= word < lengths[lane]:
                belief = beliefs[lane, word]
                seen[lane, slot] = min((letters[lane, word, 1] - letters[lane, word, 0]) / _LONG_WORD, 1.0)
                seen[lane, WINDOW + slot] = belief[EVIDENCE]
                seen[lane, 2 * WINDOW + slot] = belief[CONFIDENCE]
                seen[lane, 3 * WINDOW + slot] = min(max(belief[FAMILIARITY] / _FAMILIARITY_RANGE, -1.0), 1.0)
            else:  # nothing is left to learn there
                seen[lane, WINDOW + slot] = seen[lane, 2 * WINDOW + slot] = 1
        seen[lane, 4 * WINDOW] = min((lengths[lane] - 1 - cursors[lane]) / _MANY_WORDS, 1.0)
    return seen


@kernel(error_model="numpy", nogil=True)
def forget(
    started: Indices,
    normals: np.ndarray,
    uniforms: np.ndarray,
    readers: np.ndarray,
    spans: np.ndarray,
    tokens: np.ndarray,
    margins: np.ndarray,
    firsts: Indices,
    lengths: Indices,
    letters: np.ndarray,
    unseen: np.ndarray,
    beliefs: np.ndarray,
) -> None:
    """Start some lanes on their texts. ``normals[words, 2]`` and ``uniforms[words]`` cover all of those, end to end."""
    drawn = 0
    for lane in started:
        blind = _sigmoid(_typical_odds(readers[lane], 0.0))
        for word in range(lengths[lane]):
            token = firsts[lane] + word
            letters[lane, word, 0] = spans[token, 0] + margins[tokens[token], 0]
            letters[lane, word, 1] = spans[token, 1] - margins[tokens[token], 1]
            belief = beliefs[lane, word]
            belief[EVIDENCE] = belief[FAMILIARITY] = belief[PAID] = 0
            belief[CONFIDENCE] = blind
            belief[DIFFICULTY_NOISE], belief[SIGHT_NOISE] = normals[drawn, 0], normals[drawn, 1]
            belief[DOUBT_DRAW] = uniforms[drawn]
            drawn += 1
        unseen[lane] = 1
