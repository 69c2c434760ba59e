"""The API reference is up to date, and the Python that the docs show runs."""

import gc
import re
import runpy

import pytest
from support import ROOT

from neat_lab.scanpaths.ez_reader import EzReader

pytestmark = pytest.mark.usefixtures("short_looks")


def run_page(name, replacements):
    text, names = (ROOT / "docs" / name).read_text(), {}
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    return names


def test_the_api_reference_is_up_to_date():
    maker = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run python docs/make_api.py"


@pytest.mark.filterwarnings("ignore:`.*` is set to None:UserWarning")  # Minari would like an author and a link
@pytest.mark.filterwarnings("ignore:Implicitly cleaning up:ResourceWarning")  # and leaves a folder to the collector
def test_the_python_page_trains_compares_replays_and_records(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    smaller = {"10**6": "1", "limit=500": "limit=20", "n_envs=16), gamma=1).learn(100_000)": "1), n_epochs=1).learn(1)"}
    names = run_page("python.md", smaller)
    assert {"shipped", "stock PPO", "names", "read-all"} < set(names["table"]["name"])

    failure, picture = names["failure"], names["env"].render()
    assert failure["predicted_answer"] != failure["answer"]
    assert failure["predicted_answer"] in picture.partition("\n")[0]
    assert failure["answer"] in picture.partition("\n")[0]

    dataset = minari.load_dataset("neat/names-v0")
    last, env = dataset[9], dataset.recover_environment()
    assert (dataset.total_episodes, last.infos["task_loss"][-1]) == (10, names["info"]["task_loss"])
    env.reset(seed=9)
    assert [env.step(action)[1] for action in last.actions] == last.rewards.tolist()
    names.clear()
    gc.collect()


def test_the_environments_page_runs():
    assert "Oslo" in run_page("environment.md", {})["env"].render()


@pytest.mark.usefixtures("no_workers")
def test_the_sweeps_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page("sweeps.md", {"alpha=2.25)": "alpha=2.25, steps=1)", "range(24)": "range(1)"})
    assert {file.name for file in tmp_path.glob("*.pdf")} == {"frontier.pdf", "text.pdf"}


def test_the_scanpaths_page_runs_and_lists_e_z_readers_parameters(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = run_page("scanpaths.md", {"effort=0.01": "effort=0.0001", "means=True": "readers=20, means=True"})
    assert names["result"].readers["model"].tolist() == ["neat", "ez-reader"]
    page = (ROOT / "docs" / "scanpaths.md").read_text("utf-8")
    for each in EzReader.parameters:
        assert f"| `{each.name}` | {each.default:g} | {each.low:g} to {each.high:g} |" in page


def test_the_statistics_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_page(
        "statistics.md", {"experiment.csv": (ROOT / "tests/neat_lab/stats/cases/unbalanced.csv").as_posix()}
    )
    assert "primecontrol-related" in names["model"].coefficients.index
    assert "Pairwise differences" in (tmp_path / "fit.html").read_text()
