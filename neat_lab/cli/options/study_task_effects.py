"""The options of ``evaluate.py study task-effects``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional

from neat_lab.cli.options import StudyOptions, shown
from neat_lab.cli.options.measures import ReadingOptions


@dataclass(frozen=True, kw_only=True)
class Options(StudyOptions, ReadingOptions):
    """Redo the analysis of the paper's Experiment 1, on people who read with and without a preview of the question.

    The data is what evaluate.py human reads, with the columns condition, and is_answer or answer. It may have question,
    correct, is_entity and surprisal_bits. --columns gives your own names for these too.
    """

    path: Annotated[Positional[Path | None], shown("[PATH]")] = None
    """Reading data. (default: simulated readers, with the paper's effects planted in them)"""
    preview: Annotated[str, shown("VALUE")] = "preview"
    """The condition in which the question came first. (default: preview)"""
    run: Annotated[tuple[Path, ...], shown("RUN...")] = ()
    """The QA runs whose mean attention enters Table 6, or the folder of a study preview. (default: the shipped one)"""
    exclude: Annotated[tuple[str, ...], shown("RULE...")] = ("track-loss", "rereading", "not-words")
    """As in evaluate.py human. (default: track-loss rereading not-words)"""
    language: Annotated[str, shown("CODE")] = "en"
    """The language of the word frequencies. (default: en)"""
    text: Annotated[str | None, shown("TEXT_ID")] = None
    """The text of Figure 4. (default: the most read in both conditions)"""
    directions_only: bool = False
    """For very noisy data: let only significant effects decide a claim, and no missing or small one."""
    bayes: bool = False
    """Also fit the appendix's maximal models, and the logistic one. This needs the bayes extra, and hours."""
    draws: Annotated[int, shown("N")] = 1000
    """For --bayes: the draws in each of four chains, after as many to warm up. (default: 1000)"""
