"""From what a user names as ``data`` to a corpus."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from neat_env.errors import InputError
from neat_env.text.builtin import builtin_files, read_builtin
from neat_env.text.cache import cached_corpus
from neat_env.text.corpus import Corpus
from neat_env.text.entities import Entities
from neat_env.text.formats import find_files, read_files
from neat_env.text.packing import pack
from neat_env.text.passages import Passage
from neat_env.text.questions import ask
from neat_env.text.tokens import tokenize

NAMED_CORPORA = ("builtin", "cnn-dailymail")


def canonical_name(data: str | os.PathLike[str]) -> str:
    """A name for a corpus that means the same from any working directory."""
    if not str(data).strip():
        raise InputError("the corpus's name is empty: give a file, a folder, 'builtin' or 'cnn-dailymail'")
    return str(data) if data in NAMED_CORPORA else str(Path(data).expanduser().resolve())


def load_corpus(data: str | os.PathLike[str], split: str = "all") -> Corpus:
    """Load a split of ``builtin``, ``cnn-dailymail``, or the file or folder at a path."""
    name = canonical_name(data)
    if name == "builtin":
        files = builtin_files()
        passages: Iterable[Passage] = (passage for file in files for passage in read_builtin(file))
    else:
        root = _download_cnn_dailymail() if name == "cnn-dailymail" else Path(name)
        files = find_files(root)
        passages = read_files(files, root)
    return cached_corpus(name, files, passages).split(split)


def from_texts(texts: Sequence[str], questions: Sequence[str], answers: Sequence[str]) -> Corpus:
    """Make a corpus of texts in memory, unclipped. A question or answer that is not known is empty."""
    return pack(_passage(*fields) for fields in zip(texts, questions, answers, strict=True))


def _passage(text: str, question: str, answer: str) -> Passage:
    if not text.strip():
        raise InputError("a text is empty")
    entities = Entities(tokenize(text))
    return Passage(entities.article, [ask(entities, entities.article, question, answer)], text)


def _download_cnn_dailymail() -> Path:
    from huggingface_hub import snapshot_download

    try:
        snapshot = snapshot_download("abisee/cnn_dailymail", repo_type="dataset", allow_patterns="3.0.0/*.parquet")
    except OSError as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"could not fetch abisee/cnn_dailymail from Hugging Face: {cause}") from None
    return Path(snapshot) / "3.0.0"
