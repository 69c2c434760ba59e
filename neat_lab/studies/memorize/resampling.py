"""What word-level predictors add to a mixed model of reading times, in resamples of the texts.

With the variances held at the baseline's, and each reader's mean taken out, the model needs no refitting: it is a
weighted regression on the words' means.
"""

import numpy as np
import pandas as pd

from neat_lab.human.scores import text_resamples
from neat_lab.stats import Fit


def resampled_deviances(rows: pd.DataFrame, measure: str, base: Fit, predictors: np.ndarray, seed: int) -> np.ndarray:
    """``[1 + resamples, K]``: the deviance gained by each of ``predictors[K, words]``, first on the texts as they are.

    ``rows`` are those of the ``base`` model, and their ``item`` indexes the words.
    """
    terms = {term: rows[term.split(":")].prod(axis=1) for term in base.coefficients.index[1:]}
    times = rows[measure] - rows.groupby("subject")[measure].transform("mean")
    by_word = pd.DataFrame({"": 1.0, **terms, measure: times}).groupby(rows["item"])
    means, texts = by_word.mean(), rows.groupby("item")["text_id"].first()
    item_sd = base.random_effects.loc[base.random_effects["group"] == "item", "sd"].sum()
    sd = np.sqrt(item_sd**2 + (base.residual_sd or 0) ** 2 / by_word.size().to_numpy())[:, None]
    known, added = means.to_numpy() / sd, predictors[:, means.index].T / sd
    codes, weights = text_resamples(texts, seed)

    def sums(products: np.ndarray) -> np.ndarray:
        by_text = np.zeros((weights.shape[1], *products.shape[1:]))
        np.add.at(by_text, codes, products)
        return np.tensordot(weights, by_text, 1)

    own, cross = sums(known[:, :, None] * known[:, None]), sums(known[:, :, None] * added[:, None])
    explained = np.linalg.pinv(own[:, :-1, :-1]) @ cross[:, :-1]
    variances = sums(added**2) - (explained * cross[:, :-1]).sum(1)
    return (cross[:, -1] - (explained * own[:, :-1, -1:]).sum(1)) ** 2 / variances
