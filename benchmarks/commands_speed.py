"""Each command from start to end, on a usual input and on one ten times as large; and the same work as a Python call.

The texts are news articles from the test split, and the readers are copies of UCL's.

Usage: NEAT_DATA=... python benchmarks/commands_speed.py
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from processes import run

ROOT, SIZES = Path(__file__).parents[1], (1, 10)
WORDS, ESSAY_WORDS = 5000, 2000
FORMULA = "first_pass_ms~word_index+(1|subject)+(1|text_id:word_index)"
CASES = {
    "`predict`, {words:,} words": ("evaluate.py predict {text}", "prediction.predict(text)"),
    "`predict --question`, {few:,} words": (
        "evaluate.py predict {short} --question column",
        "prediction.predict(short, question='column')",
    ),
    "`predict --question`, one text of {long:,} words": (
        "evaluate.py predict {essay} --question Who?",
        "prediction.predict(essay, question='Who?')",
    ),
    "`surprisal --model ngram`, {words:,} words": ("evaluate.py surprisal {text}", "surprisal.surprisal(text)"),
    "`surprisal --model pcfg`, {words:,} words": (
        "evaluate.py surprisal {text} --model pcfg",
        "surprisal.surprisal(text, 'pcfg')",
    ),
    "`simulate`, 30 readers of {words:,} words": ("evaluate.py simulate {sentences}", "scanpaths.simulate(sentences)"),
    "`simulate --means`, 500 readers of {few:,} words": (
        "evaluate.py simulate {short} --means",
        "scanpaths.simulate(short, means=True)",
    ),
    "`scanpaths`, {readers} readers": (
        "evaluate.py scanpaths {readings} --effort 0.1 --json",
        "scanpaths.compare_scanpaths(readings, effort=0.1)",
    ),
    "`measures`, {readers} readers": ("evaluate.py measures {readings}", "human.load_readings(readings)"),
    "`human`, {readers} readers": ("evaluate.py human {readings} --json", ""),
    "`fit`, {readers} readers": (f"evaluate.py fit {{readings}} --formula {FORMULA}", ""),
    "`train.py`, {steps:,} words": ("train.py --steps {steps} --out {run}", ""),
    "`evaluate.py RUN`, {examples:,} questions": ("evaluate.py {run} --data {news} --limit {examples}", ""),
}
_CALL = """
import time, pathlib, neat_lab.{module} as {module}
names = 'text.txt', 'essay.txt', 'short.csv', 'readings.csv', 'sentences.csv'
text, essay, short, readings, sentences = (pathlib.Path(r'{folder}', name) for name in names)
{warm_up}; start = time.perf_counter(); {call}; print(time.perf_counter() - start)
"""
_WARM_UPS = {
    "prediction": "prediction.predict('A b.')",
    "surprisal": "surprisal.surprisal('A b.')",
    "human": "pass",
    "scanpaths": "scanpaths.simulate('A b.')",
}


def write_inputs(data: Path, folder: Path, size: int) -> None:
    """A long text, short ones with questions, and a table of readings."""
    import pandas as pd

    from neat_lab.human import load_readings
    from neat_lab.io.writing import write_table

    words = " ".join(pd.read_parquet(data / "news/test.parquet")["article"][:300]).replace("|", "").split()
    (folder / "text.txt").write_text(" ".join(words[: size * WORDS]), "utf-8")
    (folder / "essay.txt").write_text(" ".join(words[: size * ESSAY_WORDS]), "utf-8")
    texts = [" ".join(words[start : start + 250]) for start in range(0, size * WORDS // 10, 250)]
    write_table(pd.DataFrame({"text": texts, "question": "Who said that?"}), folder / "short.csv")
    sentences = [" ".join(words[start : start + 20]) for start in range(0, size * WORDS, 20)]
    write_table(pd.DataFrame({"text": sentences}), folder / "sentences.csv")
    ucl = load_readings(data / "ucl")[["subject", "text_id", "word_index", "word", "fixated", "first_pass_ms"]]
    write_table(pd.concat(ucl.assign(subject=ucl["subject"] + f"-{i}") for i in range(size)), folder / "readings.csv")


def row(label: str, command: str, call: str, folder: Path, size: int) -> str:
    """Time a command, and its Python call after start-up."""
    names = {"text": "text.txt", "essay": "essay.txt", "short": "short.csv", "readings": "readings.csv", "run": "run"}
    names["sentences"] = "sentences.csv"
    values: dict[str, object] = {key: folder / name for key, name in names.items()}
    values |= {"words": size * WORDS, "few": size * WORDS // 10, "readers": size * 43, "steps": size * 2_000_000}
    values |= {"examples": size * 1000, "long": size * ESSAY_WORDS, "news": Path(os.environ["NEAT_DATA"], "news")}
    script, *arguments = (word.format(**values) for word in command.split())
    _, seconds, megabytes = run(sys.executable, ROOT / script, *arguments)
    module, called = call.partition(".")[0], ""
    if call:
        code = _CALL.format(module=module, folder=folder, warm_up=_WARM_UPS[module], call=call)
        called = f"{float(run(sys.executable, '-c', code)[0]):.2f}"
    return f"| {label.format(**values)} | {seconds:.1f} | {megabytes:,.0f} | {called} |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as pool:
        folders = {size: Path(name, str(size)) for size in SIZES}
        for size, folder in folders.items():
            folder.mkdir()
            pool.submit(write_inputs, Path(os.environ["NEAT_DATA"]), folder, size).result()
        print("| command | seconds | peak MB | as a Python call, after start-up |\n|---|---|---|---|")
        for label, (command, call) in CASES.items():
            for size, folder in folders.items():
                print(row(label, command, call, folder, size), flush=True)
