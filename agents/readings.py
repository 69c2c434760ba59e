"""Letting a policy read texts. Training, evaluation and pictures all use this one ``rollout``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike
from torch import Tensor

from agents.policies import Policy
from agents.policies.placing import device_of
from neat_env import InputError
from neat_env.envs.vector import ReadingVectorEnv

NOT_FINITE = "the policy's logits are not finite: if it was learning, lower the learning_rate"


@dataclass(frozen=True)
class Episodes:
    """How some readings ended: the reward and the last ``info``, each ``[B]``. What a task lacks is NaN."""

    example: np.ndarray
    condition: np.ndarray
    reward: np.ndarray
    task_loss: np.ndarray
    is_success: np.ndarray
    fixation_rate: np.ndarray
    cost_per_fixation: np.ndarray

    def __len__(self) -> int:
        """The number of episodes."""
        return len(self.example)

    def __getitem__(self, chosen: Any) -> Self:
        """The episodes at an index array, a slice or a mask."""
        return type(self)(**{name: column[chosen] for name, column in vars(self).items()})

    def repriced(self, factor: float) -> Self:
        """The same readings, had alpha been ``factor`` times what it was."""
        loss = np.where(np.isnan(self.task_loss), 0, self.task_loss)
        reward = factor * (self.reward + loss) - loss
        return replace(self, reward=reward, cost_per_fixation=factor * self.cost_per_fixation)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All of several batches' episodes."""
        return cls(
            **{field.name: np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)}
        )

    @classmethod
    def of(cls, infos: Sequence[Mapping[str, Any]]) -> Self:
        """Collect last ``info`` dicts, to each of which its ``reward`` has been added."""
        episodes = cls.blank(len(infos))
        for name, column in vars(episodes).items():
            column[:] = [info.get(name, np.nan) for info in infos]
        return episodes

    @classmethod
    def blank(cls, count: int) -> Self:
        """Episodes whose arrays are still to be filled in."""
        numbers = {field.name: np.full(count, np.nan) for field in fields(cls)}
        return cls(**{**numbers, "example": np.zeros(count, np.int64), "condition": np.empty(count, object)})


@dataclass(frozen=True)
class Readings:
    """``B`` texts, each read once, padded to ``T`` words. The tensors are on the policy's device."""

    observations: Tensor
    """``[T, B, D]``."""
    logits: Tensor
    """``[T, B]``: the log odds of reading with which the actions were drawn. They carry no gradient."""
    actions: Tensor
    """``[T, B]``: 1.0 where a word was read."""
    mask: Tensor
    """``[T, B]``: true for words, false for padding."""
    episodes: Episodes

    @property
    def lengths(self) -> Tensor:
        """``[B]``: the words in each text."""
        return self.mask.sum(0)

    @property
    def words(self) -> int:
        """The steps taken, in all."""
        return int(self.mask.sum())


@torch.no_grad()
def rollout(
    envs: ReadingVectorEnv, policy: Policy, rng: np.random.Generator, examples: ArrayLike | None = None, **options: Any
) -> Readings:
    """Read one text in each lane, sampling the actions. ``envs`` must have autoreset disabled.

    ``examples`` and the other ``options`` of a reset name the texts; without them the env draws some. Where
    alpha is drawn, the readings of one example share theirs, so that their rewards can be compared.
    """
    if envs.autoreset_mode is not AutoresetMode.DISABLED:
        raise InputError("rollout needs envs made with autoreset_mode=AutoresetMode.DISABLED")
    if examples is not None:
        options["example"] = examples
        if envs.alpha_range and envs.alpha is None and "alpha" not in options:
            distinct, groups = np.unique(examples, return_inverse=True)
            options["alpha"] = envs.alpha_range.draw(rng, len(distinct))[groups]
    observation, _ = envs.reset(seed=int(rng.integers(2**63)), options=options)
    lengths = envs.lengths
    shape = int(lengths.max()), envs.num_envs
    observations, logits = np.empty((*shape, envs.layout.size), np.float32), np.empty(shape, np.float32)
    thresholds = rng.logistic(size=shape).astype(np.float32)  # a logit exceeds one with probability sigmoid(logit)
    episodes = Episodes.blank(envs.num_envs)
    state, device = None, device_of(policy)
    for t, seen in enumerate(torch.from_numpy(observations).split(1)):
        observations[t] = observation
        output, state = policy(seen.to(device), state)
        if output.shape != (1, envs.num_envs):
            raise InputError(f"a policy must return logits [T, B] = [1, {envs.num_envs}], not {list(output.shape)}")
        logits[t] = output.cpu().numpy()
        observation, reward, terminated, _, info = envs.step(logits[t] > thresholds[t])
        if info:
            for name in vars(episodes).keys() & info.keys():
                np.copyto(getattr(episodes, name), info[name], where=terminated)
            np.copyto(episodes.reward, reward, where=terminated)
    mask = np.arange(shape[0])[:, None] < lengths
    if np.isnan(logits[mask]).any():
        raise InputError(NOT_FINITE)
    actions = ((logits > thresholds) & mask).astype(np.float32)
    arrays = {"observations": observations, "logits": logits, "actions": actions, "mask": mask}
    return Readings(**{name: torch.from_numpy(array).to(device) for name, array in arrays.items()}, episodes=episodes)
