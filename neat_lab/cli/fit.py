"""``evaluate.py fit``."""

import json
from dataclasses import fields
from itertools import chain
from typing import Any

import pandas as pd

from neat_env import InputError
from neat_env.progress import say
from neat_lab.cli.options.fit import Options
from neat_lab.frames import write_csv
from neat_lab.stats import Fit, coefficient_table, compare, fit_all, format_table, select_interactions, summary
from neat_lab.stats.formula import parse_formula
from neat_lab.stats.preparation import Steps, prepare
from neat_lab.stats.tables import random_table, rows_note


def main(options: Options, command: list[str]) -> None:
    """Fit the models and print them."""
    _check(options)
    formula = parse_formula(options.formula).text
    pooled = [f"{response} ~{formula.partition('~')[2]}" for response in chain(*options.pool)]
    formulas = [parse_formula(text).text for text in chain([formula], pooled, *options.compare)]
    if again := [text for text in formulas if formulas.count(text) > 1]:
        raise InputError(f"the model {again[0]} is given twice")
    steps = Steps(**{step.name: list(chain(*getattr(options, step.name))) for step in fields(Steps)})
    frame, notes = prepare(options.table, formulas, steps)
    tables, as_text = {}, not (options.json or options.csv or options.latex)
    if options.select:
        selection = select_interactions(frame, formulas, options.family)
        fits, tables["steps"] = list(selection.fits), selection.steps
    else:
        fits = fit_all(frame, formulas, options.family, reml=options.reml)
        if options.compare:
            tables["comparison"] = compare({str(i): fit for i, fit in enumerate(fits, 1)} if as_text else fits)
    if as_text:
        models = [f"{i}. " * (len(fits) > 1) + summary(fit) for i, fit in enumerate(fits, 1)]
        parts = ["\n".join(notes), *models, *map(format_table, tables.values())]
        print("\n\n".join(filter(None, parts)))
        return
    for line in (*notes, rows_note(fits[0])):
        say(line)
    for fit in fits:
        for warning in fit.warnings:
            say(f"Warning: {warning}" + f" ({fit.formula})" * (len(fits) > 1))
    if options.json:
        print(json.dumps(_record(fits, notes, tables), indent=2))
        return
    named = {fit.formula: fit for fit in fits} if len(fits) > 1 else fits[0]
    tables |= {"coefficients": coefficient_table(named), "random": random_table(named)}
    if options.csv:
        write_csv(tables[options.csv])
    elif options.latex:
        print(format_table(tables[options.latex], "latex"))


def _check(options: Options) -> None:
    if sum(map(bool, (options.json, options.csv, options.latex))) > 1:
        raise InputError("choose one of --json, --csv and --latex")
    if options.select and (options.compare or options.reml):
        raise InputError("--select goes with neither --compare nor --reml: give them the formula that it prints")
    if not options.select and (options.pool or "steps" in (options.csv, options.latex)):
        raise InputError("--pool and the table of steps need --select")
    if not options.compare and "comparison" in (options.csv, options.latex):
        raise InputError("the table of the comparison needs --compare")


def _record(fits: list[Fit], notes: list[str], tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    record = fits[0].as_dict() | {"transforms": notes, "other_models": [fit.as_dict() for fit in fits[1:]]}
    for name, table in tables.items():
        record[name] = table.astype(object).where(table.notna(), None).to_dict("records")
    return record
