import json
import runpy

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.numpy import load_file
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize
from support import QA, ROOT, SMALL_BATCH, Flags, play

import agents
import neat_env
from agents.policies.foreign import as_policy
from neat_env import InputError, make_sb3_vec_env

pytestmark = pytest.mark.usefixtures("short_looks")

SMALL = {"texts": 8, "readings": 2}
MyPolicy = runpy.run_path(str(ROOT / "examples" / "policy.py"))["MyPolicy"]


def weights(folder):
    return {name: array.tobytes() for name, array in load_file(folder / "checkpoint.safetensors").items()}


def read_names(observations):
    return observations[:, 73] > 0


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = str(tmp_path_factory.mktemp("run"))
    return agents.train(policy=MyPolicy, env={"budget": 40}, settings=SMALL, steps=1e3, name="mine", out=out)


def test_python_and_the_command_train_the_same_run(tmp_path, command):
    torch.set_num_threads(2)
    before = torch.get_rng_state()
    try:
        run = agents.train(env={"max_words": 99, "alpha": 1}, settings=SMALL, steps=3000, seed=4, out=tmp_path / "a")
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    assert torch.equal(torch.get_rng_state(), before)
    options = "--env", "max-words=99", "--alpha", 1, "--steps", 3000, "--seed", 4, "--task", QA
    command("train", *options, *SMALL_BATCH, "--out", tmp_path / "b")
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert run.config == agents.load_run(tmp_path / "b").config
    printed = json.loads(command("evaluate", tmp_path / "a", "--limit", 9, "--json").out)
    pd.testing.assert_frame_equal(agents.evaluate(run, limit=9), pd.DataFrame(printed))


def test_a_run_stores_the_env_that_users_make(run):
    ids = set(gym.registry)
    stored = json.loads((run.folder / "config.json").read_text())
    assert (stored["config"]["env_id"], stored["config"]["env"]) == (QA, {"budget": 40})
    assert stored["origin"]["versions"]["neat-reading"] == agents.__version__ == neat_env.__version__
    assert run.environment().make().spec.id == QA
    assert agents.Environment(Flags).make_vec(1).layout.size == 2
    assert set(gym.registry) == ids


def test_any_reader_stands_beside_a_run(run):
    model = PPO("MlpPolicy", gym.make(QA, budget=40), seed=0)
    readers = {"ours": run, "again": run.load_policy(), "stock": model, "rule": read_names}
    table = agents.evaluate(readers, limit=20)
    rows = table.query("condition == 'preview'").set_index("name")
    assert sorted(rows.index) == sorted([*readers, *["random"] * 4, "read-all", "guess"])
    assert sorted(rows.loc["random", "rate_of"]) == sorted(readers)
    assert rows.loc["ours", "reward"] == rows.loc["again", "reward"] != rows.loc["stock", "reward"]
    assert rows.loc[["ours", "stock", "rule"], "agent"].tolist() == ["reinforce", "PPO", "read_names"]
    assert (rows["compared_with"].unique().tolist(), rows.loc["rule", "reward_difference"]) == (["rule"], 0)
    pd.testing.assert_frame_equal(agents.evaluate(readers, limit=20), table)


def test_a_function_scores_what_it_earns_in_the_env():
    episodes = agents.evaluate(read_names, limit=3, env={"condition": "preview"}, episodes=True).query(
        "agent == 'read_names'"
    )
    env = gym.make(QA, split="validation", condition="preview")
    for example, reward in zip(episodes["example"], episodes["reward"], strict=True):
        observation, terminated = env.reset(options={"example": example})[0], False
        while not terminated:
            observation, earned, terminated, _, _ = env.step(read_names(observation[None])[0])
        assert earned == pytest.approx(reward)
    assert len(episodes) == 3


def test_a_model_keeps_its_memory_and_its_normalisation():
    venv = VecNormalize(make_sb3_vec_env(QA, 1))
    venv.obs_rms.mean += 3
    model, calls = RecurrentPPO("MlpLstmPolicy", venv, policy_kwargs={"lstm_hidden_size": 4}), []
    real = model.predict
    model.predict = lambda seen, **others: calls.append((seen, others)) or real(seen, **others)
    envs = agents.Environment(QA).make_vec(2)
    readings = agents.rollout(envs, as_policy(model, envs.layout), np.random.default_rng(0), text="one two")
    assert [(call["episode_start"].all(), call["state"] is None) for _, call in calls] == [(True, True), (False, False)]
    np.testing.assert_allclose(calls[0][0], readings.observations[0] - 3, rtol=1e-4)


def test_an_episode_can_be_replayed_from_its_row(run, command, tmp_path):
    code = "--policy", f"{ROOT}/examples/policy.py:MyPolicy"
    assert "| mine " in command("evaluate", run.folder, *code, "--limit", 6, "--episodes", tmp_path / "e.csv").out
    rows = pd.read_csv(tmp_path / "e.csv", keep_default_na=False).query("name != 'guess'")
    assert set(rows["is_success"]) == {0, 1}
    for row in rows.itertuples():
        env = gym.make(row.env_id, data=row.data, split=row.split, alpha=row.alpha, **json.loads(row.env))
        _, reward, info = play(env, map(int, row.actions.split()), example=row.example, condition=row.condition)
        assert (reward, info["prediction"]) == (pytest.approx(float(row.reward), abs=1e-5), int(row.prediction))
        assert row.answer == env.unwrapped.corpus[row.example].answer
        assert not row.is_success or set(row.predicted_answer.split()) & set(row.answer.split())


def test_a_shipped_run_opens_by_its_tasks_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = agents.evaluate("memorize", limit=4, episodes=True)
    assert {"lm_loss", "decoder_loss"} < set(table)
    assert agents.load_run().config.env_id == QA


def test_resuming_in_python_needs_only_the_folder_and_the_code(tmp_path):
    agents.train(Flags, steps=2000, settings=SMALL, out=tmp_path / "parts")
    agents.train(Flags, steps=9000, out=tmp_path / "parts", resume=True)
    agents.train(Flags, steps=9000, settings=SMALL, out=tmp_path / "whole")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    with pytest.raises(InputError, match="cannot resume with budget=3"):
        agents.train(Flags, env={"budget": 3}, out=tmp_path / "parts", resume=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpha": 1, "fixation_rate": 0.5}, "only one of `alpha` and `fixation_rate`"),
        ({"alpha": 1, "env": {"alpha": 2}}, "given twice"),
        ({"env": QA}, "an id goes in `task`"),
        ({"env": {"budget": print}}, "numbers, text and lists"),
        ({"env": {"task": "os:system"}}, "cannot set it"),
        ({"env": {"max_episode_steps": 5}}, "unscored"),
        ({"steps": 1.5}, "`steps` must be a whole number"),
        ({"policy": torch.nn.Linear(1, 1)}, "a name or a class, not an object"),
        ({"policy": torch.nn.Linear}, "does not derive from"),
        ({"task": "NEAT/QA-v7"}, "unknown task"),
        ({"name": " "}, "a line of text"),
        ({"resume": True, "overwrite": True}, "`resume=True` needs"),
    ],
)
def test_errors_name_arguments_and_leave_no_folder(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message) as error:
        agents.train(**arguments, out=tmp_path / "run")
    assert "--" not in str(error.value)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("readers", "arguments", "message"),
    [
        (lambda seen: 1, {}, r"to actions \[B\]"),
        (lambda seen: seen[:, 0], {}, "whole numbers from 0 to 1"),
        ([lambda seen: 0, lambda seen: 1], {}, "two readers would be called"),
        (3, {}, "a reader is a run"),
        ({}, {}, "at least one"),
        ("qa", {"task": "memorize"}, "`task` cannot be another"),
        (agents.Policy(Flags.layout), {}, "give the `task`"),
    ],
)
def test_bad_readers_are_refused(readers, arguments, message):
    with pytest.raises(InputError, match=message):
        agents.evaluate(readers, limit=2, **arguments)


def test_a_policy_loads_without_its_training_data(monkeypatch):
    monkeypatch.setattr("neat_env.text.sources._download", lambda *_: pytest.fail("it fetched SQuAD"))
    assert agents.load_run("skim").load_policy().layout.actions == 2
