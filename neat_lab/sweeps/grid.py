"""The runs of a sweep: each agent, at each alpha or fixation rate, with each seed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from agents.plugins import AGENTS, HEURISTICS, shown_name
from agents.runs.config import RunConfig
from neat_env import InputError

MAX_RUNS = 10_000


def grid(
    base: RunConfig,
    agents: Sequence[str] = (),
    alphas: Sequence[float] = (),
    rates: Sequence[float] = (),
    seeds: Sequence[int] = (),
    assignments: Sequence[str] = (),
    code: Sequence[str] = (),
    modules: str | None = None,
) -> dict[str, RunConfig]:
    """Complete configurations, by the name of their folder. What is not given stays as in ``base``.

    The policy, the preset and each ``key=value`` of ``assignments`` go to those agents that take them.

    >>> list(grid(RunConfig(), alphas=[1, 2.5], seeds=[7]))
    ['reinforce-alpha1-seed7', 'reinforce-alpha2.5-seed7']
    """
    if alphas and rates:
        raise InputError("give alphas or fixation rates, not both: a run that has a rate finds its own alpha")
    prices: list[dict[str, Any]] = [{"alpha": float(alpha)} for alpha in alphas]
    prices += [{"fixation_rate": float(rate)} for rate in rates]
    configs = _for_agents(base, agents or [base.agent], assignments, code)
    if (count := len(configs) * (len(prices) or 1) * (len(seeds) or 1)) > MAX_RUNS:
        raise InputError(f"that makes {count:,} runs, and a sweep has at most {MAX_RUNS:,}")
    cells = product(seeds or [base.seed], configs, prices or [{}])  # a first seed's frontier is whole soon
    runs = [replace(config, seed=seed, **price).completed(own, code, modules) for seed, (config, own), price in cells]
    return {_name(config): config for config in runs}


def _for_agents(
    base: RunConfig, agents: Sequence[str], assignments: Sequence[str], code: Sequence[str]
) -> list[tuple[RunConfig, list[str]]]:
    """Each agent's configuration and assignments. An option that none of them takes goes to all, and so is refused."""
    classes = {agent: AGENTS.load(agent, code) for agent in agents}
    with_policy = [agent for agent, kind in classes.items() if kind.takes_any_policy] or agents
    with_preset = [agent for agent, kind in classes.items() if base.preset in kind.presets] or agents
    configs = {}
    for agent in classes:
        policy, preset = base.policy * (agent in with_policy), base.preset if agent in with_preset else None
        configs[agent] = replace(base, agent=agent, policy=policy, preset=preset)
        if agent in HEURISTICS:  # a budget would stop one before it had tried every rate
            configs[agent] = replace(configs[agent], steps=None, seconds=None)
    known = {agent: config.completed([], code).settings for agent, config in configs.items()}
    own: dict[str, list[str]] = {agent: [] for agent in configs}
    for assignment in assignments:
        key = assignment.partition("=")[0].strip().replace("-", "_")
        for agent in [agent for agent in configs if key in known[agent]] or agents:
            own[agent].append(assignment)
    return [(config, own[agent]) for agent, config in configs.items()]


def _name(config: RunConfig) -> str:
    agent = re.sub(r"[^\w-]", "_", shown_name(config.agent))
    price = f"alpha{config.alpha}" if config.fixation_rate is None else f"rate{config.fixation_rate}"
    price = "alpha{:g}to{:g}".format(*config.alpha_range) if config.alpha_range else price
    return f"{agent}-{price.removesuffix('.0')}-seed{config.seed}"
