"""Compare runs on unseen text. See ``python evaluate.py --help``."""

from neat_lab.cli import evaluate

if __name__ == "__main__":
    evaluate()
