"""Write a message's tensors to a NumPy .npz file.

A constant is named after its node, and any other tensor after its field path. In a name, each
character that could make it a path becomes an underscore.
"""

from __future__ import annotations

import argparse
import fnmatch
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

import tfnative as tfn
from tfnative._cli import inputs
from tfnative._cli.inputs import STANDARD_STREAM, CommandError
from tfnative._cli.named_tensors import named_tensors
from tfnative._cli.progress import progress
from tfnative._cli.tensors import shape_text, widen_bfloat16
from tfnative._cli.terminal import Summary, complain, counted, print_json, print_lines, table
from tfnative._core import glue
from tfnative._io.atomic import replacing
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.dtypes import dtype_name

_LONGEST_KEY = 200
_MAX_BYTES = 2**31


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument("output", metavar="OUTPUT", help="the .npz file, or - for standard output")
    parser.add_argument(
        "--name",
        action="append",
        metavar="PATTERN",
        help="only the tensors with this name, which may have * and ?; can be repeated",
    )
    inputs.add_type_option(parser)
    inputs.add_json_option(parser)


class _Keys:
    """Each key is a file's name inside the archive, so it must be safe to unzip anywhere."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, name: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", name.removesuffix("]").removesuffix('"'))
        key = stem = stem[-_LONGEST_KEY:] or "tensor"
        while key.lower() in self._uses:  # some file systems ignore case
            self._uses[stem.lower()] += 1
            key = f"{stem}_{self._uses[stem.lower()]}"
        self._uses[key.lower()] = 1
        return key


def _string_arrays(strings: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Objects would need pickle. Fixed-width bytes hide trailing NULs, which lengths keep."""
    lengths = np.fromiter(map(len, strings.flat), np.int64, strings.size).reshape(strings.shape)
    width = int(lengths.max(initial=1))
    if width * strings.size > _MAX_BYTES:
        raise tfn.TensorError("padded to one width, its strings would take over 2 GiB")
    hides_nuls = any(string.endswith(b"\0") for string in strings.flat)
    return {"": strings.astype(f"S{width}"), **({".lengths": lengths} if hides_nuls else {})}


def _arrays(tensor: tfn.TensorProto) -> dict[str, NDArray[Any]]:
    """By the suffix of their key, in dtypes that plain NumPy can load."""
    if tensor.dtype() == tfn.DT_BFLOAT16:
        _, shape, _, buffer = glue.tensor_get(tensor, 0, _MAX_BYTES, MAX_RANK)
        try:
            return {"": widen_bfloat16(memoryview(buffer)).reshape(shape)}
        except ValueError as error:  # no elements, but dimensions whose product is too large
            raise tfn.TensorError(str(error)) from None
    array = tfn.as_numpy(tensor, max_bytes=_MAX_BYTES)
    if array.dtype.kind == "O":
        return _string_arrays(array)
    if array.dtype.type.__module__ != "numpy":
        array = array.astype(np.float32 if "float" in array.dtype.name else np.int8)
    return {"": array}


def _write(file: IO[bytes], chosen: list[tuple[str, tfn.TensorProto]], report: Summary) -> None:
    keys = _Keys()
    with zipfile.ZipFile(file, "w") as archive:
        for name, tensor in chosen:
            try:
                arrays = _arrays(tensor)
            except tfn.TensorError as error:
                report["skipped"].append({"name": name, "reason": str(error)})
                continue
            key = keys.new(name)
            for suffix, array in arrays.items():
                with archive.open(f"{key}{suffix}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
            dtype, shape = dtype_name(tensor.dtype()), list(arrays[""].shape)
            report["tensors"].append({"key": key, "name": name, "dtype": dtype, "shape": shape})
    if not report["tensors"]:
        first = report["skipped"][0]
        raise CommandError(f"no tensor can be decoded; {first['name']}: {first['reason']}")


def _chosen(message: tfn.MessageLite, patterns: list[str]) -> Iterator[tuple[str, tfn.TensorProto]]:
    unused = set(patterns)
    for name, tensor in named_tensors(message):
        matches = {p for p in patterns if fnmatch.fnmatchcase(name, p.replace("[", "[[]"))}
        unused -= matches
        if matches or not patterns:
            yield name, tensor
    if unused:
        raise CommandError(f"no tensor is named {min(unused)}")


def _describe(report: Summary, output: str) -> list[str]:
    rows = [(t["key"], t["dtype"], shape_text(t["shape"]), t["name"]) for t in report["tensors"]]
    title = f"Wrote {counted(len(rows), 'tensor')} to {output}"
    return [title, *table([("key", "dtype", "shape", "name"), *rows])]


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    piped = output == STANDARD_STREAM
    if piped and (sys.stdout.isatty() or arguments.json):
        raise CommandError("an .npz file cannot go to a terminal, or along with --json")
    with inputs.open_input(arguments.file) as source:
        if os.path.exists(output) and os.path.samestat(
            os.stat(output), os.stat(source.file.fileno())
        ):
            raise CommandError(f"{output} is the input; name another file to write")
        message, _ = source.load(arguments.type, mapped=True)
    chosen = list(_chosen(message, arguments.name or []))
    if not chosen:
        raise CommandError(f"{source.name}: this {message._info.name} holds no tensors")
    report: Summary = {"tensors": [], "skipped": []}
    with (
        progress(f"writing {output}", lambda: sum(map(len, report.values())) / len(chosen)),
        nullcontext(sys.stdout.buffer) if piped else replacing(output) as file,
    ):
        _write(file, chosen, report)
    if arguments.json:
        print_json(report)
    elif not piped:
        print_lines(_describe(report, output))
    for skipped in report["skipped"]:
        complain(f"skipped {skipped['name']}: {skipped['reason']}")
    return 1 if report["skipped"] else 0
