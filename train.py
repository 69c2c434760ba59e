"""Train an agent, or pre-train the frozen modules. See ``python train.py --help``."""

from neat_lab.cli import train

if __name__ == "__main__":
    train()
