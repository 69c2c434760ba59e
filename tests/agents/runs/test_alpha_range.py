import copy
import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import QA, ROOT, SMALL_BATCH, play, story_rows, write_chen

from agents.environment import Environment
from agents.evaluation.results import score_readers
from agents.learners.baselines import LeaveOneOut
from agents.policies.heuristics import Random
from agents.readings import rollout
from agents.runs.folder import Run
from neat_env import InputError, make_sb3_vec_env
from neat_env.tasks.qa.task import QATask

pytestmark = pytest.mark.usefixtures("short_looks")

FLAGS = f"{ROOT}/tests/support.py:Flags"
RANGE = (0, 4)


def shown(observation):
    return (observation[..., -1] + 1) ** 2


def test_a_range_appends_one_slice_and_changes_nothing_else():
    plain, ranged = gym.make(QA, alpha=1.0), gym.make(QA, alpha_range=RANGE)
    actions = np.random.default_rng(0).integers(2, size=500)
    seen, reward, _ = play(plain, actions, example=3, condition="preview")
    more, same_reward, info = play(ranged, actions, example=3, condition="preview", alpha=1.0)
    assert "alpha" not in plain.unwrapped.layout
    assert ranged.unwrapped.layout["alpha"] == slice(seen.shape[1], seen.shape[1] + 1)
    np.testing.assert_array_equal(more[:, :-1], seen)
    assert (same_reward, info["alpha"], set(more[:, -1])) == (reward, 1.0, {0.0})
    assert all(observation in ranged.observation_space for observation in more)


def single_endings():
    env = gym.make(QA, alpha_range=RANGE)
    env.reset(seed=0)
    for _ in range(12):
        observations, reward, info = play(copy.deepcopy(env), [1] * 500)
        env.reset()
        yield observations[0], reward, info


def vector_endings():
    envs = gym.make_vec(QA, 4, alpha_range=RANGE)
    seen, _ = envs.reset(seed=0)
    for _ in range(1500):
        after, rewards, ended, _, info = envs.step(np.ones(4, int))
        for lane in np.flatnonzero(ended):
            yield seen[lane], rewards[lane], {key: values[lane] for key, values in info.items()}
        seen = after


def sb3_endings():
    venv = make_sb3_vec_env(QA, 4, seed=0, alpha_range=RANGE)
    seen = venv.reset()
    for _ in range(1500):
        after, rewards, ended, infos = venv.step(np.ones(4, int))
        yield from ((seen[lane], rewards[lane], infos[lane]) for lane in np.flatnonzero(ended))
        seen = after


@pytest.mark.parametrize("endings", [single_endings, vector_endings, sb3_endings])
def test_each_episode_draws_an_alpha_and_is_charged_the_one_that_it_saw(endings):
    alphas = []
    for observation, reward, info in endings():
        assert shown(observation) == pytest.approx(info["alpha"], abs=1e-5)
        assert reward == pytest.approx(-info["task_loss"] - info["alpha"], abs=1e-5)
        alphas.append(info["alpha"])
    assert len(set(alphas)) == len(alphas) >= 12


def test_alpha_can_be_fixed_and_freed():
    envs = gym.make_vec(QA, 3, alpha_range=RANGE, alpha=2.25)
    assert shown(envs.reset()[0]).tolist() == [2.25] * 3
    envs.alpha = 4
    assert shown(envs.step(np.ones(3, int))[0]).tolist() == [4] * 3
    envs.alpha = None
    assert len(set(envs.reset()[1]["alpha"])) == 3


def test_bad_alphas_are_refused():
    for ends in [(2, 1), (1, 1), (-1, 1), (0, np.inf), 3, (1, 2, 3)]:
        with pytest.raises(InputError, match="alpha"):
            gym.make(QA, alpha_range=ends)
    with pytest.raises(InputError, match="outside the alpha range"):
        gym.make(QA, alpha_range=RANGE).reset(options={"alpha": 5})
    with pytest.raises(InputError, match="needs an env made with alpha_range"):
        gym.make(QA).reset(options={"alpha": 1})


def test_readings_of_one_text_share_their_alpha_and_only_those_are_compared():
    environment, rng = Environment(QATask, condition="preview", alpha_range=RANGE), np.random.default_rng(0)
    envs, policy = environment.make_vec(4), Random(environment.layout, 0.5)
    a, b, c, d = rollout(envs, policy, rng, [7, 2, 7, 2]).observations[0, :, -1]
    assert a == c != b == d
    readings = rollout(envs, policy, rng, 7, alpha=[1, 1, 3, 3])
    assert LeaveOneOut(environment.layout)(readings, torch.tensor([[1.0, 2, 3, 4]])).tolist() == [[2, 1, 4, 3]]


def test_one_policy_is_right_at_every_alpha(tmp_path, command):
    """A flagged word is worth reading only while alpha is below 3."""
    data = write_chen(tmp_path / "a.txt", [(f"@entity1 won race {i}", "@placeholder", "@entity1") for i in range(900)])
    arguments = "--task", FLAGS, "--data", data, "--alpha-range", 0.5, 8, "--steps", 150_000, "--out", tmp_path / "run"
    command("train", *arguments, "--set", "entropy=0.1")
    run = Run.open(tmp_path / "run")
    results = score_readers([run], code=[FLAGS], alphas=[1, 7])
    cheap, dear = (result for result in results if not result.baseline)
    assert (cheap.setting.alpha, dear.setting.alpha) == (1, 7)
    assert cheap.episodes.task_loss.mean() < 0.05
    assert cheap.episodes.fixation_rate.mean() == pytest.approx(1 / 3, abs=0.08)
    assert dear.episodes.fixation_rate.mean() < 0.03
    assert [result.episodes.reward.mean() for result in results if result.baseline == "read-all"] == [-1, -7]
    grid = [result.setting.alpha for result in score_readers([run], code=[FLAGS]) if not result.baseline]
    assert (len(grid), grid[0], grid[-1]) == (7, 0.5, 8)
    assert run.with_code([FLAGS]).environment().alpha == 1
    with pytest.raises(InputError, match="outside the alpha range"):
        score_readers([run], code=[FLAGS], alphas=[9])


def test_a_resumed_run_still_draws_alpha(tmp_path, command):
    data = tmp_path / "stories.jsonl"
    data.write_text("\n".join(map(json.dumps, story_rows(40))))
    for name, steps, *extra in [("whole", 2000), ("parts", 1), ("parts", 2000, "--resume")]:
        arguments = "--alpha-range", *RANGE, "--policy", "logistic", "--steps", steps, "--out", tmp_path / name
        command("train", *arguments, "--data", data, *SMALL_BATCH, *extra)
    runs = [Run.open(tmp_path / name) for name in ("whole", "parts")]
    torch.testing.assert_close(*(run.load_policy(run.environment()).state_dict() for run in runs), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("1 2 --alpha 1", "only one of"), ("2 1", "lower and then a higher"), ("1 2 --agent length", "cannot see alpha")],
)
def test_a_bad_range_is_refused_and_leaves_no_folder(tmp_path, refusal, arguments, message):
    assert message in refusal("train", "--alpha-range", *arguments.split(), "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
