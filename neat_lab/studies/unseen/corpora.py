"""The two corpora, whole or in a small part."""

from pathlib import Path

from neat_env.text.sentences import sentence_starts
from neat_lab.human import Corpus, load_corpus
from neat_lab.human.natural_stories import aligned

_QUICK_READERS, _QUICK_SENTENCES = 8, 25


def load_ucl(path: Path, quick: bool) -> Corpus:
    """With ``quick``, the first sentences and readers."""
    corpus = load_corpus(path, "ucl")
    names = corpus.words["text_id"]
    return _part(corpus, int(names.isin(names.unique()[:_QUICK_SENTENCES]).sum())) if quick else corpus


def load_stories(path: Path, quick: bool) -> dict[str, Corpus]:
    """By alignment. With ``quick``, the first story's first sentences and readers."""
    original = load_corpus(path, "natural-stories", alignment="original")
    corrected = Corpus(aligned(original.readings, original.words, "corrected"), original.words)
    size = sentence_starts(original.texts[0])[: _QUICK_SENTENCES + 1][-1]
    both = {"original": original, "corrected": corrected}
    return {name: _part(corpus, size) if quick else corpus for name, corpus in both.items()}


def _part(corpus: Corpus, size: int) -> Corpus:
    words = corpus.words.head(size)
    readings = corpus.readings.merge(words[["text_id", "word_index"]])
    readers = readings["subject"].unique()[:_QUICK_READERS]
    return Corpus(readings[readings["subject"].isin(readers)].reset_index(drop=True), words)
