"""Tuning a heuristic reader on training text, so that it makes a run like any other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.environment import Environment
from agents.episodes import Episodes
from agents.examples import spread_sample
from agents.learners import Agent, Report
from agents.policies.heuristics import Heuristic, random_reader
from agents.readings import rollout
from neat_env import InputError
from neat_env.settings import require_positive

_RATES = (0.0, *np.geomspace(0.04, 1, 23).tolist())


@dataclass(frozen=True)
class HeuristicSettings:
    """How a heuristic is tuned."""

    examples: int = 1024
    """Training examples on which each rate is tried."""

    def __post_init__(self) -> None:
        """Refuse values that cannot work."""
        require_positive(self, "examples")


class HeuristicAgent(Agent):
    """Sets the rate that was asked for; or tries a rate with each update, and keeps each condition's best."""

    Settings = HeuristicSettings
    default_policy = None
    default_steps = 10**9
    takes_any_policy = False
    sets_own_rate = True
    policy: Heuristic

    def __init__(self, environment: Environment, policy: Heuristic, settings: HeuristicSettings) -> None:
        """Look at the sample's words once; a heuristic's ranking does not depend on what is read."""
        super().__init__(environment, policy, settings)
        if not environment.movement.reads_or_skips:
            raise InputError("a heuristic reads or skips each word, and this env has other actions")
        self._examples = spread_sample(len(environment.corpus), min(settings.examples, environment.task.quick_sample))
        self._envs = environment.make_vec(len(self._examples))
        skim, rng = random_reader(environment, 0), np.random.default_rng(0)
        self._texts = {c: rollout(self._envs, skim, rng, self._examples, condition=c) for c in environment.conditions}
        policy.rank(self._texts[environment.conditions[0]].observations[:1], None)  # refuses a task without its slices
        self._rates = _RATES if environment.fixation_rate is None else (environment.fixation_rate,)
        self._rewards: list[list[float]] = []  # by rate, then by condition

    def update(self, rng: np.random.Generator) -> Report:
        """Try the next rate."""
        self._calibrate([self._rates[len(self._rewards)]] * len(self._texts))
        tries = [rollout(self._envs, self.policy, rng, self._examples, condition=c) for c in self._texts]
        self._rewards.append([float(readings.episodes.reward.mean()) for readings in tries])
        self._calibrate([self._rates[best] for best in np.argmax(self._rewards, axis=0)])
        episodes = Episodes.join([readings.episodes for readings in tries])
        return Report(sum(readings.words for readings in tries), episodes)

    @property
    def finished(self) -> bool:
        """Whether every rate has been tried."""
        return len(self._rewards) == len(self._rates)

    def state_dict(self) -> dict[str, Any]:
        """The rewards so far."""
        return {"rewards": self._rewards}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the rewards so far."""
        self._rewards = state["rewards"]

    def _calibrate(self, rates: list[float]) -> None:
        for texts, rate in zip(self._texts.values(), rates, strict=True):
            self.policy.calibrate(texts.observations, texts.mask, rate)
