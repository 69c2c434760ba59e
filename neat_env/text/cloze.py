"""Cloze questions: a sentence with one entity blanked out."""

import random
from collections.abc import Iterator
from itertools import pairwise

from neat_env.text.entities import Entities, Marked
from neat_env.text.passages import NOT_IN_TEXT, Passage, Question
from neat_env.text.tokens import BLANK, MAX_TOKENS, SENTENCE_ENDS, from_words, tokenize

PASSAGE_TOKENS = 300
"""Prose is cut into passages of about this length."""

_SENTENCE_TOKENS = range(8, 61)
_QUESTIONS_PER_PASSAGE = 8
_CONTEXT = 10
_DROP, _REPLACE, _SHUFFLE_REACH = 0.3, 0.15, 3.0


def from_highlights(article: str, highlights: str) -> Passage:
    """Clip an article, and ask about every entity in its highlights (one a line) that the clipped text mentions."""
    entities = Entities(tokenize(article))
    text = entities.article.cut(0, MAX_TOKENS)
    mentioned = set(text.entities.values())
    questions, dropped = [], []
    for line in highlights.splitlines():
        highlight = entities.mark(tokenize(line))
        for position, entity in highlight.entities.items():
            if entity in mentioned:
                questions.append(_blank(highlight.words, highlight.entities, position))
            else:
                dropped.append(NOT_IN_TEXT)
    return Passage(text, questions, article, dropped=dropped)


def from_prose(article: str) -> Iterator[Passage]:
    """Cut an article into passages, and ask about each with noisy copies of its own sentences.

    The sentence stays in the text: a held-out one is not implied by the rest, so a preview of it
    would be no help. The noise stands in for a highlight's paraphrase, and is seeded by the text.
    """
    tokens = Entities(tokenize(article)).article
    if not tokens.words:
        return
    edges = _sentence_edges(tokens)
    pieces = max(1, round(len(tokens.words) / PASSAGE_TOKENS))
    start = 0
    for edge in edges[1:]:
        if edge - start >= len(tokens.words) / pieces or edge == edges[-1]:
            text = tokens.cut(start, min(edge, start + MAX_TOKENS))
            yield Passage(text, _noisy_questions(text), article)
            start = edge


def _sentence_edges(text: Marked) -> list[int]:
    return [0, *(i + 1 for i, word in enumerate(text.words[:-1]) if word in SENTENCE_ENDS), len(text.words)]


def _noisy_questions(text: Marked) -> list[Question]:
    if len(set(text.entities.values())) < 2:
        return []
    rng = random.Random(text.text)
    targets = [
        (range(max(start, i - _CONTEXT), min(stop, i + _CONTEXT + 1)), i)
        for start, stop in pairwise(_sentence_edges(text))
        if stop - start in _SENTENCE_TOKENS
        for i in range(start, stop)
        if i in text.entities
    ]
    targets.sort(key=lambda _: rng.random())  # random() is the one method that Python keeps stable
    return [_noisy_copy(text, window, target, rng) for window, target in targets[:_QUESTIONS_PER_PASSAGE]]


def _noisy_copy(text: Marked, window: range, target: int, rng: random.Random) -> Question:
    """Drop some words, shuffle the rest locally, and replace some with words from elsewhere in the text."""
    kept = [i for i in window if i == target or rng.random() > _DROP]
    kept.sort(key=lambda i: i + _SHUFFLE_REACH * rng.random())
    blank = kept.index(target)
    kept = [int(rng.random() * len(text.words)) if i != target and rng.random() < _REPLACE else i for i in kept]
    entities = {position: text.entities[i] for position, i in enumerate(kept) if i in text.entities}
    return _blank([text.words[i] for i in kept], entities, blank)


def _blank(words: list[str], entities: dict[int, int], position: int) -> Question:
    tokens = from_words([*words[:position], BLANK, *words[position + 1 :]])
    others = {i: entity for i, entity in entities.items() if i != position}
    return Question(Marked(**vars(tokens), entities=others), words[position], entities[position])
