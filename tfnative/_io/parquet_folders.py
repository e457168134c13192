"""Which files are a Parquet table's parts, and what their folders' names add to their rows."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

from tfnative._errors import DecodeError
from tfnative._io.shard_names import is_leftover, is_scratch_folder, natural_order, once_each
from tfnative._io.sniff import Kind, identify_file

_LAKES = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json*": "Iceberg"}
_PARTITION = re.compile(r"[^=]+=.*", re.S)


def is_parquet_name(path: str) -> bool:
    return path.lower().endswith((".parquet", ".parq", ".pq"))


def is_partition(name: str) -> bool:
    return bool(_PARTITION.fullmatch(name))


def _is_part(path: str) -> bool:
    if is_leftover(path):
        return False
    if not os.path.isfile(path):
        return is_parquet_name(path) and not os.path.exists(path)  # a broken link must be reported
    return is_parquet_name(path) or identify_file(path).kind is Kind.PARQUET


def _refuse_lake(folder: str) -> None:
    for mark, name in _LAKES.items():
        if glob.glob(os.path.join(glob.escape(folder), mark)):
            raise DecodeError(
                f"{folder}: it is {'an' if name == 'Iceberg' else 'a'} {name} table, whose folder "
                f"keeps deleted rows too; read it with its own library, for write_batch"
            )


def _entries(folder: str) -> list[str]:
    """The paths in a folder, without those that Spark and Dask mark as no data by a leading _."""
    names = (n for n in os.listdir(folder) if not is_scratch_folder(n))
    return [os.path.join(folder, n) for n in names if n[0] != "_" or is_partition(n)]


def _walk(folder: str, parents: frozenset[str]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) not in parents:
        _refuse_lake(folder)
        for path in _entries(folder):
            if os.path.isdir(path):
                yield from _walk(path, parents | {real})
            elif _is_part(path):
                yield path


def parts_in(folder: str) -> list[str]:
    """The Parquet files in and beneath a folder, in natural order."""
    above = os.path.abspath(folder)
    while is_partition(name := os.path.basename(above)) or name == "data":
        _refuse_lake(above := os.path.dirname(above))
    return once_each(sorted(_walk(folder, frozenset()), key=natural_order))


def starts_a_table(folder: str) -> bool:
    """Whether a folder has a part or a partition directly in it. It searches no deeper."""
    _refuse_lake(folder)
    return any(
        is_partition(os.path.basename(path)) if os.path.isdir(path) else _is_part(path)
        for path in _entries(folder)
    )
