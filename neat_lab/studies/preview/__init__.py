"""Modeling Study 2 (section 8): how agents read with and without a preview of the question."""

from collections.abc import Sequence

from agents.evaluation.results import Result
from neat_lab.studies.preview.attention import report_attention
from neat_lab.studies.preview.pictures import Stimulus, add_heatmaps
from neat_lab.studies.preview.tradeoff import report_tradeoff, runs_at
from neat_lab.studies.study import Study


def run_study(
    study: Study,
    results: Sequence[Result],
    rate: float,
    data: str,
    texts: int,
    stimuli: Sequence[Stimulus],
    seed: int,
    quick: bool,
) -> None:
    """Make the tables, the figures and the claims from a sweep's results.

    The runs that aimed at ``rate`` are analysed, on so many ``texts``; the others only add to Figure 10.
    ``data`` names the corpus in the claims.
    """
    report_tradeoff(study, results, rate, data, quick)
    environments = [(run, run.environment(split="validation", device="cpu")) for run in runs_at(results, rate)]
    readers = [(environment, run.load_policy(environment)) for run, environment in environments]
    report_attention(study, readers, texts, seed, data)
    add_heatmaps(study.page, readers, stimuli)
    study.finish()
