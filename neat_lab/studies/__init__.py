"""The papers' analyses, one for each ``evaluate.py study NAME``."""
