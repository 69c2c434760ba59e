"""Ways in which a run's result could mislead."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from support import ROOT, SMALL_BATCH, Flags, story_rows

import agents
from agents.fingerprints import code_fingerprint
from agents.plugins import POLICIES
from neat_env import InputError

pytestmark = pytest.mark.usefixtures("short_looks")

SMALL = {"texts": 8, "readings": 2}
POLICY = '''
import torch
from agents import Policy
from gains import gain

SHIFT = 0.5


class P(Policy):
    """A policy."""

    def __init__(self, layout):
        super().__init__(layout)
        self.layer = torch.nn.Linear(layout.size, 1)

    def forward(self, observations, state=None):
        return gain(self.layer(observations)[..., 0]) + SHIFT, None
'''


def write_policy(folder, source=POLICY, gain="2 * x"):
    folder.mkdir()
    (folder / "p.py").write_text(source)
    (folder / "gains.py").write_text(f"def gain(x):\n    return {gain}\n")
    return f"{folder / 'p.py'}:P"


def policy_weights(folder):
    arrays = load_file(folder / "checkpoint.safetensors")
    return np.concatenate([array.ravel() for name, array in sorted(arrays.items()) if name.startswith("/policy/")])


def test_a_fingerprint_follows_the_meaning_of_the_code_and_not_its_looks(tmp_path):
    def fingerprint(name, *source):
        return code_fingerprint(POLICIES.checked_class(write_policy(tmp_path / name, *source)))

    restyled = POLICY.replace("A policy.", "Mine.").replace(" + SHIFT,", "+SHIFT ,") + "# a note\nOTHER = 3\n"
    assert fingerprint("first") == fingerprint("restyled", restyled)
    changed = [
        fingerprint("method", POLICY.replace("+ SHIFT", "- SHIFT")),
        fingerprint("constant", POLICY.replace("0.5", "0.6")),
        fingerprint("neighbour", POLICY, "3 * x"),
    ]
    assert len({fingerprint("again"), *changed}) == 4


def test_changed_code_is_noticed_and_each_run_can_have_its_own(tmp_path, command, refusal):
    first, second = write_policy(tmp_path / "v1"), write_policy(tmp_path / "v2", POLICY.replace("+ SHIFT", "- 9"))
    runs = tmp_path / "runs"
    for seed, policy in enumerate([first, second]):
        command("train", "--policy", policy, "--seed", seed, "--steps", 1, "--out", runs / str(seed), *SMALL_BATCH)
    assert f"code has changed since {runs / '0'}" in refusal("evaluate", runs, "--policy", second)
    assert "code has changed" in refusal("train", "--resume", "--out", runs / "0", "--policy", second)
    both = "evaluate", runs, "--policy", first, "--policy", second, "--limit", 9
    rates = {row["seed"]: row["fixation_rate"] for row in json.loads(command(*both, "--json").out) if row["policy"]}
    assert rates[1] < 0.05 < 0.3 < rates[0]
    names = {line.split("|")[2].strip() for line in command(*both).out.splitlines() if "| reinforce" in line}
    assert len(names) == 2


def test_code_that_no_run_uses_is_refused(refusal):
    shipped, typos = agents.load_run().folder, f"{ROOT}/examples/task.py:Typos"
    assert "no run here was trained with" in refusal("evaluate", shipped, "--task", typos)
    assert "FILE.py:CLASS, not 'memorize'" in refusal("evaluate", shipped, "--task", "memorize")


class Recurrent(agents.Policy):
    def __init__(self, layout, fault="none"):
        super().__init__(layout)
        self.fault = fault
        self.memory = torch.nn.GRU(layout.size, 4, bidirectional=fault == "bidirectional")
        self.norm = torch.nn.BatchNorm1d(4)
        self.output = torch.nn.Linear(8 if fault == "bidirectional" else 4, 1)
        torch.nn.init.zeros_(self.output.weight)

    def forward(self, observations, state=None):
        hidden, state = self.memory(observations, None if self.fault == "forgets" else state)
        if self.fault == "mean":
            hidden = hidden + hidden.mean(0)
        if self.fault == "batch-norm":
            hidden = self.norm(hidden.flatten(0, 1)).view_as(hidden)
        if self.fault == "dropout":
            hidden = torch.nn.functional.dropout(hidden, 0.5, self.training)
        return self.output(hidden)[..., 0], state


@pytest.mark.parametrize("fault", ["bidirectional", "mean", "batch-norm", "forgets"])
def test_a_policy_that_looks_ahead_is_refused_at_the_start(tmp_path, fault):
    with pytest.raises(InputError, match="must not look at later words"):
        agents.train(policy=Recurrent, settings={"policy.fault": fault}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_dropout_is_not_taken_for_looking_ahead(tmp_path):
    run = agents.train(policy=Recurrent, settings={"policy.fault": "dropout", **SMALL}, steps=1, out=tmp_path)
    assert run.progress().finished


class ByTheWord(Flags):
    cost_unit = "word"


def test_the_costs_unit_does_not_change_what_is_learned(tmp_path):
    data = tmp_path / "stories.jsonl"
    data.write_text("\n".join(map(json.dumps, story_rows(30))))
    [length] = set(agents.Environment(Flags, data=str(data)).corpus.lengths.tolist())
    for task, alpha in [(Flags, 1), (ByTheWord, 1 / length)]:
        agents.train(task, alpha=alpha, data=data, steps=3000, settings=SMALL, out=tmp_path / task.__name__)
    np.testing.assert_allclose(policy_weights(tmp_path / "Flags"), policy_weights(tmp_path / "ByTheWord"), atol=1e-4)


def test_every_short_resume_of_dqn_learns(tmp_path, capsys):
    settings = {"n_envs": 4, "learning_starts": 3000, "words_per_update": 1024, "buffer_size": 5000, "batch_size": 32}
    agents.train(agent="dqn", steps=2000, settings=settings, out=tmp_path)
    assert "No weight changed" in capsys.readouterr().err
    for steps in (4096, 5120):
        before = policy_weights(tmp_path)
        assert agents.train(steps=steps, out=tmp_path, resume=True).progress().words < steps + 1100
        assert not np.array_equal(policy_weights(tmp_path), before)
    assert "No weight changed" not in capsys.readouterr().err


def test_a_live_run_holds_its_folder(tmp_path, refusal):
    def intrude(run):
        for option in ("--overwrite", "--resume"):
            assert "another command is at work" in refusal("train", "--out", run.folder, option)
        with pytest.raises(InputError, match="another command is at work"):
            agents.train(out=run.folder, overwrite=True, seed=5)

    agents.train(steps=1, settings=SMALL, out=tmp_path, on_start=intrude)
    assert agents.load_run(tmp_path).config.seed == 0


def write_rows(file, rows):
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n".join(map(json.dumps, rows)))
    return file


@pytest.fixture
def trained(tmp_path):
    """A run that has learned from 32 of 40 stories, whose file is gone."""
    data = write_rows(tmp_path / "own.jsonl", story_rows(40))
    run = agents.train(data=data, steps=1, settings=SMALL, out=tmp_path / "run")
    data.unlink()
    return run


def test_training_texts_are_left_out_and_counted_whatever_their_file(trained, tmp_path, command):
    retyped = [
        row | {"text": row["text"].replace(" ", "  ").replace(",", ";"), "title": str(i)}
        for i, row in enumerate(story_rows(41))
    ]
    for rows in (story_rows(41), retyped):
        printed = command("evaluate", trained.folder, "--data", write_rows(tmp_path / "more.jsonl", rows), "--json")
        assert {(row["n"], row["left_out"]) for row in json.loads(printed.out)} == {(9, 32)}
        assert "Left out 32 of 41" in printed.err
    assert "32 left out as training text" in command("evaluate", trained.folder, "--data", tmp_path / "more.jsonl").out


def test_readers_in_one_table_get_what_none_of_them_has_seen(trained, tmp_path):
    data = write_rows(tmp_path / "more.jsonl", story_rows(45))
    table = agents.evaluate([trained, "qa", lambda seen: seen[:, 0] > 0], data=data)
    assert set(table["n"]) == {13}


def test_a_split_of_nothing_but_training_text_is_refused(tmp_path, command, refusal):
    train = write_rows(tmp_path / "corpus" / "train.jsonl", story_rows(10))
    shutil.copy(train, tmp_path / "corpus" / "validation.jsonl")
    printed = command("train", "--data", train.parent, "--steps", 1, "--out", tmp_path / "run", *SMALL_BATCH)
    assert "was not evaluated: all 10 examples" in printed.err
    assert "text that a run trained on" in refusal("evaluate", tmp_path / "run")
    (tmp_path / "run" / "texts.safetensors").unlink()  # as in format 1
    assert "text that a run trained on" in refusal("evaluate", tmp_path / "run")
    assert "text that a run trained on" in refusal("evaluate", tmp_path / "run", "--data", train, "--split", "test")
