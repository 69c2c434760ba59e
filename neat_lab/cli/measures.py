"""``evaluate.py measures PATH``."""

import codecs
from pathlib import Path
from typing import Any

import pandas as pd

from neat_env import InputError
from neat_env.progress import say
from neat_lab.cli.options.measures import Options, ReadingOptions
from neat_lab.frames import write_csv
from neat_lab.human import Corpus, exclude, load_corpus
from neat_lab.human.formats import TIMES
from neat_lab.report.page import check_destination
from neat_lab.report.tables import frame_table


def main(options: Options, command: list[str]) -> None:
    """Write the tidy table."""
    check_outputs([options.out, options.texts], [options.path, options.stimuli, options.areas])
    if options.exclude and options.by == "region":
        raise InputError("--exclude leaves out words, so it does not go with --by region")
    corpus = open_corpus(options.path, options, by=options.by)
    table = corpus.readings
    if options.texts:
        write_csv(corpus.stimuli(), options.texts)
    if options.exclude:
        table, counts = exclude(table, options.exclude)
        say(frame_table(counts))
    whole = [name for name in ("fixated", *TIMES) if name in table and _is_whole(table[name])]
    write_csv(table.astype(dict.fromkeys(whole, "Int64")), options.out)


def open_corpus(path: Path, options: ReadingOptions, **more: Any) -> Corpus:
    """Read human data as a command's options say."""
    pairs = [pair.partition("=") for group in options.columns for pair in group]
    if wrong := ["".join(pair) for pair in pairs if not all(pair)]:
        raise InputError(f"--columns takes FIELD=COLUMN, as in subject=participant, not {wrong[0]!r}")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise InputError(f"no encoding {options.encoding!r}; try utf-8, utf-16, cp1252 or mac-roman") from None
    return load_corpus(
        path,
        options.format,
        {name: column for name, _, column in pairs},
        stimuli=options.stimuli,
        areas=options.areas,
        alignment=options.alignment,
        encoding=options.encoding,
        drift_correction=options.drift_correction,
        pooling=options.pooling,
        **more,
    )


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse, before any work, to write where it is impossible, or over the data."""
    taken = {file.resolve() for file in inputs if file}
    for file in filter(None, outputs):
        check_destination(file)
        if file.resolve() in taken:
            raise InputError(f"cannot write {file}: this command already reads or writes it")
        taken.add(file.resolve())


def _is_whole(values: pd.Series) -> bool:
    return bool((values.isna() | (values.mod(1).eq(0) & values.lt(2**53))).all())
