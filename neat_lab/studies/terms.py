"""The predictors and model terms of Tables 4 and 5 (section 6.2.2), for people's readings and for NEAT's.

A table of readings has ``subject``, ``item``, ``condition``, ``frequency`` and the other columns in ``COLUMNS``.
``coded`` adds the predictors under the paper's names.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from neat_lab import stats
from neat_lab.studies.study import Study

PREVIEW, NO_PREVIEW = CONDITIONS = ("preview", "no-preview")
INTERCEPT = "(Intercept)"
LEVEL = 0.05

COLUMNS = {
    "LogWordFreq": "frequency",
    "WordLength": "length",
    "IsNamedEntity": "is_entity",
    "IsCorrectAnswer": "is_answer",
    "PositionText": "word_index",
    "Surprisal": "surprisal_bits",
    "Condition": "condition",
}
"""The column that each predictor is made from."""

_BINARY, _RESIDUALISED = ("IsNamedEntity", "IsCorrectAnswer", "Condition"), ("WordLength", "Surprisal")


@dataclass(frozen=True)
class Effect:
    """A coefficient."""

    estimate: float
    se: float
    p: float

    @property
    def sign(self) -> str:
        """``positive`` or ``negative``, or ``none`` if it is not significant."""
        return "none" if self.p >= LEVEL else "positive" if self.estimate > 0 else "negative"

    def __str__(self) -> str:
        """As in the paper's tables.

        >>> str(Effect(-33.214, 1.45, 0.004)), str(Effect(0.0041, 0.003, 0.17))
        ('-33.21 (1.45) **', '0.004 (0.003)')
        """
        digits = 2 if self.se >= 0.1 else 3 if self.se >= 0.001 else 4
        return f"{self.estimate:.{digits}f} ({self.se:.{digits}f}) {stars(self.p)}".strip()


def stars(p: float) -> str:
    """One for p under 0.05, two under 0.01, three under 0.001."""
    return "*" * sum(int(p < level) for level in (LEVEL, 0.01, 0.001))


def coded(rows: pd.DataFrame, predictors: Sequence[str]) -> pd.DataFrame:
    """Add predictors, all centred. Binary ones differ by 1, No Preview being the higher; the others have an SD of 1.

    Length and surprisal are first residualised on frequency.
    """
    raw = rows.assign(condition=rows["condition"].eq(NO_PREVIEW))
    for name in set(predictors) & set(_RESIDUALISED):
        raw[COLUMNS[name]] = stats.residualise(raw, COLUMNS[name], "frequency")
    return rows.assign(
        **{name: (stats.centre if name in _BINARY else stats.scale)(raw, COLUMNS[name]) for name in predictors}
    )


def formula(response: str, terms: Sequence[str]) -> str:
    """With random intercepts for the reader, and for the item: a word in its text."""
    return f"{response} ~ {' + '.join(terms)} + (1 | subject) + (1 | item)"


def family(response: str) -> str:
    """Whether a word was fixated is modelled logistically, and all else linearly."""
    return "binomial" if response == "fixated" else "gaussian"


def slopes(rows: pd.DataFrame, terms: Sequence[str], group: str) -> list[str]:
    """The terms that can have a random slope: those whose every predictor varies within most levels of the group."""
    names = list({name for term in terms for name in term.split(":")})
    varies = rows.groupby(group)[names].nunique().gt(1).mean() > 0.5
    return [term for term in terms if varies[term.split(":")].all()]


def canonical(term: str) -> str:
    """An interaction as the paper writes it.

    >>> canonical("LogWordFreq:Condition")
    'Condition:LogWordFreq'
    """
    order = ("Condition", "Surprisal", "PositionText", "WordLength", "LogWordFreq", "IsNamedEntity", "IsCorrectAnswer")
    return ":".join(sorted(term.split(":"), key=lambda name: (*order, name).index(name)))


def coefficients(fits: Mapping[str, stats.Fit]) -> pd.DataFrame:
    """A row for each ``model`` and ``term``, with the model's number of rows and whether it converged."""
    table = stats.coefficient_table(fits)
    facts = {name: {key: getattr(fit, name) for key, fit in fits.items()} for name in ("n_rows", "converged")}
    return table.assign(term=table["term"].map(canonical), **{n: table["model"].map(by) for n, by in facts.items()})


def effects(table: pd.DataFrame, model: str) -> dict[str, Effect]:
    """One model's part of a table of ``coefficients``, by term. A model that did not converge has none."""
    own = table[(table["model"] == model) & table["converged"]]
    return {row.term: Effect(row.estimate, row.se, row.p) for row in own.itertuples()}


def selected_models(
    study: Study, name: str, rows: pd.DataFrame, responses: Sequence[str], predictors: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ``coefficients`` after forward selection, pooled over the responses (section 5.2.2), and its steps."""

    @cache
    def selection() -> stats.Selection:
        formulas = {formula(response, predictors): family(response) for response in responses}
        return stats.select_interactions(rows[["subject", "item", *responses, *predictors]], formulas, alpha=LEVEL)

    table = study.step(name, lambda: coefficients(dict(zip(responses, selection().fits, strict=True))))
    steps = study.step(f"{name}_selection", lambda: selection().steps)
    return table, steps.assign(interaction=steps["interaction"].map(canonical))
