"""Policies: from what is seen at a word to the log odds of reading it."""

from typing import Any

from torch import Tensor, nn

from neat_env import InputError
from neat_env.tasks import Layout

CERTAIN = 40.0
"""A logit so large that its action is always taken."""


class Policy(nn.Module):
    """The paper's attention module.

    A subclass's further arguments, if they have defaults, can be changed with ``--set policy.NAME=VALUE``.
    """

    def __init__(self, layout: Layout) -> None:
        """Build the policy for an observation's layout."""
        super().__init__()
        self.layout = layout

    def forward(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """Map ``observations[T, B, D]`` to ``logits[T, B]`` and the next state; a text starts from None.

        It is called a word at a time to act, and on whole texts to learn. Both must give the same logits.
        """
        raise NotImplementedError


def require_sizes(**sizes: int) -> None:
    """Refuse a layer with no units."""
    if empty := [name for name, size in sizes.items() if size < 1]:
        raise InputError(f"policy.{empty[0]} must be at least 1")
