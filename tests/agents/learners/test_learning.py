import json

import numpy as np
import pytest
import torch
from support import ROOT, write_chen

from agents.examples import read_examples
from agents.runs.config import RunConfig
from agents.runs.folder import Run

pytestmark = pytest.mark.usefixtures("short_looks")

FLAGS = f"{ROOT}/tests/support.py:Flags"
ON_POLICY = "n_envs=64 n_steps=16 learning_rate=0.01"


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("reinforce", "baseline=none readings=1 texts=128"),
        ("reinforce", "baseline=running-mean readings=1"),
        ("reinforce", "baseline=leave-one-out"),
        ("reinforce", "baseline=bilstm readings=1"),
        ("ppo", f"{ON_POLICY} batch_size=512"),
        ("a2c", ON_POLICY),
        ("recurrent-ppo", f"{ON_POLICY} batch_size=512"),
        ("dqn", "n_envs=64 n_steps=4 train_freq=1 batch_size=256 learning_starts=2000 target_update_interval=2000"),
    ],
)
def test_a_toy_task_with_a_known_best_policy_is_learned(tmp_path, command, agent, settings):
    data = write_chen(tmp_path / "a.txt", [(f"@entity1 won race {i}", "@placeholder", "@entity1") for i in range(20)])
    arguments = "--agent", agent, "--task", FLAGS, "--data", data, "--steps", 60_000, "--out", tmp_path / "run"
    command("train", *arguments, "--set", *settings.split())
    run = Run.open(tmp_path / "run")
    logits, _ = run.with_code([FLAGS]).load_policy()(torch.eye(2)[None], None)
    flagged, other = torch.sigmoid(logits[0])
    assert flagged > 0.9
    assert other < 0.1


def test_reinforce_learns_to_skim_real_text(tmp_path, command):
    command("train", "--agent", "reinforce", "--steps", 10_000_000, "--out", tmp_path)
    rows = {(row["agent"], row["condition"]): row for row in json.loads(command("evaluate", tmp_path, "--json").out)}
    for condition in ("preview", "no-preview"):
        learned, random = rows["reinforce", condition], rows["random", condition]
        assert random["fixation_rate"] == pytest.approx(learned["fixation_rate"], abs=0.01)
        assert learned["accuracy"] > random["accuracy"] + 0.25
        assert learned["reward"] > rows["read-all", condition]["reward"]
    preview, no_preview = rows["reinforce", "preview"], rows["reinforce", "no-preview"]
    assert preview["fixation_rate"] < no_preview["fixation_rate"]
    assert preview["accuracy"] > no_preview["accuracy"]


def test_the_paper_preset_learns_from_answerable_texts_of_like_length():
    config = RunConfig(preset="paper").completed([], [])
    agent = config.make_agent(config.make_environment(None, []), [])
    episodes = agent.update(np.random.default_rng(0)).episodes
    group, lengths = agent.optimizer.param_groups[0], agent.environment.corpus.lengths
    assert (config.policy, len(episodes), group["lr"], group["momentum"]) == ("logistic", 64, 0.001, 0.95)
    assert lengths[episodes.example].std() < lengths.std() / 2
    everything = RunConfig(agent="random").completed([], []).make_policy(agent.environment.layout, [])
    assert read_examples(agent.environment, everything, episodes.example, "preview").is_success.all()


def test_a_heuristic_keeps_its_best_rate(tmp_path, command):
    for name, rate in [("tuned", ()), ("low", ("--fixation-rate", 0.03)), ("high", ("--fixation-rate", 0.6))]:
        command("train", "--agent", "entities", "--out", tmp_path / name, "--set", "examples=128", *rate)
    rows = json.loads(command("evaluate", tmp_path, "--json", "--limit", 300).out)
    assert {row["compared_with"] for row in rows} == {str(tmp_path / "tuned")}
