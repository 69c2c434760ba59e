import copy
import io
import json
import math
import shlex
import shutil
import tarfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from support import QA, ROOT, SMALL_BATCH, play, write_chen

from agents.environment import Environment
from agents.examples import read_examples
from agents.policies.heuristics import Random
from agents.runs.config import RunConfig
from agents.runs.folder import Run
from neat_env import InputError, make_sb3_vec_env
from neat_env.envs.core import Core
from neat_env.io.storage import FileFormat
from neat_env.modules import learning
from neat_env.modules.attentive import pretraining
from neat_env.modules.attentive.answerer import AttentiveAnswerer
from neat_env.modules.attentive.network import AttentiveReader
from neat_env.modules.attentive.sizes import AttentiveSizes
from neat_env.modules.files import FILE_NAME
from neat_env.modules.frozen import load_modules
from neat_env.tasks.qa.task import QATask
from neat_lab.sweeps.grid import grid

pytestmark = pytest.mark.usefixtures("short_looks")

VERBS = ["won", "lost", "sang", "left", "slept"]
ENTITIES = 6


def verb_examples(count):
    """Who did it? The verbs are shuffled, so neither an entity's number nor its place tells."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        verbs, answer = rng.permutation(VERBS), rng.integers(5)
        text = " ".join(f"@entity{i} {verb} {rng.integers(30)}" for i, verb in enumerate(verbs))
        yield text, f"@placeholder {verbs[answer]}", f"@entity{answer}"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    lines = (" ".join([str(word), *map(str, rng.normal(size=16))]) for word in [*VERBS, *range(30)])
    (folder / "glove.txt").write_text("\n".join(lines))
    return write_chen(folder / "verbs.txt", verb_examples(1000)), folder / "glove.txt"


@pytest.fixture
def pretrain(files):
    data, vectors = files
    return "train", "modules", "attentive", "--data", data, "--vectors", vectors, "--device", "cpu"


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    """Random weights, and fewer entity numbers than some texts need."""
    torch.manual_seed(0)
    folder, vocabulary, sizes = tmp_path_factory.mktemp("m"), load_modules().vocabulary, AttentiveSizes(7, ENTITIES)
    weights = {name: weight.numpy() for name, weight in AttentiveReader(vocabulary, sizes).state_dict().items()}
    AttentiveAnswerer(vocabulary, sizes, weights).save(folder)
    return folder


def lstm(weights, name, inputs):
    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    w, u, b, c = (weights[f"{name}.{part}_l0"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"))
    output, memory, outputs = np.zeros(u.shape[1]), 0, []
    for x in inputs:
        write, keep, new, show = np.split(w @ x + u @ output + b + c, 4)
        memory = sigmoid(keep) * memory + sigmoid(write) * np.tanh(new)
        output = sigmoid(show) * np.tanh(memory)
        outputs.append(output)
    return np.array(outputs)


def equations(modules, corpus, index, fixated):
    """Section 7.1.2 in NumPy. Return the loss, the success, the reader's states and the prediction."""
    weights, vocabulary, seen = modules.weights, modules.vocabulary, []

    def embed(token, read=True):
        if not read:
            return 5 * weights["markers"][0]
        if token >= 0:
            return 5 * vocabulary.vectors[vocabulary.lookup([corpus.types[token]])[0]]
        if token not in seen:
            seen.append(token)
        return 5 * weights["markers"][1 + min(seen.index(token), ENTITIES)]

    text = [embed(token, read) for token, read in zip(corpus.text_tokens(index), fixated, strict=False)]
    question = [embed(token) for token in corpus.tokens[slice(*corpus.question_ranges[index])]]
    reader = lstm(weights, "text.ahead", text)
    states = np.hstack([reader, lstm(weights, "text.back", text[::-1])[::-1]])
    r = np.hstack([lstm(weights, "question.ahead", question)[-1], lstm(weights, "question.back", question[::-1])[-1]])
    b = np.array([np.exp(r @ weights["B"] @ state) for state in states])
    t = np.exp(weights["C"] @ (b @ states / b.sum()))
    t /= t.sum()
    t[ENTITIES] /= 20
    answer = ~corpus.answers[index]
    number = seen.index(answer) if answer in seen[:ENTITIES] else ENTITIES
    chosen = seen[t.argmax()] if t.argmax() < min(len(seen), ENTITIES) else None
    mentions = [i for i, token in enumerate(corpus.text_tokens(index)) if token == chosen]
    prediction = min(mentions, key=lambda i: not fixated[i], default=-1)
    return -math.log(t[number]), number < ENTITIES and t.argmax() == number, reader, prediction


def test_every_adapter_follows_the_papers_equations(untrained):
    arguments, examples = {"modules": untrained, "observe": ("reader_state",), "alpha": 0}, list(range(0, 400, 10))
    env, rng = gym.make(QA, **arguments), np.random.default_rng(0)
    actions = (rng.random((500, len(examples))) < rng.random(len(examples))).astype(int)
    corpus, states = env.unwrapped.corpus, env.unwrapped.layout["reader_state"]
    expected = [equations(load_modules(untrained), corpus, i, actions[:, lane]) for lane, i in enumerate(examples)]
    losses, successes, _, predictions = zip(*expected, strict=True)
    assert 0 < sum(successes) < len(examples)

    for lane in range(3):
        observations, reward, _ = play(env, actions[:, lane], example=examples[lane])
        assert -reward == pytest.approx(losses[lane], abs=1e-4)
        np.testing.assert_allclose(observations[1:-1, states], expected[lane][2][:-1], atol=1e-4)

    envs, venv = gym.make_vec(QA, len(examples), **arguments), make_sb3_vec_env(QA, len(examples), **arguments)
    envs.reset(options={"example": examples})
    venv.set_options([{"example": example} for example in examples])
    venv.reset()
    steps, sb3_rewards = [envs.step(row) for row in actions], [venv.step(row)[1] for row in actions]
    for lane, last in enumerate(corpus.lengths[examples] - 1):
        assert [-steps[last][1][lane], -sb3_rewards[last][lane]] == pytest.approx([losses[lane]] * 2, abs=1e-4)
        assert steps[last][4]["is_success"][lane] == successes[lane]
        assert steps[last][4]["prediction"][lane] == predictions[lane]
        np.testing.assert_allclose(steps[last - 1][0][lane, states], expected[lane][2][-2], atol=1e-4)


def test_a_batch_of_unequal_texts_scores_as_each_alone(untrained):
    core = Core(40, QATask, modules=untrained)
    core.reset(np.random.default_rng(0))
    core.lanes.fixated[:] = np.random.default_rng(1).random(core.lanes.fixated.shape) < 0.6
    alone = [core.task.score(core.lanes, np.array([lane]))["task_loss"][0] for lane in range(40)]
    assert core.task.score(core.lanes, np.arange(40))["task_loss"] == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_changing_skipped_words_never_changes_the_loss(tmp_path, untrained, seed):
    rng = np.random.default_rng(seed)
    words = ["the", "cup", "won", "zzyzx", *(f"@entity{i}" for i in range(5))]
    fixated, original = rng.random(30) < 0.4, rng.choice(words, 30).astype(object)
    fixated[-1] = seed % 2  # the answer is the last word, so that it is always in the text
    texts = [np.where(fixated, original, rng.choice([*words, "@entity9", "@entity77"], 30)) for _ in range(6)]
    examples = [(" ".join([*text[:-1], "@entity9"]), "@placeholder won the @entity3", "@entity9") for text in texts]
    env = gym.make(QA, data=write_chen(tmp_path / "a.txt", examples), split="all", modules=untrained)
    assert len({play(env, fixated, example=i)[2]["task_loss"] for i in range(6)}) == 1
    assert len({play(env, [1] * 30, example=i)[2]["task_loss"] for i in range(6)}) == 6


def test_an_unread_answer_is_no_success_and_costs_at_least_a_blind_guess(untrained):
    example = {"text": "We met Ada Quill in Oslo.", "question": "They met in ___.", "answer": "Oslo"}
    info = play(gym.make(QA, modules=untrained), [1, 1, 1, 1, 0, 1], **example)[2]
    assert info["task_loss"] > math.log(20)
    assert not info["is_success"]
    assert play(gym.make(QA, modules=untrained), [0] * 6, **example)[2]["prediction"] == -1


def test_the_env_passes_the_checker_copies_and_leaves_torchs_randomness_alone(untrained):
    env = gym.make(QA, modules=untrained, observe=("reader_state",))
    state = torch.get_rng_state()
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(options={"text": "We met Ada Quill in Oslo.", "question": "They met in ___.", "answer": "Oslo"})
    for _ in range(5):
        env.step(1)
    assert copy.deepcopy(env).step(1)[1] == env.step(1)[1] != 0
    assert torch.equal(state, torch.get_rng_state())


def test_it_learns_and_serves_every_agent(tmp_path, files, pretrain, command):
    modules = tmp_path / "m"
    card = command(*pretrain, "--out", modules, "--set", "cells=24", "epochs=15", "learning_rate=0.02").out
    environment = Environment(QATask, data=str(files[0]), split="validation", modules=str(modules))
    examples = np.arange(len(environment.corpus))
    whole, skimmed = (read_examples(environment, Random(environment.layout, r), examples, "preview") for r in (1, 0.6))
    assert environment.task.guess(environment.corpus).mean() < 0.35 < skimmed.is_success.mean()
    assert whole.is_success.mean() > 0.95
    assert "Attentive Reader" in card
    assert int(card.split("--steps ")[1].split("`")[0]) == pytest.approx(4 * 800 * 15, rel=0.05)
    assert f"{whole.is_success.mean():.3f}" in card

    for agent, settings in {"reinforce": SMALL_BATCH, "a2c": (), "entities": ()}.items():
        run = "--agent", agent, "--modules", modules, "--data", files[0], "--out", tmp_path / agent
        command("train", *run, "--steps", 1, *settings)
    row = json.loads(command("evaluate", tmp_path / "reinforce", "--json").out)[0]
    assert row["modules"] == load_modules(modules).fingerprint
    (swept,) = grid(RunConfig(), modules=str(modules)).values()
    paper = RunConfig(preset="paper").completed([], [], str(modules))
    rates = [config.settings["learning_rate"] for config in (Run.open(tmp_path / "reinforce").config, swept, paper)]
    assert rates == [0.01, 0.01, 0.001]


def test_the_documented_command_goes_from_deepmind_files_to_the_papers_runs(tmp_path, files, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(files[1], "glove.6B.100d.txt")
    with tarfile.open("cnn.tgz", "w:gz") as archive:
        for i, parts in enumerate(verb_examples(120)):
            data = "\n\n".join(["address", *parts]).encode()
            member = tarfile.TarInfo(f"cnn/questions/{'training' if i % 6 else 'validation'}/{i}.question")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    section = (ROOT / "docs" / "qa.md").read_text("utf-8").split("## The Attentive Reader")[1]
    script = section.split("```sh\n")[1].split("```")[0]
    script = script.replace("\\\n", "").replace("$(seq 24)", "1 2").replace("436000000", "1000")
    pretraining, sweep = (shlex.split(line)[2:] for line in script.split("&&"))
    command("train", *pretraining, "--set", "cells=8", "batch_size=16", "learning_rate=0.03")
    rows = json.loads(command("train", *sweep, "--workers", 1, "--json").out)
    runs = [Run.open(folder.parent) for folder in sorted(tmp_path.glob("runs/paper/*/config.json"))]
    assert [(run.config.seed, run.config.policy) for run in runs] == [(1, "logistic"), (2, "logistic")]
    assert {(row["modules"], row["n"]) for row in rows} == {(load_modules("attentive").fingerprint, 20)}


def test_training_anneals_the_rate_keeps_embeddings_fixed_and_resumes(tmp_path, pretrain, command, monkeypatch):
    rates, arguments = [], (*pretrain, "--set", "cells=4", "batch_size=16", "epochs=4", "--out")

    def encode(*given, real=pretraining.encode):
        rates.append(given[-1].mean())
        return real(*given)

    def interrupt(progress, real=learning._schedule):
        if progress > 0.7:
            raise KeyboardInterrupt
        return real(progress)

    monkeypatch.setattr(pretraining, "encode", encode)
    command(*arguments, tmp_path / "whole")
    assert (min(rates[:64]), np.mean(rates[-8:])) == (1, pytest.approx(0.6, abs=0.04))
    with monkeypatch.context() as patch:
        patch.setattr(learning, "_schedule", interrupt)
        with pytest.raises(SystemExit):
            command(*arguments, tmp_path / "parts")
    early = learning.read_checkpoint(tmp_path / "parts" / "checkpoint.safetensors")["modules"]["weights"]
    command(*arguments, tmp_path / "parts", "--resume")
    whole = load_modules(tmp_path / "whole")
    assert load_modules(tmp_path / "parts").fingerprint == whole.fingerprint
    assert [name for name in early if np.array_equal(early[name], whole.weights[name])] == ["markers"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--set", "final_rate=60"), "final_rate must be above 0 and at most 1"),
        (("--set", "anneal_from=1"), "anneal_from must be"),
        (("--set", "entities=0"), "entities must be finite and above zero"),
        (("--device", "gpu"), "unknown device 'gpu'"),
        (("--device", "cuda:99"), "no device 'cuda:99'"),
    ],
)
def test_bad_options_are_named_and_leave_no_folder(tmp_path, refusal, options, message):
    assert message in refusal("train", "modules", "attentive", "--out", tmp_path / "m", *options)
    assert not (tmp_path / "m").exists()


def test_the_env_refuses_a_wrong_device_and_the_other_tasks_modules(tmp_path, untrained):
    for modules in (None, untrained):
        with pytest.raises(InputError, match="unknown device 'gpu'"):
            gym.make(QA, modules=modules, device="gpu")
    FileFormat("modules", version=1).write(tmp_path / FILE_NAME, {"architecture": "memorize"})
    with pytest.raises(InputError, match="these are 'memorize' modules"):
        gym.make(QA, modules=tmp_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("architecture", [(), ("attentive",)])
def test_modules_pretrain_on_a_gpu_and_give_the_cpus_rewards(tmp_path, files, command, architecture):
    data, vectors = files
    options = "--data", data, "--vectors", vectors, "--device", "cuda", "--out", tmp_path, "--set", "epochs=2"
    command("train", "modules", *architecture, *options)
    command("train", "modules", *architecture, *options, "--resume")
    cpu, gpu = (gym.make(QA, modules=tmp_path, data=data, device=device) for device in ("cpu", "cuda"))
    assert play(gpu, [1, 1, 0] * 200, example=3)[1] == pytest.approx(play(cpu, [1, 1, 0] * 200, example=3)[1], abs=0.01)
