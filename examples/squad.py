"""A Hugging Face model as the task module: python train.py --task examples/squad.py:Extractive --data dev-v1.1.json."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from neat_env.tasks import Indices, Lanes, Metrics
from neat_env.tasks.qa_view import QAView

MISSED = 3.0  # the loss of a wholly wrong answer: about what reading nothing loses in NEAT/QA-v0


@cache
def load(name: str) -> tuple[Any, Any]:
    """Load a model once per process. A CPU that has bfloat16 runs it three times as fast in that."""
    dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    return AutoTokenizer.from_pretrained(name), AutoModelForQuestionAnswering.from_pretrained(name, dtype=dtype).eval()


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
        """Return the loss, by expected F1 so that part of an answer counts, and whether the likeliest span is exact."""
        tokenizer, model = load(self.model)
        inputs = tokenizer(question, context, truncation="only_second", return_tensors="pt")
        if not (inside := torch.tensor([part == 1 for part in inputs.sequence_ids()])).any():
            return MISSED, False
        outputs, pieces = model(**inputs), inputs.input_ids[0, inside]
        starts, ends = (logits[0, inside].float().softmax(0) for logits in (outputs.start_logits, outputs.end_logits))
        chances = starts.outer(ends).triu()
        wanted, counts = torch.tensor(tokenizer.encode(answer, add_special_tokens=False)).unique(return_counts=True)
        seen = pad((pieces[:, None] == wanted).cumsum(0), (0, 0, 1, 0))  # [position, piece of the answer]
        shared = (seen[None, 1:] - seen[:-1, None]).clamp(min=0).minimum(counts).sum(2)  # [start, end]
        f1 = 2 * shared / (torch.ones_like(chances).triu().cumsum(1) + counts.sum())
        return MISSED * (1 - (chances * f1).sum().item()), bool(f1.flatten()[chances.argmax()] == 1)
