import itertools
import json
import math
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import play

from neat_env import InputError, make_sb3_vec_env
from neat_env.modules.memorize import lexicon as columns
from neat_env.modules.memorize.compiled import CompiledStepper
from neat_env.modules.memorize.design import PAPER, Design
from neat_env.modules.memorize.frozen import SHIPPED, MemorizeModules, load_modules
from neat_env.modules.memorize.lexicon import Lexicon
from neat_env.modules.memorize.network import MemorizeNetwork
from neat_env.modules.memorize.readers import TorchStepper
from neat_env.modules.memorize.spelling import ALPHABET

pytestmark = pytest.mark.usefixtures("short_looks")

MEMORIZE, CPU = "NEAT/Memorize-v0", torch.device("cpu")
TEXT = 'On Friday, the zorbulent owner of a 1,200-acre farm said: "We will not sell it."'
TINY = ["--set", "cells=24", "dimensions=12", "vocabulary=60", "window=12", "epochs=25", "learning_rate=0.02"]


def slow_loss(modules, words, actions):
    """Eq. 3 from the whole-text networks, with the parafovea worked out letter by letter."""
    design, distance, shown, unseen = modules.design, 1.0, [], 0.0
    described = torch.from_numpy(modules.lexicon.describe(words))
    for word, row, read in zip(words, described, actions, strict=True):
        shown.append(sum(distance + j <= design.reach for j in range(design.first_letters)))
        letters = range(0 if read else int(row[columns.LETTERS]))
        unseen += sum(1 / (1 + math.exp(-(distance + j) / design.acuity)) for j in letters)
        distance = 1 + (len(word) / 2 if read else distance + len(word))
    lm, decoder = modules.network(CPU)(described[None], torch.tensor([actions]) > 0, torch.tensor([shown]))
    terms = lm.sum().item(), decoder.sum().item(), unseen * math.log(26)
    return np.dot([design.lm_weight, design.word_weight, design.letter_weight], terms)


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    rng, file = np.random.default_rng(0), tmp_path_factory.mktemp("prose") / "prose.txt"
    nouns = ["cat", "dog", "otter", "heron", "badger", "sparrow", "tortoise", "elephant"]
    articles = ([f"The {a} saw the {b} there." for a, b in rng.choice(nouns, (20, 2))] for _ in range(12))
    file.write_text("\n\n".join(map(" ".join, articles)))
    return file


@pytest.mark.parametrize("rate", [0, 0.5, 1])
def test_the_reward_is_equation_4(rate):
    words = TEXT.split()
    actions = (np.random.default_rng(1).random(len(words)) < rate).astype(int).tolist()
    _, reward, info = play(gym.make(MEMORIZE, alpha=3.0), actions, text=TEXT)
    assert info["task_loss"] == pytest.approx(slow_loss(load_modules(), words, actions), rel=1e-3)
    assert reward == pytest.approx(-(info["task_loss"] + 3.0 * sum(actions)))
    assert (info["decoder_loss"] == 0) == (rate == 1)


@pytest.mark.parametrize("design", [None, Design(cells=21, dimensions=13, parafovea=False, letter_weight=0)])
def test_the_compiled_reader_equals_pytorchs(design):
    modules, rng = load_modules(), np.random.default_rng(0)
    if design:
        torch.manual_seed(0)
        modules = MemorizeModules.of(modules.lexicon, design, MemorizeNetwork(design, len(modules.lexicon)))
    words = modules.lexicon.describe([*TEXT.split(), "qqqqqqqqqqqqqqqqqqq", "кот"]).repeat(6, 0)
    hidden, cells = rng.uniform(-0.3, 0.3, (2, len(words) // 2, modules.design.cells)).astype(np.float32).repeat(2, 1)
    read, shown = rng.random(len(words)) < 0.5, rng.integers(3, size=len(words))
    ours, pytorchs = (
        (*stepper.predict(hidden, words), *stepper.step(words, read, shown, hidden, cells))
        for stepper in (CompiledStepper(modules.weights, modules.design), TorchStepper(modules.network(CPU).reader))
    )
    for found, expected in zip(ours, pytorchs, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5, rtol=1e-5)


def test_the_language_models_weight_can_be_set():
    info = play(gym.make(MEMORIZE, lm_weight=1.0), [1, 0] * 8, text=TEXT)[2]
    assert info["task_loss"] == pytest.approx(info["lm_loss"] + info["decoder_loss"])


def test_the_adapters_agree_under_any_actions():
    venv, env, rng = make_sb3_vec_env(MEMORIZE, 3, seed=0), gym.make(MEMORIZE), np.random.default_rng(0)
    going, checked = [([seen], []) for seen in venv.reset()], 0
    for _ in range(110):
        actions = rng.integers(2, size=3)
        observations, rewards, dones, infos = venv.step(actions)
        for lane, (seen, taken) in enumerate(going):
            taken.append(actions[lane])
            seen.append(infos[lane]["terminal_observation"] if dones[lane] else observations[lane])
            if dones[lane]:
                expected = play(env, taken, example=infos[lane]["example"])
                np.testing.assert_allclose(seen, expected[0], atol=1e-4)
                assert rewards[lane] == pytest.approx(expected[1], rel=1e-4)
                going[lane], checked = ([observations[lane]], []), checked + 1
    assert checked >= 6


def test_a_skipped_word_gives_away_only_what_the_parafovea_shows():
    env = gym.make(MEMORIZE)

    def state_after(text, actions):
        return play(env, [*actions, 1], text=text)[0][len(actions)][env.unwrapped.layout["reader_state"]]

    near, far = (
        [state_after(f"{first} {word} now", [1, 0]) for word in ("house", "horse", "table", "bed")]
        for first in ("A", "Extraordinary")
    )
    assert [np.array_equal(near[0], other) for other in near[1:]] == [True, False, False]
    assert [np.array_equal(far[0], other) for other in far[1:]] == [True, True, False]


def test_the_factored_softmax_is_a_distribution_whatever_is_shown():
    """Over all two-letter words: the known ones directly, and each by its spelling."""
    torch.manual_seed(0)
    lexicon = Lexicon.of({"at": 9, "as": 5, "be": 3, "the": 8, "ax": 1, "by": 1}, 4, spelling=True)
    softmax, query = MemorizeNetwork(Design(cells=4, dimensions=5), len(lexicon)).reader.softmax, torch.randn(1, 5) * 9
    forms = ["".join(pair) for pair in itertools.product(ALPHABET, repeat=2)]
    words = torch.from_numpy(lexicon.describe(["at"])).repeat(len(forms), 1)
    for row, form in zip(words, forms, strict=True):  # as an unknown word, and so with no punctuation stripped
        first, second = map(ALPHABET.index, form)
        row[:] = torch.from_numpy(lexicon.describe([form[0] + "a" if form[0].isalpha() else "qq"]))[0]
        row[columns.ID] = row[columns.CLASS] = len(ALPHABET) + first
        row[columns.SPELLING] = lexicon.spellings.item(len(ALPHABET), first, second)
    words = torch.cat([words, torch.from_numpy(lexicon.describe(["at", "as", "be"]))])
    begins_with_a = words[:, columns.CLASS] == len(ALPHABET)

    def probabilities(shown):
        return (-softmax.nats(query.expand(len(words), -1), words, shown)).exp().detach()

    whole, by_length, by_letter = (
        probabilities(None if n is None else torch.full((len(words),), n)) for n in (None, 0, 1)
    )
    assert by_length.sum() == pytest.approx(1, abs=1e-5)
    assert by_letter[begins_with_a].sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(whole / whole.sum(), by_length, rtol=1e-4)
    known = words[-3:-2]
    assert softmax.nats(query, known, torch.tensor([2])) < softmax.nats(query, known, torch.tensor([1]))


def test_the_factored_softmax_has_the_gradient_of_a_masked_full_one():
    torch.manual_seed(0)
    lexicon = load_modules().lexicon
    reader, words = (
        MemorizeNetwork(Design(cells=4, dimensions=6), len(lexicon)).reader,
        torch.from_numpy(lexicon.describe(TEXT.split())),
    )
    queries = torch.randn(len(words), 6, requires_grad=True)
    ids, groups, every = words[:, columns.ID].long(), words[:, columns.CLASS].long(), torch.arange(len(lexicon))
    allowed = (every >= words[:, columns.FIRST, None]) & (every < words[:, columns.LAST, None]) | (
        every == groups[:, None]
    )
    logits = (queries @ reader.embeddings.weight.T + reader.softmax.biases).masked_fill(~allowed, -torch.inf)
    cross_entropy = torch.nn.functional.cross_entropy
    slow = cross_entropy(logits, ids) + cross_entropy(reader.softmax.classes(queries), groups)
    inputs = queries, reader.embeddings.weight, reader.softmax.biases
    fast = reader.softmax.nats(queries, words).mean()
    assert fast.item() == pytest.approx((slow + words[:, columns.SPELLING].mean()).item(), rel=1e-5)
    for ours, expected in zip(torch.autograd.grad(fast, inputs), torch.autograd.grad(slow, inputs), strict=True):
        torch.testing.assert_close(ours, expected, atol=1e-6, rtol=1e-4)


def test_the_paper_preset_has_the_papers_sizes():
    with torch.device("meta"):
        network = MemorizeNetwork(Design(**PAPER), 10_001)
    for lstm in (network.reader.lstm, network.decoder.lstm):
        assert (lstm.input_size, lstm.hidden_size, lstm.num_layers) == (100, 1000, 1)
    assert network.reader.softmax.weight.shape == (10_001, 1000)


def test_the_paper_preset_learns_at_a_small_size(tmp_path, prose, command):
    command(
        "train",
        "modules",
        "memorize",
        "--preset",
        "paper",
        "--data",
        prose,
        "--out",
        tmp_path / "m",
        *TINY,
        "epochs=150",
    )
    modules, words = load_modules(tmp_path / "m"), "The otter saw the heron there. The cat saw the dog there.".split()  # noqa: SIM905
    env = gym.make(MEMORIZE, modules=tmp_path / "m", data=prose)
    read, skipped = (play(env, [action] * 12, text=" ".join(words))[2] for action in (1, 0))
    assert read["task_loss"] == pytest.approx(slow_loss(modules, words, [1] * 12), rel=1e-4)
    assert read["lm_loss"] < 12, "a unigram model needs 24 nats, and the four nouns take 8.3"
    assert 2 < read["decoder_loss"] < 16, "this decoder copies nothing, but learns the grammar"
    assert read["decoder_loss"] != skipped["decoder_loss"]
    options = ["--task", "memorize", "--preset", "paper", "--data", prose, "--modules", tmp_path / "m"]
    command("train", *options, "--steps", 8000, "--out", tmp_path / "run")
    config = json.loads((tmp_path / "run/config.json").read_text())["config"]
    assert [config["settings"][key] for key in ("baseline", "entropy", "learning_rate")] == ["bilstm", 5, 0.01]
    assert (config["alpha"], config["policy"]) == (5, "attention")
    (tmp_path / "text.txt").write_text("The otter saw the unicorn")
    known, unknown = command("evaluate", "predict", tmp_path / "text.txt", "--run", tmp_path / "run").out.splitlines()[
        -2:
    ]
    assert ",,," not in known
    assert unknown.endswith(",,,False")


def test_default_modules_learn_and_reinforce_beats_both_extremes(tmp_path, prose, command):
    card = command("train", "modules", "memorize", "--data", prose, "--out", tmp_path / "m", *TINY).out
    assert load_modules(tmp_path / "m").fingerprint in card
    options = ["--task", "memorize", "--data", prose, "--modules", tmp_path / "m", "--set", "texts=8"]
    command("train", *options, "--steps", 60_000, "--out", tmp_path / "run")
    rows = {row["agent"]: row for row in json.loads(command("evaluate", tmp_path / "run", "--json").out)}
    assert rows["reinforce"]["reward"] > max(rows["random"]["reward"], rows["read-all"]["reward"])
    assert rows["reinforce"]["accuracy"] is None


@pytest.mark.parametrize("agent", ["ppo", "a2c", "dqn", "recurrent-ppo", "length", "first-words"])
def test_other_agents_run_on_it(tmp_path, prose, command, agent):
    small = [
        "--set",
        "n_envs=4",
        "n_steps=40",
        *{"dqn": ["words_per_update=400", "buffer_size=999"], "a2c": []}.get(agent, ["batch_size=160"]),
    ]
    options = ["--fixation-rate", 0.5] if agent in ("length", "first-words") else ["--steps", 400, *small]
    table = command("train", "--task", "memorize", "--agent", agent, "--data", prose, "--out", tmp_path, *options).out
    assert f"| {agent} " in table


def test_modules_of_the_other_task_and_questions_are_refused():
    with pytest.raises(InputError, match="these are 'pointer' modules"):
        gym.make(MEMORIZE, modules=SHIPPED.parent / "qa")
    with pytest.raises(InputError, match="memorize"):
        gym.make("NEAT/QA-v0", modules=SHIPPED)
    with pytest.raises(InputError, match="takes no question"):
        gym.make(MEMORIZE).reset(options={"text": "A b.", "question": "Who?"})
    with pytest.raises(InputError, match="needs spelling"):
        replace(Design(), spelling=False)


def test_v0_is_pinned():
    """If this fails, register a new version rather than change it."""
    env = gym.make(MEMORIZE)
    layout, corpus = env.unwrapped.layout, env.unwrapped.corpus
    assert load_modules().fingerprint == "5df27dc7758e05e6"
    assert load_modules().fingerprint in (SHIPPED / "README.md").read_text()
    assert (corpus.fingerprint, len(corpus), int(corpus.lengths.sum())) == ("57d4c9ffdf677f3e", 8755, 332530)
    assert repr(layout) == (
        "Layout(embedding=0:96, reader_state=96:352, surprisal=352:353, previous_read=353:354, "
        "distance=354:355, unseen_letters=355:356, length=356:357, entity=357:358, frequency=358:359, position=359:360)"
    )
    assert play(env, [1, 0, 0] * 17, example=17)[1] == pytest.approx(-471.695, rel=1e-4)
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 25e6
