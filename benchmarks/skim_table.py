"""Make the table of docs/skim.md: every learner, for each number of paragraphs and each sight, beside the best rule.

Each learner trains for its own default length, unless --steps gives all the same. The same command resumes.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd
import tyro

import agents
from agents.runs.folder import CHECKPOINT
from neat_lab.io.formatting import frame_table

LEARNERS = {
    "gated": ("reinforce", "gated"),
    "mlp": ("reinforce", "mlp"),
    "recurrent-ppo": ("recurrent-ppo", None),
    "ppo": ("ppo", None),
}
"""Ours and SB3's, with memory and without: the agent and the policy of each."""


@dataclass(frozen=True)
class Options:
    """Train what is missing, and print the table."""

    out: Path
    """The folder for the runs."""
    data: str = "squad"
    harder: str | None = None
    """The file of SQuAD's AddSent questions, on which the same runs are tested too."""
    paragraphs: tuple[int, ...] = (1, 3, 6)
    sights: tuple[str, ...] = ("glimpse", "full")
    learners: tuple[str, ...] = tuple(LEARNERS)
    seeds: tuple[int, ...] = (0, 1, 2)
    steps: int | None = None
    """The words that each run learns from."""
    limit: int | None = None
    """Evaluate on only this many questions of each corpus."""


def trained(options: Options, paragraphs: int, sight: str, name: str, seed: int) -> agents.Run:
    """One run, from as far as it has come."""
    folder = options.out / f"{paragraphs}-{sight}" / f"{name}-seed{seed}"
    has_begun = (folder / CHECKPOINT).exists()
    if has_begun and options.steps is None and (run := agents.load_run(folder)).progress().finished:
        return run
    return agents.train(
        "skim",
        *LEARNERS[name],
        data=options.data,
        env={"paragraphs": paragraphs, "sight": sight},
        steps=options.steps,
        seed=seed,
        name=name,
        out=folder,
        resume=has_begun,
        overwrite=not has_begun,
    )


def summary(rows: pd.DataFrame, harder: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each learner and for the rule, with means over seeds. Unless a column says so, it is of Preview."""

    def by_name(table: pd.DataFrame, condition: str) -> "pd.api.typing.DataFrameGroupBy":
        return table[(table["condition"] == condition) & table["name"].isin([*LEARNERS, "window"])].groupby("name")

    preview = by_name(rows, "preview")
    table = preview[["score", "reward", "accuracy", "fixation_rate"]].mean()
    table.insert(1, "seeds' range", preview["score"].max() - preview["score"].min())
    table["No Preview score"] = by_name(rows, "no-preview")["score"].mean()
    if harder is not None:
        table[["AddSent score", "AddSent accuracy"]] = by_name(harder, "preview")[["score", "accuracy"]].mean()
    return table.sort_values("score", ascending=False).reset_index()


def main(options: Options) -> None:
    """Print each env's rows as they come, and keep every run's in the folder."""
    for paragraphs, sight in product(options.paragraphs, options.sights):
        runs = [trained(options, paragraphs, sight, *run) for run in product(options.learners, options.seeds)]
        rows, harder = agents.evaluate(runs, limit=options.limit), None
        if options.harder:
            harder = agents.evaluate(runs, data=options.harder, limit=options.limit)
        pd.concat([rows, harder]).to_csv(options.out / f"{paragraphs}-{sight}.csv", index=False)
        print(f"\n{paragraphs} paragraphs, sight {sight}\n\n{frame_table(summary(rows, harder))}", flush=True)


if __name__ == "__main__":
    main(tyro.cli(Options))
