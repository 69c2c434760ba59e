"""Modeling Study 1 (section 5): a Memorize run against people's fixations and reading times."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from neat_env import InputError
from neat_lab.human import Comparison, Corpus, compare, comparison_tables, fixation_ratios, rates_by_pos
from neat_lab.human.figures import add_heatmaps, pos_figure
from neat_lab.human.words import locate
from neat_lab.prediction.predictor import predictions
from neat_lab.stimuli import WORD_COLUMNS
from neat_lab.studies.memorize import claims
from neat_lab.studies.memorize.times import model_rows, previous_decision, reading_time_tables
from neat_lab.studies.study import Study

_READINGS = 20

_PUBLISHED = pd.DataFrame(
    [
        ("NEAT", 63.7, 70.4, 53.0),
        ("supervised: Nilsson and Nivre (2009)", 69.5, 75.2, 62.6),
        ("supervised: Matthies and Søgaard (2013)", 69.9, 72.3, 66.1),
        ("random", 52.6, 62.1, 37.9),
        ("full surprisal", 64.1, 70.7, 53.6),
        ("frequency", 67.9, 74.0, 58.3),
        ("length", 68.4, 77.1, 49.0),
        ("next reader", 69.5, 76.6, 53.6),
    ],
    columns=["predictor", "accuracy", "f_fixation", "f_skip"],
).set_index("predictor")


def run_study(
    study: Study, corpus: Corpus, data: str, run: Path | None, exclusions: Sequence[str], seed: int, quick: bool
) -> None:
    """Make the tables, the figures and the claims. ``data`` names the corpus in the claims."""
    reading = predictions(corpus.texts, run, seed=seed)
    words = study.step(
        "predictions", lambda: corpus.words[list(WORD_COLUMNS)].reset_index(drop=True).join(reading.table())
    )
    if "restricted_surprisal_bits" not in words:
        raise InputError(f"{run} is not a Memorize run: test it with 'evaluate.py human --run'")
    names = {"fixation_probability": "neat", "full_surprisal_bits": "full surprisal"}
    predictors = words[[*WORD_COLUMNS, *names]].rename(columns=names)
    comparison = compare(corpus.readings, predictors, exclusions=exclusions, seed=seed)
    tables = comparison_tables(comparison)
    for name, (title, table) in zip(("exclusions", "table1", "differences", "gains"), tables.items(), strict=False):
        study.table(name, "Table 1. " * (name == "table1") + title, table)
    study.table("table1_published", "Table 1 as published, on the Dundee corpus", (_PUBLISHED / 100).reset_index())
    claims.of_fixations(study, data, comparison.table.set_index("predictor"))

    rows = model_rows(corpus.readings.loc[comparison.rows.index], words)
    coefficients, fits = reading_time_tables(study, rows, seed, quick)
    claims.of_reading_times(study, data, coefficients, fits)

    sampled = reading.sample(_READINGS)
    ratios = fixation_ratios(comparison, words, {"neat": sampled})
    study.table("ratio", "Section 5.2.3: P(fixate | previous word fixated) / P(fixate)", ratios)
    previous = study.step("previous", lambda: _previous_decisions(comparison, rows, words, sampled))
    note = "Logistic models of each decision, with frequency and an intercept for each word; NEAT's are sampled."
    study.table("previous", "Section 5.2.3: what the previous decision adds", previous, note)
    rates = rates_by_pos(comparison, ["neat"])
    study.table("pos", "Figure 3. Fixation rates by part of speech", rates)
    study.page.figure("pos", pos_figure(rates), "Fixation rates by part of speech, on the test texts.")
    claims.of_patterns(study, data, ratios.set_index("reader")["ratio"], previous.set_index("reader"), rates)
    study.page.heading("Figure 2. Heatmaps")
    add_heatmaps(study.page, comparison, corpus.readings, corpus.words, ["neat"])
    study.finish()


def _previous_decisions(
    comparison: Comparison, rows: pd.DataFrame, words: pd.DataFrame, sampled: np.ndarray
) -> pd.DataFrame:
    people = rows.assign(previous=comparison.rows["previous_fixated"]).dropna(subset="previous")
    items = people.drop_duplicates("item")
    places = locate(items, words)
    model = pd.concat(
        [items.assign(fixated=one[places] * 1.0, previous=one[places - 1] * 1.0) for one in sampled], ignore_index=True
    )
    return pd.DataFrame(
        [{"reader": name, **previous_decision(own)} for name, own in (("human", people), ("neat", model))]
    )
