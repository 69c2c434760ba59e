"""Where a policy computes."""

from itertools import chain

import torch
from torch import nn

from agents.policies import Policy
from neat_env.devices import choose_device

GPU_WEIGHTS = 100_000
"""Every word is a round trip to the GPU, which only a policy of about this size repays."""


def placed(policy: Policy, device: str | None) -> Policy:
    """Move a policy to ``auto``, ``cpu`` or ``cuda``. None, and a policy with nothing to learn, stay on the CPU."""
    layers = [layer for layer in policy.modules() if not isinstance(layer, nn.Embedding)]  # a look-up costs little
    weights = sum(part.numel() for layer in layers for part in layer.parameters(recurse=False))
    chosen = choose_device(device or "cpu", gpu_is_faster=weights >= GPU_WEIGHTS)
    return policy.to(chosen) if list(policy.parameters()) else policy


def device_of(policy: nn.Module) -> torch.device:
    """Where a policy's weights are. An agent puts its other networks there too."""
    return next((part.device for part in chain(policy.parameters(), policy.buffers())), torch.device("cpu"))
