"""The analysis of Experiment 1 (section 6), on any readings in two conditions, and Table 6."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from neat_env import InputError
from neat_lab.human import Corpus, exclude
from neat_lab.studies import terms
from neat_lab.studies.published import MEASURES
from neat_lab.studies.study import Study
from neat_lab.studies.task_effects.appendix import report_appendix
from neat_lab.studies.task_effects.attention import report_table_6, with_attention
from neat_lab.studies.task_effects.claims import Claims
from neat_lab.studies.task_effects.models import PREDICTORS, published_terms, report_table_4
from neat_lab.studies.task_effects.pictures import add_figures
from neat_lab.studies.task_effects.readings import described_words, with_words
from neat_lab.studies.task_effects.simulation import report_recovery, simulate
from neat_lab.studies.task_effects.tradeoff import report_correctness, report_table_3


@dataclass(frozen=True)
class Plan:
    """How to analyse some readings."""

    data: str
    """Their name in the claims."""
    simulated: bool
    """Whether their measures are still to be drawn."""
    directions_only: bool
    exclude: Sequence[str]
    language: str
    runs: Sequence[Path]
    text: str | None
    """The one for Figure 4."""
    draws: int | None
    """For the Bayesian models, if any."""
    seed: int


def run_study(study: Study, corpus: Corpus, readings: pd.DataFrame, plan: Plan) -> None:
    """Make the tables, the figures and the claims, from a corpus's ``marked_readings``."""
    words = study.step("words", lambda: described_words(corpus, list(readings), plan.language))
    rows, counts = exclude(with_words(readings, words), plan.exclude)
    study.table("exclusions", "Rows left out", counts)
    if rows["condition"].nunique() < 2:
        raise InputError("the exclusions leave fewer than two conditions")
    design = terms.coded(rows, PREDICTORS)
    rows = _of_fixated_words(simulate(design, True, plan.seed) if plan.simulated else design)
    if not (measures := [name for name in MEASURES if name in rows and rows[name].nunique() > 1]):
        raise InputError(f"the study needs one of {', '.join(MEASURES)} to vary")
    readers, texts = rows["subject"].nunique(), rows["text_id"].nunique()
    data = f"{plan.data}, {readers} readers of {texts} texts" + ", for directions only" * plan.directions_only
    claims = Claims(study, data, plan.simulated, plan.directions_only)

    report_table_3(study, claims, rows, measures)
    report_correctness(study, claims, rows)
    fitted = report_table_4(study, claims, rows, measures)
    add_figures(study.page, rows, words, measures, plan.text)
    report_table_6(study, claims, with_attention(study, rows, corpus, plan.runs, plan.seed), measures, len(plan.runs))
    report_appendix(study, claims, rows, fitted, plan.draws, plan.seed)
    if plan.simulated:
        unaffected = _of_fixated_words(simulate(design, False, plan.seed))
        report_recovery(
            study, claims.data, fitted, study.step("no_effects", lambda: published_terms(unaffected, measures))
        )
    study.finish()


def _of_fixated_words(rows: pd.DataFrame) -> pd.DataFrame:
    """Section 6.1.4 leaves total times of 0 out."""
    return rows.assign(total_ms=rows["total_ms"].where(rows["total_ms"] > 0)) if "total_ms" in rows else rows
