"""Stable-Baselines3's networks as policies, so that its runs are rebuilt from JSON and evaluated like any other."""

from typing import Any, ClassVar

from gymnasium.spaces import Discrete
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from agents.policies import Policy, require_sizes
from neat_env.tasks import Layout

_GREED = 1e6
"""Log odds for each nat between two values: a certain choice, whose threshold a shift of the logits can still move."""


class SB3Policy(Policy):
    """Holds an SB3 policy as ``net``."""

    net_class: ClassVar[Any]

    def __init__(self, layout: Layout, hidden: int = 64, layers: int = 1, **arguments: Any) -> None:
        """Build the network, and keep the ``policy_kwargs`` with which an algorithm builds its like."""
        super().__init__(layout)
        require_sizes(hidden=hidden)
        self.arguments = {"net_arch": [hidden] * layers, "activation_fn": nn.ReLU, **arguments}
        self.net = self.net_class(layout.space(), Discrete(2), lambda _: 0.0, **self.arguments)


class ActorCritic(SB3Policy):
    """``MlpPolicy``, for PPO and A2C."""

    net_class = ActorCriticPolicy

    def forward(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """The actor's log odds of reading."""
        scores = self.net.action_net(self.net.mlp_extractor.forward_actor(observations))
        return scores[..., 1] - scores[..., 0], state


class Recurrent(ActorCritic):
    """``MlpLstmPolicy``, for recurrent PPO."""

    net_class = RecurrentActorCriticPolicy

    def __init__(self, layout: Layout, hidden: int = 32, layers: int = 0, cells: int = 32) -> None:
        """An LSTM for the actor and one for the critic, each under ``layers`` hidden layers."""
        require_sizes(cells=cells)
        super().__init__(layout, hidden, layers, lstm_hidden_size=cells)

    def forward(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """The state is that of the actor's LSTM."""
        return super().forward(*self.net.lstm_actor(observations, state))


class QNetwork(SB3Policy):
    """DQN's ``MlpPolicy``."""

    net_class = DQNPolicy

    def forward(self, observations: Tensor, state: None = None) -> tuple[Tensor, None]:
        """DQN has no probabilities: it is certain of the action with the higher value."""
        values = self.net.q_net.q_net(observations)
        return _GREED * (values[..., 1] - values[..., 0]), None
