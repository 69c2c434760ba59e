import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from jumping import BACK, JUMP, JUMPS, STEP, STOP, TOLL
from support import QA, play

from neat_env import InputError, make_sb3_vec_env

pytestmark = pytest.mark.usefixtures("short_looks")

MEMORIZE = "NEAT/Memorize-v0"


def through_the_single_env(env_id, actions, options, **arguments):
    env = gym.make(env_id, **arguments)
    env.reset(options=options)
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        yield observation, reward, terminated, truncated, info
        if terminated or truncated:
            return


def through_the_vector_env(env_id, actions, options, **arguments):
    envs = gym.make_vec(env_id, 2, **arguments)
    envs.reset(options=options)
    for action in actions:
        *arrays, info = envs.step(np.array([action, action]))
        yield *(array[1] for array in arrays), {key: values[1] for key, values in info.items() if key[0] != "_"}
        if arrays[2][1] or arrays[3][1]:
            return


def through_sb3(env_id, actions, options, **arguments):
    venv = make_sb3_vec_env(env_id, 2, **arguments)
    venv.set_options(options)
    venv.reset()
    for action in actions:
        observations, rewards, dones, (_, info) = venv.step(np.array([action, action]))
        truncated = info.get("TimeLimit.truncated", False)
        yield info.get("terminal_observation", observations[1]), rewards[1], dones[1] and not truncated, truncated, info
        if dones[1]:
            return


ADAPTERS = pytest.mark.parametrize("episode", [through_the_single_env, through_the_vector_env, through_sb3])


@ADAPTERS
def test_a_movement_decides_the_actions_the_place_and_the_end(episode):
    """The target of example 1 is word 2."""
    observations, rewards, terminated, truncated, infos = zip(
        *episode(JUMPS, [JUMP, BACK, STOP, STEP], {"example": 1}), strict=True
    )
    np.testing.assert_allclose(observations, [[1, 0, 0, 0, 1 / 12], [0, 1, 0, 0, 2 / 12], [0, 1, 0, 0, 2 / 12]])
    assert rewards == pytest.approx([-TOLL, 0, -2 * 0.2])
    assert (terminated, any(truncated)) == ((False, False, True), False)
    assert (infos[-1]["task_loss"], infos[-1]["is_success"]) == (TOLL, True)


@ADAPTERS
def test_a_movements_time_limit_truncates_and_is_scored(episode):
    *_, (_, reward, terminated, truncated, info) = episode(JUMPS, [BACK] * 9, {"example": 1}, time_limit=3)
    assert (terminated, truncated, info["task_loss"]) == (False, True, 3)
    assert reward == pytest.approx(-3 - 3 * 0.2)


def test_another_movement_passes_the_checker_and_names_its_actions():
    env = gym.make(JUMPS)
    check_env(env.unwrapped)
    with pytest.raises(InputError, match=r"0 \(stop\), 1 \(step\), 2 \(jump\) or 3 \(back\), not 4"):
        env.unwrapped.step(4)


@ADAPTERS
@pytest.mark.parametrize("env_id", [QA, MEMORIZE])
def test_a_budget_ends_the_text_as_skipping_the_rest_would(episode, env_id):
    actions = [0, 1, 1, 0, 0, 1]
    options = {"example": 3, "condition": "preview" if env_id == QA else "default"}
    _, expected, whole = play(gym.make(env_id), actions + [0] * 500, **options)
    observations, rewards, _, _, infos = zip(*episode(env_id, actions + [1] * 500, options, budget=3), strict=True)
    assert [observation[-1] for observation in observations] == pytest.approx([1, 2 / 3, 1 / 3, 1 / 3, 1 / 3, 0])
    assert rewards == pytest.approx([0] * 5 + [expected], rel=1e-5)
    assert infos[-1]["fixation_rate"] == whole["fixation_rate"]


def test_lanes_spend_their_budgets_apart():
    envs, env = gym.make_vec(MEMORIZE, 3, budget=4, autoreset_mode="Disabled"), gym.make(MEMORIZE, budget=4)
    actions = (np.random.default_rng(0).random((50, 3)) < [0.9, 0.3, 0.02]).astype(int)
    envs.reset(options={"example": [0, 1, 2]})
    rewards = sum(envs.step(step)[1] for step in actions)
    assert rewards == pytest.approx([play(env, actions[:, i], example=i)[1] for i in range(3)], rel=1e-5)


@ADAPTERS
@pytest.mark.parametrize("arguments", [{}, {"budget": 20}, {"alpha_range": (1, 4), "alpha": 3}])
def test_paying_at_each_step_keeps_the_sum(episode, arguments):
    actions, options = np.random.default_rng(0).integers(2, size=500), {"example": 5, "condition": "preview"}
    *_, (_, total, _, _, info) = episode(QA, actions, options, **arguments)
    rewards = np.array([step[1] for step in episode(QA, actions, options, cost_at="step", **arguments)])
    assert rewards.sum() == pytest.approx(total, abs=1e-5)
    assert rewards[:-1] == pytest.approx(-info["cost_per_fixation"] * actions[: len(rewards) - 1])


def test_paying_at_each_step_starts_afresh_with_each_text():
    envs = [gym.make_vec(QA, 4, cost_at=when) for when in ("end", "step")]
    totals = np.zeros((2, 4))
    for env in envs:
        env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(2, size=(1200, 4)):
        steps = [env.step(actions) for env in envs]
        totals += [step[1] for step in steps]
        ended = steps[0][2]
        assert totals[0, ended] == pytest.approx(totals[1, ended])
    assert (totals < -2).all()


@pytest.mark.parametrize(("env_id", "longest"), [(QA, 60), (MEMORIZE, 20), (MEMORIZE, 120)])
def test_the_longest_text_can_be_chosen(env_id, longest):
    assert gym.make(env_id, max_words=longest).unwrapped.corpus.lengths.max() == longest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "`budget` must be a whole number above zero"),
        ({"budget": 2.5}, "not 2.5"),
        ({"max_words": -1}, "`max_words` must be"),
        ({"cost_at": "never"}, "'end' or 'step'"),
        ({"budjet": 3}, "takes no `budjet`. The env's arguments are: alpha, alpha_range, budget"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        gym.make(QA, **arguments)


@ADAPTERS
def test_max_episode_steps_cuts_a_text_off_as_gymnasiums_wrapper_does(episode):
    options = {"example": 0, "condition": "preview"}
    *_, (observation, reward, terminated, truncated, _) = episode(QA, [1] * 500, options, max_episode_steps=50)
    assert (reward, terminated, truncated) == (0, False, True)
    np.testing.assert_array_equal(observation, play(gym.make(QA), [1] * 500, **options)[0][50])


@pytest.mark.parametrize(("mode", "period"), [("NextStep", 6), ("SameStep", 5)])
def test_a_lane_that_is_cut_off_restarts(mode, period):
    envs = gym.make_vec(QA, 2, max_episode_steps=5, autoreset_mode=mode)
    envs.reset(seed=0)
    assert [t for t in range(17) if envs.step(np.ones(2, int))[3].all()] == [4, 4 + period, 4 + 2 * period]
