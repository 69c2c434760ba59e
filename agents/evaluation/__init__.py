"""Evaluating runs on unseen text, beside baselines and each other."""
