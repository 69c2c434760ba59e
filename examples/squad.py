"""A Hugging Face model as the task module: python train.py --task examples/squad.py:Extractive --data dev-v1.1.json."""

import re
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from neat_env.tasks import Indices, Lanes, Metrics
from neat_env.tasks.qa_view import QAView

MISSED = 6.0  # the loss where the answer was not read, and the most that any reading can lose


@cache
def load(name: str) -> tuple[Any, Any]:
    """Load a model once per process, however many envs use it."""
    return AutoTokenizer.from_pretrained(name), AutoModelForQuestionAnswering.from_pretrained(name).eval()


class Extractive(QAView):
    """The agent sees what it does in NEAT/QA-v0, and the model gets only the words that were read."""

    model = "distilbert/distilbert-base-cased-distilled-squad"
    quick_sample = 128

    def score(self, lanes: Lanes, finished: Indices) -> Metrics:
        readings = ((lanes.corpus[lanes.examples[lane]], lanes.fixated[lane]) for lane in finished)
        losses, successes = zip(
            *(self.answer(e.question, e.read(fixated), e.answer) for e, fixated in readings), strict=True
        )
        return {"task_loss": np.array(losses), "is_success": np.array(successes)}

    @torch.no_grad()
    def answer(self, question: str, context: str, answer: str) -> tuple[float, bool]:
        """Return -log P(the answer's span), and whether that span is the likeliest."""
        tokenizer, model = load(self.model)
        inputs = tokenizer(question, context, truncation=True, return_tensors="pt")
        matches = re.finditer(re.escape(answer), context)
        edges = ([inputs.char_to_token(0, at, 1) for at in (match.start(), match.end() - 1)] for match in matches)
        if not (spans := [span for span in edges if None not in span]):
            return MISSED, False
        outputs = model(**inputs)
        chances = (outputs.start_logits[0].softmax(0)[:, None] * outputs.end_logits[0].softmax(0)).triu()
        right = torch.stack([chances[start, end] for start, end in spans])
        return min(-right.sum().log().item(), MISSED), bool(right.max() == chances.max())
