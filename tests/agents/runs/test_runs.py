import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from safetensors.numpy import load_file
from support import ROOT, SMALL_BATCH
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents.learners.reinforce import Reinforce
from agents.runs import training
from neat_env.modules.frozen import SHIPPED

pytestmark = pytest.mark.usefixtures("short_looks")

CHECKPOINT = "checkpoint.safetensors"
SMALL = {
    "reinforce": "texts=8",
    "ppo": "n_envs=4 n_steps=512 batch_size=512",
    "a2c": "n_envs=4 n_steps=512",
    "recurrent-ppo": "n_envs=4 n_steps=512 batch_size=2048 n_epochs=1",
    "dqn": "n_envs=4 learning_starts=500 words_per_update=2048 buffer_size=5000 batch_size=32",
    "length": "examples=4",
}
TAGS = {
    *(
        f"{part}/{measure}"
        for part in ("all", "preview", "no-preview")
        for measure in ("reward", "accuracy", "fixation_rate")
    ),
    *("loss/task", "time/words_per_second", "time/seconds"),
}


def weights(run):
    return {name: array.tobytes() for name, array in load_file(run / CHECKPOINT).items()}


def events(run):
    return EventAccumulator(str(run / "tensorboard")).Reload()


@pytest.fixture
def run(tmp_path, command):
    command("train", "--steps", 5000, "--out", tmp_path / "run", *SMALL_BATCH)
    return tmp_path / "run"


@pytest.mark.parametrize("agent", SMALL)
def test_every_agent_logs_the_same_tags_repeats_and_resumes(tmp_path, command, agent):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        arguments = "--agent", agent, "--steps", 4000, "--seed", seed, "--out", tmp_path / name
        printed = command("train", *arguments, "--set", *SMALL[agent].split())
    assert agent in printed.out
    assert f"evaluate {tmp_path / 'c'}" in printed.err.replace(".py", "")
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert agent == "length" or weights(tmp_path / "a") != weights(tmp_path / "c")

    tags = events(tmp_path / "a").Tags()
    learned = {"length": set(), "dqn": {"loss/value", "policy/entropy"}}
    assert set(tags["scalars"]) == TAGS | learned.get(agent, {"loss/value", "policy/entropy", "loss/policy"})
    assert set(tags["images"]) == {"accuracy_economy", "text/preview", "text/no-preview"}

    command("train", "--out", tmp_path / "a", "--resume", "--steps", 20_000)
    steps = [event.step for event in events(tmp_path / "a").Scalars("all/reward")]
    assert len(steps) == 2
    assert 4000 <= steps[0] < 20_000 <= steps[1]
    assert agent == "length" or weights(tmp_path / "a") != weights(tmp_path / "b")


@pytest.mark.parametrize(
    "extra", [(), ("--policy", "gru", "--set", "baseline=bilstm"), ("--set", "baseline=running-mean")]
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, command, extra):
    command("train", "--steps", 30_000, "--out", tmp_path / "whole", *SMALL_BATCH, *extra)
    command("train", "--steps", 10_000, "--out", tmp_path / "parts", *SMALL_BATCH, *extra)
    command("train", "--steps", 30_000, "--out", tmp_path / "parts", *SMALL_BATCH, *extra, "--resume")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_exactly(tmp_path, command, stop):
    killed = tmp_path / "killed"
    arguments = [sys.executable, ROOT / "train.py", "--steps", str(10**9), "--out", killed, *SMALL_BATCH]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not ((killed / CHECKPOINT).exists() and any("exp_avg" in name for name in weights(killed))):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(stop)
        messages = process.communicate()[1]
    assert "Traceback" not in messages
    assert ("--resume" in messages) == (stop == signal.SIGINT)
    assert "has not finished" in command("evaluate", killed, "--limit", 5).err
    steps = 6000 * int(load_file(killed / CHECKPOINT)["/agent/optimizer/state/0/step"]) + 10_000
    command("train", "--out", killed, "--resume", "--steps", steps)
    command("train", "--out", tmp_path / "whole", "--steps", steps, *SMALL_BATCH)
    assert weights(killed) == weights(tmp_path / "whole")


def test_a_full_disk_leaves_the_checkpoint_whole(run, refusal, monkeypatch):
    def sync_until_full(_descriptor, calls=iter(range(2))):  # noqa: B008
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = weights(run)
    monkeypatch.setattr(os, "fsync", sync_until_full)
    assert "No space left" in refusal("train", "--out", run, "--resume", "--steps", 20_000)
    assert weights(run) == before
    assert {path.name for path in run.iterdir()} - {".lock"} == {
        CHECKPOINT,
        "config.json",
        "texts.safetensors",
        "tensorboard",
    }


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(run, refusal, monkeypatch):
    def update(self, rng, real=Reinforce.update):
        self.baseline.forward = lambda _readings, returns: returns * float("nan")
        return real(self, rng)

    before = weights(run)
    monkeypatch.setattr(Reinforce, "update", update)
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    assert "loss/policy is not finite" in refusal("train", "--out", run, "--resume", "--steps", 20_000)
    assert weights(run) == before


@pytest.mark.parametrize("agent", ["reinforce", "ppo", "a2c", "dqn"])
def test_a_diverging_agent_stops_with_a_message(tmp_path, refusal, agent):
    arguments = "--agent", agent, "--steps", 10**5, "--out", tmp_path, "--set", *SMALL[agent].split()
    assert "not finite" in refusal("train", *arguments, "learning_rate=1e37")


def test_a_run_records_itself_and_is_never_overwritten_unasked(run, command, refusal):
    stored, before = json.loads((run / "config.json").read_text()), weights(run)
    assert "--steps 5000" in stored["origin"]["command"]
    assert {"torch", "gymnasium", "neat-reading"} <= stored["origin"]["versions"].keys()
    assert stored["config"]["settings"].items() >= {"texts": 8, "baseline": "leave-one-out"}.items()
    assert "--overwrite" in refusal("train", "--out", run)
    assert "alpha must be" in refusal("train", "--out", run, "--overwrite", "--alpha", -1)
    assert "cannot resume with alpha=1.0" in refusal("train", "--out", run, "--resume", "--alpha", 1)
    assert "cannot resume with texts=9" in refusal("train", "--out", run, "--resume", "--set", "texts=9")
    (run.parent / "config.json").write_text('{"of": "another program"}')
    assert "is not empty" in refusal("train", "--out", run.parent, "--overwrite")
    assert weights(run) == before
    (run / "notes.txt").write_text("mine")
    command("train", "--out", run, "--overwrite", "--steps", 5000, "--seed", 1, *SMALL_BATCH)
    assert weights(run) != before
    assert (run / "notes.txt").read_text() == "mine"


def test_runs_without_a_folder_get_new_ones(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "strftime", lambda _format: "now")
    for _ in range(2):
        command("train", "--steps", 1, *SMALL_BATCH)
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["reinforce-now", "reinforce-now-2"]


def test_a_run_keeps_its_own_modules(tmp_path, command):
    shutil.copytree(SHIPPED, tmp_path / "modules")
    command("train", "--steps", 1, "--modules", tmp_path / "modules", "--out", tmp_path / "run", *SMALL_BATCH)
    shutil.rmtree(tmp_path / "modules")
    assert "reinforce" in command("evaluate", (tmp_path / "run").rename(tmp_path / "moved"), "--limit", 9).out


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        (CHECKPOINT, lambda data: data[:-100], "is damaged"),
        (CHECKPOINT, lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        ("config.json", lambda data: data[:50], "is damaged"),
        ("config.json", lambda data: data.replace(b'"format_version": 2', b'"format_version": 9'), "format version 9"),
        ("config.json", lambda data: data.replace(b'"trace"', b'"os:system"'), "unknown policy 'os:system'"),
        ("config.json", lambda data: data.replace(b'"trace"', b'"gru"'), "GRUPolicy does not take"),
        ("config.json", lambda data: data.replace(b'"trace"', b'"mlp"'), "do not fit"),
        ("config.json", lambda data: data.replace(b'"modules": "', b'"modules": "0'), "other modules"),
    ],
)
def test_a_damaged_run_is_named(run, refusal, file, damage, message):
    (run / file).write_bytes(damage((run / file).read_bytes()))
    assert message in refusal("evaluate", run)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--alpha -1", "alpha must be"),
        ("--alpha nan", "not nan"),
        ("--data nowhere", "no corpus at"),
        ("--agent sarsa", "choose from reinforce, ppo"),
        ("--policy nowhere.py:Mine", "no Python file"),
        ("--agent ppo --policy gru", "policy of its own"),
        ("--agent ppo --preset paper", "no preset 'paper'"),
        ("--set speed=1", "The settings are: texts="),
        ("--set texts=many", "texts must be a whole number"),
        ("--set baseline=oracle", "must be one of none, running-mean"),
        ("--set readings=1", "needs readings=2"),
        ("--set learning_rate=nan", "learning_rate must be finite"),
        ("--set policy.hidden=0", "at least 1"),
        ("--steps 0", "steps must be"),
        ("--seed -1", "seed must be"),
        ("--agent length --fixation-rate 42", "a fraction from 0 to 1"),
        ("--resume", "no run in"),
    ],
)
def test_bad_options_are_named_and_leave_no_folder(tmp_path, refusal, arguments, message):
    assert message in refusal("train", *arguments.split(), "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
