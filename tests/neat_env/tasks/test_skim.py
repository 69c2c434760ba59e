import copy
import hashlib
import json
import math
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import play

from neat_env import InputError
from neat_env.modules.memorize.design import Design
from neat_env.modules.skim.frozen import SHIPPED, load_modules

SKIM = "NEAT/Skim-v0"
TEXT = "The ferry left Bergen at dawn. Its captain, Ingrid Moen, steered north for 14 hours. Nobody slept."
OWN = {"text": TEXT, "question": "Who steered the ferry?", "answer": "Ingrid Moen"}
WORDS = len(TEXT.split())

SAME_GLIMPSE = {
    "ferry": "fence",
    "left": "lens",
    "Bergen": "Berlin",
    "dawn.": "dark.",
    "captain,": "cabbage,",
    "steered": "stamina",
    "north": "noise",
    "hours.": "hotel.",
}


@pytest.fixture(scope="module")
def env():
    return gym.make(SKIM, split="validation")


def column(env, observations, name):
    return observations[:, env.unwrapped.layout[name]].ravel()


@pytest.mark.parametrize("condition", ["preview", "no-preview"])
@pytest.mark.parametrize("seed", range(4))
def test_an_unread_word_shows_only_its_glimpse(env, condition, seed):
    read = np.random.default_rng(seed).random(WORDS) < 0.5
    swapped = [word if read[i] else SAME_GLIMPSE.get(word, word) for i, word in enumerate(TEXT.split())]

    def episodes(actions):
        texts = (TEXT, " ".join(swapped))
        return [play(env, actions, **(OWN | {"text": text}), condition=condition) for text in texts]

    (seen, reward, _), (seen_swapped, reward_swapped, _) = episodes(read.astype(int))
    assert np.array_equal(seen, seen_swapped)
    assert reward == reward_swapped
    (seen, reward, _), (seen_swapped, reward_swapped, _) = episodes([1] * WORDS)
    assert not np.array_equal(seen, seen_swapped)
    assert reward != reward_swapped


def test_the_answerer_knows_nothing_of_a_skipped_word(env):
    read = np.arange(WORDS) % 3 > 0
    swapped = " ".join(word if read[i] or word == "Moen," else "Who?" for i, word in enumerate(TEXT.split()))
    rewards = [play(env, read.astype(int), **(OWN | {"text": text}))[1] for text in (TEXT, swapped)]
    assert rewards[0] == rewards[1]


@pytest.mark.parametrize("sight", ["glimpse", "full"])
def test_neither_the_answers_place_nor_an_unpreviewed_question_is_observed(sight):
    env, actions = gym.make(SKIM, sight=sight), [1, 1, 0] * WORDS

    def seen(condition, **changes):
        return play(env, actions, **(OWN | changes), condition=condition)[0]

    for answer in ("Bergen", "14 hours", ""):
        assert np.array_equal(seen("preview"), seen("preview", answer=answer))
    assert not np.array_equal(seen("preview"), seen("preview", question="When did it leave Bergen?"))
    assert np.array_equal(seen("no-preview"), seen("no-preview", question="When did it leave Bergen?"))


def test_a_lane_forgets_its_last_question(env):
    fresh = play(env, [1] * 999, example=7, condition="no-preview")[0]
    play(env, [1] * 999, example=3, condition="preview")
    assert np.array_equal(play(env, [1] * 999, example=7, condition="no-preview")[0], fresh)


def test_the_slices_hold_what_they_say(env):
    actions = ([1, 1, 0] * WORDS)[:WORDS]
    seen = play(env, actions, **OWN, condition="preview")[0]
    assert all(observation in env.observation_space for observation in seen)
    assert not seen[-1].any()
    seen, words = seen[:-1], np.array(TEXT.split())

    def marked(name, above=0.5):
        return words[column(env, seen, name) > above].tolist()

    assert marked("capital") == ["The", "Bergen", "Its", "Ingrid", "Moen,", "Nobody"]
    assert (marked("digit"), marked("pause")) == (["14"], ["captain,", "Moen,"])
    assert marked("sentence_end") == ["dawn.", "hours.", "slept."]
    assert marked("glimpse_match") == ["ferry", "steered"]
    assert marked("previous_match", 0.6) == ["left", "north"]
    np.testing.assert_allclose(15 * column(env, seen, "length"), [len(word.strip(".,")) for word in words], rtol=1e-6)
    np.testing.assert_allclose(column(env, seen, "position"), np.arange(WORDS) / WORDS - 0.5, atol=1e-6)
    assert column(env, seen, "previous_read").tolist() == [0, *actions[:-1]]
    assert not seen[3::3][:, env.unwrapped.layout.per_column("depends_on_actions")].any()


def test_only_the_marked_slices_depend_on_actions():
    env = gym.make(SKIM, sight="full")
    read, skipped = (play(env, [action] * WORDS, **OWN, condition="preview")[0] for action in (1, 0))
    assert (read != skipped).any(0).tolist() == env.unwrapped.layout.per_column("depends_on_actions").tolist()
    for name in ("rarity", "match", "embedding"):
        layout = env.unwrapped.layout
        assert np.array_equal(skipped[:-2, layout[name]], read[1:-1, layout[f"previous_{name}"]])


def test_the_last_step_describes_the_answer():
    env = gym.make(SKIM, alpha=2, render_mode="ansi")
    _, reward, info = play(env, [0] * 6 + [1] * 6 + [0] * 5, **OWN)
    assert TEXT.split()[info["prediction"]] in ("Ingrid", "Moen,")
    assert info["is_success"] is True
    assert (info["rate_before"], info["rate_in"], info["rate_after"]) == (2 / 8, 1, 2 / 7)
    assert reward == pytest.approx(-info["task_loss"] - 2 * 6 / WORDS)
    assert f"Answer: Ingrid Moen  Networks' answer: {TEXT.split()[info['prediction']]}" in env.render()


def test_reading_nothing_costs_a_blind_guess(env):
    _, reward, info = play(env, [0] * WORDS, **(OWN | {"answer": "The ferry"}))
    assert (reward, info["prediction"], info["is_success"]) == (pytest.approx(-math.log(50)), -1, False)
    assert math.isnan(info["rate_before"])


@pytest.mark.parametrize("text", ["x", "Žižek 見た 🙂 ___ @placeholder -- \ud800 " + "a" * 5000])
@pytest.mark.parametrize("question", ["", "?", "why " * 100])
def test_any_text_is_read_and_the_answer_is_optional(env, text, question):
    seen, reward, info = play(env, [1] * 99, text=text, question=question, condition="preview")
    assert all(observation in env.observation_space for observation in seen)
    assert reward == pytest.approx(-env.unwrapped.alpha)
    assert "task_loss" not in info
    assert (info["prediction"] >= 0) == bool(question)


def test_the_informed_reader_and_the_auxiliary_target():
    env = gym.make(SKIM, paragraphs=3, split="validation").unwrapped
    examples = np.arange(0, len(env.corpus), 50)
    informed, ranges = env.task.informed(env.corpus, examples), env.task.answer_ranges(env.corpus, examples)
    assert informed.shape == (len(examples), env.corpus.lengths.max() + 1)
    for i, example in enumerate(examples):
        start, stop = env.corpus.answer_spans_of(example)[0]
        assert informed[i, start:stop].all()
        assert ranges[i].tolist() == [start, stop]
    assert informed.sum() < 0.15 * env.corpus.lengths[examples].sum()


def test_informed_is_just_the_answers_sentence(tmp_path):
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps(OWN | {"answer": a}) for a in ("Its", "hours", "dawn. Its")))
    env = gym.make(SKIM, data=tmp_path / "a.jsonl", split="all").unwrapped
    chosen = [np.flatnonzero(row).tolist() for row in env.task.informed(env.corpus, np.arange(3))]
    assert chosen == [list(range(6, 15)), list(range(6, 15)), list(range(15))]


def test_the_letter_cost_is_memorizes(env):
    actions, acuity = [1, 0, 0] * WORDS, Design().acuity
    distance, letters = 1.0, 0.0
    for word, read in zip(TEXT.split(), actions, strict=False):
        if not read:
            letters += torch.sigmoid((distance + torch.arange(len(word.strip(".,")))) / acuity).sum().item()
        distance = 1 + (len(word) / 2 if read else distance + len(word))
    plain, info = play(env, actions, **OWN)[2], play(gym.make(SKIM, letter_cost=0.5), actions, **OWN)[2]
    assert info["letter_loss"] == pytest.approx(math.log(26) * letters / WORDS, rel=1e-3)
    assert info["task_loss"] == pytest.approx(plain["task_loss"] + 0.5 * info["letter_loss"])


def test_a_budget_scores_what_was_read(env):
    limited = play(gym.make(SKIM, budget=10), [1] * WORDS, **OWN)[2]
    assert limited["task_loss"] == play(env, [1] * 10 + [0] * WORDS, **OWN)[2]["task_loss"]


def test_a_copy_goes_on_alike():
    env = gym.make(SKIM, condition="preview")
    env.reset(seed=0)
    env.step(1)
    twin = copy.deepcopy(env)
    assert np.array_equal([env.step(1)[0] for _ in range(5)], [twin.step(1)[0] for _ in range(5)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sight": "half"}, "`sight` must be glimpse or full"),
        ({"paragraphs": 0}, "`paragraphs` must be a whole number"),
        ({"paragraphs": 2.5}, "`paragraphs` must be a whole number"),
        ({"paragraphs": 10**9}, "`paragraphs` must be at most 50"),
        ({"letter_cost": math.nan}, "`letter_cost` must be a finite number"),
        ({"modules": SHIPPED.parent / "qa"}, "this task takes .skim. ones"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        gym.make(SKIM, **arguments)


def test_an_answer_needs_its_question(env):
    with pytest.raises(InputError, match="needs its question"):
        env.reset(options={"text": TEXT, "answer": "Bergen"})


def test_the_env_needs_no_pytorch():
    script = f"import sys, gymnasium, neat_env; gymnasium.make('{SKIM}').reset(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_v0_is_pinned():
    """If this fails, results on NEAT/Skim-v0 no longer compare with published ones: register -v1 instead."""
    env = gym.make(SKIM, paragraphs=3)
    corpus = env.unwrapped.corpus
    columns = corpus.strings, corpus.text_ranges, corpus.answer_spans
    assert hashlib.sha256(b"".join(map(bytes, columns))).hexdigest()[:16] == "147296b77a1a78d1"
    assert hashlib.sha256(repr(env.unwrapped.layout.slices).encode()).hexdigest()[:16] == "ef17db122db9d9bd"
    assert load_modules().fingerprint == "eeec05de3570df2c"
    rewards = [play(env, [1, 1, 0] * 200, example=example)[1] for example in (0, 1000, 9000)]
    assert rewards == pytest.approx([-7.93536, -2.01742, -6.22709], abs=1e-4)


def test_the_shipped_answerer_is_small_and_has_its_card():
    assert f"`{load_modules().fingerprint}`" in (SHIPPED / "README.md").read_text()
    assert load_modules().is_english
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 15e6


@pytest.mark.parametrize(("paragraphs", "least"), [(1, 0.77), (3, 0.74)])
def test_reading_everything_answers_squad(neat_data, paragraphs, least):
    arguments = {"data": neat_data / "squad_hub", "split": "validation", "condition": "no-preview"}
    envs = gym.make_vec(SKIM, 1057, paragraphs=paragraphs, autoreset_mode="Disabled", **arguments)
    right = 0
    for first in range(10):
        envs.reset(options={"example": np.arange(first, len(envs.corpus), 10)})
        for _ in range(envs.lengths.max()):
            right += np.sum(envs.step(np.ones(envs.num_envs, int))[4].get("is_success", 0))
    assert right / len(envs.corpus) >= least
