"""Table 2 (section 5.2.2): what each kind of surprisal adds to a mixed model of reading times."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.bootstrap import Estimate
from neat_lab.human.baselines import zipf_frequency
from neat_lab.human.words import locate, normalised_words
from neat_lab.io.stimuli import WORD_COLUMNS
from neat_lab.stats import centre, fit, fit_all, join, residualise, scale, select_interactions
from neat_lab.stats.comparison import likelihood_ratio
from neat_lab.studies.effects import TEST_COLUMNS
from neat_lab.studies.memorize.resampling import resampled_deviances

SURPRISALS = ("restricted", "full", "random")

_MEASURES = {
    "first_fixation_ms": "gaussian",
    "first_pass_ms": "gaussian",
    "total_ms": "gaussian",
    "fixated": "binomial",
}

Ways = Mapping[str, Mapping[str, np.ndarray]]
"""By the name of a way to compute them: ``restricted`` and ``random`` surprisal, each ``[readings, words]``."""


def model_rows(readings: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """The measures with the paper's predictors. Length and surprisal are residualised on frequency.

    ``item`` is the word's row in ``words``.
    """
    measures = readings[["subject", *WORD_COLUMNS, *(name for name in _MEASURES if name in readings)]]
    rows = join(measures, words[[*WORD_COLUMNS, *(f"{name}_surprisal_bits" for name in SURPRISALS)]])
    rows = rows.assign(
        item=locate(rows, words),
        zipf=zipf_frequency(rows["word"], "en"),
        letters=normalised_words(rows["word"]).str.len(),
    )
    return rows.assign(
        frequency=centre(rows, "zipf"),
        length=residualise(rows, "letters", "zipf"),
        position=scale(rows, "word_index"),
        **{name: residualise(rows, f"{name}_surprisal_bits", "zipf") for name in SURPRISALS},
        **{name: rows[name].where(rows[name] > 0) for name in _MEASURES if name.endswith("_ms") and name in rows},
    )


def baseline_models(rows: pd.DataFrame, quick: bool) -> pd.DataFrame:
    """The coefficients of each ``measure``'s baseline ``formula``, with interactions chosen forwards and pooled."""
    measures = [name for name in _MEASURES if name in rows and rows[name].notna().any()]
    if quick:
        measures = ["first_pass_ms"] if "first_pass_ms" in measures else measures[:1]
    random = " + (1|subject) + (1|item)" if _has_several_readers(rows) else ""
    formulas = {f"{name} ~ frequency + length + position{random}": _MEASURES[name] for name in measures}
    models = select_interactions(rows, formulas).fits
    return pd.concat(
        model.coefficients.reset_index().assign(measure=name, formula=model.formula)
        for name, model in zip(measures, models, strict=True)
    )


def _has_several_readers(rows: pd.DataFrame) -> bool:
    return bool(rows["item"].duplicated().any())


def surprisal_gains(rows: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    """Each kind of surprisal, added to each baseline."""
    return pd.concat([_gains(rows, measure, formula) for measure, formula in _formulas(baselines).items()])


def against_random(rows: pd.DataFrame, baselines: pd.DataFrame, ways: Ways, seed: int) -> pd.DataFrame:
    """Restricted against random surprisal for each reading time: the mean deviance, with a paired interval."""
    formulas = _formulas(baselines).drop("fixated", errors="ignore")
    parts = [_against_random(rows, measure, formula, ways, seed) for measure, formula in formulas.items()]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["measure", "surprisal"])


def _formulas(baselines: pd.DataFrame) -> pd.Series:
    return baselines.groupby("measure", sort=False)["formula"].first()


def previous_decision(rows: pd.DataFrame) -> dict[str, float]:
    """What ``previous`` adds to a model of ``fixated``."""
    item = " + (1|item)" if _has_several_readers(rows) else ""
    small, large = fit_all(rows, [f"fixated ~ frequency{item}", f"fixated ~ frequency + previous{item}"], "binomial")
    test = likelihood_ratio(small, large)
    effect = large.coefficients.loc["previous", ["estimate", "statistic", "low", "high"]]
    return {**effect, "deviance": test["chi2"], "p": test["p"]}


def _gains(rows: pd.DataFrame, measure: str, formula: str) -> pd.DataFrame:
    base, *models = fit_all(rows, [formula, *(f"{formula} + {name}" for name in SURPRISALS)], _MEASURES[measure])
    table = []
    for name, model in zip(SURPRISALS, models, strict=True):
        test = likelihood_ratio(base, model)
        table.append(
            {
                "measure": measure,
                "surprisal": name,
                **model.coefficients.loc[name, TEST_COLUMNS],
                "p_chi2": test["p"],
                "deviance": test["chi2"],
                "aic": base.aic - model.aic,
                "bic": base.bic - model.bic,
                "converged": model.converged,
            }
        )
    return pd.DataFrame(table)


def _against_random(rows: pd.DataFrame, measure: str, formula: str, ways: Ways, seed: int) -> pd.DataFrame:
    rows = rows.dropna(subset=[measure, *SURPRISALS])
    base = fit(rows, formula, wald=True)  # only its variances are used
    table = []
    for way, surprisals in ways.items():
        restricted = resampled_deviances(rows, measure, base, surprisals["restricted"], seed).mean(1)
        random = resampled_deviances(rows, measure, base, surprisals["random"], seed).mean(1)
        difference = Estimate.from_samples(restricted - random)
        table.append(
            {
                "measure": measure,
                "surprisal": way,
                "restricted": restricted[0],
                "random": random[0],
                "difference": difference.mean,
                "low": difference.low,
                "high": difference.high,
            }
        )
    return pd.DataFrame(table)
