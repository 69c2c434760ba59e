"""REINFORCE on several cores."""

import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import agents
from agents.learners.reinforce import Reinforce
from agents.runs import cores
from agents.runs.config import RunConfig
from agents.runs.workers import Workers
from neat_env import InputError

pytestmark = [
    pytest.mark.usefixtures("short_looks"),
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),  # pytest-xdist has threads
]
SMALL = {"texts": 8, "readings": 2}


def weights(run):
    arrays = load_file(run.folder / "checkpoint.safetensors")
    return {name: array.tobytes() for name, array in arrays.items()}


class InOneProcess(Workers):
    def __init__(self, function, count):
        self.count, self._function = count, function

    def map(self, arguments):
        return [self._function(argument) for argument in arguments]

    def close(self):
        pass


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [({"fixation_rate": 0.3}, {}), ({"policy": "gru"}, {"baseline": "running-mean"}), ({"task": "skim"}, {})],
)
def test_a_seed_repeats_and_a_resume_is_exact(tmp_path, arguments, settings):
    def train(name, steps, **more):
        return agents.train(**arguments, settings=SMALL | settings, threads=2, steps=steps, out=tmp_path / name, **more)

    whole, part = weights(train("whole", 30_000)), weights(train("parts", 10_000))
    assert part != whole
    assert weights(train("parts", 30_000, resume=True)) == whole
    assert not multiprocessing.active_children()


def test_workers_find_what_one_process_would_as_weights_and_alpha_change(tmp_path, monkeypatch):
    arguments = {"settings": SMALL | {"baseline": "bilstm"}, "fixation_rate": 0.3, "threads": 3, "steps": 30_000}
    forked = agents.train(**arguments, out=tmp_path / "forked")
    monkeypatch.setattr(cores, "Workers", InOneProcess)
    assert weights(agents.train(**arguments, out=tmp_path / "alone")) == weights(forked)


def make_agent():
    config = RunConfig(settings=SMALL).completed([], [])
    return config.make_agent(config.make_environment(None, []), [])


@pytest.mark.parametrize(("count", "batches"), [(1, 1), (2, 2), (64, cores.MOST_BATCHES)])
def test_each_core_reads_a_whole_batch_and_makes_a_step(count, batches):
    agent = make_agent()
    with cores.updates_on(count, agent) as update:
        report = update(np.random.default_rng(0))
    assert len(report.episodes) == 16 * batches
    assert len(set(report.episodes.example)) > 7 * batches
    assert {int(state["step"]) for state in agent.optimizer.state.values()} == {batches}
    assert agent.optimizer.param_groups[0]["words"] == report.words


def test_an_agent_with_its_own_update_keeps_it_and_gets_the_threads(tmp_path):
    threads = []

    class Counting(Reinforce):
        def update(self, rng):
            threads.append(torch.get_num_threads())
            return super().update(rng)

    agents.train(agent=Counting, settings=SMALL, threads=2, steps=1, out=tmp_path / "run")
    assert threads == [2]


def act(order):
    if order == "refuse":
        raise InputError("as ordered")
    if order == "die":
        os._exit(1)
    return os.getpid()


@pytest.mark.parametrize(("order", "message"), [("refuse", "as ordered"), ("die", "a worker stopped")])
def test_a_workers_failure_is_reported(order, message):
    workers = Workers(act, 3)
    try:
        assert len(set(workers.map([None] * 3))) == 3
        with pytest.raises(InputError, match=message):
            workers.map([None, None, order])
    finally:
        workers.close()


def test_workers_end_when_their_first_process_is_killed():
    program = "import os; from agents.runs.workers import Workers; w = Workers(abs, 3); os.kill(os.getpid(), 9)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)  # waits for all three
    assert (result.returncode, result.stderr) == (-9, b"")
