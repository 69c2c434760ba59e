"""The scores of Table 1, with intervals from a paired bootstrap over texts."""

import numpy as np
import pandas as pd
from scipy.special import expit

from neat_lab.human.calibration import log_loss
from neat_lab.human.cells import WORD
from neat_lab.human.reports import VERSION

REFERENCES, BOTH = ("length", "frequency"), "length+frequency"
OF_READERS = ("next_reader", "majority", "other_readers")
"""These are made of the readers' own rates, so a correlation with those rates would say nothing."""
RESAMPLES = 2000


def text_resamples(text_ids: pd.Series, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's text by number, and how often each is drawn ``[1 + resamples, texts]``. The first takes each once."""
    codes, names = pd.factorize(text_ids, sort=True)
    texts = pd.factorize(np.array([name.partition(VERSION)[0] for name in names]))[0][codes]
    n, generator = texts.max() + 1, np.random.default_rng(seed)
    weights = np.ones((1 + RESAMPLES * (n > 1), n))
    for drawn in weights[1:]:
        drawn[:] = np.bincount(generator.integers(n, size=n), minlength=n)
    return texts, weights


class _Bootstrap:
    """Every score is computed on the same resamples of the texts, which pairs them."""

    def __init__(self, text_ids: pd.Series, seed: int) -> None:
        self._texts, self._weights = text_resamples(text_ids, seed)
        self._sizes = self._weights @ np.bincount(self._texts)

    def means(self, values: np.ndarray) -> np.ndarray:
        """The mean over rows, and then that in each resample. One text alone has no resamples."""
        return self._weights @ np.bincount(self._texts, values) / self._sizes


def score_table(
    rows: pd.DataFrame, odds: pd.DataFrame, decisions: pd.DataFrame, joint: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """A row for each predictor, from its log-odds, decisions, and ``joint`` log-odds with length and frequency."""
    fixated, bootstrap = rows["fixated"].to_numpy(), _Bootstrap(rows["text_id"], seed)
    loss = {name: bootstrap.means(log_loss(odds[name].to_numpy(), fixated)) for name in odds}
    samples = {
        "accuracy": {name: bootstrap.means(1 - np.abs(decisions[name].to_numpy() - fixated)) for name in odds},
        "perplexity": {name: np.exp(own) for name, own in loss.items()},
    }
    by_word = expit(odds).assign(**{"": fixated}).groupby([rows[key] for key in WORD]).mean()
    table = []
    for name in odds:
        decided, varies = decisions[name].to_numpy(), by_word[[name, ""]].std().gt(1e-9).all()
        row = {"predictor": name} | _summary("accuracy", samples["accuracy"][name])
        row |= {"f_fixation": _f_score(decided, fixated), "f_skip": _f_score(1 - decided, 1 - fixated)}
        row |= _summary("perplexity", samples["perplexity"][name])
        row["correlation"] = by_word[name].corr(by_word[""]) if varies and name not in OF_READERS else np.nan
        for measure, own in samples.items():
            for reference in REFERENCES:
                row |= _summary(f"{measure}_vs_{reference}", own[name] - own[reference])
        gain = loss[BOTH] - bootstrap.means(log_loss(joint[name].to_numpy(), fixated)) if name in joint else None
        table.append(row | _summary("gain_millinats", np.full(1, np.nan) if gain is None else 1000 * gain))
    return pd.DataFrame(table).assign(n=len(rows))


def _summary(name: str, means: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(means[1:], (0.025, 0.975)) if len(means) > 1 else (np.nan, np.nan)
    return {name: means[0], f"{name}_low": low, f"{name}_high": high}


def _f_score(decided: np.ndarray, actual: np.ndarray) -> float:
    return 2 * (decided @ actual) / (decided.sum() + actual.sum())
