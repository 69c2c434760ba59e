"""``evaluate.py human PATH``."""

import json
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from neat_lab.prediction.memorizing import MemorizePredictions
    from neat_lab.prediction.sampling import SampledPredictions

_READINGS = 20
_RATIO = "P(fixate | previous word fixated) / P(fixate)"


def main(options: Options, command: list[str]) -> None:
    """Print the comparison, and write its page."""
    files = [file for group in options.join for file in group]
    names = list(dict.fromkeys(name for group in options.predictor for name in group))
    check_outputs([options.report], [options.path, options.stimuli, options.areas, *files])
    if options.seed < 0:
        raise InputError("--seed must be zero or more")
    if (options.run or options.question) and not options.neat:
        raise InputError("--no-neat tests no run, so it goes with neither --run nor --question")
    if files and not names:
        raise InputError("name the columns of --join to test, as in --predictor surprisal_bits")
    joined = [_predictor_table(file, names) for file in files]
    corpus = open_corpus(options.path, options, numeric=[n for n in names if not any(n in table for table in joined)])
    readings = reduce(join, joined, corpus.readings)
    readings.attrs["source"] = str(options.path)
    require_columns(readings, [name for name in (options.condition, options.question) if name])
    model = _model(corpus, readings, options) if options.neat and readings["fixated"].eq(0).any() else None
    predictors = corpus.words[list(WORD_COLUMNS)].assign(neat=model.probabilities()) if model else None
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
    tested = comparison.table["predictor"].tolist()[: len(names) + bool(model)] or ["length+frequency"]
    tables = comparison_tables(comparison)
    tables[_RATIO] = fixation_ratios(comparison, corpus.words, {"neat": model.sample(_READINGS)} if model else {})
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


def _model(corpus: Corpus, readings: pd.DataFrame, options: Options) -> "MemorizePredictions | SampledPredictions":
    """The run, ready to read the corpus's texts. Only this needs PyTorch."""
    from neat_lab.cli.torch_setup import set_up_torch
    from neat_lab.prediction.predictor import predictions

    set_up_torch()
    questions = None
    if options.question:
        asked = readings.drop_duplicates(["text_id", options.question]).set_index("text_id")[options.question]
        if (odd := asked.index[asked.index.duplicated() | asked.eq("")]).size:
            raise InputError(
                f"{options.path}: text {odd[0]} needs exactly one {options.question}. To keep its questions apart, "
                f"give --columns text_id=COLUMN+{options.question}"
            )
        questions = asked[corpus.words["text_id"].unique()].astype("str").tolist()
    return predictions(corpus.texts, options.run, questions, options.seed, options.alpha, options.policy + options.task)
