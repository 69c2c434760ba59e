"""Per-word predictions for users' texts: where a trained agent looks, and how surprised its reader is."""

from neat_lab.prediction.predictor import fixation_probabilities, full_surprisal, sample_fixations
from neat_lab.prediction.table import predict

__all__ = ["fixation_probabilities", "full_surprisal", "predict", "sample_fixations"]
