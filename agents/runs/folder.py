"""A run's folder: its configuration, where it came from, and its checkpoint."""

import json
import platform
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import torch

import neat_env
from agents.environment import Environment
from agents.fingerprints import code_fingerprint
from agents.learners import Agent
from agents.plugins import REGISTRIES, Code, class_name, is_users, shown_name
from agents.policies import Policy
from agents.policies.placing import placed
from agents.policies.shifted import Shifted
from agents.runs.config import RunConfig
from agents.runs.migrations import FORMAT_VERSION, migrated
from agents.runs.search import RateSearch
from agents.runs.texts import TrainingTexts
from neat_env import InputError
from neat_env.envs.prices import Multiplier
from neat_env.io.outputs import hold_folder
from neat_env.io.storage import FileFormat, write_atomically
from neat_env.modules.files import FILE_NAME as MODULES

CONFIG, CHECKPOINT, TEXTS, TENSORBOARD = "config.json", "checkpoint.safetensors", "texts.safetensors", "tensorboard"

_CHECKPOINT = FileFormat("checkpoint", version=1)
_PACKAGES = ("gymnasium", "numba", "numpy", "stable-baselines3", "torch")


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    updates: int = 0
    words: int = 0
    seconds: float = 0.0
    """Spent on updates; start-up, logging and checkpoints are left out."""
    finished: bool = False
    search: RateSearch | None = None
    """The search for alpha, in a run that asked for a fixation rate."""

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        """Undo ``asdict``."""
        search = RateSearch(**stored["search"]) if stored.get("search") else None
        return cls(**{**stored, "search": search})


@dataclass(frozen=True)
class Origin:
    """What a run was made with."""

    command: str
    versions: dict[str, str]
    corpus: str
    """The training corpus's fingerprint."""
    modules: str
    """The frozen modules' fingerprint."""
    own_modules: bool
    """Whether they are a user's, of which the folder has a copy, rather than the shipped ones."""
    code: dict[str, str] = field(default_factory=dict)
    """The fingerprint of the user's agent, policy and task, as far as the run has them."""

    @classmethod
    def of(cls, config: RunConfig, environment: Environment, code: Sequence[Code], command: str) -> Self:
        """That of a run which starts now."""
        versions = {"python": platform.python_version(), "neat-reading": neat_env.__version__}
        versions |= {name: version(name) for name in _PACKAGES}
        own_modules = bool(environment.modules and environment.task.frozen)
        fingerprints = environment.corpus.fingerprint, environment.fingerprint
        return cls(command, versions, *fingerprints, own_modules, config.code_fingerprints(code))


@contextmanager
def hold_run(folder: Path) -> Iterator[bool]:
    """Keep other commands out of a run's folder, and yield whether there is a run in it already."""
    with hold_folder(folder, CONFIG, "origin") as has_run:
        yield has_run


@dataclass(frozen=True)
class Run:
    """A run on disk, as ``train`` and ``load_run`` give it."""

    folder: Path
    """Where it lies."""
    config: RunConfig
    """Every argument and hyperparameter that it was trained with."""
    origin: Origin
    """The command, the versions, and fingerprints of its corpus, modules and code."""
    code: tuple[Code, ...] = field(default=(), compare=False)
    """Those of the user's classes that it needs. They are not stored."""

    def __repr__(self) -> str:
        """Short enough for a notebook."""
        return f"Run({str(self.folder)!r}, task={self.config.task!r}, agent={self.config.agent!r})"

    @property
    def modules(self) -> str | None:
        """The file of the run's frozen networks; None for the shipped ones."""
        return str(self.folder / MODULES) if self.origin.own_modules else None

    def environment(self, **changes: Any) -> Environment:
        """The environment that the run learned in, with any ``changes``, such as ``split="validation"``.

        Unless they give ``alpha``, it has the one that the run's search found, or one of the run's range.
        """
        if self.config.searches and (self.folder / CHECKPOINT).exists() and (search := self.progress().search):
            changes = {"alpha": Multiplier(search.found)} | changes
        environment = self.config.make_environment(self.modules, self.code)
        environment = replace(environment, **changes).at_one_alpha()
        if environment.fingerprint != self.origin.modules:
            found = environment.modules or "the shipped ones"
            raise InputError(f"{self.folder} was trained with other modules than {found}")
        for kind, fingerprint in environment.code_fingerprints().items():
            if self.origin.code.get(kind, fingerprint) != fingerprint:
                raise self._changed_code(kind)
        return environment

    def load_policy(self, environment: Environment | None = None) -> Policy:
        """The trained policy, for an environment: by default the run's own."""
        if environment is None:  # only its layout matters, so the training data may be gone
            environment = self.environment(data=self.config.data if is_users(self.config.task) else "builtin")
        policy = placed(self.config.make_policy(environment.layout, self.code), environment.device)
        search = Progress.of(self._load_into(policy)["progress"]).search
        if search and search.shift:
            policy = Shifted(policy, search.shift)
        return policy.eval()

    def progress(self) -> Progress:
        """How far the checkpoint is: its ``words``, ``seconds``, whether it has ``finished``, and any ``search``."""
        return Progress.of(_CHECKPOINT.read(self.folder / CHECKPOINT)["progress"])

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read a folder's configuration. No code and no pickle in it is ever loaded."""
        file = folder / CONFIG
        if not file.is_file():
            raise InputError(f"no run in {folder}: it has no {CONFIG}")
        try:
            stored = migrated(json.loads(file.read_text("utf-8-sig")))
            if (found := stored["format_version"]) == FORMAT_VERSION:
                tuples = {key: tuple(value) for key, value in stored["config"].items() if isinstance(value, list)}
                return cls(folder, RunConfig(**stored["config"] | tuples), Origin(**stored["origin"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{file} is damaged, or is not a run's ({error!r})") from None
        raise InputError(f"{file} has format version {found}, and this release reads {FORMAT_VERSION}: upgrade NEAT")

    def named_classes(self) -> dict[str, Any]:
        """Its ``code``, as the ``agent``, ``policy`` and ``task`` of ``train``."""
        return {kind: given for kind in REGISTRIES for given in self._namesakes(kind, self.code)}

    def with_code(self, code: Sequence[Code]) -> Self:
        """The run, with those of some classes that it was trained with. A namesake whose code differs is refused."""
        needed = list(self.code)
        for kind in REGISTRIES:
            if namesakes := self._namesakes(kind, code):
                needed += self._require_unchanged(kind, namesakes)
        return replace(self, code=tuple(needed))

    def start(self, environment: Environment) -> None:
        """Write a new run's files, in place of any earlier run's. The caller holds the folder."""
        shutil.rmtree(self.folder / TENSORBOARD, ignore_errors=True)
        for name in (CHECKPOINT, MODULES, TEXTS):
            (self.folder / name).unlink(missing_ok=True)
        self.write_config()
        if self.origin.own_modules and environment.task.frozen:
            environment.task.frozen.save(self.folder)

    def write_config(self) -> None:
        """Write ``config.json``."""
        stored = {"format_version": FORMAT_VERSION, "config": asdict(self.config), "origin": asdict(self.origin)}
        write_atomically(self.folder / CONFIG, (json.dumps(stored, indent=2) + "\n").encode())

    def note_training_texts(self, environment: Environment) -> None:
        """Add an environment's texts to those that the run has trained on."""
        texts, file = TrainingTexts.of(environment.corpus), self.folder / TEXTS
        if file.exists():
            texts = texts.union(TrainingTexts.read(file))
        texts.write(file)

    def save(self, agent: Agent, progress: Progress) -> None:
        """Replace the checkpoint."""
        state = {"progress": asdict(progress), "policy": agent.policy.state_dict(), "agent": agent.state_dict()}
        _CHECKPOINT.write(self.folder / CHECKPOINT, state)

    def restore(self, agent: Agent) -> Progress:
        """Put the checkpoint into an agent, if there is one yet."""
        if not (self.folder / CHECKPOINT).exists():
            return Progress()
        state = self._load_into(agent.policy)
        agent.load_state_dict(state["agent"])
        return Progress.of(state["progress"])

    def _namesakes(self, kind: str, code: Sequence[Code]) -> list[Code]:
        stored = getattr(self.config, kind)
        return [given for given in code if is_users(stored) and class_name(given) == shown_name(stored)]

    def _require_unchanged(self, kind: str, namesakes: list[Code]) -> list[Code]:
        """Those classes that have the code which the run recorded. A run of format 1 recorded none."""
        if kind not in self.origin.code:
            return namesakes
        load = REGISTRIES[kind].checked_class
        same = [given for given in namesakes if code_fingerprint(load(given)) == self.origin.code[kind]]
        if not same:
            raise self._changed_code(kind)
        return same

    def _changed_code(self, kind: str) -> InputError:
        return InputError(
            f"the {kind}'s code has changed since {self.folder} was trained with it. Name the code as it was then; "
            f'each run can have its own. If the change cannot matter, delete "{kind}" under "code" in its {CONFIG}'
        )

    def _load_into(self, policy: Policy) -> dict[str, Any]:
        state = _CHECKPOINT.read(self.folder / CHECKPOINT, torch.from_numpy)
        try:
            policy.load_state_dict(state["policy"])
        except RuntimeError as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the weights in {self.folder} do not fit its policy: {cause}") from None
        return state
