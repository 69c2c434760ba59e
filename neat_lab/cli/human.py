"""``evaluate.py human PATH``."""

import json
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from neat_env import InputError
from neat_env.progress import say
from neat_lab.cli.measures import check_outputs, open_corpus
from neat_lab.cli.options.human import Options
from neat_lab.frames import numbers, read_frame, require_columns
from neat_lab.human import Corpus, compare, comparison_tables, fixation_ratios, rates_by_pos
from neat_lab.human.figures import add_heatmaps, pos_figure
from neat_lab.report.page import Page
from neat_lab.report.tables import frame_table
from neat_lab.stats.joins import KEY_COLUMNS, join
from neat_lab.stimuli import WORD_COLUMNS

_RATIO = "P(fixate | previous word fixated) / P(fixate)"


def main(options: Options, command: list[str]) -> None:
    """Print the comparison, and write its page."""
    files = [file for group in options.join for file in group]
    names = list(dict.fromkeys(name for group in options.predictor for name in group))
    check_outputs([options.report], [options.path, options.stimuli, options.areas, *files])
    if options.seed < 0:
        raise InputError("--seed must be zero or more")
    if options.run and not options.neat:
        raise InputError("give --run or --no-neat, not both")
    if files and not names:
        raise InputError("name the columns of --join to test, as in --predictor surprisal_bits")
    joined = [_predictor_table(file, names) for file in files]
    corpus = open_corpus(options.path, options, numeric=[n for n in names if not any(n in table for table in joined)])
    readings = reduce(join, joined, corpus.readings)
    readings.attrs["source"] = str(options.path)
    require_columns(readings, [options.condition] if options.condition else [])
    with_neat = options.neat and readings["fixated"].eq(0).any()
    predictors = corpus.words[list(WORD_COLUMNS)].assign(neat=_probabilities(corpus, options)) if with_neat else None
    comparison = compare(
        readings,
        predictors,
        names,
        exclusions=options.exclude,
        threshold=options.threshold,
        language=options.language,
        seed=options.seed,
    )
    if options.json:
        say(frame_table(comparison.exclusions))
        print(json.dumps(json.loads(comparison.table.to_json(orient="records")), indent=2))
        if not options.report:
            return
    tested = comparison.table["predictor"].tolist()[: len(names) + int(with_neat)] or ["length+frequency"]
    tables = comparison_tables(comparison)
    tables[_RATIO] = fixation_ratios(comparison, corpus.words, {"neat": _sampled(corpus, options)} if with_neat else {})
    tagged = "pos" in comparison.rows
    if rates := (tagged or options.language == "en") and [rates_by_pos(comparison, tested)]:
        tables["Fixation rates by part of speech" + " (model-labelled, by TextBlob)" * (not tagged)] = rates[0]
    if not options.json:
        print("\n\n".join(f"{title}\n\n{frame_table(table)}" for title, table in tables.items()))
    if options.report:
        page = Page(f"Human reading: {options.path.resolve().name}")
        for title, table in tables.items():
            page.heading(title)
            page.table(table)
        if rates:
            page.figure("pos", pos_figure(rates[0]), "Fixation rates by part of speech, on the test texts.")
        page.heading("Heatmaps")
        add_heatmaps(page, comparison, readings, corpus.words, tested, options.condition)
        page.write(options.report)
        say(f"Wrote {options.report}.")


def _predictor_table(file: Path, names: list[str]) -> pd.DataFrame:
    """Those of the named predictors that a file has, with the columns that place them."""
    table = read_frame(file, WORD_COLUMNS)
    own = [name for name in names if name in table]
    require_columns(table, own or names)
    return table[[name for name in KEY_COLUMNS if name in table]].assign(**{name: numbers(table, name) for name in own})


def _probabilities(corpus: Corpus, options: Options) -> np.ndarray:
    from neat_lab.prediction import fixation_probabilities

    return fixation_probabilities(corpus.texts, options.run, seed=options.seed)


def _sampled(corpus: Corpus, options: Options) -> np.ndarray:
    from neat_lab.prediction import sample_fixations

    return sample_fixations(corpus.texts, options.run, seed=options.seed)
