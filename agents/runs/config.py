"""Everything that decides what a run learns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agents.environment import Environment
from agents.learners import Agent
from agents.plugins import AGENTS, POLICIES, TASKS
from agents.policies import Policy
from agents.policies.placing import placed
from neat_env import InputError
from neat_env.envs.prices import Multiplier
from neat_env.modules.frozen import load_modules
from neat_env.settings import parse_assignments, require_positive, settings_of
from neat_env.tasks import Layout

_POLICY_PREFIX = "policy."


@dataclass(frozen=True)
class RunConfig:
    """A run's ``config.json``. Classes are named as in ``agents.plugins``, never by import path."""

    agent: str = "reinforce"
    policy: str = ""
    task: str = "qa"
    preset: str | None = None
    data: str = "builtin"
    condition: str = "mixed"
    observe: tuple[str, ...] = ()
    alpha: float | None = None
    fixation_rate: float | None = None
    """With no ``alpha``, the run searches for the one that gives this rate."""
    alpha_range: tuple[float, float] | None = None
    """In place of ``alpha``: each episode draws one, and the policy sees it."""
    seed: int = 0
    steps: int | None = None
    seconds: float | None = None
    threads: int = 1
    settings: dict[str, Any] = field(default_factory=dict)
    """Every hyperparameter of the agent, and those of the policy under ``policy.``."""

    def __post_init__(self) -> None:
        """Refuse values that cannot work."""
        require_positive(self, "threads", *(name for name in ("steps", "seconds") if getattr(self, name) is not None))
        if not 0 <= self.seed < 2**63:
            raise InputError(f"the seed must be from 0 to 2**63 - 1, not {self.seed}")
        if self.fixation_rate is not None and not 0 <= self.fixation_rate <= 1:
            raise InputError(f"the fixation rate is a fraction from 0 to 1, not {self.fixation_rate}")

    @property
    def searches(self) -> bool:
        """Whether alpha is left to the search, in a completed configuration."""
        return self.fixation_rate is not None and self.alpha is None

    def completed(self, assignments: Sequence[str], code: Sequence[str], modules: str | None = None) -> "RunConfig":
        """Write out every default, so that the run does not depend on those of a later release.

        ``assignments`` are ``key=value``, and ``code`` holds the ``FILE.py:CLASS`` that the user named. Some
        defaults depend on the run's ``modules``.
        """
        agent: type[Agent] = AGENTS.load(self.agent, code)
        own = [key.partition("/")[2] for key in agent.task_defaults if key.startswith(f"{self.task}/")]
        presets = sorted({*agent.presets, *own})
        if self.preset and self.preset not in presets:
            raise InputError(f"{self.agent} has no preset {self.preset!r}; it has: {', '.join(presets) or 'none'}")
        attentive = self.task == "qa" and modules and load_modules(modules).architecture == "attentive"
        preset = {
            **agent.task_defaults.get(self.task, {}),
            **(agent.attentive_defaults if attentive else {}),
            **agent.presets.get(self.preset or "", {}),
            **agent.task_defaults.get(f"{self.task}/{self.preset}", {}),
        }
        steps, alpha = preset.pop("steps", agent.default_steps), preset.pop("alpha", None)
        usual = preset.pop("policy", agent.default_policy or self.agent)
        if self.policy not in ("", usual) and not agent.takes_any_policy:
            raise InputError(f"{self.agent} has a policy of its own: use --policy with reinforce or your own agent")
        policy = self.policy or usual
        known = settings_of(agent.Settings)
        known |= {_POLICY_PREFIX + key: value for key, value in settings_of(POLICIES.load(policy, code)).items()}
        defaults = {key: setting.default for key, setting in known.items()}
        return replace(
            self,
            policy=policy,
            alpha=self._completed_alpha(agent, alpha or TASKS.load(self.task, code).default_alpha),
            steps=self.steps or (None if self.seconds else steps),
            settings=defaults | preset | self.settings | parse_assignments(assignments, known),
        )

    def _completed_alpha(self, agent: type[Agent], usual: float) -> float | None:
        if self.alpha_range:
            if self.alpha is not None or self.fixation_rate is not None:
                raise InputError("give only one of --alpha, --alpha-range and --fixation-rate")
            if agent.sets_own_rate:
                raise InputError(f"{self.agent} cannot see alpha: use --alpha-range with an agent that learns")
            return None
        if self.fixation_rate is None or agent.sets_own_rate:
            return usual if self.alpha is None else self.alpha
        if self.alpha is not None:
            raise InputError("--fixation-rate finds alpha by itself: give only one of --alpha and --fixation-rate")
        if self.fixation_rate in (0, 1):
            raise InputError("a learner's fixation rate must be above 0 and below 1; --agent random can have either")
        return None

    def make_environment(self, modules: str | None, code: Sequence[str], device: str | None = None) -> Environment:
        """The training environment."""
        task = TASKS.load(self.task, code)
        alpha = Multiplier(task.default_alpha) if self.searches else self.alpha
        return Environment(
            task,
            alpha,
            self.condition,
            self.data,
            "train",
            modules,
            self.observe,
            self.fixation_rate,
            self.alpha_range,
            device,
        )

    def make_policy(self, layout: Layout, code: Sequence[str]) -> Policy:
        """An untrained policy."""
        options = {k.removeprefix(_POLICY_PREFIX): v for k, v in self.settings.items() if k.startswith(_POLICY_PREFIX)}
        policy = POLICIES.load(self.policy, code)
        if unknown := options.keys() - settings_of(policy).keys():
            raise InputError(f"the run sets {_POLICY_PREFIX}{min(unknown)}, which {policy.__name__} does not take")
        return policy(layout, **options)

    def make_agent(self, environment: Environment, code: Sequence[str]) -> Agent:
        """An untrained agent, on the environment's device. With an alpha range it learns at every alpha."""
        if self.alpha_range and environment.alpha is not None:
            environment = replace(environment, alpha=None)
        agent = AGENTS.load(self.agent, code)
        settings = agent.Settings(**{k: v for k, v in self.settings.items() if not k.startswith(_POLICY_PREFIX)})
        return agent(environment, placed(self.make_policy(environment.layout, code), environment.device), settings)
