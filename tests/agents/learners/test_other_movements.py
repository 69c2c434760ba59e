"""Learners under movements whose steps are not the text's words."""

from dataclasses import replace
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
import torch
from jumping import JUMPS
from stable_baselines3 import PPO
from support import QA, Scripted, some_of

import agents
from agents.learners.baselines import BASELINES
from agents.learners.reinforce import losses
from agents.learners.reinforce_settings import ReinforceSettings
from agents.plugins import POLICIES
from agents.runs.config import RunConfig
from neat_env import InputError

pytestmark = pytest.mark.usefixtures("short_looks")

BEST_REWARD = -0.2 * np.mean([1, 2, 1, 2, 3, 2, 3, 4])
"""Jump while the target is three or more words on, then step, then stop."""


def assert_nearly_best(table, name):
    row = table.set_index("name").loc[name]
    assert row["accuracy"] > 0.95
    assert row["reward"] > BEST_REWARD - 0.2
    assert table.set_index("name").loc["random", "reward"] < -2


@pytest.mark.parametrize(
    ("agent", "steps", "settings"),
    [
        ("reinforce", 40_000, {"policy.hidden": 16, "texts": 32, "entropy": 0.1}),
        ("ppo", 40_000, {"n_envs": 64, "n_steps": 16, "batch_size": 256, "n_epochs": 2, "learning_rate": 0.01}),
    ],
)
def test_our_learners_learn_to_jump_and_stop(tmp_path, agent, steps, settings):
    run = agents.train(JUMPS, agent, steps=steps, settings=settings, name="ours", out=tmp_path)
    assert run.config.env_id == JUMPS
    assert_nearly_best(agents.evaluate(agents.load_run(tmp_path), limit=200), "ours")


def test_stock_ppo_learns_it_through_the_single_env():
    model = PPO("MlpPolicy", gym.make(JUMPS), n_steps=256, batch_size=128, learning_rate=0.005, gamma=1, seed=0)
    assert_nearly_best(agents.evaluate({"stock": model.learn(4000)}, task=JUMPS, limit=200), "stock")


@pytest.mark.parametrize(
    ("agent", "settings"),
    [("dqn", {"learning_starts": 100, "words_per_update": 512, "n_steps": 3}), ("recurrent-ppo", {"n_steps": 64})],
)
def test_the_other_learners_are_evaluated_as_they_act(agent, settings):
    assignments = [f"{key}={value}" for key, value in {"n_envs": 4, **settings}.items()]
    config = RunConfig(agent, task="own:FindTheWord", env_id=JUMPS).completed(assignments, [])
    learner = config.make_agent(config.make_environment(None, []), [])
    learner.update(np.random.default_rng(0))
    seen = torch.rand(1, 50, learner.environment.layout.size)
    actions, _ = learner.model.predict(seen[0].numpy(), deterministic=True)
    assert learner.policy(seen)[0][0].argmax(1).tolist() == actions.tolist()


def every_episode(environment, steps, **options):
    """Each distinct episode once. Actions after an episode's end make no other."""
    actions = np.array(list(product(range(environment.layout.actions), repeat=steps))).T
    envs = environment.make_vec(actions.shape[1])
    readings = agents.rollout(envs, Scripted(envs.layout, actions), np.random.default_rng(0), **options)
    taken = torch.where(readings.mask, readings.actions, -1)
    readings = some_of(readings, np.unique(taken.numpy(), axis=1, return_index=True)[1])
    actions = readings.actions.double() if readings.reads_or_skips else readings.actions
    return replace(readings, observations=readings.observations.double(), actions=actions)


TEXT = {"text": "with Ada beating Bo", "question": "with ___ beating Bo", "answer": "Ada", "condition": "preview"}
ENVIRONMENTS = {
    "jumps": (agents.Environment(JUMPS, arguments={"time_limit": 2}), 2, {"example": 1}),
    "jumps, paid at each step": (
        agents.Environment(JUMPS, arguments={"time_limit": 2, "cost_at": "step"}),
        2,
        {"example": 1},
    ),
    "budget": (agents.Environment(QA, arguments={"budget": 2}), 4, TEXT),
}


@pytest.mark.parametrize("name", ENVIRONMENTS)
@pytest.mark.parametrize(("baseline", "together"), [("none", 1), ("leave-one-out", 2)])
def test_the_estimators_mean_is_the_exact_gradient(name, baseline, together):
    environment, steps, options = ENVIRONMENTS[name]
    readings = every_episode(environment, steps, **options)
    assert len(set(readings.lengths.tolist())) > 1
    torch.manual_seed(0)
    policy, settings = POLICIES.load("gru")(environment.layout).double(), ReinforceSettings(entropy=0.3)

    def gradient(value):
        return torch.cat([part.ravel() for part in torch.autograd.grad(value, list(policy.parameters()))])

    kind = torch.distributions.Bernoulli if readings.reads_or_skips else torch.distributions.Categorical
    decisions = kind(logits=policy(readings.observations)[0])
    chances = (decisions.log_prob(readings.actions) * readings.mask).sum(0).exp()
    assert chances.sum().item() == pytest.approx(1)
    entropy = (decisions.entropy() * readings.mask).sum(0) / readings.text_lengths
    exact = gradient(chances @ (-torch.from_numpy(readings.episodes.reward) - settings.entropy * entropy))

    mean = 0
    for batch in map(list, product(range(len(chances)), repeat=together)):
        drawn = some_of(readings, batch)
        terms = losses(policy(drawn.observations)[0], drawn, BASELINES[baseline](environment.layout), settings)
        mean += chances[batch].prod().detach() * gradient(terms["loss/policy"])
    assert exact.abs().max() > 1e-3
    torch.testing.assert_close(mean, exact, rtol=0, atol=1e-10)


def test_what_needs_a_fixed_path_is_refused_without_one(tmp_path):
    for arguments in ({"task": JUMPS}, {"env": {"budget": 9}}):
        with pytest.raises(InputError, match="bias the gradient"):
            agents.train(**arguments, settings={"baseline": "bilstm"}, out=tmp_path)
    with pytest.raises(InputError, match="reads or skips"):
        agents.train(JUMPS, "random", out=tmp_path)


def test_sb3_is_not_paid_for_putting_off_the_end_nor_twice_for_a_time_limit():
    def make(*assignments):
        config = RunConfig("a2c", task="own:FindTheWord", env_id=JUMPS).completed(["n_envs=1", *assignments], [])
        return config.make_agent(config.make_environment(None, []), []).venv

    assert make().mean < -2
    discounted = make("gamma=0.9")
    assert discounted.mean == 0
    discounted.reset()
    *_, dones, infos = [discounted.step(np.array([1])) for _ in range(12)][-1]
    assert (dones[0], infos[0]["TimeLimit.truncated"]) == (True, False)
