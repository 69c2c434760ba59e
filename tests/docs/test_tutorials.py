"""The tutorials' own files and commands, read from their pages and run in an empty folder.

Each page is made small by the replacements beside its test, and by a short tuning of Skim's rule. Commands run in this
process.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from support import ROOT
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer

from agents.learners.window import WindowAgent

pytestmark = pytest.mark.usefixtures("short_looks")

BLOCK = re.compile(r"(?:Save this as `(\S+)`(?:[^`]|`[^`]+`)*?)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.fixture
def walk(tmp_path, monkeypatch, command, capsys):
    """Follow a page, and return what each of its commands printed. For TensorBoard, that is each run's tags.

    Python that the page does not save as a file is run with the names in ``session``.
    """
    monkeypatch.chdir(tmp_path)

    def run(program, *arguments):
        if program == "tensorboard":
            logs = EventMultiplexer().AddRunsFromDirectory(arguments[arguments.index("--logdir") + 1])
            return {name: tags["tensors"] for name, tags in logs.Reload().Runs().items()}
        if program == "python":
            capsys.readouterr()
            runpy.run_path(*arguments, run_name="__main__")
            return capsys.readouterr()
        return command({"neat-train": "train", "neat-evaluate": "evaluate"}[program], *arguments)

    def follow(page, replacements, session=None):
        text, printed = (ROOT / "docs" / "tutorials" / page).read_text(), []
        for old, new in replacements.items():
            assert old in text
            text = text.replace(old, new)
        for name, language, code in BLOCK.findall(text):
            if language == "python" and not name:
                exec(code, session)
                continue
            if language != "sh":
                Path(name).write_text(code)
                continue
            for line in code.replace("\\\n", " ").splitlines():
                words, _, file = line.partition(" > ")
                printed.append(run(*shlex.split(words)))
                if file:
                    Path(file).write_text(printed[-1].out)
        return printed

    return follow


def latex_rows(file):
    """The cells of a tabular that is well formed."""
    top, *lines, bottom = Path(file).read_text().splitlines()
    columns = re.fullmatch(r"\\begin\{tabular\}\{([lr]+)\}", top)[1]
    assert bottom == r"\end{tabular}"
    rows = [re.fullmatch(r"(.*) \\\\", line)[1].split(" & ") for line in lines if line != r"\hline"]
    assert {len(row) for row in rows} == {len(columns)}
    for cell in (cell for row in rows for cell in row):
        assert re.fullmatch(r"\$[^$]+\$|(\\_|[^$_%#&^\\{}])*", cell)
    return [[cell.strip("$").replace("\\_", "_") for cell in row] for row in rows]


def markdown_rows(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| ")]


def test_an_rl_researcher_leaves_with_a_table_and_a_figure(walk, monkeypatch):
    smaller = {
        "steps=3_000_000": "steps=1",
        "range(3)": "range(2)",
        '{"agent": "ppo"}': '{"agent": "ppo", "settings": {"n_envs": 8, "batch_size": 4096}}',
        "evaluate(runs)": "evaluate(runs, limit=40)",
        "--report": "--limit 40 --report",
    }
    monkeypatch.setattr(WindowAgent, "default_steps", 1)
    look, experiment, tags, comparison = walk("rl.md", smaller)
    assert re.search(r"reward -[\d.]+, read \d+%", look.out)
    assert all(word in experiment.out for word in ("score", "mine", "window", "informed"))
    assert sum({"all/reward", "text/preview"} <= set(own) for own in tags.values()) == 6

    header, *rows = latex_rows("table.tex")
    table = pd.DataFrame(rows, columns=header).set_index(["condition", "agent"])
    agents = ["mine", "mlp", "ppo", "window"]
    assert sorted(table.index) == [(condition, agent) for condition in ("no-preview", "preview") for agent in agents]
    assert set(table.drop("window", level="agent")["seeds"]) == {"2"}
    printed = {(row[0], row[1]): row[5] for row in markdown_rows(comparison.out)}
    for key, cell in table["reward"].items():
        mean, low, high = map(float, re.findall(r"-?[\d.]+", cell))
        assert low < mean < high < 0
        assert printed[key].startswith(f"{mean:.3f} ")

    assert all(agent in Path("report.html").read_text() for agent in agents)
    for figure in ("frontier", "curves", "text"):
        assert Path(f"report-{figure}.pdf").read_bytes().startswith(b"%PDF")
        with Image.open(f"report-{figure}.png") as image:
            assert len(image.getcolors(1 << 24)) > 100


def test_a_psycholinguist_rehearses_an_experiment_and_analyses_it(walk):
    for name in ("stimuli.csv", "simulate_experiment.py"):
        shutil.copy(ROOT / "examples" / name, ".")
    smaller = {
        "openai-community/gpt2": "ngram",
        "stimuli, 500": "stimuli, 100",
        "stimuli, 1000": "stimuli, 60",
        "(12, 24, 48)": "(4, 48)",
        "range(100)": "range(4)",
        "--means": "--means --readers 20",
        "--report people.html": "--report people.html --effort 0",
    }
    session = {}
    *_, measures, fit, scanpaths = walk("psycholinguistics.md", smaller, session)

    predicted = session["means"].query("region == 1").groupby("condition")["first_pass_ms"].mean()
    assert predicted["rare"] > predicted["common"] + 5
    assert session["pool"].groupby(["subject", "item"]).size().eq(1).all()
    assert session["power"][4] <= session["power"][48]
    assert session["power"][48] > 0

    assert "Left out 64 trials" in measures.err
    assert pd.read_csv("regions.csv").groupby("condition").size().to_dict() == {"common": 1536, "rare": 1536}
    planned = session["fits"]["planned"].coefficients.loc["condition"]
    printed = next(row for row in markdown_rows(fit.out) if row[0] == "condition")
    assert float(printed[1]) == pytest.approx(planned["estimate"], rel=0.01)
    assert planned["estimate"] > 0
    assert [row[1] for row in latex_rows("table.tex")].count("condition") == 2

    assert "rare − common" in Path("predicted.html").read_text("utf-8")
    skipping = {row[0]: row[1] for row in markdown_rows(scanpaths.out.partition("less the others")[0])}
    assert float(skipping["neat"].split()[0]) > 0.8  # these readers are NEAT's own
    assert Path("people.html").exists()
