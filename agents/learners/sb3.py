"""Stable-Baselines3's algorithms as agents, with settings for one reward at the end of a long text."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.logger import Logger

from agents.environment import Environment
from agents.learners import Agent, Report, decayed
from agents.policies.placing import device_of
from agents.policies.sb3 import SB3Policy
from agents.readings import NOT_FINITE, Episodes
from neat_env import InputError
from neat_env.settings import require_positive

_OURS = ("n_envs", "halving_words", "exploration_words", "words_per_update")
_TAGS = {
    "train/policy_gradient_loss": ("loss/policy", 1),
    "train/policy_loss": ("loss/policy", 1),
    "train/value_loss": ("loss/value", 1),
    "train/entropy_loss": ("policy/entropy", -1),
}


@dataclass(frozen=True)
class SB3Settings:
    """What all the algorithms have. A field without a docstring is SB3's argument of that name."""

    n_envs: int = 256
    learning_rate: float = 1e-3
    halving_words: float = 1e7
    """The learning rate is divided by ``1 + words / halving_words``; 0 keeps it fixed."""
    gamma: float = 1.0
    max_grad_norm: float = 0.5

    def __post_init__(self) -> None:
        """Refuse values that cannot work."""
        counts = ("n_envs", "n_steps", "n_epochs", "batch_size", "buffer_size", "train_freq", "words_per_update")
        require_positive(self, *vars(self), or_zero=True)
        require_positive(self, "learning_rate", *(name for name in counts if name in vars(self)))


@dataclass(frozen=True)
class A2CSettings(SB3Settings):
    """A2C's hyperparameters."""

    learning_rate: float = 0.01
    n_steps: int = 512
    gae_lambda: float = 1.0
    ent_coef: float = 0.0
    vf_coef: float = 0.5
    normalize_advantage: bool = True


@dataclass(frozen=True)
class PPOSettings(A2CSettings):
    """PPO's hyperparameters."""

    learning_rate: float = 3e-3
    batch_size: int = 8192
    n_epochs: int = 1
    clip_range: float = 0.5

    def __post_init__(self) -> None:
        """Advantages are normalised within a minibatch, which takes two of them."""
        super().__post_init__()
        if min(self.batch_size, self.n_steps * self.n_envs) < 2:
            raise InputError("batch_size and n_steps * n_envs must be at least 2")


@dataclass(frozen=True)
class RecurrentPPOSettings(PPOSettings):
    """Recurrent PPO's hyperparameters."""

    learning_rate: float = 0.01
    n_steps: int = 128


@dataclass(frozen=True)
class DQNSettings(SB3Settings):
    """DQN's hyperparameters."""

    learning_rate: float = 3e-3
    max_grad_norm: float = 10.0
    n_steps: int = 300
    """The words that a return looks ahead."""
    buffer_size: int = 1_000_000
    learning_starts: int = 150_000
    batch_size: int = 1024
    train_freq: int = 8
    gradient_steps: int = 1
    target_update_interval: int = 100_000
    exploration_final_eps: float = 0.03
    exploration_words: float = 3e6
    """The words over which exploration falls from 1 to its final value."""
    words_per_update: int = 65_536
    """The words between reports."""


class SB3Agent(Agent):
    """Runs an algorithm's own ``learn``, one rollout at a time."""

    algorithm: ClassVar[Any]
    default_policy = "sb3-mlp"
    default_steps = 15_000_000
    takes_any_policy = False

    def __init__(self, environment: Environment, policy: SB3Policy, settings: Any) -> None:
        """Build the model, and let the policy share its network."""
        super().__init__(environment, policy, settings)
        arguments = {name: value for name, value in asdict(settings).items() if name not in _OURS}
        venv = environment.make_sb3(settings.n_envs)
        self.model = self.algorithm(
            policy.net_class, venv, policy_kwargs=dict(policy.arguments), device=device_of(policy), **arguments
        )
        self.model.set_logger(Logger(None, []))
        self.model.lr_schedule = lambda _: decayed(
            settings.learning_rate, self.model.num_timesteps, settings.halving_words
        )
        policy.net, self.optimizer = self.model.policy, self.model.policy.optimizer

    def update(self, rng: np.random.Generator) -> Report:
        """Collect a rollout, and train on it."""
        ended: list[dict[str, Any]] = []

        def note_endings(step: dict[str, Any], _globals: dict[str, Any]) -> bool:
            ended.extend({**step["infos"][i], "reward": step["rewards"][i]} for i in step["dones"].nonzero()[0])
            return True

        before = self.model.num_timesteps
        self.model.set_random_seed(int(rng.integers(2**31)))
        try:
            self.model.learn(self._words_per_update(), note_endings, log_interval=None, reset_num_timesteps=False)
        except ValueError as error:
            if "found invalid values" not in str(error):  # what torch's distributions say of NaN
                raise
            raise InputError(NOT_FINITE) from None
        scalars, exploration = (
            self._scalars(self.model.logger.name_to_value),
            getattr(self.model, "exploration_rate", 0),
        )
        return Report(self.model.num_timesteps - before, Episodes.of(ended), scalars, exploration)

    def state_dict(self) -> dict[str, Any]:
        """The optimiser and the step count. Texts in progress are not kept."""
        return {**super().state_dict(), "words": self.model.num_timesteps}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore what ``state_dict`` gave."""
        super().load_state_dict(state)
        self.model.num_timesteps = state["words"]

    def _words_per_update(self) -> int:
        return self.settings.n_envs * self.settings.n_steps

    def _scalars(self, logged: Mapping[str, float]) -> dict[str, float]:
        return {tag: sign * float(logged[key]) for key, (tag, sign) in _TAGS.items() if key in logged}


class PPOAgent(SB3Agent):
    """Proximal policy optimisation."""

    algorithm, Settings = PPO, PPOSettings


class A2CAgent(SB3Agent):
    """Advantage actor-critic."""

    algorithm, Settings = A2C, A2CSettings


class RecurrentPPOAgent(SB3Agent):
    """sb3-contrib's PPO with an LSTM."""

    algorithm, Settings = RecurrentPPO, RecurrentPPOSettings
    default_policy = "sb3-lstm"
    default_steps = 4_000_000


class DQNAgent(SB3Agent):
    """Deep Q-learning with n-step returns."""

    algorithm, Settings = DQN, DQNSettings
    default_policy = "sb3-q"
    search_gain = 0.15  # its replay buffer holds the alphas of 15 updates

    def __init__(self, environment: Environment, policy: SB3Policy, settings: DQNSettings) -> None:
        """Tie exploration to the words read; SB3 would tie it to the length of one call to ``learn``."""
        super().__init__(environment, policy, settings)
        words, rates = (0, settings.exploration_words), (1, settings.exploration_final_eps)
        self.model.exploration_schedule = lambda _: float(np.interp(self.model.num_timesteps, words, rates))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The replay buffer is not saved, so refill it before learning again."""
        super().load_state_dict(state)
        self.model.learning_starts += state["words"]

    def _words_per_update(self) -> int:
        return self.settings.words_per_update

    def _scalars(self, logged: Mapping[str, float]) -> dict[str, float]:
        other = self.model.exploration_rate / 2  # the chance of the action with the lower value
        entropy = -sum(p * np.log(p) for p in (other, 1 - other) if p)
        return {"policy/entropy": entropy} | ({"loss/value": logged["train/loss"]} if "train/loss" in logged else {})
