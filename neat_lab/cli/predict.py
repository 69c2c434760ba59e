"""``evaluate.py predict``."""

import pandas as pd

from neat_env.progress import say
from neat_lab.cli.options.predict import Options
from neat_lab.cli.torch_setup import set_up_torch
from neat_lab.frames import write_csv
from neat_lab.prediction.table import predict, regions_of
from neat_lab.report.page import Heatmap, Page, check_destination


def main(options: Options, command: list[str]) -> None:
    """Print the table."""
    check_destination(options.report)
    set_up_torch()
    code = options.policy + options.task
    table = predict(options.file, options.run, options.question, "word", options.seed, options.alpha, code)
    write_csv(regions_of(table) if options.by == "region" else table)
    if options.report:
        _page(table, f"Fixation probabilities: {options.file.name}").write(options.report)
        say(f"Wrote {options.report}.")


def _page(table: pd.DataFrame, title: str) -> Page:
    page = Page(title)
    page.note("Darker words are more likely to be fixated. Point at a word for its values.")
    measures = [name for name in table if pd.api.types.is_float_dtype(table[name])]
    own = [name for name in table.columns[3:] if name not in (*measures, "in_vocabulary", "region")]
    for text_id, text in table.groupby("text_id", sort=False):
        labels = "".join(f"; {name}: {text[name].iloc[0]}" for name in own)
        hovers = [
            "\n".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in zip(measures, row, strict=True))
            for row in text[measures].itertuples(index=False)
        ]
        page.heatmaps(Heatmap(f"Text {text_id}{labels}", list(text["word"]), list(text[measures[0]]), hovers))
    return page
