"""A feed-forward policy."""

from torch import Tensor, nn

from agents.policies import Policy
from neat_env.tasks import Layout


class MLPPolicy(Policy):
    """One hidden layer over the whole observation. Its only memory is what the env shows."""

    def __init__(self, layout: Layout, hidden: int = 32) -> None:
        """Make the two layers."""
        super().__init__(layout)
        self.hidden = nn.Linear(layout.size, hidden)
        self.output = nn.Linear(hidden, 1)

    def forward(self, observations: Tensor, state: None = None) -> tuple[Tensor, None]:
        """There is no state."""
        return self.output(self.hidden(observations).relu_())[..., 0], None
