"""The pictures in a run's TensorBoard: the accuracy-economy plot, and a text coloured by fixation probability."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from agents.colours import COLOURS
from agents.environment import Environment
from agents.episodes import Episodes
from agents.examples import read_examples, spread_sample
from agents.policies import Policy
from agents.policies.heuristics import random_reader
from agents.readings import rollout
from neat_env.envs.rendering import draw_text

_RANDOM_RATES = (0, 0.15, 0.3, 0.5, 0.75, 1)


class Pictures:
    """Draws a policy as it now is, on training text."""

    def __init__(self, environment: Environment, policy: Policy) -> None:
        """Start with no points."""
        self._environment, self._policy = environment.at_one_alpha(), policy
        self._paths: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)

    def note(self, by_condition: Mapping[str, Episodes]) -> None:
        """Add a point to each condition's path through the accuracy-economy plot."""
        for condition, episodes in by_condition.items():
            self._paths[condition].append(self._point(episodes))

    def draw(self) -> dict[str, np.ndarray]:
        """Images ``[H, W, 3]`` by tag."""
        texts = {f"text/{condition}": self._text(condition) for condition in self._environment.conditions}
        return {"accuracy_economy": self._tradeoff(), **texts}

    def _tradeoff(self) -> np.ndarray:
        figure = Figure((6.4, 4.4))
        axes = figure.add_axes((0.12, 0.11, 0.85, 0.82))  # an automatic layout would draw it twice
        rates, heights = zip(*map(self._point, self._random_skipping), strict=True)
        if self._environment.movement.reads_or_skips:
            axes.plot(rates, heights, "--", color="0.4", label="random skipping")
        else:
            axes.plot(rates, heights, "x", color="0.4", label="random actions")
        for i, condition in enumerate(self._environment.conditions):
            if path := self._paths[condition]:
                colour = COLOURS[i % len(COLOURS)]
                axes.plot(*zip(*path, strict=True), ".", color=colour, alpha=0.3)
                axes.plot(
                    *np.mean(path[-max(1, len(path) // 20) :], axis=0),
                    "o",
                    color=colour,
                    markersize=10,
                    markeredgecolor="black",
                    label=condition,
                    zorder=3,
                )
        axes.set(title="Training so far; a large dot is the last 5% of it")
        if names := self._environment.task.tradeoff:
            axes.set(xlabel=names[0].replace("_", " "), ylabel=names[1].replace("_", " "))
        elif _has_accuracy(self._random_skipping[0]):
            axes.set(xlim=(0, 1), xlabel="fixation rate", ylim=(0, 1), ylabel="accuracy")
        else:
            axes.set(xlim=(0, 1), xlabel="fixation rate", ylabel="negative task loss")
        axes.legend(loc="lower right")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())[..., :3]

    @cached_property
    def _random_skipping(self) -> list[Episodes]:
        environment = self._environment
        examples = spread_sample(len(environment.corpus), max(1, environment.task.quick_sample // 8))
        rates = _RANDOM_RATES if environment.movement.reads_or_skips else _RANDOM_RATES[:1]
        policies = [random_reader(environment, rate) for rate in rates]
        return [read_examples(environment, policy, examples, environment.conditions[0]) for policy in policies]

    def _text(self, condition: str) -> np.ndarray:
        envs = self._environment.make_vec(max(1, self._environment.task.quick_sample // 125))
        readings = rollout(envs, self._policy, np.random.default_rng(0), 0, condition=condition)
        probabilities = readings.word_probabilities().mean(1).tolist()
        shades = colormaps["Blues"](0.9 * np.array(probabilities), bytes=True)[:, :3].tolist()
        inks = [(255, 255, 255) if p > 0.6 else (20, 20, 20) for p in probabilities]
        colours = [(ink, tuple(shade)) for ink, shade in zip(inks, shades, strict=True)]
        caption = f"{envs.caption(0)}  (darker words are fixated more often)"
        return draw_text(envs.corpus[0], colours, caption, scanpath=envs.scanpath(0))

    def _point(self, episodes: Episodes) -> tuple[float, float]:
        if names := self._environment.task.tradeoff:
            speed, quality = (episodes.metrics.get(name, np.full(1, np.nan)) for name in names)
            return speed.mean(), quality.mean()
        height = episodes.is_success if _has_accuracy(episodes) else -episodes.task_loss
        return episodes.fixation_rate.mean(), height.mean()


def _has_accuracy(episodes: Episodes) -> bool:
    return not np.isnan(episodes.is_success).any()
