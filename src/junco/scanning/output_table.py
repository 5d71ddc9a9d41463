"""The columns of a scan's output: those of every input, then the verdict's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from junco.output import printable
from junco.scanning.cells import column_as_text

FILE, ROW = "file", "row"


class OutputTable:
    def __init__(self, inputs: Sequence[pa.Schema], verdict: pa.Schema, *, numbered: bool = False) -> None:
        self._names_file, self._numbered = len(inputs) > 1, numbered
        self._types: dict[str, pa.DataType] = {}
        for schema in inputs:
            for field in schema:
                self._types[field.name] = _common_type(self._types.get(field.name, field.type), field.type)
        leading = [pa.field(FILE, pa.large_string())] if self._names_file else []
        leading += [pa.field(ROW, pa.int64())] if numbered else []
        added = {field.name for field in (*leading, *verdict)}
        taken = added | {name.casefold() for name in self._types}
        own = []
        for name, column_type in self._types.items():
            # SQL engines and spreadsheets would confuse "Score" with "score".
            if name.casefold() in added:
                while name.casefold() in taken:
                    name = f"input_{name}"
                taken.add(name.casefold())
            own.append(pa.field(name, column_type))
        self.schema = pa.schema([*leading, *own, *verdict])

    def rows(self, path: Path, columns: pa.RecordBatch, verdicts: pa.RecordBatch, above: int = 0) -> pa.RecordBatch:
        """`above` counts the file's messages that come before these."""
        count = columns.num_rows
        leading = [pa.repeat(pa.scalar(printable(str(path)), pa.large_string()), count)] if self._names_file else []
        leading += [pa.array(np.arange(count) + above + 1)] if self._numbered else []
        own = [
            _convert(columns[name], column_type) if name in columns.schema.names else pa.nulls(count, column_type)
            for name, column_type in self._types.items()
        ]
        return pa.record_batch([*leading, *own, *verdicts.columns], schema=self.schema)


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second or pa.types.is_null(second):
        return first
    return second if pa.types.is_null(first) else pa.large_string()


def _convert(column: pa.Array, column_type: pa.DataType) -> pa.Array:
    if column.type == column_type:
        return column
    if pa.types.is_null(column.type):
        return pa.nulls(len(column), column_type)
    return column_as_text(column)
