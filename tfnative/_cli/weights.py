"""The variables of a SavedModel or a checkpoint that is named on the command line."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import tfnative as tfn
from tfnative._cli.progress import progress
from tfnative._cli.tensors import shape_text, widen_bfloat16
from tfnative._cli.terminal import Summary, byte_size, counted, table
from tfnative._inspect.diff import ABSENT, Difference, array_differences, key_path
from tfnative._io.paths import descriptor_of
from tfnative._io.sniff import SHARD_SUFFIX, TABLE_MAGIC
from tfnative._tensors.dtypes import dtype_name, numpy_dtypes
from tfnative.checkpoints import Checkpoint
from tfnative.checkpoints._bytes import has_array_form
from tfnative.checkpoints._paths import INDEX, STATE, saved_model_prefix
from tfnative.records._source import list_files

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_SHOWN = 200


def _is_index(path: str) -> bool:
    """By its last bytes or, since it may be cut off, by a data file beside it."""
    if not os.path.isfile(path):
        return False
    if path.endswith(INDEX) and glob.glob(glob.escape(path.removesuffix(INDEX)) + ".data-*"):
        return True
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - len(TABLE_MAGIC)))
        return file.read(len(TABLE_MAGIC)) == TABLE_MAGIC


def is_checkpoint(path: str, *, beside_records: bool = False) -> bool:
    """A training run's folder has a checkpoint and event files, and `show` is for the events."""
    if path == "-" or descriptor_of(path) is not None or saved_model_prefix(path):
        return False
    if not os.path.isdir(path):
        if not os.path.exists(path):
            return os.path.isfile(path + INDEX)
        return bool(SHARD_SUFFIX.search(path)) or _is_index(path)
    if not any(name == STATE or name.endswith(INDEX) for name in os.listdir(path)):
        return os.path.isfile(path + INDEX)
    with suppress(FileNotFoundError):
        return beside_records or not list_files(path)
    return True


def of_saved_model(path: str) -> Checkpoint | None:
    prefix = saved_model_prefix(path)
    if prefix is None:
        return None
    folder = os.path.dirname(prefix)
    has_any = os.path.isdir(folder) and any(n.startswith("variables") for n in os.listdir(folder))
    return Checkpoint(prefix) if has_any else None


def names_in(weights: Checkpoint) -> dict[str, str]:
    """They are in a data file, which may be missing where the index is still of use."""
    try:
        return {key: weights.name(key) for key in weights}
    except (OSError, tfn.DecodeError):
        return {key: key for key in weights}


def summarize(weights: Checkpoint) -> Summary:
    variables: list[Summary] = []
    for key, name in names_in(weights).items():
        dtype, shape, size = weights.info(key)
        variables.append(
            {
                "key": key,
                "name": name,
                "dtype": dtype_name(dtype),
                "shape": list(shape),
                "bytes": size,
            }
        )
    faults = []
    for key in weights:
        try:
            weights._opaque(key)  # finds its place in its shard, and reads nothing
        except (OSError, tfn.DecodeError) as error:
            faults.append(reason_for(error))
            break
    total = sum(variable["bytes"] for variable in variables)
    return {
        "variables": variables,
        "variable_bytes": total,
        **({"damage": faults} if faults else {}),
    }


def describe(summary: Summary) -> list[str]:
    variables = summary["variables"]
    rows = [
        (
            v["dtype"],
            shape_text(v["shape"]),
            byte_size(v["bytes"]),
            v["name"],
            v["key"] * (v["key"] != v["name"]),
        )
        for v in variables[:_MOST_SHOWN]
    ]
    lines = [
        f"{counted(len(variables), 'variable')}, {byte_size(summary['variable_bytes'])}",
        *table(rows, right=[2]),
    ]
    if more := len(variables) - len(rows):
        lines.append(f"  ... and {more:,} more; --json lists them all")
    return lines


def reason_for(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)


def numbers_of(dtype: int, bits: NDArray[Any]) -> NDArray[Any]:
    """The values of what Checkpoint._next gave. A bfloat16 needs no ml_dtypes."""
    if dtype == tfn.DT_BFLOAT16:
        return widen_bfloat16(bits.reshape(-1).data).reshape(bits.shape)
    return bits if bits.dtype.metadata is None else bits.view(numpy_dtypes[dtype])


def _compare(left: Checkpoint, right: Checkpoint, key: str, **tolerance: float) -> list[Difference]:
    path, sides = key_path("variables", key), (left, right)
    a, b = (side.info(key) if key in side else None for side in sides)
    if a is None or b is None or a[:2] != b[:2]:
        texts = (
            f"{dtype_name(one.dtype)} {shape_text(list(one.shape))}" if one else ABSENT
            for one in (a, b)
        )
        return [Difference(path, *texts)]
    if not has_array_form(a.dtype):
        text = f"a {dtype_name(a.dtype)}"
        is_same = left._opaque(key) == right._opaque(key)
        return [] if is_same else [Difference(path, text, text, "their bytes differ")]
    first, second = (side._next(key).reshape(-1) for side in sides)
    return array_differences(
        first, second, a.shape, path, lambda bits: numbers_of(a.dtype, bits), **tolerance
    )


def differences(left: Checkpoint, right: Checkpoint, **tolerance: float) -> Iterator[Difference]:
    keys, done = sorted({*left, *right}), 0
    names = names_in(right) | names_in(left)
    with progress("comparing the variables", lambda: done / max(len(keys), 1)):
        for done, key in enumerate(keys):  # noqa: B007
            for found in _compare(left, right, key, **tolerance):
                where = f"in {names[key]!r}" * (names[key] != key)
                yield found._replace(note=", ".join(filter(None, [found.note, where])))
