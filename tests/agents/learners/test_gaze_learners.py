"""REINFORCE's critic, and learning where to move the eyes."""

import numpy as np
import pytest
import torch
from support import story
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents.learners.baselines import Baseline
from agents.learners.reinforce import losses
from agents.learners.reinforce_settings import ReinforceSettings
from agents.policies.heuristics import random_reader
from neat_env import InputError

pytestmark = pytest.mark.usefixtures("short_looks")


@pytest.fixture(scope="module")
def stories(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stories")
    for i in range(20):
        (folder / f"{i}.txt").write_text(story(i))
    return str(folder)


class Known(Baseline):
    def forward(self, readings, returns):
        return readings.positions.double().cos()


@pytest.mark.parametrize("gae_lambda", [0, 0.7, 1])
def test_advantages_are_discounted_sums_of_the_critics_errors(stories, gae_lambda):
    environment = agents.Environment("NEAT/Gaze-v0", data=stories)
    envs, rng = environment.make_vec(10), np.random.default_rng(0)
    readings = agents.rollout(envs, random_reader(environment, 0), rng, cut_short=0.3)
    assert 0 < (~readings.ended).sum() <= 3
    logits = torch.zeros_like(readings.logits, dtype=torch.double, requires_grad=True)
    settings = ReinforceSettings(baseline="critic", gae_lambda=gae_lambda, entropy=0)
    losses(logits, readings, Known(envs.layout), settings)["loss/policy"].backward()
    found = -logits.grad.gather(2, readings.actions[..., None])[..., 0] * 10 * 7 / 6

    values = readings.positions.double().cos()
    for lane, length in enumerate(readings.lengths.tolist()):
        steps = length if readings.ended[lane] else length - 1
        advantage, following = 0, 0 if readings.ended[lane] else values[steps, lane]
        for t in reversed(range(steps)):
            advantage = readings.rewards[t, lane] + following - values[t, lane] + gae_lambda * advantage
            following = values[t, lane]
            assert found[t, lane].item() == pytest.approx(advantage.item(), abs=1e-6)
        assert found[steps:, lane].abs().sum() < 1e-9


def test_reinforce_learns_to_read_and_logs_speed_against_identification(stories, tmp_path):
    run = agents.train("gaze", data=stories, steps=250_000, settings={"texts": 48}, name="ours", out=tmp_path)
    table = agents.evaluate(run).set_index("name")
    assert table.loc["ours", "reward"] > table.loc["random", "reward"] + 10
    assert table.loc["ours", "words_per_minute"] > 150
    tags = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()
    assert {"all/identified", "all/words_per_minute"} <= set(tags["scalars"])
    assert "accuracy_economy" in tags["images"]


def test_ppo_logs_the_same(stories, tmp_path):
    settings = {"n_envs": 8, "n_steps": 256, "batch_size": 512}
    agents.train("gaze", "ppo", data=stories, steps=2048, settings=settings, out=tmp_path)
    assert 0 < EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("all/identified")[-1].value < 1


@pytest.mark.parametrize("setting", [{"gae_lambda": 0.5}, {"cut_short": 0.5}])
def test_only_a_critic_can_stand_in_for_the_rest_of_an_episode(setting):
    with pytest.raises(InputError, match="critic"):
        ReinforceSettings(**setting)
