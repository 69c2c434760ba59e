"""Table 2 (section 5.2.2): what each kind of surprisal adds to a mixed model of reading times."""

import numpy as np
import pandas as pd

from neat_lab.human.baselines import zipf_frequency
from neat_lab.human.scores import RESAMPLES
from neat_lab.stats import Fit, centre, fit, fit_all, join, residualise, scale, select_interactions
from neat_lab.stats.comparison import likelihood_ratio
from neat_lab.stimuli import WORD_COLUMNS
from neat_lab.studies.study import Study

SURPRISALS = ("restricted", "full", "random")

_MEASURES = {
    "first_fixation_ms": "gaussian",
    "first_pass_ms": "gaussian",
    "total_ms": "gaussian",
    "fixated": "binomial",
}
_MAIN_EFFECTS = ("frequency", "length", "position")


def model_rows(readings: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """The measures with the paper's predictors. Length and surprisal are residualised on frequency."""
    measures = readings[["subject", *WORD_COLUMNS, *(name for name in _MEASURES if name in readings)]]
    rows = join(measures, words[[*WORD_COLUMNS, *(f"{name}_surprisal_bits" for name in SURPRISALS)]])
    rows = rows.assign(
        item=rows["text_id"] + ":" + rows["word_index"].astype("str"),
        zipf=zipf_frequency(rows["word"], "en"),
        letters=rows["word"].str.len(),
    )
    return rows.assign(
        frequency=centre(rows, "zipf"),
        length=residualise(rows, "letters", "zipf"),
        position=scale(rows, "word_index"),
        **{name: residualise(rows, f"{name}_surprisal_bits", "zipf") for name in SURPRISALS},
        **{name: rows[name].where(rows[name] > 0) for name in _MEASURES if name.endswith("_ms") and name in rows},
    )


def reading_time_tables(study: Study, rows: pd.DataFrame, seed: int, quick: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Show and return the baseline models' coefficients, and each surprisal's gain over them."""
    measures = [name for name in _MEASURES if name in rows and rows[name].notna().any()]
    if quick:
        measures = ["first_pass_ms"] if "first_pass_ms" in measures else measures[:1]
    subjects = " + (1|subject)" * (rows["subject"].nunique() > 1)
    plain = {name: f"{name} ~ {' + '.join(_MAIN_EFFECTS)}{subjects} + (1|item)" for name in measures}
    if not subjects:  # then each item has one row
        plain = {name: formula.removesuffix(" + (1|item)") for name, formula in plain.items()}

    def baselines() -> pd.DataFrame:
        selection = select_interactions(rows, {formula: _MEASURES[name] for name, formula in plain.items()})
        parts = zip(measures, selection.fits, strict=True)
        return pd.concat(
            [own.coefficients.reset_index().assign(measure=name, formula=own.formula) for name, own in parts]
        )

    coefficients = study.step("baselines", baselines)
    formulas = coefficients.groupby("measure", sort=False)["formula"].first()
    gains = [
        study.step(f"gains-{name}", lambda name=name: _gains(rows, name, formulas[name], seed)) for name in measures
    ]  # type: ignore[misc]
    table = pd.concat(gains)
    note = (
        "Interactions are chosen forwards and pooled over measures. Frequency is Zipf's scale, and position is in SDs."
    )
    study.table(
        "table2_baseline", "Table 2. Baseline models", coefficients[["measure", "term", "estimate", "se", "p"]], note
    )
    note = (
        "The estimate is per bit. Deviance, AIC and BIC are improvements over the baseline. The last columns are the "
        "deviance less random surprisal's, with a 95% interval from a paired bootstrap over texts."
    )
    study.table("table2", "Table 2. What surprisal adds", table, note)
    return coefficients, table


def previous_decision(rows: pd.DataFrame) -> dict[str, float]:
    """What ``previous`` adds to a model of ``fixated``."""
    item = " + (1|item)" * rows["item"].duplicated().any()
    small, large = fit_all(rows, [f"fixated ~ frequency{item}", f"fixated ~ frequency + previous{item}"], "binomial")
    test = likelihood_ratio(small, large)
    return {**large.coefficients.loc["previous", ["estimate", "statistic"]], "deviance": test["chi2"], "p": test["p"]}


def _gains(rows: pd.DataFrame, measure: str, formula: str, seed: int) -> pd.DataFrame:
    rows = rows.dropna(subset=[measure, *SURPRISALS])
    base, table = fit(rows, formula, _MEASURES[measure]), []
    resampled = _resampled_gains(rows, measure, base, seed) if base.family == "gaussian" else None
    for name in SURPRISALS:
        model = fit(rows, f"{formula} + {name}", base.family, start=base)
        test = likelihood_ratio(base, model)
        row = {
            "measure": measure,
            "surprisal": name,
            **model.coefficients.loc[name, ["estimate", "se"]],
            "p": test["p"],
        }
        row |= {"deviance": test["chi2"], "aic": base.aic - model.aic, "bic": base.bic - model.bic, "low": np.nan}
        if resampled is not None and name != "random":
            row["low"], row["high"] = np.quantile(resampled[name] - resampled["random"], [0.025, 0.975])
        table.append(row | {"converged": model.converged})
    gains = pd.DataFrame(table)
    gains.insert(gains.columns.get_loc("low"), "over_random", gains["deviance"] - gains["deviance"].iloc[-1])
    return gains.reindex(columns=[*gains.columns.drop(["high", "converged"], errors="ignore"), "high", "converged"])


def _resampled_gains(rows: pd.DataFrame, measure: str, base: Fit, seed: int) -> dict[str, np.ndarray]:
    """Each surprisal's deviance in resamples of the texts.

    With the variances held at the baseline's, and each reader's mean taken out, the model needs no refitting: it is
    a weighted regression on the words' means.
    """
    own = rows.assign(y=rows[measure] - rows.groupby("subject")[measure].transform("mean")).groupby("item")
    words, sizes = own[[*_MAIN_EFFECTS, *SURPRISALS, "y"]].mean(), own.size().to_numpy()
    item_sd = base.random_effects.loc[base.random_effects["group"] == "item", "sd"].sum()
    terms = [words[term.split(":")].prod(axis=1) for term in base.coefficients.index[1:]]
    columns = np.column_stack([np.ones(len(words)), *terms, words[[*SURPRISALS, "y"]]])
    columns /= np.sqrt(item_sd**2 + (base.residual_sd or 0) ** 2 / sizes)[:, None]
    texts = pd.factorize(own["text_id"].first())[0]
    moments = np.zeros((texts.max() + 1, columns.shape[1], columns.shape[1]))
    np.add.at(moments, texts, columns[:, :, None] * columns[:, None])
    counts = np.random.default_rng(seed).multinomial(len(moments), np.full(len(moments), 1 / len(moments)), RESAMPLES)
    sums, known = np.tensordot(counts, moments, 1), len(terms) + 1
    left = (
        sums[:, known:, known:]
        - sums[:, known:, :known] @ np.linalg.pinv(sums[:, :known, :known]) @ sums[:, :known, known:]
    )
    return {name: left[:, i, -1] ** 2 / left[:, i, i] for i, name in enumerate(SURPRISALS)}
