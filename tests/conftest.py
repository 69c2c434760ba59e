import os
from pathlib import Path

import pytest
import torch

from neat_env.tasks import Task
from neat_lab import cli
from neat_lab.sweeps.job import work

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def neat_data():
    if not os.environ.get("NEAT_DATA"):
        pytest.skip("NEAT_DATA does not name a folder of real corpora")
    return Path(os.environ["NEAT_DATA"])


@pytest.fixture
def short_looks(monkeypatch):
    """For tests of something else: fewer texts in the pictures and the table with which a training ends."""
    monkeypatch.setattr(Task, "quick_sample", 100)


@pytest.fixture
def no_workers(monkeypatch):
    """For tests of something else: a sweep's runs train in this process, which saves starting another."""
    monkeypatch.setattr("neat_lab.sweeps.sweep.run_locally", lambda jobs, workers: ((job, work(job)) for job in jobs))


@pytest.fixture
def command(capsys):
    """Run a command in this process, and return its standard output and error."""

    def run(name, *arguments):
        capsys.readouterr()
        getattr(cli, name)([str(argument) for argument in arguments])
        return capsys.readouterr()

    return run


@pytest.fixture
def refusal(command, capsys):
    """Run a command that must fail with one line and no traceback, and return that line."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            command(*arguments)
        line = capsys.readouterr().err.strip().splitlines()[-1]
        assert stop.value.code == 1
        assert line.startswith("error: ")
        return line

    return run
