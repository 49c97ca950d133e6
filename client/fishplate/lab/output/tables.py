"""Tables of results, as CSV or Parquet."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain, compress, repeat
from pathlib import Path
from typing import Any, Self

from fishplate.lab.extras import needing_extras
from fishplate.lab.output.files import replace_file
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.notebook import table_html

Row = dict[str, Any]

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SPOILT_NUMBER = re.compile(r"(?:0\d+|\d{16,}|\d*\.\d*0|[\d.]+[eE][+-]?\d+)\Z")
"""Text such as the headcode 1E10, which a spreadsheet would show as a different number."""


class Table:
    """Columns of equal length, by name. Iterating gives each row as a dict.

    ``pandas.DataFrame(table.columns)`` and the like take it as it is.
    """

    def __init__(self, columns: Mapping[str, list[Any]]) -> None:
        self.columns = dict(columns)

    @classmethod
    def of(cls, rows: Sequence[Row], names: Sequence[str]) -> Self:
        """Make a table of the columns ``names`` from rows. A cell that a row lacks is None."""
        return cls({name: [*map(dict.get, rows, repeat(name))] for name in names})

    @classmethod
    def of_cells(cls, rows: Iterable[Sequence[Any]], names: Sequence[str]) -> Self:
        """The same from rows that have a cell for each column, in their order."""
        cells = [*chain.from_iterable(rows)]
        return cls({name: cells[i :: len(names)] for i, name in enumerate(names)})

    def where(self, kept: Sequence[bool]) -> Self:
        """Some of its rows."""
        return type(self)({name: [*compress(cells, kept)] for name, cells in self.columns.items()})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[Row]:
        rows = zip(*self.columns.values(), strict=True)
        return map(dict, map(zip, repeat([*self.columns]), rows))

    def __getitem__(self, column: str) -> list[Any]:
        return self.columns[column]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.columns == other.columns

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        return table_html(self.columns, f"{len(self):,} rows")

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a ``.csv`` or ``.parquet`` file. One that exists is replaced only if asked."""
        file = Path(path)
        if not overwrite and file.is_file() and file.stat().st_size:
            raise BadArgument(f"{file} already exists. Choose another name, or overwrite it")
        replace_file(file, self.encode(table_format(file)))

    def encode(self, suffix: str) -> bytes:
        """The contents of a file in the format that ``table_format`` gave."""
        return self._csv() if suffix == ".csv" else self._parquet()

    def _csv(self) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(_csv_cell, self.columns))
        writer.writerows(zip(*map(_csv_column, self.columns.values()), strict=True))
        return text.getvalue().encode(errors="backslashreplace")

    def _parquet(self) -> bytes:
        import pyarrow
        import pyarrow.parquet

        file = io.BytesIO()
        columns = {name: _of_one_type(cells) for name, cells in self.columns.items()}
        pyarrow.parquet.write_table(pyarrow.table(columns), file)
        return file.getvalue()


def table_format(path: Path) -> str:
    """Return a table file's suffix. Raises if that format is unknown or needs a missing extra."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise BadArgument(f"{path}: the name of a table must end in .csv or .parquet")
    if suffix == ".parquet":
        with needing_extras():
            import_module("pyarrow")
    return suffix


def _types(cells: list[Any]) -> set[type]:
    return set(map(type, cells)) - {type(None)}


def _csv_column(cells: list[Any]) -> list[Any]:
    types = _types(cells)
    if types <= {int, float}:
        return cells
    if types == {str}:
        safe = {text: _csv_cell(text) for text in set(cells)}
        return [safe[text] for text in cells]
    return [_csv_cell(cell) for cell in cells]


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) or _SPOILT_NUMBER.match(cell) else cell
    return _as_text(cell) if isinstance(cell, bool | list | tuple | dict) else cell


def _of_one_type(cells: list[Any]) -> list[Any]:
    types = _types(cells)
    if types in ({str}, {bool}) or types <= {float}:
        return cells
    most = 2**63 if types == {int} else 2**53
    if types <= {int, float} and all(abs(cell) < most for cell in cells if type(cell) is int):
        return cells
    return [None if cell is None else _as_text(cell) for cell in cells]


def _as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
