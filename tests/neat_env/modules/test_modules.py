import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from gensim.models import KeyedVectors
from reference import reference_episode
from support import QA, SMALL_BATCH, play, write_chen

from agents.environment import Environment
from agents.examples import read_examples
from agents.policies.heuristics import Random
from neat_env import InputError
from neat_env.modules import learning
from neat_env.modules.files import FILE_NAME
from neat_env.modules.frozen import SHIPPED, load_modules
from neat_env.modules.recipes import pretraining_folder
from neat_env.modules.vectors import read_vocabulary
from neat_env.tasks.qa.task import QATask
from neat_env.text.sources import load_text_corpus

pytestmark = pytest.mark.usefixtures("short_looks")

TINY = ("--set", "cells=12", "lexical=7", "match=5", "gap=3", "mention=10", "dimensions=9", "learning_rate=0.02")
VERBS = ["won", "lost", "sang", "left", "slept"]


@pytest.fixture
def data(tmp_path):
    rng, examples = np.random.default_rng(0), []
    for _ in range(600):
        verbs, answer = rng.permutation(VERBS), rng.integers(5)
        text = " ".join(f"@entity{i} {verb} {rng.integers(30)} ." for i, verb in enumerate(verbs))
        examples.append((text, f"@placeholder {verbs[answer]}", f"@entity{answer}"))
    return write_chen(tmp_path / "verbs.txt", examples)


def accuracy(environment):
    examples = np.arange(len(environment.corpus))
    return read_examples(environment, Random(environment.layout, 1), examples, "preview").is_success.mean()


def test_pretrained_modules_of_any_size_learn_and_serve_an_env(tmp_path, data, command):
    card = command("train", "modules", "--data", data, "--out", tmp_path / "m", *TINY, "epochs=12").out
    environment = Environment(QATask, data=str(data), split="validation", modules=str(tmp_path / "m"))
    assert accuracy(environment) > 0.95
    assert f"{accuracy(environment):.3f}" in card
    assert "epochs=12" in (tmp_path / "m" / "README.md").read_text()

    env, actions = gym.make(QA, modules=tmp_path / "m"), [1, 1, 0] * 200
    expected = reference_episode(load_modules(tmp_path / "m"), env.unwrapped.corpus, 0, "preview", actions, 2.25)
    assert play(env, actions, example=0)[1] == pytest.approx(expected[1], abs=1e-5)
    command("train", "--modules", tmp_path / "m", "--data", data, "--steps", 1, "--out", tmp_path / "run", *SMALL_BATCH)
    row = json.loads(command("evaluate", tmp_path / "run", "--json").out)[0]
    assert row["modules"] == load_modules(tmp_path / "m").fingerprint


def test_a_second_pretraining_is_kept_out_of_a_folder_in_use(tmp_path, data, refusal):
    with pretraining_folder(tmp_path / "m", {"epochs": 1}, resume=False, overwrite=False) as folder:
        recipe = (folder / "recipe.json").read_text()
        for architecture, flag in ((), "--overwrite"), ((), "--resume"), (("memorize",), "--overwrite"):
            arguments = "--data", data, "--out", folder, flag
            assert "another command is at work" in refusal("train", "modules", *architecture, *arguments)
    assert (folder / "recipe.json").read_text() == recipe


def test_interrupted_pretraining_resumes_exactly(tmp_path, data, command, refusal, monkeypatch):
    def learn(*arguments, real=learning._schedule, calls=iter(range(40))):  # noqa: B008
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    arguments = "train", "modules", "--data", data, "--device", "cpu", *TINY, "epochs=4", "--out"
    command(*arguments, tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setattr(learning, "_schedule", learn)
        with pytest.raises(SystemExit):
            command(*arguments, tmp_path / "parts")
    assert "--resume" in refusal(*arguments, tmp_path / "parts")
    assert "differ" in refusal(*arguments, tmp_path / "parts", "--resume", "--seed", 1)
    command(*arguments, tmp_path / "parts", "--resume")
    assert load_modules(tmp_path / "parts").fingerprint == load_modules(tmp_path / "whole").fingerprint


@pytest.mark.parametrize(
    ("name", "header"), [("glove.txt", False), ("glove.txt.gz", False), ("w.vec", True), ("w.bin", True)]
)
def test_users_vectors_load_in_each_format(tmp_path, data, name, header):
    vectors = KeyedVectors(3)
    vectors.add_vectors(["won", "Lost", "sang", "unused"], np.array([[2.0, 0, 0], [0, 1, 0], [3, 0, 0], [0, 0, 1]]))
    vectors.save_word2vec_format(str(tmp_path / name), binary=name.endswith(".bin"), write_header=header)
    vocabulary = read_vocabulary([load_text_corpus(data)], 100, tmp_path / name, seed=0)
    assert set(vocabulary.words[3:]) == {"won", "lost", "sang"}
    won, lost, sang = vocabulary.vectors[vocabulary.lookup(["won", "lost", "sang"])]
    assert (won @ sang, won @ lost) == pytest.approx((1, -1), abs=1e-2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_vectors_load_in_the_encodings_that_windows_saves(tmp_path, encoding):
    data = write_chen(tmp_path / "a.txt", [("@entity1" + " café won" * 3, "@placeholder won", "@entity1")])
    (tmp_path / "v.txt").write_text("café 1 0\r\nwon 0 1\r\n", encoding)
    assert set(read_vocabulary([load_text_corpus(data)], 9, tmp_path / "v.txt", seed=0).words[3:]) == {"café", "won"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "cannot read"),
        ("won 1 2 3 4\n\nlost 1\n", "line 3 has fewer than 4"),
        ("won 1 two\n", "cannot read"),
        ("won 1 nan\nlost 1 2\n", "not finite"),
        ("gagné 1 2\n", "too few words"),
    ],
)
def test_bad_vectors_are_named_and_leave_no_folder(tmp_path, data, refusal, content, message):
    (tmp_path / "v.txt").write_text(content)
    assert message in refusal(
        "train", "modules", "--data", data, "--vectors", tmp_path / "v.txt", "--out", tmp_path / "m"
    )
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:100_000], lambda data: data[:-9] + b"\x7f" * 9, lambda data: b"\x80\x04."],
)
def test_damaged_weights_are_named(tmp_path, refusal, damage):
    file = shutil.copytree(SHIPPED, tmp_path / "m") / FILE_NAME
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        gym.make(QA, modules=file)
    assert f"{file} is damaged" in refusal("train", "--modules", file.parent)


def test_the_shipped_modules_are_small_and_match_their_card():
    assert (SHIPPED / FILE_NAME).stat().st_size < 20e6
    card = (SHIPPED / "README.md").read_text()
    assert load_modules().fingerprint in card
    assert f"{accuracy(Environment(QATask, split='validation')):.3f}" in card


def test_the_shipped_modules_answer_three_in_four_news_questions(neat_data):
    assert accuracy(Environment(QATask, data=str(neat_data / "news" / "validation.parquet"), split="all")) >= 0.75
