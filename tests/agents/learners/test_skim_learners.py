"""The window rule, the score, and REINFORCE's aids on Skim."""

import json
from dataclasses import astuple

import gymnasium as gym
import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from support import QA

import agents
from agents.evaluation.comparison import _score
from agents.learners.answer_place import AnswerPlaces
from agents.learners.window import WindowAgent
from agents.policies.heuristics import Random
from agents.policies.window import START, Window
from neat_env import InputError

pytestmark = pytest.mark.usefixtures("short_looks")

SKIM = "NEAT/Skim-v0"
SMALL_SEARCH = {"population": 6, "texts": 16}


def weights(folder):
    return {name: array.tobytes() for name, array in load_file(folder / "checkpoint.safetensors").items()}


def decisions(rule, words, hunches=True):
    """What a rule that is otherwise all off reads, of words given as {slice: value}."""
    layout = gym.make(SKIM).unwrapped.layout
    policy, seen = Window(layout, hunches), torch.zeros(len(words), 1, layout.size)
    policy.rules[:] = torch.tensor(list((dict.fromkeys(START, 1.0) | {"digit": 0} | rule).values()))
    for t, word in enumerate(words):
        for name, value in word.items():
            seen[t, 0, layout[name]] = value
    return (policy(seen)[0][:, 0] > 0).int().tolist()


def test_the_rule_reads_long_words_and_a_window_after_a_match():
    words = [{"length": 0.2}, {"length": 0.9}, {"previous_match": 0.9}, {}, {}, {}, {"glimpse_match": 0.9}]
    rule = {"length": 0.5, "match": 0.5, "match_window": 0.11, "window_length": 0, "glimpse_match": 0.5}
    assert decisions(rule, words) == [0, 1, 1, 1, 1, 0, 1]


def test_the_rule_stops_after_a_hunch_unless_it_has_none():
    words, rule = [{}, {"in_answer": 0.9}, {}, {}, {}], {"length": 0, "in_answer": 0.5, "grace": 0.015}
    assert decisions(rule, words) == [1, 1, 1, 0, 0]
    assert decisions(rule, words, hunches=False) == [1] * 5


def test_the_rule_is_the_same_word_by_word_and_all_at_once():
    envs = agents.Environment(SKIM, arguments={"sight": "full"}).make_vec(6)
    readings = agents.rollout(envs, Window(envs.layout), np.random.default_rng(0))
    assert torch.equal(Window(envs.layout)(readings.observations)[0], readings.logits)


def test_tuning_improves_the_rule_and_resumes_exactly(tmp_path):
    arguments = {"task": "skim", "agent": "window", "condition": "preview", "alpha": 12, "settings": SMALL_SEARCH}
    whole = agents.train(**arguments, steps=200_000, out=tmp_path / "whole")
    agents.train(**arguments, steps=50_000, out=tmp_path / "parts")
    agents.train(steps=200_000, out=tmp_path / "parts", resume=True)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    table = agents.evaluate({"tuned": whole, "start": Window(whole.environment().layout)}, limit=300, score=False)
    assert table.set_index("name").loc["start", "reward_difference_interval"][1] < 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"task": QA, "agent": "window"}, "no slice 'glimpse_match'"),
        ({"task": "skim", "agent": "entities", "settings": {"examples": 4}}, "no slice 'entity'"),
        ({"task": QA, "settings": {"auxiliary": 1}}, "says where its answers are"),
        ({"task": QA, "settings": {"distant_credit": 0.5}}, "says where its answers are"),
    ],
)
def test_an_agent_that_the_task_cannot_serve_is_refused_before_a_folder_is_made(tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        agents.train(**arguments, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_score_on_an_uncertain_scale_has_no_interval_and_one_on_no_scale_is_left_out():
    reward, rule = np.array([-1.5, -1.4, -1.6]), np.full(3, -2.0)
    assert astuple(_score(reward, rule, np.full(3, -1.0))) == pytest.approx((0.5, 0.405, 0.595))
    assert astuple(_score(reward, rule, np.array([-1, -2, -1]))) == pytest.approx((0.5, np.nan, np.nan), nan_ok=True)
    assert _score(reward, rule, np.array([-2.1, -1, -1])) is None


def test_the_score_runs_from_the_rule_to_the_informed_reader(monkeypatch, tmp_path, capsys, command):
    monkeypatch.setenv("NEAT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(WindowAgent, "default_steps", 1)
    run = agents.train("skim", steps=1, out=tmp_path / "run")
    weak = agents.train("skim", "window", fixation_rate=0.9, settings=SMALL_SEARCH, name="weak", out=tmp_path / "weak")
    rows = agents.evaluate([run, weak], limit=200).query("condition == 'preview'").set_index("name")
    assert "Tuning the best rule" in capsys.readouterr().err
    assert rows.loc[["window", "informed"], "score"].tolist() == [0, 1]
    rule, informed, ours = rows.loc[["window", "informed", "reinforce"], "reward"]
    assert rows.loc["reinforce", "score"] == pytest.approx((ours - rule) / (informed - rule))
    assert rows.loc["informed", "rate_in"] == rows.loc["read-all", "rate_after"] == 1

    again = command("evaluate", run.folder, "--limit", 200)
    assert "Tuning" not in again.err
    assert "| score " in again.out
    assert "score" not in json.loads(command("evaluate", run.folder, "--limit", 9, "--no-score", "--json").out)[0]


def test_the_aids_know_the_answers_place():
    environment = agents.Environment(SKIM)
    example = int(np.argmax(environment.task.answer_ranges(environment.corpus, np.arange(200))[:, 0] > 20))
    [(start, stop)] = environment.task.answer_ranges(environment.corpus, np.array([example]))
    readings = agents.rollout(environment.make_vec(1), Random(environment.layout, 0), np.random.default_rng(0), example)
    places, steps = AnswerPlaces(environment, readings), range(len(readings.mask))
    assert places.credit(0.25)[:, 0].tolist() == [1 if start - 8 <= t < stop + 8 else 0.25 for t in steps]
    assert places.targets()[:, 0, :2].tolist() == [[t >= stop, start <= t < stop] for t in steps]


def test_reinforce_learns_to_find_answers_and_resumes_with_its_head(tmp_path):
    arguments = {"task": "skim", "condition": "preview", "settings": {"texts": 32}}
    run = agents.train(**arguments, steps=800_000, name="ours", out=tmp_path / "long")
    rows = agents.evaluate(run, limit=300, score=False).set_index("name")
    assert rows.loc["ours", "reward"] > max(rows.loc[["random", "read-all"], "reward"]) + 0.5
    assert rows.loc["ours", "rate_in"] > 1.5 * rows.loc["ours", "fixation_rate"]

    agents.train(**arguments, steps=20_000, out=tmp_path / "whole")
    agents.train(**arguments, steps=1, out=tmp_path / "parts")
    agents.train(steps=20_000, out=tmp_path / "parts", resume=True)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


@pytest.mark.parametrize("agent", ["ppo", "length"])
def test_other_agents_train_and_make_a_page(tmp_path, command, agent):
    small = ["--set", "n_envs=4", "batch_size=512"] if agent == "ppo" else ["--set", "examples=4"]
    options = ["--task", "skim", "--agent", agent, "--env", "sight=full", "--steps", 1, *small]
    command("train", *options, "--out", tmp_path / "run")
    command("evaluate", tmp_path / "run", "--limit", 12, "--no-score", "--report", tmp_path / "page.html")
    assert "marked" in (tmp_path / "page.html").read_text().partition("Where the readers look")[2]
