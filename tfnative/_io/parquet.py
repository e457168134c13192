"""Finding and reading Parquet files. pyarrow is optional, and imported on first use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tfnative._core.importing import import_late
from tfnative._errors import DecodeError
from tfnative._io.changes import open_regular, unchanging
from tfnative._io.sniff import Kind, identify_file

_BATCH_SIZE = 4 << 20
_MOST_ROWS = 4096
_READ_AHEAD = 1 << 16


def pyarrow(module: str = "") -> Any:
    try:
        return import_late(f"pyarrow.{module}" if module else "pyarrow")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("pyarrow"):
            raise
        reason = "Arrow and Parquet need the pyarrow package, which the `arrow` extra installs"
        raise ModuleNotFoundError(reason, name="pyarrow") from None


def is_parquet_name(path: str) -> bool:
    return path.lower().endswith((".parquet", ".parq", ".pq"))


def _is_part(path: str) -> bool:
    with suppress(PermissionError):  # a stray file need not be readable
        return is_parquet_name(path) or identify_file(path).kind is Kind.PARQUET
    return False


def parts_in(folder: str) -> list[str]:
    """A folder's Parquet files. Spark and Dask keep other things under names that start with _."""
    names = [name for name in sorted(os.listdir(folder)) if name[0] not in "._"]
    paths = (os.path.join(folder, name) for name in names)
    return [path for path in paths if os.path.isfile(path) and _is_part(path)]


@contextmanager
def open_parquet(path: str) -> Iterator[Any]:
    """Gives a `ParquetFile`. pyarrow's errors in the block become a DecodeError."""
    open_file = pyarrow("parquet").ParquetFile
    with open_regular(path)[0] as file, unchanging([path]):
        try:
            yield open_file(
                file, buffer_size=_READ_AHEAD, pre_buffer=False, page_checksum_verification=True
            )
        except MemoryError:
            raise
        except (OSError, UnicodeError, pyarrow().ArrowException) as error:
            if (found := identify_file(path)).kind not in (Kind.PARQUET, Kind.UNMARKED):
                raise DecodeError(f"{path}: not a Parquet file: it is {found.text}") from None
            reason = " ".join(str(error).split())
            raise DecodeError(f"{path}: cannot be read as Parquet: {reason}") from None


def _group_batches(file: Any, group: int) -> Iterator[Any]:
    def read(rows: int) -> Any:
        return file.iter_batches(rows, row_groups=[group], use_threads=False)

    stored = file.metadata.row_group(group)
    if (first := next(read(1), None)) is not None:
        # A value that repeats is stored once, so the first row is measured too.
        row_size = max(first.nbytes, stored.total_byte_size // max(stored.num_rows, 1), 1)
        yield from read(min(_BATCH_SIZE // row_size + 1, _MOST_ROWS))


def read_batches(path: str) -> Iterator[Any]:
    """A file's rows, a few MiB at a time."""
    with open_parquet(path) as file:
        for group in range(file.num_row_groups):
            yield from _group_batches(file, group)


def schema_and_rows(path: str) -> tuple[Any, int]:
    with open_parquet(path) as file:
        return file.schema_arrow, file.metadata.num_rows
