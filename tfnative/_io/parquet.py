"""Reading Parquet tables. pyarrow is optional, and imported on first use."""

from __future__ import annotations

import errno
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import unquote

import numpy as np

from tfnative._core.importing import import_late
from tfnative._errors import DecodeError, EncodeError
from tfnative._io.changes import open_regular, unchanging
from tfnative._io.parquet_folders import is_partition, parts_in
from tfnative._io.parquet_sizes import BATCH_SIZE, rows_at_a_time
from tfnative._io.places import Place
from tfnative._io.shard_names import natural_order, require_one_set
from tfnative._io.sniff import Kind, identify_file

_MOST_ROWS = 4096
_READ_AHEAD = 1 << 16
DASK_INDEX = "__null_dask_index__"  # what Dask calls an index that has no name
_PANDAS_TYPES = {name: name for name in ("bool", "float32", "float64")}
_PANDAS_TYPES |= dict.fromkeys(("unicode", "str", "string"), "string")


def pyarrow(module: str = "") -> Any:
    try:
        return import_late(f"pyarrow.{module}" if module else "pyarrow")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("pyarrow"):
            raise
        reason = "Arrow and Parquet need the pyarrow package, which the `arrow` extra installs"
        raise ModuleNotFoundError(reason, name="pyarrow") from None


def with_range_index(rows: Any, start: int, total: int) -> Any:
    """Add as a column the index that pandas keeps only in the metadata, as a range.

    `rows` begin at row `start` of `total`.
    """
    for index in (rows.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and (name := index.get("name")) not in (None, DASK_INDEX):
            ids = range(index["start"], index["stop"], index["step"])
            is_there = str(name) in rows.schema.names
            if len(ids) != total:
                if is_there:
                    continue
                raise EncodeError(
                    f"the column {name!r}: pandas kept this index as a range of {len(ids)} rows, "
                    f"and the table now has {total}; write the frame with index=True"
                )
            own = ids[start : start + len(rows)]
            column = own.start + own.step * np.arange(len(own), dtype=np.int64)
            if not is_there:
                rows = rows.append_column(str(name), pyarrow().array(column))
            elif not np.array_equal(rows.column(str(name)).to_numpy(), column):
                raise EncodeError(f"the column {name!r} is given twice, once as the index")
    return rows


@contextmanager
def _opener(path: str) -> Iterator[Any]:
    """Give a function that makes a `ParquetFile`, and turn pyarrow's errors into DecodeError."""
    open_file = pyarrow("parquet").ParquetFile
    with open_regular(path)[0] as file, unchanging([path]):
        try:
            yield partial(
                open_file,
                file,
                buffer_size=_READ_AHEAD,
                pre_buffer=False,
                page_checksum_verification=True,
            )
        except MemoryError:
            raise
        except EncodeError as error:
            raise EncodeError(f"{path}: {error}") from None
        except DecodeError:
            raise
        except (
            OSError,
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            pyarrow().ArrowException,
        ) as error:
            if (found := identify_file(path)).kind not in (Kind.PARQUET, Kind.UNMARKED):
                raise DecodeError(f"{path}: not a Parquet file: it is {found.text}") from None
            reason = " ".join(str(error).split())
            raise DecodeError(f"{path}: cannot be read as Parquet: {reason}") from None


def _joined(batches: Iterable[Any]) -> Iterator[Any]:
    """Join batches into tables of a few MiB, or of a few thousand rows."""
    held, size, rows = [], 0, 0
    for batch in batches:
        held.append(batch)
        # A dictionary's bytes do not count its repeats.
        is_coded = "dictionary<" in "".join(map(str, batch.schema.types))
        size, rows = size + batch.get_total_buffer_size(), rows + len(batch)
        if is_coded or size >= BATCH_SIZE // 2 or rows >= _MOST_ROWS:
            yield pyarrow().Table.from_batches(held)
            held, size, rows = [], 0, 0
    if held:
        yield pyarrow().Table.from_batches(held)


def _partition_values(folder: str, parts: list[str]) -> dict[str, dict[str, Any]]:
    """Give, for each part, the scalar that each `name=value` folder above it adds to its rows."""
    pa = pyarrow()
    texts: dict[str, dict[str, Any]] = {}
    for part in parts:
        steps = list(filter(is_partition, os.path.relpath(part, folder).split(os.sep)[:-1]))
        texts[part] = dict.fromkeys(unquote(step.partition("=")[0]) for step in steps)
        if steps:
            dataset = pyarrow("dataset")
            hive = dataset.HivePartitioning(pa.schema(dict.fromkeys(texts[part], pa.string())))
            texts[part] |= dataset.get_partition_keys(hive.parse(os.path.join(*steps, "")))
    names = {name: None for values in texts.values() for name in values}
    types = {}
    if names:
        with _opener(parts[0]) as open_file:
            described = (open_file().schema_arrow.pandas_metadata or {}).get("columns", ())
            known = {
                one["name"]: _PANDAS_TYPES[kind]
                for one in described
                for kind in (one["numpy_type"], one["pandas_type"])
                if kind in _PANDAS_TYPES
            }
    for name in names:
        # pyarrow would also make a number of "007", which no writer makes of a number.
        given = (text for one in texts.values() if (text := one.get(name)) is not None)
        types[name] = known.get(name) or ("int64" if all(map(_is_int64, given)) else "string")

    def scalar(name: str, text: str | None) -> Any:
        try:
            return pa.scalar(text, pa.string()).cast(types[name])
        except pa.ArrowInvalid:
            raise DecodeError(
                f"{folder}: the partition {name}={text} is no {types[name]}"
            ) from None

    return {
        part: {name: scalar(name, one.get(name)) for name in names} for part, one in texts.items()
    }


def _is_int64(text: str) -> bool:
    return bool(re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text)) and -(2**63) <= int(text) < 2**63


class ParquetTable:
    """Files, folders and patterns as one table. Partitions and a named index are columns."""

    def __init__(self, paths: Iterable[str], *, one_set: bool = False) -> None:
        """With `one_set`, a folder must not have several splits, or a gap among its parts."""
        pyarrow("parquet")
        self.parts: list[str] = []
        tops = []
        for path in paths:
            parts, top = [path], os.path.dirname(path)
            if os.path.isdir(path):
                parts, top = parts_in(path), path
                if one_set:
                    folders = {os.path.dirname(part) for part in parts}
                    require_one_set(parts, path, [e for f in folders for e in Place(f).entries()])
            elif not os.path.exists(path) and glob.escape(path) != path:
                parts = sorted(filter(os.path.isfile, Place(path).matches()), key=natural_order)
                while glob.escape(top) != top and not os.path.isdir(top):
                    top = os.path.dirname(top)
            if not parts:
                raise FileNotFoundError(errno.ENOENT, "No Parquet file is there", path)
            self.parts += parts
            tops.append(os.path.abspath(top))
        if not tops:
            raise ValueError("no Parquet file is given")
        added = _partition_values(os.path.commonpath(tops), self.parts)
        self._added = [added[part] for part in self.parts]

    @staticmethod
    def _completed(rows: Any, added: dict[str, Any], start: int, total: int) -> Any:
        rows = with_range_index(rows, start, total)
        for name, value in added.items():
            if name not in rows.schema.names:
                rows = rows.append_column(name, pyarrow().repeat(value, len(rows)))
        return rows

    def schemas_and_rows(self) -> list[tuple[Any, int]]:
        found = []
        for part, added in zip(self.parts, self._added, strict=True):
            with _opener(part) as open_file:
                total, schema = (file := open_file()).metadata.num_rows, file.schema_arrow
                empty = pyarrow().Table.from_batches([], schema)
                found.append((self._completed(empty, added, 0, total).schema, total))
        return found

    def pieces(self, column: str | None = None) -> Iterator[tuple[str, Any]]:
        """Each part's name with its rows, a few MiB at a time. `column` spares reading the rest."""
        for part, added in zip(self.parts, self._added, strict=True):
            with _opener(part) as open_file:
                file, start = open_file(), 0
                names = file.schema_arrow.names
                wanted = None if column is None else [column] if column in names else names[:1]
                for group in range(file.num_row_groups):
                    count = rows_at_a_time(file, group, open_file)
                    for rows in _joined(
                        file.iter_batches(count, [group], wanted, use_threads=False)
                    ):
                        yield part, self._completed(rows, added, start, file.metadata.num_rows)
                        start += len(rows)
