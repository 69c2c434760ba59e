"""A trained policy, made a little more or less willing to read."""

from typing import Any

import torch
from torch import Tensor

from agents.policies import Policy
from agents.policies.placing import device_of


class Shifted(Policy):
    """Adds a constant to another policy's logits, which leaves its ranking of the words alone."""

    shift: Tensor

    def __init__(self, policy: Policy, shift: float) -> None:
        """Share the policy's weights."""
        super().__init__(policy.layout)
        self.policy, self.training = policy, policy.training
        self.register_buffer("shift", torch.tensor(shift, device=device_of(policy)))

    def forward(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """The state is the other policy's."""
        logits, state = self.policy(observations, state)
        return logits + self.shift, state
