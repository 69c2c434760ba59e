"""What users stored with a released version opens, scores the same and resumes."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from safetensors.numpy import load_file

pytestmark = pytest.mark.usefixtures("short_looks")

STORED = Path(__file__).parent / "v1"
EXPECTED = json.loads((STORED / "expected.json").read_text())
NEEDS = {
    "own-policy": ["--policy", "policy.py:MyPolicy"],
    "own-task": ["--task", "task.py:Typos"],
    "own-data": ["--data", "stories.jsonl"],
}
SWEEP = "sweep", "--alphas", 1, 3, "--set", "texts=8", "readings=2", "--workers", 1, "--out", "sweep"


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def assert_scores(command, folder, expected, *options):
    rows = json.loads(command("evaluate", folder, "--limit", 12, "--json", *options).out)
    assert len(rows) == len(expected)
    for row, before in zip(rows, expected, strict=True):
        for key, value in before.items():
            assert row[key] == (pytest.approx(value, rel=1e-3, abs=1e-4) if isinstance(value, float) else value)


def policy_weights(folder):
    arrays = load_file(Path(folder, "checkpoint.safetensors"))
    return {name: array.tolist() for name, array in arrays.items() if name.startswith("/policy/")}


def resume(command, name):
    steps = json.loads(Path("runs", name, "config.json").read_text())["config"]["steps"]
    return command("train", "--out", f"runs/{name}", "--resume", "--steps", 3 * steps, *NEEDS.get(name, []))


@pytest.mark.parametrize("name", EXPECTED["scores"])
def test_a_run_scores_the_same(command, name):
    assert_scores(command, f"runs/{name}", EXPECTED["scores"][name], *NEEDS.get(name, []))


@pytest.mark.parametrize("name", sorted(EXPECTED["scores"].keys() - {"heuristic"}))
def test_a_run_resumes_and_learns(command, name):
    before = policy_weights(f"runs/{name}")
    resume(command, name)
    after = policy_weights(f"runs/{name}")
    assert before.keys() == after.keys()
    assert before != after
    if name in EXPECTED["resumed"]:
        assert_scores(command, f"runs/{name}", EXPECTED["resumed"][name], *NEEDS.get(name, []))


def test_a_finished_heuristic_resumes_unchanged(command):
    resume(command, "heuristic")
    assert_scores(command, "runs/heuristic", EXPECTED["scores"]["heuristic"])


@pytest.mark.usefixtures("no_workers")
def test_a_sweep_scores_the_same_repeats_no_work_and_goes_further(command):
    assert_scores(command, "sweep", EXPECTED["sweep"])
    before = policy_weights("sweep/reinforce-alpha1-seed0")
    assert "2 finished, 0 to do" in command("train", *SWEEP, "--steps", 3000).err
    assert "0 finished, 2 to do" in command("train", *SWEEP, "--steps", 9000).err
    assert policy_weights("sweep/reinforce-alpha1-seed0") != before


@pytest.mark.parametrize(("name", "task"), [("pointer", "qa"), ("attentive", "qa"), ("memorize", "memorize")])
def test_modules_keep_their_fingerprint_and_serve_a_new_run(command, name, task):
    options = "--task", task, "--modules", f"modules/{name}", "--set", "texts=2", "readings=2"
    command("train", *options, "--steps", 1, "--out", "new")
    row = json.loads(command("evaluate", "new", "--limit", 2, "--json").out)[0]
    assert f"`{row['modules']}`" in Path("modules", name, "README.md").read_text()


@pytest.mark.parametrize("model", EXPECTED["surprisal"])
def test_a_language_model_scores_the_same(command, model):
    table = pd.read_csv(io.StringIO(command("evaluate", "surprisal", "text.txt", "--model", model).out))
    assert table["surprisal_bits"].tolist() == pytest.approx(EXPECTED["surprisal"][model], abs=1e-4, nan_ok=True)
