"""The one reader of users' tables: CSV with any usual separator, JSON lines and parquet."""

import csv
import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from neat_env.errors import InputError
from neat_env.text.tokens import MAX_CHARACTERS

_SEPARATORS = "\t,;|"
_TITLE_LINES = 20


@dataclass(frozen=True)
class Row:
    """A row's cells, by column name in lower case."""

    cells: dict[str, Any]
    where: str
    """The file and the line, for messages."""

    def text(self, column: str) -> str:
        """A cell as text. A list gives one item a line, and an empty cell gives the empty string."""
        if column not in self.cells:
            raise InputError(f"{self.where}: no column {column!r}; there are {', '.join(self.cells)}")
        cell = self.cells[column]
        items = cell if isinstance(cell, list) else [cell]
        if odd := [item for item in items if not isinstance(item, str | int | float | None)]:
            raise InputError(f"{self.where}: column {column!r} must hold text, not {type(odd[0]).__name__}")
        return "\n".join(str(item) for item in items if item is not None).strip()


def read_rows(file: Path, expected: Collection[str]) -> Iterator[Row]:
    """Stream a table's rows, without the empty ones. Its header is the line that names an ``expected`` column."""
    readers: dict[str, Callable[[Path], Iterator[Row]]] = {".parquet": _parquet_rows, ".jsonl": _json_rows}
    return readers[file.suffix.lower()](file) if file.suffix.lower() in readers else _delimited_rows(file, expected)


def record_row(record: Any, where: str) -> Row:
    """Make a row of a JSON object or the like."""
    if not isinstance(record, dict):
        raise InputError(f"{where}: expected an object with named fields, not {type(record).__name__}")
    return Row(dict(zip(_column_names(record, where), record.values(), strict=True)), where)


def _column_names(header: Collection[str], where: str) -> list[str]:
    names = [name.strip().lower() for name in header]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{where}: the column {repeated[0]!r} occurs twice")
    return names


def _parquet_rows(file: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        records = (
            record for batch in pq.ParquetFile(file).iter_batches(batch_size=256) for record in batch.to_pylist()
        )
        for number, record in enumerate(records, 1):
            yield record_row(record, f"{file}, row {number}")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is not a readable parquet file: {error}") from None


def _json_rows(file: Path) -> Iterator[Row]:
    with file.open(encoding="utf-8-sig") as stream:
        for number, line in enumerate(stream, 1):
            try:
                if line.strip():
                    yield record_row(json.loads(line), f"{file}, line {number}")
            except json.JSONDecodeError as error:
                raise InputError(f"{file}, line {number}: not valid JSON ({error.msg})") from None


def _delimited_rows(file: Path, expected: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    with file.open(encoding="utf-8-sig") as stream:
        above, separator, names = _find_header(stream, expected, file)
        reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                where = f"{file}, line {above + reader.line_num}"
                if not any(cell.strip() for cell in cells):
                    continue
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise InputError(f"{where}: more cells than columns; quote a text that holds {separator!r}")
                yield Row(dict(zip(names, cells + [""] * len(names), strict=False)), where)
        except csv.Error as error:
            advice = 'put a text that holds " in quotes, and double the ones inside'
            raise InputError(f"{file}, line {above + reader.line_num}: {error}; {advice}") from None


def _find_header(lines: Iterator[str], expected: Collection[str], file: Path) -> tuple[int, str, list[str]]:
    """Read up to the header, and return its line number, its separator and its names."""
    for number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        separator = max(_SEPARATORS, key=line.count)
        header = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
        if any(name.strip().lower() in expected for name in header):
            while not header[-1].strip():
                header.pop()
            return number, separator, _column_names(header, f"{file}, line {number}")
    wanted = " or ".join(map(repr, expected))
    raise InputError(f"{file}: no header with a column {wanted} in the first {_TITLE_LINES} lines")
