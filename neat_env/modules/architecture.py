"""The sizes and constants that the trained networks and their compiled form share."""

from dataclasses import dataclass

MAX_QUESTION = 32
"""A longer question is cut to this many tokens around its blank."""

BLANK_REACH = 8
"""Question words further than this from the blank are told only which side they are on."""

MAX_GAP = 11
"""Runs of skipped words longer than this look alike."""

SIMILAR = 0.6
"""A word partly matches a question word when the cosine of their vectors is above this."""

UNSEEN_ENTITIES = 20
"""The mass for "never saw it" is spread over this many entities, a typical text's number.

The true number would leak skipped words. So reading nothing costs ``log(20)``, about 3.0.
"""


@dataclass(frozen=True)
class Sizes:
    """Layer sizes of the reader and the pointer."""

    lexical: int = 32
    """What the LSTMs are told of a word's vector and frequency."""
    gap: int = 8
    """What they are told of the skipped words beside it."""
    match: int = 24
    """What the pointer's are told of the question words that it matches."""
    cells: int = 32
    """Memory cells in each LSTM."""
    mention: int = 64
    """Hidden units that score a mention or an entity."""


@dataclass(frozen=True)
class AttentiveSizes:
    """Layer sizes of the Attentive Reader."""

    cells: int = 128
    """Memory cells in each LSTM (section 7.1.2)."""
    entities: int = 200
    """Entity numbers to choose from. Any further entities of a reading count as never read."""
