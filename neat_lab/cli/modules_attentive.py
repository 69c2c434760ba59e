"""``train.py modules attentive``: pre-train the paper's Attentive Reader."""

from neat_env.modules.attentive.pretraining import AttentivePretraining
from neat_lab.cli.modules import pretrain_and_describe
from neat_lab.cli.options.modules_attentive import Options


def main(options: Options, command: list[str]) -> None:
    """Pre-train, then print the card."""
    pretrain_and_describe(AttentivePretraining, options, command)
