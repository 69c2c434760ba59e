"""REINFORCE (Williams, 1992), as sections 4.3 and 7.3 of the paper apply it to reading."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from agents.distributions import distribution_for
from agents.environment import Environment
from agents.examples import read_examples
from agents.learners import Agent, Report, decayed
from agents.learners.answer_place import AnswerPlaces, AuxiliaryHead, answer_ranges
from agents.learners.baselines import BASELINES, Baseline
from agents.learners.reinforce_settings import DEFAULTS, ReinforceSettings
from agents.policies import Policy
from agents.policies.compiled import replay
from agents.policies.heuristics import random_reader
from agents.policies.placing import device_of
from agents.readings import Readings, rollout
from neat_env import InputError
from neat_env.io.progress import say

_LENGTH_BANDS = 16


def losses(
    logits: Tensor,
    readings: Readings,
    baseline: Baseline,
    settings: ReinforceSettings,
    loss_unit: str = "text",
    credit: Tensor | None = None,
) -> dict[str, Tensor]:
    """The policy's and the baseline's losses, and the entropy, for ``logits`` that carry a gradient.

    The gradient of ``loss/policy`` is an estimate of that of Eq. 10 or Eq. 4, less the entropy term. That term keeps
    the scale of the task's loss: it is divided by the text's length, unless the loss too is a sum over words.
    ``credit[T, B]`` is the share of the outcome that each decision is held to; by default all of it.
    """
    mask, episodes = readings.mask, readings.episodes
    distribution = distribution_for(2 if logits.dim() == 2 else logits.shape[-1])
    probabilities = distribution.probabilities(logits)
    entropy = mask * distribution.entropy(logits, probabilities)
    bonus = entropy / readings.text_lengths if loss_unit == "text" else entropy

    if readings.reads_or_skips:
        # What a word itself costs is known, so its gradient is taken exactly: the second line of Eq. 11.
        task_loss, price = (torch.from_numpy(x).to(logits) for x in (episodes.task_loss, episodes.cost_per_fixation))
        costs = mask * price * probabilities - settings.entropy * bonus
        returns = -task_loss.expand_as(mask)
    else:
        costs = -settings.entropy * bonus
        returns = readings.rewards.flip(0).cumsum(0).flip(0).to(logits)

    # What follows from a decision is sampled, and weights its log probability: the first line of Eq. 11.
    if credit is not None:
        returns = credit * returns
    if settings.later_costs:
        returns = returns - (costs.sum(0) - costs.cumsum(0)).detach()
    errors = mask * (returns - baseline(readings, returns))
    if not readings.ended.all():  # the baseline's last estimate stands for the rest of an episode that was cut short
        errors = errors - errors[-1].detach() * torch.from_numpy(~readings.ended).to(errors)
    advantages = _advantages(errors.detach(), settings.gae_lambda)
    surprise = distribution.surprise(logits, readings.actions)

    if settings.gae_lambda < 1:  # the baseline learns from its own later estimates too
        errors = errors - errors.detach() + advantages

    return {
        "loss/policy": (surprise * advantages + costs).sum(0).mean(),
        "loss/value": errors.square().sum() / mask.sum() + baseline.further_loss(readings, returns),
        "policy/entropy": (entropy.detach().sum(0) / readings.lengths).mean(),
    }


def _advantages(errors: Tensor, gae_lambda: float) -> Tensor:
    """Generalised advantages (Schulman et al., 2016) from ``errors[T, B]``, each return less its baseline."""
    if gae_lambda == 1:
        return errors
    steps = torch.arange(len(errors)).to(errors)
    later = steps[None, :] - steps[:, None]
    weights = torch.where(later > 0, (1 - gae_lambda) * gae_lambda ** (later - 1).clamp(min=0), 0)
    return errors - weights @ errors


class Reinforce(Agent):
    """Reads a batch of texts of like length, and takes one gradient step."""

    Settings = ReinforceSettings
    defaults = DEFAULTS

    def __init__(self, environment: Environment, policy: Policy, settings: ReinforceSettings) -> None:
        """Make a lane for each reading, the baseline and the optimisers."""
        super().__init__(environment, policy, settings)
        self.envs = environment.make_vec(settings.texts * settings.readings)
        if BASELINES[settings.baseline].looks_ahead and not self.envs.movement.fixed_path:
            raise InputError(
                f"the {settings.baseline} baseline looks at later steps, which in this env depend on the actions, "
                "so it would bias the gradient: set baseline=leave-one-out or running-mean"
            )
        if settings.auxiliary or settings.distant_credit < 1:
            answer_ranges(environment, np.arange(1))  # refused here, before a run's folder is made
        self.baseline = BASELINES[settings.baseline](environment.layout).to(device_of(policy))
        self.head = AuxiliaryHead.on(policy) if settings.auxiliary else None
        parameters = list(policy.parameters())
        if self.head:
            parameters += self.head.to(device_of(policy)).parameters()
        elif settings.auxiliary:
            say(f"{type(policy).__name__} has no Linear layer called output, so it learns with no auxiliary head.")
        self.optimizer: torch.optim.Optimizer
        if settings.optimizer == "adam":
            self.optimizer = torch.optim.Adam(parameters, betas=(settings.momentum, 0.95))
        else:
            self.optimizer = torch.optim.SGD(parameters, momentum=settings.momentum)  # Eq. 12
        self.optimizer.param_groups[0]["words"] = 0  # kept here, so that it is saved with the optimiser
        self.baseline_optimizer = torch.optim.Adam(
            [{"params": self.baseline.parameters()}], settings.baseline_learning_rate
        )

    def update(self, rng: np.random.Generator) -> Report:
        """Sample readings with the present policy, then follow their gradient."""
        [examples] = self.draw_batches(rng, 1)
        report = self.find_gradient(examples, rng)
        self.step(report.words)
        return report

    def draw_batches(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """``[count, texts]``: draw many more examples, sort them by length, and keep one band (section 8.1.1)."""
        drawn = rng.choice(self._examples, _LENGTH_BANDS * self.settings.texts * count)
        by_length = drawn[np.argsort(self.envs.corpus.lengths[drawn], kind="stable")]
        return by_length.reshape(_LENGTH_BANDS, -1, count)[rng.integers(_LENGTH_BANDS)].T

    def find_gradient(self, examples: np.ndarray, rng: np.random.Generator) -> Report:
        """Read each example several times, and leave the gradient in the networks."""
        settings = self.settings
        examples = examples.repeat(settings.readings)
        conditions = rng.choice(self.environment.conditions, settings.texts).repeat(settings.readings)
        readings = rollout(self.envs, self.policy, rng, examples, settings.cut_short, condition=conditions)

        logits = replay(self.policy, readings.observations)
        places = AnswerPlaces(self.environment, readings) if self.head or settings.distant_credit < 1 else None
        credit = places.credit(settings.distant_credit) if places else None
        terms = losses(logits, readings, self.baseline, settings, self.envs.task.loss_unit, credit)
        loss = terms["loss/policy"] + terms["loss/value"]
        if self.head and places:
            terms["loss/auxiliary"] = self.head.loss(places, readings.mask)
            loss = loss + settings.auxiliary * terms["loss/auxiliary"]
        loss.backward()
        scalars = {tag: term.item() for tag, term in terms.items()}
        return Report(readings.words, readings.episodes[readings.ended], scalars)

    def step(self, words: int) -> None:
        """Follow the gradient of a batch of so many words."""
        schedule = self.optimizer.param_groups[0]
        schedule["lr"] = decayed(self.settings.learning_rate, schedule["words"], self.settings.halving_words)
        schedule["words"] += words
        for optimizer in (self.optimizer, self.baseline_optimizer):
            optimizer.step()
            optimizer.zero_grad()

    @cached_property
    def _examples(self) -> np.ndarray:
        examples = np.arange(len(self.envs.corpus))
        if not self.settings.answerable_only:
            return examples
        everything, condition = random_reader(self.environment, 1), self.environment.conditions[0]
        answered = read_examples(self.environment, everything, examples, condition, title="Finding answerable examples")
        if not (answered.is_success == 1).any():
            raise InputError("answerable_only leaves no example: none is answered correctly when read whole")
        return examples[answered.is_success == 1]
