"""Finding sentences among whitespace-separated words."""

import re
from collections.abc import Sequence

from neat_env.text.tokens import ABBREVIATION

_END = re.compile(r"[.!?…][\"'”’)\]]*$")
_START = re.compile(r"[\"'“‘`(\[]*[^\W_]")
_NO_END = re.compile(rf"[\"'“‘(\[]*(?:{ABBREVIATION}|[A-HJ-Z]\.)")


def sentence_starts(words: Sequence[str]) -> list[int]:
    """The index of each sentence's first word: after ``.``, ``!`` or ``?``, unless it is in lower case.

    >>> sentence_starts('Dr. No left. "Why?" she asked. Nobody knew.'.split())
    [0, 3, 6]
    """
    ends = (i for i, word in enumerate(words[:-1], 1) if not word[-1].isalnum() and _END.search(word))
    uncased = not any(word[0].isupper() for word in words)
    return [0] + [
        i
        for i in ends
        if (start := _START.match(words[i]))
        and (uncased or not start[0][-1].islower())
        and not _NO_END.fullmatch(words[i - 1])
    ]
