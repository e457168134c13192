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
from contextlib import suppress
from functools import partial
from typing import IO

import numpy as np

import tfnative as tfn
from tfnative._cli import inputs
from tfnative._cli.inputs import STANDARD_STREAM, CommandError
from tfnative._cli.named_tensors import named_tensors
from tfnative._cli.plain_arrays import plain_arrays, require_budget
from tfnative._cli.progress import progress
from tfnative._cli.tensors import shape_text
from tfnative._cli.terminal import Summary, complain, counted, print_json, print_lines, table
from tfnative._io.atomic import replace_file
from tfnative._io.paths import descriptor_of, refuse_folder
from tfnative._tensors.dtypes import dtype_name

_LONGEST_KEY = 200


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


class _Unseekable:
    """zipfile goes back to finish each header, which a file that is open to append would garble."""

    def __init__(self, file: IO[bytes]) -> None:
        self.write, self.flush, self.close = file.write, file.flush, file.close


def _require_replaceable(output: str) -> None:
    """`extract *.pb` names a second model where the output belongs."""
    if output.lower().endswith(".npz") or not os.path.isfile(output) or not os.path.getsize(output):
        return
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(output) as archive:
        if all(name.endswith(".npy") for name in archive.namelist()):
            return
    raise CommandError(f"{output} exists and is not an .npz file; name another file to write")


def _write(
    chosen: list[tuple[str, tfn.TensorProto]], report: Summary, is_stream: bool, file: IO[bytes]
) -> None:
    keys = _Keys()
    with zipfile.ZipFile(_Unseekable(file) if is_stream else file, "w") as archive:
        for name, tensor in chosen:
            try:
                arrays = plain_arrays(tensor)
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
    refuse_folder(output)
    descriptor = 1 if output == STANDARD_STREAM else descriptor_of(output)
    piped = descriptor == 1
    if piped and (sys.stdout.isatty() or arguments.json):
        raise CommandError("an .npz file cannot go to a terminal, or along with --json")
    with inputs.open_input(arguments.file) as source:
        if os.path.exists(output) and os.path.samestat(
            os.stat(output), os.stat(source.file.fileno())
        ):
            raise CommandError(f"{output} is the input; name another file to write")
        if descriptor is None:
            _require_replaceable(output)
        message, _ = source.load(arguments.type, mapped=True)
    chosen = list(_chosen(message, arguments.name or []))
    if not chosen:
        raise CommandError(f"{source.name}: this {message._info.name} holds no tensors")
    require_budget(tensor for _, tensor in chosen)
    report: Summary = {"tensors": [], "skipped": []}
    write = partial(_write, chosen, report, descriptor is not None)
    with progress(f"writing {output}", lambda: sum(map(len, report.values())) / len(chosen)):
        if output == STANDARD_STREAM:
            write(sys.stdout.buffer)
        else:
            replace_file(output, write)
    if arguments.json:
        print_json(report)
    elif not piped:
        print_lines(_describe(report, output))
    for skipped in report["skipped"]:
        complain(f"skipped {skipped['name']}: {skipped['reason']}")
    return 1 if report["skipped"] else 0
