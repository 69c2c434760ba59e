"""Tables: articles with highlights, texts with questions and answers, or texts alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from neat_env.text.cloze import from_highlights, from_prose
from neat_env.text.passages import Passage
from neat_env.text.questions import from_questions
from neat_env.text.tables import Row, read_rows

_TEXT_COLUMNS = ("text", "article")


def read_table(file: Path) -> Iterator[Passage]:
    """Read a CSV, TSV, JSON lines or parquet file."""
    return from_rows(read_rows(file, _TEXT_COLUMNS))


def from_rows(rows: Iterable[Row]) -> Iterator[Passage]:
    """Make passages of rows, as their columns allow. Rows with the same ``title`` are one article."""
    for (text, title), group in groupby(rows, key=_text_and_title):
        same_text = list(group)
        columns = same_text[0].cells.keys()
        if "highlights" in columns:
            passages = [from_highlights(text, row.text("highlights")) for row in same_text]
        elif columns & {"question", "answer", "questions", "answers"}:
            passages = [from_questions(text, [(row.text("question"), row.text("answer")) for row in same_text])]
        else:
            passages = list(from_prose(text))
        yield from (replace(passage, article=title or text) for passage in passages)


def _text_and_title(row: Row) -> tuple[str, str]:
    column = next((column for column in _TEXT_COLUMNS if column in row.cells), "text")
    return row.text(column), row.text("title") if "title" in row.cells else ""
