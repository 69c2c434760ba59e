"""Your own learning rule: python train.py --agent examples/agent.py:BestOfN --set tries=16."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.environment import Environment
from agents.learners import Agent, Report
from agents.policies import Policy
from agents.readings import rollout


class BestOfN(Agent):
    """Read each text several times, and imitate the best reading."""

    @dataclass(frozen=True)
    class Settings:
        """What --set can change."""

        texts: int = 32
        tries: int = 8
        learning_rate: float = 0.01

    def __init__(self, environment: Environment, policy: Policy, settings: Settings) -> None:
        super().__init__(environment, policy, settings)
        self.envs = environment.make_vec(settings.texts * settings.tries)
        self.optimizer = torch.optim.Adam(policy.parameters(), settings.learning_rate)  # saved with checkpoints

    def update(self, rng: np.random.Generator) -> Report:
        texts, tries = self.settings.texts, self.settings.tries
        examples, conditions = (
            rng.integers(len(self.envs.corpus), size=texts),
            rng.choice(self.environment.conditions, texts),
        )
        readings = rollout(self.envs, self.policy, rng, examples.repeat(tries), condition=conditions.repeat(tries))
        best = readings.episodes.reward.reshape(texts, tries).argmax(1) + tries * np.arange(texts)
        logits, _ = self.policy(readings.observations[:, best], None)
        loss = binary_cross_entropy_with_logits(logits, readings.actions[:, best], readings.mask[:, best].float())
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return Report(readings.words, readings.episodes, {"loss/policy": loss.item()})
