"""A Parquet table's rows and columns."""

from __future__ import annotations

import os

from tfnative._cli.terminal import Summary, table
from tfnative._io.parquet import ParquetTable
from tfnative._text.sizes import byte_size, counted


def summarize(source: ParquetTable) -> Summary:
    rows, columns = 0, dict[tuple[str, str], None]()
    for schema, count in source.schemas_and_rows():
        rows += count
        columns |= dict.fromkeys((field.name, str(field.type)) for field in schema)
    return {
        "type": "table",
        "format": "parquet",
        "files": len(source.parts),
        "bytes": sum(map(os.path.getsize, source.parts)),
        "rows": rows,
        "columns": [{"name": name, "type": kind} for name, kind in columns],
    }


def describe(summary: Summary) -> list[str]:
    files = "Parquet file" if summary["files"] == 1 else counted(summary["files"], "Parquet file")
    rows = [(column["name"], column["type"]) for column in summary["columns"]]
    title = f"{files}, {counted(summary['rows'], 'row')}, {byte_size(summary['bytes'])}"
    return [title, *table([("column", "type"), *rows])]
