import json
import runpy
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import ROOT, SMALL_BATCH, play

from agents.plugins import TASKS
from neat_env import make_sb3_vec_env, register_task

pytestmark = pytest.mark.usefixtures("short_looks")

POLICY, AGENT, TYPOS, EXTRACTIVE = (
    f"{ROOT}/examples/{name}"
    for name in ("policy.py:MyPolicy", "agent.py:BestOfN", "task.py:Typos", "squad.py:Extractive")
)


def gain_over_random(printed):
    learned, random = json.loads(printed.out)[:2]
    assert random["agent"] == "random"
    return learned["reward"] - random["reward"]


def test_an_own_policy_learns_and_runs_only_when_its_file_is_named(tmp_path, command, refusal):
    printed = command("train", "--policy", POLICY, "--set", "policy.cells=4", "--steps", 2_000_000, "--out", tmp_path)
    assert f"--policy {POLICY}" in printed.err
    assert "--policy FILE.py:MyPolicy" in refusal("evaluate", tmp_path)
    assert gain_over_random(command("evaluate", "--policy", POLICY, tmp_path, "--json", "--limit", 300)) > 0.2


def test_a_policy_can_use_extra_slices(tmp_path, command):
    command("train", "--observe", "question", "reader_state", "--steps", 1, "--out", tmp_path, *SMALL_BATCH)
    assert json.loads((tmp_path / "config.json").read_text())["config"]["observe"] == ["question", "reader_state"]
    assert json.loads(command("evaluate", tmp_path, "--json", "--limit", 9).out)[0]["n"] == 9


def test_an_own_agent_learns_resumes_and_is_evaluated_without_its_code(tmp_path, command):
    command("train", "--agent", AGENT, "--steps", 2_000_000, "--out", tmp_path)
    command("train", "--agent", AGENT, "--steps", 4_000_000, "--out", tmp_path, "--resume")
    printed = command("evaluate", tmp_path, "--json", "--limit", 300)
    assert json.loads(printed.out)[0]["agent"] == "BestOfN"
    assert gain_over_random(printed) > 0.2


def test_an_own_task_has_all_three_adapters_and_is_learned(tmp_path, command):
    TASKS.load(TASKS.stored_name(TYPOS), [TYPOS])
    env = gym.make("Example/Typos-v0")
    check_env(env.unwrapped)
    envs, venv = gym.make_vec("Example/Typos-v0", 1), make_sb3_vec_env("Example/Typos-v0", 1, seed=3)
    env.reset(seed=3), envs.reset(seed=3), venv.reset()
    for action in np.random.default_rng(0).integers(2, size=(500, 1)):
        single, vector, sb3 = env.step(action[0]), envs.step(action), venv.step(action)
        assert single[1] == vector[1][0] == pytest.approx(sb3[1][0])
        assert np.array_equal(single[0], vector[0][0])
        if single[2]:
            break
    assert single[4]["task_loss"] > 0

    command("train", "--task", TYPOS, "--steps", 2_000_000, "--out", tmp_path)
    assert gain_over_random(command("evaluate", tmp_path, "--task", TYPOS, "--json")) > 0.3


def test_an_own_corpus_is_split_and_its_drops_are_counted(tmp_path):
    script = [sys.executable, ROOT / "examples" / "corpus.py", tmp_path / "trips.jsonl"]
    done = subprocess.run(script, capture_output=True, text=True, check=True)
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["train:", "192"],
        ["validation:", "24"],
        ["test:", "24"],
    ]
    assert "Dropped 96 of 288 questions whose answer is not a name" in done.stderr


@pytest.mark.filterwarnings("ignore::DeprecationWarning:(transformers|torch|huggingface_hub)")
def test_a_hugging_face_model_answers_from_the_words_that_were_read(neat_data):
    pytest.importorskip("transformers")
    register_task("Example/SQuAD-v0", runpy.run_path(EXTRACTIVE.rpartition(":")[0])["Extractive"])
    env = gym.make("Example/SQuAD-v0", data=neat_data / "squad" / "dev-v1.1.json.gz", split="validation")
    whole = [play(env, [1] * 500, example=i)[2] for i in range(0, 400, 20)]
    assert np.mean([info["is_success"] for info in whole]) >= 0.5
    own = {"question": "What did she buy?", "answer": "red apples"}
    skimmed = [play(env, [1, 0, 1, 1, 1], text=f"She {word} bought red apples", **own)[2] for word in ("never", "then")]
    assert skimmed[0]["task_loss"] == skimmed[1]["task_loss"] < 1
    assert skimmed[0]["is_success"]
    half, wrong, none = (
        play(env, actions, text="She bought red apples", **own)[2] for actions in ([1, 1, 0, 1], [1, 1, 0, 0], [0] * 4)
    )
    assert half["task_loss"] == pytest.approx(3 * (1 - 2 / 3), abs=0.1)  # "apples" has an F1 of 2/3
    assert not half["is_success"]
    assert wrong["task_loss"] == none["task_loss"] == 3


def test_an_own_loop_learns_and_is_set_beside_a_run():
    example = runpy.run_path(str(ROOT / "examples" / "own_loop.py"))
    table = example["main"](example["Args"](updates=30, limit=200)).query("condition == 'preview'")
    mine, random = table.query("name == 'my loop'"), table.query("rate_of == 'my loop'")
    assert mine["reward"].item() > random["reward"].item() + 0.2
    assert "shipped" in set(table["name"])
