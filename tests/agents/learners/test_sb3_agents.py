import numpy as np
import pytest
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

from agents.policies.heuristics import Random
from agents.policies.sb3_networks import Standardiser
from agents.readings import rollout
from agents.runs.config import RunConfig

pytestmark = pytest.mark.usefixtures("short_looks")

SMALL = {
    "ppo": "n_envs=8 batch_size=1024",
    "a2c": "n_envs=8 n_steps=512",
    "recurrent-ppo": "n_envs=8 batch_size=1024 policy.critic_lstm=true",
    "dqn": "n_envs=8 learning_starts=500 words_per_update=4096 buffer_size=5000 batch_size=32",
}


def make(agent, *settings, alpha=None):
    config = RunConfig(agent=agent, alpha=alpha).completed([*SMALL[agent].split(), *settings], [])
    torch.manual_seed(0)
    return config.make_agent(config.make_environment(None, []), [])


def random_readings(agent, texts):
    environment = agent.environment
    return rollout(environment.make_vec(texts), Random(environment.layout, 0.5), np.random.default_rng(7))


@pytest.mark.parametrize("name", SMALL)
def test_the_evaluated_policy_acts_as_the_network_that_sb3_trains(name):
    agent = make(name, "learning_rate=1e-4")
    agent.update(np.random.default_rng(0))
    text = random_readings(agent, 1).observations
    actions, state = [], None
    for seen in text.numpy():
        action, state = agent.model.predict(seen, state, deterministic=True)
        actions.append(action.item())
    assert 0 < np.mean(actions) < 1
    assert (agent.policy(text)[0][:, 0] > 0).tolist() == actions


def test_the_lstm_over_whole_sequences_equals_sb3s_word_by_word():
    agent = make("recurrent-ppo")
    agent.update(np.random.default_rng(0))
    net = agent.model.policy
    for batch in agent.model.rollout_buffer.get(1500):
        assert batch.episode_starts.any()
        arguments = net.features_extractor(batch.observations), batch.lstm_states.pi, batch.episode_starts
        ours, theirs = (
            kind._process_sequence(*arguments, net.lstm_actor) for kind in (net, RecurrentActorCriticPolicy)
        )
        torch.testing.assert_close(ours[0][batch.mask > 0], theirs[0][batch.mask > 0])


def test_every_copy_of_the_network_sees_standardised_inputs():
    agent = make("dqn", "policy.vector_scale=0.5")
    readings, layout = random_readings(agent, 128), agent.environment.layout
    parts = [part for part in agent.policy.modules() if isinstance(part, Standardiser)]
    assert len(parts) == 2
    for part in parts:
        inputs = part(readings.observations[readings.mask])
        assert inputs.mean(0).abs().max() < 0.3
        assert inputs[:, layout["entity"]].std() == pytest.approx(1, abs=0.1)
        assert inputs[:, layout["embedding"]].var(0).sum().sqrt() == pytest.approx(0.5, abs=0.1)


def test_the_algorithm_gets_standard_rewards_and_the_report_real_ones():
    agent = make("a2c", "n_envs=64", "reward_scale=2", alpha=40)
    episodes = agent.update(np.random.default_rng(0)).episodes
    assert episodes.reward == pytest.approx(-episodes.task_loss - 40 * episodes.fixation_rate, abs=1e-4)
    given = agent.model.rollout_buffer.rewards
    given = given[given != 0]
    assert len(given) == len(episodes)
    assert (given.mean(), given.std()) == pytest.approx((0, 2), abs=0.7)


def test_a_resumed_agent_keeps_the_scale_that_its_critic_learned():
    first, later = make("ppo"), make("ppo", alpha=9)
    assert later.venv.mean < first.venv.mean - 2
    later.load_state_dict(first.state_dict())
    assert (later.venv.mean, later.venv.factor) == (first.venv.mean, first.venv.factor)


@pytest.mark.parametrize(("words", "expected"), [(8192, [0.5, 0.25, 0, 0]), (0, [0.5] * 4)])
def test_the_entropy_weight_falls_to_nothing_over_the_exploration_words(words, expected):
    agent, weights = make("a2c", "ent_coef=0.5", f"exploration_words={words}"), []
    for update in range(4):
        agent.update(np.random.default_rng(update))
        weights.append(agent.model.ent_coef)
    assert weights == expected
