"""Fitting a formula to a frame, and what comes of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from neat_env import InputError
from neat_lab.io.formatting import json_records
from neat_lab.io.frames import TableError
from neat_lab.stats.columns import is_categorical
from neat_lab.stats.contrasts import check_coding
from neat_lab.stats.design import Contrasts, Design, build_design
from neat_lab.stats.estimation import Estimate, estimate
from neat_lab.stats.formula import Formula, parse_formula
from neat_lab.stats.inference import t_tests
from neat_lab.stats.rows import check_rows, completeness, is_time
from neat_lab.stats.summaries import html_summary, summary
from neat_lab.stats.variables import evaluate, factor_name

FAMILIES = ("gaussian", "binomial")

_UNBOUNDED_SE = 100


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model. It prints as its ``summary``, and shows as tables in a notebook."""

    formula: str
    family: str
    reml: bool
    coefficients: pd.DataFrame
    """``estimate``, ``se``, ``df``, ``statistic``, two-sided ``p`` and the 95% interval from ``low`` to ``high``,
    indexed by ``term`` as R names it."""
    covariance: pd.DataFrame
    """That of the coefficients."""
    contrasts: dict[str, str]
    """The coding of each factor that was given one."""
    factor_levels: dict[str, list[str]]
    """Each factor's levels, in order."""
    random_effects: pd.DataFrame
    """``group``, ``levels``, ``term``, ``sd``, and ``correlations`` with the group's earlier terms."""
    group_effects: dict[str, pd.DataFrame]
    """By group: a row for each level, with how far its intercept and slopes lie from the fixed ones."""
    fitted: pd.Series
    """For each row used, its mean or probability, with its groups' effects."""
    residuals: pd.Series
    """The response less ``fitted``."""
    residual_sd: float | None
    log_likelihood: float
    n_parameters: int
    n_rows: int
    dropped: dict[str, int]
    """The rows of the frame that were left out, by reason."""
    converged: bool
    singular: bool
    warnings: tuple[str, ...]
    data_hash: str
    """Of the rows' labels and responses. Models can be compared only if theirs are equal."""
    optimum: Estimate
    data: pd.DataFrame
    """The formula's columns, in all the frame's rows."""
    is_used: np.ndarray
    """Which of those rows the model has."""

    def __repr__(self) -> str:
        """The ``summary``."""
        return summary(self)

    def _repr_html_(self) -> str:
        return html_summary(self)

    @property
    def deviance(self) -> float:
        """Minus twice the log-likelihood."""
        return -2 * self.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return self.deviance + 2 * self.n_parameters

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.deviance + float(np.log(self.n_rows)) * self.n_parameters

    def as_dict(self) -> dict[str, Any]:
        """All but the values for each row and level, in types that JSON has. Infinite ``df`` are None."""
        return {
            "formula": self.formula,
            "family": self.family,
            "reml": self.reml,
            "log_likelihood": self.log_likelihood,
            "deviance": self.deviance,
            "aic": self.aic,
            "bic": self.bic,
            "n_parameters": self.n_parameters,
            "n_rows": self.n_rows,
            "dropped": self.dropped,
            "converged": self.converged,
            "singular": self.singular,
            "coefficients": dict(zip(self.coefficients.index, json_records(self.coefficients), strict=True)),
            "covariance": self.covariance.to_dict("index"),
            "contrasts": self.contrasts,
            "factor_levels": self.factor_levels,
            "random_effects": self.random_effects.to_dict("records"),
            "residual_sd": self.residual_sd,
            "warnings": list(self.warnings),
        }


def fit(
    frame: pd.DataFrame,
    formula: str,
    family: str = "gaussian",
    *,
    reml: bool = False,
    contrasts: Contrasts | None = None,
    wald: bool = False,
    start: Fit | None = None,
) -> Fit:
    """Fit a linear or logistic (``"binomial"``) mixed model by maximum likelihood.

    Rows that lack a value are left out and counted. ``contrasts`` give factors another coding than ``treatment``, as in
    ``{"condition": "sum"}``; the others are ``helmert``, ``successive`` and ``simple``. A linear mixed model's tests
    are Satterthwaite's, or with ``wald`` Wald's z. A ``start`` with the same random terms makes the fit faster.
    """
    return fit_all(frame, [formula], family, reml=reml, contrasts=contrasts, wald=wald, start=start)[0]


def fit_all(
    frame: pd.DataFrame,
    formulas: Sequence[str],
    family: str = "gaussian",
    *,
    reml: bool = False,
    contrasts: Contrasts | None = None,
    wald: bool = False,
    start: Fit | None = None,
) -> list[Fit]:
    """Fit several formulas on the rows that all of them can use, each starting from the one before."""
    if family not in FAMILIES:
        raise InputError(f"the family is {' or '.join(FAMILIES)}, not {family!r}")
    if reml and family != "gaussian":
        raise InputError("REML is for linear models only")
    if isinstance(contrasts, str):
        raise InputError(f"`contrasts` names each factor, as in {{'condition': {contrasts!r}}}")
    contrasts = dict(contrasts or {})
    for coding in contrasts.values():
        check_coding(coding)
    parsed = [parse_formula(formula) for formula in formulas]
    for formula in parsed:
        check_rows(frame, formula)
    kept, dropped = completeness(frame, parsed)
    _check_coded_factors(frame, parsed, contrasts)
    row_labels = pd.util.hash_pandas_object(frame.index[kept]).to_numpy().tobytes()
    previous = start.optimum if start and start.family == family else None
    fits = []
    for formula in parsed:
        design = build_design(frame, formula, family, kept, contrasts)
        try:
            optimum = estimate(design, reml, wald, previous)
        except np.linalg.LinAlgError as error:
            raise TableError(f"cannot fit {formula.text}: {error}") from None
        terms = pd.Index(design.names, name="term")
        fitted = expit(optimum.predicted) if family == "binomial" else optimum.predicted
        fits.append(
            Fit(
                formula=formula.text,
                family=family,
                reml=reml,
                coefficients=t_tests(optimum, np.eye(len(terms))).set_axis(terms),
                covariance=pd.DataFrame(optimum.covariance, terms, terms.rename(None)),
                contrasts={name: coding for name, coding in contrasts.items() if name in design.factor_levels},
                factor_levels=design.factor_levels,
                random_effects=_random_effects(design, optimum),
                group_effects=_group_effects(design, optimum),
                fitted=pd.Series(fitted, frame.index[kept], name="fitted"),
                residuals=pd.Series(design.y - fitted, frame.index[kept], name="residual"),
                residual_sd=float(optimum.sigma) if family == "gaussian" else None,
                log_likelihood=float(-optimum.deviance / 2),
                n_parameters=_count_parameters(design, optimum),
                n_rows=len(design.y),
                dropped=dropped,
                converged=optimum.converged and not _separated(design, optimum),
                singular=bool(optimum.singular_groups),
                warnings=tuple(_warnings(frame, formula, design, optimum)),
                data_hash=hashlib.sha256(row_labels + design.y.tobytes()).hexdigest(),
                optimum=optimum,
                data=frame[formula.columns],
                is_used=kept,
            )
        )
        previous = optimum
    return fits


def _check_coded_factors(frame: pd.DataFrame, formulas: Sequence[Formula], contrasts: Contrasts) -> None:
    predictors = [node for formula in formulas for node in formula.variables if node != formula.response]
    for name in contrasts:
        nodes = [node for node in predictors if factor_name(node) == name]
        if not nodes:
            raise InputError(f"{name!r} is given contrasts, but is no factor among the predictors")
        if not any(is_categorical(evaluate(frame, node)) for node in nodes):
            raise InputError(f"{name} holds numbers; to give it contrasts, write factor({name}) in the formula")


def _count_parameters(design: Design, optimum: Estimate) -> int:
    """The fixed effects, the elements of θ, and a linear model's residual variance."""
    count = len(design.names) + len(optimum.inverse_curvature)
    return count + 1 if design.family == "gaussian" else count


def _group_effects(design: Design, optimum: Estimate) -> dict[str, pd.DataFrame]:
    """Random terms with the same group share a table."""
    tables: dict[str, pd.DataFrame] = {}
    for block, effects in zip(design.blocks, optimum.effects, strict=True):
        table = pd.DataFrame(effects @ block.basis.T, block.level_names, list(block.names)).sort_index()
        tables[block.group] = tables[block.group].join(table) if block.group in tables else table
    return tables


def _random_effects(design: Design, optimum: Estimate) -> pd.DataFrame:
    rows = []
    for block, factor in zip(design.blocks, optimum.factors, strict=True):
        root = optimum.sigma * block.basis @ factor
        sd = np.linalg.norm(root, axis=1)
        correlations = root @ root.T / np.maximum(np.outer(sd, sd), np.finfo(float).tiny)
        for i, name in enumerate(block.names):
            with_earlier_terms = correlations[i, :i].tolist() if block.correlated else []
            rows.append((block.group, block.n_levels, name, sd[i], with_earlier_terms))
    return pd.DataFrame(rows, columns=["group", "levels", "term", "sd", "correlations"])


def _separated(design: Design, optimum: Estimate) -> bool:
    """Whether some row's log odds are all but unbounded, as when a coefficient has no finite estimate."""
    if design.family != "binomial":
        return False
    variances = (design.x @ optimum.covariance * design.x).sum(axis=1)
    return not variances.max() < _UNBOUNDED_SE**2  # NaN counts as unbounded


def _warnings(frame: pd.DataFrame, formula: Formula, design: Design, optimum: Estimate) -> list[str]:
    found = []
    if _separated(design, optimum):
        found.append("The fit did not converge: the predictors separate some 0s from the 1s, so estimates run away.")
    elif not optimum.converged:
        found.append("The fit did not converge: do not rely on it. Try fewer random slopes.")
    if optimum.singular_groups:
        has_correlations = any(part.correlated and len(part.terms) > 1 for part in formula.random)
        advice = ", or || for no correlations" if has_correlations else ""
        found.append(
            f"The fit is singular: a random effect by {' and by '.join(optimum.singular_groups)} has no variance of "
            f"its own. Try fewer random effects{advice}."
        )
    name, zeros = formula.response.text, int((design.y == 0).sum())
    if zeros and formula.response.kind == "name" and is_time(frame, name):
        found.append(f"{zeros:,} rows with {name} = 0 are in the model. For fixated words only, select '{name} > 0'.")
    if design.family == "gaussian" and np.isin(design.y, (0, 1)).all():
        found.append(f"{formula.response} is 0 or 1, and this is a linear model. The logistic family is binomial.")
    return found
