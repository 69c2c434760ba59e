import json
import signal
import subprocess
import sys
import time

import pytest
from filelock import FileLock
from safetensors.numpy import load_file
from support import ROOT, SMALL_BATCH, story_rows
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.context import RequestContext
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.hparams import api_pb2, backend_context, list_session_groups

from agents.runs.config import RunConfig
from agents.runs.folder import CHECKPOINT, Run
from neat_env import InputError
from neat_lab import cli
from neat_lab.sweeps.grid import grid
from neat_lab.sweeps.parcels import pack_code

FLAKY = f"{ROOT / 'tests' / 'sweep_files' / 'flaky.py'}:Flaky"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "stories.jsonl"
    file.write_text("\n".join(map(json.dumps, story_rows(30))))
    return ["--data", str(file), *SMALL_BATCH, "--steps", "2000"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small):
    """The arguments of a sweep that is done, with its folder last."""
    folder = tmp_path_factory.mktemp("sweep")
    arguments = ["sweep", *small, "--agents", "reinforce", "length", "--seeds", "0", "1", "--out", str(folder)]
    cli.train([*arguments, "--workers", "2"])
    return [*arguments[:-1], folder]


def weights(run):
    return {name: array.tobytes() for name, array in load_file(run / CHECKPOINT).items()}


def test_each_option_goes_to_the_agents_that_take_it():
    base = RunConfig(policy="gru", steps=100)
    configs = grid(base, ["reinforce", "ppo", "length"], [1, 1.0], [], [3], ["learning-rate=0.5", "examples=7"])
    assert list(configs) == ["reinforce-alpha1-seed3", "ppo-alpha1-seed3", "length-alpha1-seed3"]
    own, ppo, rule = configs.values()
    assert (own.policy, ppo.policy, rule.policy) == ("gru", "sb3-mlp", "length")
    assert (own.settings["learning_rate"], ppo.settings["learning_rate"], rule.settings) == (0.5, 0.5, {"examples": 7})
    assert (ppo.steps, rule.steps > 10**8) == (100, True)
    by_rate = grid(RunConfig(), ["ppo", "length"], rates=[0.3])
    assert {name: c.searches for name, c in by_rate.items()} == {
        "ppo-rate0.3-seed0": True,
        "length-rate0.3-seed0": False,
    }
    assert list(grid(RunConfig(alpha_range=(0.5, 8)))) == ["reinforce-alpha0.5to8-seed0"]
    with pytest.raises(InputError, match="unknown setting 'texts'"):
        grid(RunConfig(), ["ppo", "length"], assignments=["texts=8"])
    with pytest.raises(InputError, match="has a policy of its own"):
        grid(base, ["ppo"])
    with pytest.raises(InputError, match="at most 10,000"):
        grid(base, alphas=range(1000), seeds=range(1000))


@pytest.mark.usefixtures("no_workers")
def test_policies_and_env_arguments_are_axes(small, command, refusal, tmp_path):
    mine = f"{ROOT}/examples/policy.py:MyPolicy"
    axes = "--agents", "reinforce", "length", "--policies", "mlp", mine, "--envs", "budget=3,9"
    sweep = "train", "sweep", *small, *axes, "--steps", 200, "--workers", 1, "--out", tmp_path
    rows = [row for row in json.loads(command(*sweep, "--json").out) if row["policy"]]
    assert {(row["policy"], row["env"]["budget"]) for row in rows} == {
        (policy, budget) for policy in ("mlp", "MyPolicy", "length") for budget in (3, 9)
    }
    assert Run.open(tmp_path / "reinforce-MyPolicy-budget=9-alpha2.25-seed0").config.env == {"budget": 9}
    assert "has cost_at=None, not step" in refusal(*sweep, "--env", "cost_at=step")
    assert "in both --env and --envs" in refusal(*sweep, "--env", "budget=2")


def test_a_sweeps_run_and_scores_are_those_of_the_two_commands(finished, small, command, tmp_path):
    command("train", *small, "--seed", 1, "--out", tmp_path / "run")
    assert weights(tmp_path / "run") == weights(finished[-1] / "reinforce-alpha2.25-seed1")
    assert weights(tmp_path / "run") != weights(finished[-1] / "reinforce-alpha2.25-seed0")
    runs = [finished[-1] / f"{agent}-alpha2.25-seed{seed}" for seed in (0, 1) for agent in ("reinforce", "length")]
    assert command("train", *finished, "--json").out == command("evaluate", *runs, "--json").out


def test_a_repeat_trains_nothing_and_other_options_replace_nothing(finished, command, refusal):
    before = {file: file.stat().st_mtime_ns for file in finished[-1].glob(f"*/{CHECKPOINT}")}
    printed = command("train", *finished)
    assert "4 finished, 0 to do" in printed.err
    cells = [[cell.strip() for cell in line.split("|")[1:5]] for line in printed.out.splitlines()]
    assert ["no-preview", "length", "2.25", "2"] in cells
    assert "has texts=8, not 9" in refusal("train", *finished, "--set", "texts=9")
    assert "has steps=2000, not 1000" in refusal("train", *finished, "--steps", 1000)
    assert "has corpus=" in refusal("train", *finished, "--data", "builtin")
    with FileLock(finished[-1] / ".lock"):
        assert "another command is at work" in refusal("train", *finished)
    assert before == {file: file.stat().st_mtime_ns for file in before}


def test_tensorboard_finds_the_frontier_and_a_row_for_each_run(finished, command):
    rows = json.loads(command("train", *finished, "--json").out)
    logs = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(str(finished[-1] / "tensorboard")).Reload()
    assert "frontier" in logs.PluginRunToTagToContent("images")["."]
    context = backend_context.Context(TBContext(data_provider=data_provider.MultiplexerDataProvider(logs, "")))
    request = api_pb2.ListSessionGroupsRequest(slice_size=10, allowed_statuses=api_pb2.Status.values())
    table = {
        g.name: g for g in list_session_groups.Handler(RequestContext(), context, "", request).run().session_groups
    }
    assert len(table) == 4
    shown = table["reinforce-alpha2.25-seed1"]
    assert (shown.hparams["agent"].string_value, shown.hparams["seed"].number_value) == ("reinforce", 1)
    reward = next(r["reward"] for r in rows if (r["agent"], r["seed"], r["condition"]) == ("reinforce", 1, "preview"))
    assert {m.name.tag: m.value for m in shown.metric_values}["validation/preview/reward"] == pytest.approx(reward)


def test_a_run_that_dies_or_raises_stops_no_other_and_is_tried_again(small, tmp_path, monkeypatch, command, refusal):
    sweep = "train", "sweep", *small, "--agents", FLAKY, "--alphas", 2, 3, 1, "--workers", 1, "--out", tmp_path / "s"
    monkeypatch.setenv("TROUBLE", str(tmp_path / "killed"))
    line = refusal(*sweep)
    assert "2 of 3 runs failed" in line
    assert "Flaky-alpha2-seed0: its process died" in line
    assert "ZeroDivisionError: on purpose" in (tmp_path / "s" / "Flaky-alpha3-seed0" / "log.txt").read_text()
    assert "| Flaky " in command("evaluate", tmp_path / "s").out
    assert "1 finished, 0 to do" in command(*sweep, "--alphas", 1).err

    monkeypatch.delenv("TROUBLE")
    assert "0 finished, 3 to do" in command(*sweep, "--steps", 4000).err
    command("train", *small, "--steps", 4000, "--alpha", 2, "--out", tmp_path / "unbroken")
    assert weights(tmp_path / "s" / "Flaky-alpha2-seed0") == weights(tmp_path / "unbroken")
    assert Run.open(tmp_path / "s" / "Flaky-alpha1-seed0").progress().words >= 4000


def test_a_killed_driver_takes_its_worker_along(small, tmp_path):
    endless = [sys.executable, ROOT / "train.py", "sweep", *small, "--steps", str(10**9), "--out", tmp_path]
    with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as driver:
        while not list(tmp_path.glob(f"*/{CHECKPOINT}")) and driver.poll() is None:
            time.sleep(0.1)
        driver.kill()
        driver.communicate(timeout=60)  # the pipe closes only when the worker has ended too
    assert driver.returncode == -signal.SIGKILL


def test_bad_options_are_refused_before_anything_is_written(tmp_path, refusal):
    sweep = "train", "sweep", "--out", tmp_path / "new"
    assert "unknown agent 'pop'" in refusal(*sweep, "--agents", "ppo", "pop")
    assert "alpha" in refusal(*sweep, "--alphas", 1, -1)
    assert "not both" in refusal(*sweep, "--alphas", 1, "--fixation-rates", 0.3)
    assert "not both" in refusal(*sweep, "--seed", 1, "--seeds", 2)
    assert "workers must be at least 1" in refusal(*sweep, "--workers", 0)
    assert "learning_rate" in refusal(*sweep, "--set", "learning_rate=-1")
    assert not (tmp_path / "new").exists()
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not empty" in refusal("train", "sweep", "--out", tmp_path)


def test_code_travels_with_its_neighbours_but_not_with_neat_or_data(tmp_path):
    for name in ("mine.py", "other.py", "parts/__init__.py", "parts/deep/x.py", "agents/__init__.py", "big.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert set(pack_code(tmp_path / "mine.py")) == {"mine.py", "other.py", "parts/__init__.py", "parts/deep/x.py"}
