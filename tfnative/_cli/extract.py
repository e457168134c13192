"""Write the tensors of a message, a model or a checkpoint to an .npz or a .safetensors file.

A constant is named after its node, and any other tensor after its field path. In an .npz file, each
character that could make a name a path becomes an underscore.
"""

from __future__ import annotations

import argparse
import fnmatch
import os
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from tfnative._cli import inputs, items, npz, safetensors, weights
from tfnative._cli.inputs import STANDARD_STREAM, CommandError
from tfnative._cli.items import Item
from tfnative._cli.plain_arrays import require_budget
from tfnative._cli.progress import progress
from tfnative._cli.tensors import shape_text
from tfnative._cli.terminal import Summary, complain, counted, print_json, print_lines, table
from tfnative._cli.type_options import add_type_options
from tfnative._io.atomic import replace_file
from tfnative._io.paths import descriptor_of, refuse_folder
from tfnative.checkpoints import Checkpoint
from tfnative.checkpoints._reader import OBJECT_GRAPH

_SAFETENSORS = ".safetensors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument(
        "output",
        metavar="OUTPUT",
        help="an .npz or .safetensors file, or - for .npz on standard output",
    )
    parser.add_argument(
        "--name",
        action="append",
        metavar="PATTERN",
        help="only the tensors with this name, which may have * and ?; can be repeated",
    )
    add_type_options(parser)
    inputs.add_json_option(parser)


def _require_replaceable(output: str) -> None:
    """`extract *.pb` names a second model where the output belongs."""
    if (
        output.lower().endswith((".npz", _SAFETENSORS))
        or not os.path.isfile(output)
        or not os.path.getsize(output)
    ):
        return
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(output) as archive:
        if all(name.endswith(".npy") for name in archive.namelist()):
            return
    raise CommandError(f"{output} exists and is not an .npz file; name another file to write")


def _chosen(found: Iterable[Item], patterns: list[str]) -> Iterator[Item]:
    unused = set(patterns)
    for item in found:
        names = item.name, item.other_name
        matches = {
            p for p in patterns for n in names if fnmatch.fnmatchcase(n, p.replace("[", "[[]"))
        }
        unused -= matches
        if matches or not patterns:
            yield item
    if unused:
        raise CommandError(f"no tensor is named {min(unused)}")


def _items(arguments: argparse.Namespace, only_weights: bool) -> list[Item]:
    path, output = arguments.file, arguments.output
    if weights.is_checkpoint(path, beside_records=True):
        found, what = list(items.variables(Checkpoint(path))), f"{path}: this checkpoint"
    else:
        with inputs.open_input(path) as source:
            if os.path.exists(output) and os.path.samestat(
                os.stat(output), os.stat(source.file.fileno())
            ):
                raise CommandError(f"{output} is the input; name another file to write")
            message, _ = source.load(arguments.type, mapped=True)
        variables = weights.of_saved_model(path)
        found = list(items.variables(variables)) if variables else []
        # The object graph is there even if the model's weights are all constants.
        if not only_weights or all(item.name == OBJECT_GRAPH for item in found):
            found[:0] = items.constants(message)
        what = f"{source.name}: this {message._info.name}"
    if not (chosen := list(_chosen(found, arguments.name or []))):
        raise CommandError(f"{what} holds no tensors")
    require_budget(item.constant for item in chosen if item.constant)
    return chosen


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
    is_safetensors = output.lower().endswith(_SAFETENSORS)
    chosen = _items(arguments, only_weights=is_safetensors)
    if descriptor is None:
        _require_replaceable(output)
    report: Summary = {"tensors": [], "skipped": []}

    def write(file: IO[bytes]) -> None:
        (safetensors if is_safetensors else npz).write(chosen, report, descriptor is not None, file)
        if report["skipped"] and not report["tensors"]:
            first = report["skipped"][0]
            raise CommandError(f"no tensor can be decoded; {first['name']}: {first['reason']}")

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
