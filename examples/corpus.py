"""Your own corpus: python examples/corpus.py trips.jsonl, and then python train.py --data trips.jsonl."""

import json
import sys
from itertools import permutations
from pathlib import Path

import gymnasium as gym

import neat_env  # noqa: F401

CITIES = ["Oslo", "Lima", "Cairo", "Hanoi", "Quito", "Dakar"]

file = Path(sys.argv[1])
with file.open("x", encoding="utf-8") as stream:
    for start, stop, end in permutations(CITIES, 3):
        text = f"The parcel left {start} at dawn. It was held for a week in {stop}. At last it arrived in {end}."
        for question, answer in [
            ("The parcel was held in ___.", stop),
            ("Where did the parcel arrive at last?", end),
            ("How long was it held?", "a week"),  # dropped and counted: the shipped pointer answers with names only
        ]:
            print(json.dumps({"text": text, "question": question, "answer": answer}), file=stream)

for split in ("train", "validation", "test"):  # questions about one text stay together
    corpus = gym.make("NEAT/QA-v0", data=file, split=split).get_wrapper_attr("corpus")
    print(f"{split}: {len(corpus)} questions, such as {corpus[0].question!r}")
