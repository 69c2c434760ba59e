"""Readers who go through texts a word at a time: what each has taken in, and where each last looked."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from neat_env.modules.memorize.frozen import MemorizeModules
from neat_env.modules.memorize.lexicon import LETTERS, PRINTED
from neat_env.modules.memorize.network import Reader

LETTER_NATS = math.log(26)


class Readers:
    """``B`` readers. Every method takes the word that each is about to decide on, as ``words[B, COLUMNS]``."""

    def __init__(self, modules: MemorizeModules, count: int, device: torch.device) -> None:
        """Put them all at the start of a text."""
        self.modules, self.device = modules, device
        self.hidden, self.cells = (torch.zeros(count, modules.design.cells, device=device) for _ in range(2))
        self.distance = torch.ones(count, device=device)
        """In characters, from the middle of the last word read to the start of the next word."""
        self.previous_read = torch.zeros(count, dtype=torch.bool, device=device)

    @property
    def reader(self) -> Reader:
        """The frozen network."""
        return self.modules.network(self.device).reader

    def restart(self, which: Tensor) -> None:
        """Put some at the start of a new text."""
        self.hidden[which], self.cells[which], self.distance[which], self.previous_read[which] = 0, 0, 1, False

    def select(self, which: Tensor) -> None:
        """Go on with copies of the readers at these indices, and no others."""
        self.hidden, self.cells = self.hidden.index_select(0, which), self.cells.index_select(0, which)
        self.distance, self.previous_read = self.distance[which], self.previous_read[which]

    def queries(self) -> Tensor:
        """``[B, P]``: their predictions of the next word."""
        return self.reader.query(self.hidden)

    def surprisal(self, words: Tensor, queries: Tensor) -> Tensor:
        """``[B]``: restricted surprisal in nats (Eq. 2). It makes no use of the parafovea's view of the word itself."""
        return self.reader.softmax.nats(queries, words)

    def shown(self) -> Tensor:
        """``[B]``: how many of the word's first letters are within reach."""
        design = self.modules.design
        return (design.reach + 1 - self.distance).clamp(0, design.first_letters).long()

    def unseen_letters(self, words: Tensor) -> Tensor:
        """``[B]``: how many of the word's letters are not made out from where the eyes are, on average."""
        acuity, start = self.modules.design.acuity, self.distance - 0.5
        return softplus(start + words[:, LETTERS], 1 / acuity) - softplus(start, 1 / acuity)  # a sigmoid's integral

    def advance(self, words: Tensor, read: Tensor, moved: Tensor | None = None) -> None:
        """Read or skip the word. With ``moved``, the others' networks stay as they are."""
        reader = self.reader
        hidden, cells = reader.step(reader.inputs(words, read, self.shown()), (self.hidden, self.cells))
        if moved is not None:
            hidden, cells = hidden.where(moved[:, None], self.hidden), cells.where(moved[:, None], self.cells)
        self.hidden, self.cells, self.previous_read = hidden, cells, read
        self.distance = torch.where(read, words[:, PRINTED] / 2, self.distance + words[:, PRINTED]) + 1
