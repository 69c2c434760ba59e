"""Telling a file's split from its path."""

import re
from collections.abc import Sequence

_SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}


def split_of(parts: Sequence[str]) -> str | None:
    """The split that a path names, as a folder's whole name or else as a word of the file's.

    >>> split_of(["cnn", "questions", "training", "0a1b.question"]), split_of(["news_dev.txt"])
    ('train', 'validation')
    """
    words = [*(folder.lower() for folder in parts[:-1]), *re.findall("[a-z]+", "".join(parts[-1:]).lower())]
    return next((_SPLIT_NAMES[word] for word in words if word in _SPLIT_NAMES), None)
