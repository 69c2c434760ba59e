"""Users' tables as data frames of text, and their columns as numbers."""

import gc
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from neat_env import InputError
from neat_env.io.archives import content_suffix
from neat_env.io.tables import JSON_LINES, Line, QuotingError, cell_text, column_key, place, read_lines
from neat_lab.io import limits
from neat_lab.io.writing import FORMULA, NUMBER

MISSING = ("", ".", "na", "n/a", "#n/a", "nan", "null", "none")
"""What stands for a missing number, in any letter case. As words, they are words."""

_CHUNK_ROWS = 20_000
_COLUMNS_SHOWN = 40
_ROWS_SEARCHED_FOR_COMMAS = 1000
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Rows make no cycles, yet so many of them set off search after search for some, which doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_no_garbage_collection()
def read_frame(
    file: Path, expected: Collection[str], encoding: str | None = None, quoted: bool = True, sheet: str | None = None
) -> pd.DataFrame:
    """Read a table, with every cell as text and each row's line number as its index.

    The header is the line that names the most ``expected`` columns. Those are matched in any letter case, and
    with spaces for underscores, and get the spelling given here; other columns keep their own. Accents are composed,
    and what ``write_table`` escaped is restored. The other arguments are those of ``read_lines``.
    """
    limits.check_size(file, limits.MAX_TABLE_BYTES)
    try:
        parts = list(_chunks(read_lines(file, expected, encoding, quoted, sheet), file))
    except QuotingError:  # programs that write tabs seldom quote, and then " is a word like any other
        parts = list(_chunks(read_lines(file, expected, encoding, quoted=False), file))
    if not parts:
        raise InputError(f"{file} has no rows")
    with from_file(file):
        frame = with_columns(pd.concat(parts).fillna(""), expected)
    for name in frame:
        frame[name] = _tidied(frame[name])
    unnamed = frame.filter(regex=r"^column_\d+$")
    return frame.drop(columns=[name for name in unnamed if unnamed[name].eq("").all()])


def _tidied(cells: pd.Series) -> pd.Series:
    """Cells without white space around them, with their accents composed, and without the escape of a formula."""
    cells = cells.str.strip()
    if not cells.str.isascii().all():
        cells = cells.str.normalize("NFC")
    escaped = cells.str.match("'" + FORMULA)
    return cells.mask(escaped, cells.str[1:]) if escaped.any() else cells


def _has_decimal_commas(cells: pd.Series) -> bool:
    cells = cells.astype("str").fillna("")
    commas = cells[cells.str.contains(",", regex=False)]
    return bool(commas.size) and not commas.str.fullmatch(_THOUSANDS).all() and is_numeric(cells)


def _chunks(lines: Iterator[Line], file: Path) -> Iterator[pd.DataFrame]:
    """A few rows at a time, since Python's strings take many times the room of a frame's."""
    is_text = content_suffix(file) not in (".parquet", ".json", *JSON_LINES)
    while chunk := list(islice(lines, _CHUNK_ROWS)):
        limits.check_rows(file, chunk[-1][0])
        for names, group in groupby(chunk, itemgetter(1)):
            numbers, _, rows = zip(*group, strict=True)
            columns = {}
            for i, (name, cells) in enumerate(zip(names, zip(*rows, strict=True), strict=True)):
                what = f"{file}: column {name!r}"
                columns[name or f"column_{i + 1}"] = cells if is_text else [cell_text(cell, what) for cell in cells]
            yield pd.DataFrame(columns, index=np.array(numbers), dtype="str")


def with_columns(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Give the spelling of ``names`` to the columns that differ from them only in case, spaces or hyphens."""
    renames: dict[str, str] = {}
    for name in set(names) - set(frame.columns):
        found = [column for column in frame if column_key(str(column)) == column_key(name) and column not in names]
        if len(found) > 1:
            raise TableError(f"{found[0]!r} and {found[1]!r} could both be the column {name!r}")
        renames |= dict.fromkeys(found, name)
    return frame.rename(columns=renames)


class TableError(InputError):
    """A fault in a frame, or in its row with the index label ``row``. ``from_file`` adds the file's name."""

    def __init__(self, problem: str, row: object = None) -> None:
        """Keep the problem apart from its place."""
        super().__init__(f"the table: {problem}" if row is None else f"the table, row {row}: {problem}")
        self.problem, self.row = problem, row


@contextmanager
def from_file(file: Path | str) -> Iterator[None]:
    """Place any ``TableError`` in a file. The frames in use must have its line numbers as their index."""
    try:
        yield
    except TableError as error:
        raise InputError(f"{file if error.row is None else place(file, error.row)}: {error.problem}") from None


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse a frame that lacks a column."""
    if absent := [name for name in names if name not in frame]:
        present = ", ".join(map(str, frame.columns[:_COLUMNS_SHOWN]))
        if len(frame.columns) > _COLUMNS_SHOWN:
            present += ", ..."
        raise TableError(f"no column {absent[0]!r}; there are {present}")


def is_numeric(cells: pd.Series) -> bool:
    """Whether each cell is a number or missing."""
    return pd.api.types.is_numeric_dtype(cells) or not _not_numbers(cells.astype("str").fillna("")).any()


def numbers(frame: pd.DataFrame, column: str, table: pd.DataFrame | None = None) -> pd.Series:
    """A column as floats, with NaN for what is missing. A decimal comma is read as a point.

    ``1.200`` is refused where other columns have decimal commas. If ``frame`` is a part of a ``table``, give that too.

    >>> numbers(pd.DataFrame({"ms": ["1,5", "NA", "20"]}), "ms").tolist()
    [1.5, nan, 20.0]
    """
    require_columns(frame, [column])
    if pd.api.types.is_numeric_dtype(frame[column]):
        return frame[column].astype(float)
    cells = frame[column].astype("str").fillna("")
    if (wrong := cells[_not_numbers(cells)]).size:
        raise TableError(f"{column} must be a number, not {wrong.iloc[0]!r}", wrong.index[0])
    commas = cells[cells.str.contains(",", regex=False)]
    if commas.size and commas.str.fullmatch(_THOUSANDS).all():
        _refuse_marks(commas, "comma")
    points = cells[cells.str.contains(".", regex=False) & cells.ne(".")]
    if points.size and points.str.fullmatch(_THOUSANDS).all():
        top = (frame if table is None else table).head(_ROWS_SEARCHED_FOR_COMMAS)
        if commas.size or any(_has_decimal_commas(other) for _, other in top.items()):
            _refuse_marks(points, "point")
    return cells.where(cells.str.fullmatch(NUMBER)).str.replace(",", ".").astype(float)


def _refuse_marks(cells: pd.Series, mark: str) -> NoReturn:
    raise TableError(
        f"the {mark} in {cells.name} = {cells.iloc[0]!r} could mark decimals or "
        "thousands; save the table with decimal points and no thousands marks",
        cells.index[0],
    )


def _not_numbers(cells: pd.Series) -> pd.Series:
    return ~(cells.str.fullmatch(NUMBER) | cells.str.lower().isin(MISSING))
