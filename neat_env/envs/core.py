"""The batched core, where stepping is written once. It owns randomness, restarts and alpha.

It joins a movement and a task, and never asks which it has. Each adapter gives it one library's API.
"""

import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from neat_env.compiling import kernel
from neat_env.envs.arguments import argument_names, as_class, build
from neat_env.envs.options import DRAWN, MIXED, condition_index, parse_options
from neat_env.envs.prices import ALPHA_SLICE, AlphaRange, Multiplier, Prices
from neat_env.envs.readers import ReaderParameters
from neat_env.errors import InputError, checked_count
from neat_env.lanes import Indices, Lanes, Mask, Metrics, Observations
from neat_env.movements import Movement, ReadOrSkip
from neat_env.tasks import Layout, Task
from neat_env.text.corpus import TextCorpus
from neat_env.text.sources import load_text_corpus

Floats = NDArray[np.float64]


class Outcome(NamedTuple):
    """What a step earned, and the episodes that it ended."""

    rewards: Floats
    """``[B]``."""
    finished: Indices
    """The lanes whose episodes ended and were scored."""
    timed_out: Mask
    """For each of them, whether the movement's time limit ended it."""
    info: Metrics
    """For each of them, its last ``info``."""


def info_of(info: Metrics, i: int) -> dict[str, Any]:
    """The ``i``-th value of each key, in Python's own types."""
    return {key: values.item(i) for key, values in info.items()}


class Core:
    """Lanes that each read one text at a time. A finished lane idles until it is restarted."""

    def __init__(
        self,
        num_lanes: int,
        task: type[Task] | str,
        movement: type[Movement] | str = ReadOrSkip,
        alpha: float | Multiplier | None = None,
        alpha_range: tuple[float, float] | None = None,
        condition: str = MIXED,
        data: str | os.PathLike[str] | TextCorpus = "builtin",
        split: str = "train",
        max_words: int | None = None,
        cost_at: Literal["end", "step"] = "end",
        numeric_info: bool = False,
        reader: Mapping[str, float] | None = None,
        **arguments: Any,
    ) -> None:
        """Build the movement and the task, and load the corpus. ``QAEnv`` explains the arguments."""
        num_lanes = checked_count("num_envs", num_lanes)
        if cost_at not in ("end", "step"):
            raise InputError(f"`cost_at` must be 'end' or 'step', not {cost_at!r}")
        self.movement, self.task = build(as_class(movement), as_class(task), arguments, argument_names(Core)[3:])
        self.prices = Prices(num_lanes, alpha, None if alpha_range is None else AlphaRange.of(alpha_range), self.task)
        self.readers = ReaderParameters(num_lanes, self.task.parameters + self.movement.parameters, reader)
        self._added_slices = [*self.movement.slices, *self.readers.slices]
        if self.prices.range:
            self._added_slices.append(ALPHA_SLICE)
        self.layout = Layout(*self.task.layout.slices, *self._added_slices, actions=len(self.movement.actions))
        if not isinstance(data, TextCorpus):
            data = load_text_corpus(data, split, self.task.whole_words, max_words, self.task.span_answers)
        self.corpus = self.task.select(data)
        self.started = False
        self._pays_at_each_step = cost_at == "step"
        self._drawn_examples = np.full(num_lanes, DRAWN)
        self._usual_conditions = np.full(num_lanes, condition_index(condition, self.task.conditions))
        conditions = self.task.conditions
        self._shown_conditions = np.arange(len(conditions)) if numeric_info else np.array(conditions, object)
        self._losses_paid = np.zeros(num_lanes)
        self._costs_paid = np.zeros(num_lanes)
        self._pays_early = False  # whether either of those two may be above zero
        self._attach(self.corpus)

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None = None) -> Indices:
        """Start the readings that ``options`` name, and random ones otherwise. Return the lanes that started."""
        count = len(self._drawn_examples)
        start = parse_options(options or {}, count, self.corpus, self.lanes.corpus, self.task, self.prices.range)
        if len(start.lanes) < count and not self.started:
            raise ResetNeeded("reset every lane once before using reset_mask")
        readers = np.full((len(start.lanes), len(self.readers.parameters)), np.nan)
        for i, reader in start.readers.items():
            readers[i] = self.readers.checked(reader)
        if start.corpus is not self.lanes.corpus:
            self._attach(start.corpus)
        conditions = self._usual_conditions[start.lanes]
        for i, condition in start.conditions.items():
            conditions[i] = condition
        self.restart(start.lanes, rng, start.examples, conditions, readers)
        for i, alpha in start.alphas.items():
            self.prices.by_lane[start.lanes[i]] = alpha
        self.started = True
        return start.lanes

    def restart(
        self,
        which: Indices,
        rng: np.random.Generator,
        examples: Indices | None = None,
        conditions: Indices | None = None,
        readers: Floats | None = None,
    ) -> None:
        """Start new readings in some lanes; what is not given is drawn."""
        self._rng = rng
        lanes, draws = self.lanes, rng.random((2, len(which)))
        examples = self._drawn_examples if examples is None else examples
        conditions = self._usual_conditions if conditions is None else conditions
        state = lanes.examples, lanes.conditions, lanes.firsts, lanes.lengths, lanes.cursors, lanes.fixated, lanes.going
        _restart(which, examples, conditions, draws, len(self._shown_conditions), lanes.corpus.text_ranges, *state)
        if self._pays_early:
            self._losses_paid[which] = self._costs_paid[which] = 0
        if self.readers.parameters:
            self.readers.begin(lanes, which, rng, readers)
        self.movement.begin(lanes, which, rng)
        self.task.begin(lanes, which, rng)
        if self.prices.range:
            self.prices.draw(which, rng)

    def step(self, actions: np.ndarray) -> Outcome | None:
        """Take an action in each lane, and score the readings that end. None stands for no reward and no ending."""
        if not self.started:
            raise ResetNeeded("call reset() before step()")
        lanes = self.lanes
        if actions.shape != lanes.moved.shape:
            raise InputError(f"expected one action for each of {len(lanes.moved)} envs, not the shape {actions.shape}")
        if actions.dtype.kind not in "biuf":
            self.movement.refuse(actions)
        any_ended = self.movement.step(lanes, actions, self._rng)
        losses = self.task.advance(lanes, lanes.moved)
        if not any_ended and losses is None and not self._pays_at_each_step:
            return None
        rewards = np.zeros(len(actions))
        self._pay_losses(losses, lanes.moved, rewards)
        if self._pays_at_each_step:
            self._pay_costs(rewards)
        if not any_ended:
            return Outcome(rewards, np.zeros(0, np.int64), np.zeros(0, np.bool_), {})
        return self._score((lanes.moved != lanes.going).nonzero()[0], rewards)

    def observe(self) -> Observations:
        """``[B, D]``, a fresh array."""
        seen = self.task.observe(self.lanes)
        if not self._added_slices:
            return seen
        parts: list[np.ndarray] = [seen, self.movement.observe(self.lanes), self.readers.shown]
        if self.prices.range:
            parts.append(self.prices.range.places(self.prices.by_lane)[:, None])
        return np.concatenate(parts, 1, dtype=np.float32)

    def reset_info(self, which: Indices) -> Metrics:
        """The ``example`` and ``condition`` of some lanes, and their ``alpha`` if it has a range."""
        info = {
            "example": self.lanes.examples[which],
            "condition": self._shown_conditions[self.lanes.conditions[which]],
        }
        if self.prices.range:
            info["alpha"] = self.prices.by_lane[which]
        return info

    def _attach(self, corpus: TextCorpus) -> None:
        lanes = Lanes.idle(corpus, len(self._drawn_examples), len(self.readers.parameters))
        self.task.attach(lanes)
        self.movement.attach(lanes)
        self.lanes = lanes

    def _pay_losses(self, losses: Floats | None, moved: Mask, rewards: Floats) -> None:
        """Take from ``rewards`` the losses that the task gave for a step."""
        if losses is not None:
            self._pays_early = True
            due = np.where(moved, losses, 0.0)
            self._losses_paid += due
            rewards -= due

    def _pay_costs(self, rewards: Floats) -> None:
        """Take from ``rewards`` what the effort so far costs, less what has been paid for it."""
        self._pays_early = True
        which = self.lanes.moved.nonzero()[0]
        if len(which):
            effort = self.movement.effort(self.lanes, which, self.movement.fixations(self.lanes, which))
            _pay_rest(which, self.prices.per_fixation(self.lanes, which) * effort, self._costs_paid, rewards)

    def _score(self, finished: Indices, rewards: Floats) -> Outcome:
        """Complete the reward of Eq. 10 or Eq. 4. Where the task has no loss to give, it is the cost alone."""
        lanes = self.lanes
        for moved in self.movement.wind_up(lanes, finished, self.task.scores_as_it_goes):
            self._pay_losses(self.task.advance(lanes, moved), moved, rewards)
        fixations, price = self.movement.fixations(lanes, finished), self.prices.per_fixation(lanes, finished)
        info = self.task.score(lanes, finished) | self.movement.metrics(lanes, finished)
        owed = info.get("task_loss", 0.0) + price * self.movement.effort(lanes, finished, fixations)
        if self._pays_early:
            rewards[finished] -= owed - self._costs_paid[finished]
            if "task_loss" in info:
                info["task_loss"] = info["task_loss"] + self._losses_paid[finished]
        else:
            rewards[finished] = -owed
        info["fixation_rate"] = fixations / lanes.lengths[finished]
        info["cost_per_fixation"] = price
        info.update(self.reset_info(finished))
        return Outcome(rewards, finished, self.movement.timed_out(lanes, finished), info)


@kernel
def _restart(
    which: Indices,
    new_examples: Indices,
    new_conditions: Indices,
    draws: Floats,
    condition_count: int,
    text_ranges: Indices,
    examples: Indices,
    conditions: Indices,
    firsts: Indices,
    lengths: Indices,
    cursors: Indices,
    fixated: Mask,
    going: Mask,
) -> None:
    for i, lane in enumerate(which):
        examples[lane] = new_examples[i] if new_examples[i] >= 0 else int(draws[0, i] * len(text_ranges))
        conditions[lane] = new_conditions[i] if new_conditions[i] >= 0 else int(draws[1, i] * condition_count)
        start, stop = text_ranges[examples[lane]]
        firsts[lane], lengths[lane] = start, stop - start
        cursors[lane] = 0
        fixated[lane] = False
        going[lane] = True


@kernel
def _pay_rest(which: Indices, costs: Floats, paid: Floats, rewards: Floats) -> None:
    for i, lane in enumerate(which):
        rewards[lane] -= costs[i] - paid[lane]
        paid[lane] = costs[i]
