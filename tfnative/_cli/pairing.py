"""Which parts of two paths `diff` compares with which. A part that has no partner is named."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import tfnative as tfn
from tfnative._cli.inputs import Input, open_input
from tfnative._cli.progress import progress
from tfnative._cli.terminal import CommandError
from tfnative._files.classify import Content
from tfnative._files.model_diff import asset_differences, external_data, first_difference
from tfnative._files.weight_paths import STATE, all_weights_in
from tfnative._inspect.diff import differences
from tfnative._inspect.difference import ABSENT, Difference, not_compared
from tfnative._inspect.table_diff import rounded_columns, table_differences
from tfnative._io.changes import StableFile
from tfnative._io.parquet import ParquetTable
from tfnative._io.parquet_folders import is_partition
from tfnative._io.places import Place
from tfnative._io.record_folders import subfolders_of
from tfnative._io.saved_models import FINGERPRINT, GRAPH_NAMES, PARTS
from tfnative._schema.telling_apart import types_apart
from tfnative._text.options import Reading
from tfnative._text.sizes import counted

_ROWS = Content.RECORDS, Content.TABLE


def _only_on(side: Input, left: Input, path: str, text: str) -> Difference:
    return Difference(path, *((text, ABSENT) if side is left else (ABSENT, text)))


def _under(folder: str, found: Iterator[Difference]) -> Iterator[Difference]:
    return (one._replace(path=f"{folder}/{one.path}") for one in found)


def _rows_of(side: Input) -> set[Content]:
    return set(filter(side.found.files, _ROWS))


def _graphs_in(folder: str) -> list[str]:
    """Give a folder's graphs that are no part of a SavedModel, such as .meta files."""
    known = {*GRAPH_NAMES, FINGERPRINT, *PARTS}
    paths = (p for p in Place(folder).entries() if p.endswith((".meta", ".pb", ".pbtxt")))
    return [path for path in paths if os.path.basename(path) not in known and os.path.isfile(path)]


class Comparison:
    def __init__(self, cls: Any, **tolerance: float) -> None:
        self._cls, self._tolerance = cls, tolerance
        self._has_compared = False

    def _weights(self, left: str, right: str) -> Iterator[Difference]:
        self._has_compared = True
        first, second = map(tfn.checkpoints.load, (left, right))
        with progress("comparing the variables") as report:
            return iter(tfn.diff(first, second, progress=report, **self._tolerance))

    def _messages(self, left: Input, right: Input) -> Iterator[Difference]:
        self._has_compared = True
        first, second = left.load(self._cls)[0], right.load(self._cls)[0]
        if type(first) is not type(second):
            one, other = types_apart(first._type_id, second._type_id)
            raise CommandError(f"{left.name} is a {one}, but {right.name} is a {other}")
        with progress("comparing"):
            yield from differences(first, second, **self._tolerance)
            yield from external_data(first, second)
        holders = [side for side in (left, right) if side.found.files(Content.WEIGHTS)]
        if len(holders) == 2:
            yield from self._weights(left.found.weights_path(), right.found.weights_path())
        elif holders and left.found.is_folder and right.found.is_folder:
            yield _only_on(
                holders[0], left, "variables", counted(len(holders[0].weights()), "variable")
            )
        elif holders:
            bare = right if holders[0] is left else left
            yield not_compared("variables", f"{bare.name} has none beside it")
        yield from asset_differences(left.found.model, right.found.model)

    def _records(self, left: Any, right: Any, watched: Input) -> Iterator[Difference]:
        with progress("comparing", watched.fraction_read):
            yield from tfn.records.diff(left, right, self._cls, **self._tolerance)

    def _records_and_table(self, left: Input, right: Input) -> Iterator[Difference]:
        table, records = (left, right) if Content.TABLE in _rows_of(left) else (right, left)
        with tempfile.TemporaryFile() as copy:
            try:
                tfn.records.from_parquet(table.found.path, copy)
            except (TypeError, OverflowError) as error:  # a column that no Example holds
                raise CommandError(str(error)) from None
            copy.seek(0)
            others = records.record_files()
            a, b = ([copy], others) if table is left else (others, [copy])
            yield from self._records(a, b, records)
        yield from rounded_columns(ParquetTable([table.found.path]))

    def _rows(self, left: Input, right: Input) -> Iterator[Difference]:
        first, second = _rows_of(left), _rows_of(right)
        self._has_compared |= bool(first or second)
        if first and second and not first & second:
            yield from self._records_and_table(left, right)
            return
        for content in _ROWS:
            if content not in first & second:
                for side in left, right:
                    if files := side.found.files(content):
                        yield _only_on(
                            side, left, content.name.lower(), counted(len(files), "file")
                        )
            elif content is Content.RECORDS:
                yield from self._records(left.record_files(), right.record_files(), left)
            else:
                a, b = (ParquetTable([side.found.path]) for side in (left, right))
                yield from table_differences(a, b, **self._tolerance)

    def _newest(self, left: Input, right: Input) -> Iterator[Difference]:
        """Which of a folder's checkpoints its state file names."""
        try:
            a, b = (side.found.files(Content.WEIGHTS) for side in (left, right))
        except (FileNotFoundError, tfn.DecodeError) as error:
            self._has_compared = True
            yield not_compared("variables", getattr(error, "strerror", None) or str(error))
            return
        if len(a) == len(b) == 1 and os.path.basename(a[0]) != os.path.basename(b[0]):
            yield Difference(STATE, os.path.basename(a[0]), os.path.basename(b[0]), "the newest")

    def _by_name(
        self, sides: list[list[str]], what: str, compare: Callable[[str, str], Iterator[Difference]]
    ) -> Iterator[Difference]:
        first, second = ({os.path.basename(path): path for path in side} for side in sides)
        for name in sorted({*first, *second}):
            self._has_compared = True
            if name in first and name in second:
                yield from _under(name, compare(first[name], second[name]))
            else:
                yield Difference(
                    name, *(what if name in one else ABSENT for one in (first, second))
                )

    def _loose_messages(self, reading: Reading, left: str, right: str) -> Iterator[Difference]:
        if first_difference(StableFile(left), StableFile(right)) is None:
            return
        cls = tfn.MetaGraphDef if left.endswith(".meta") else None
        try:
            with open_input(left, reading) as first, open_input(right, reading) as second:
                yield from Comparison(cls, **self._tolerance).everything(first, second)
        except CommandError:
            yield not_compared("bytes", "they differ, and are not two messages of one known type")

    def _loose_files(self, left: Input, right: Input) -> Iterator[Difference]:
        """The weights and the graphs that lie directly in two folders."""
        folders = left.found.path, right.found.path
        weights = list(map(all_weights_in, folders))
        is_one_each = len(weights[0]) == len(weights[1]) == 1 and not left.found.model
        if not left.found.model:
            yield from (
                one for one in self._newest(left, right) if one.path != STATE or not is_one_each
            )
        if is_one_each:
            yield from self._weights(weights[0][0], weights[1][0])
        else:
            yield from self._by_name(weights, "weights", self._weights)
        compare = partial(self._loose_messages, left.reading)
        yield from self._by_name(list(map(_graphs_in, folders)), "a file", compare)

    def _subfolders(self, left: Input, right: Input, parents: set[str]) -> Iterator[Difference]:
        names = [subfolders_of(side.found.path, parents) for side in (left, right)]
        if left.found.model:
            names = [side.difference(PARTS) for side in names]
        elif all(side.found.files(Content.TABLE) for side in (left, right)):
            names = [{name for name in side if not is_partition(name)} for side in names]
        parents = parents | {os.path.realpath(side.found.path) for side in (left, right)}
        with tempfile.TemporaryDirectory() as nothing:
            for name in sorted({*names[0], *names[1]}):
                a, b = (
                    os.path.join(side.found.path, name, "") if name in held else nothing
                    for side, held in zip((left, right), names, strict=True)
                )
                with open_input(a, left.reading) as first, open_input(b, left.reading) as second:
                    yield from _under(name, self._folders(first, second, parents))

    def _folders(self, left: Input, right: Input, parents: set[str]) -> Iterator[Difference]:
        models = [side for side in (left, right) if side.found.model]
        if len(models) == 2:
            yield from self._messages(left, right)
            yield from self._loose_files(left, right)
            yield from self._subfolders(left, right, parents)
        elif models:
            self._has_compared = True
            yield _only_on(models[0], left, "saved_model", "a SavedModel")
        else:
            yield from self._rows(left, right)
            yield from self._loose_files(left, right)
            yield from self._subfolders(left, right, parents)

    def everything(self, left: Input, right: Input) -> Generator[Difference, None, None]:
        sides = left, right
        if all(side.found.is_folder and not side.found.model for side in sides):
            if left.found.is_bare != right.found.is_bare:
                (left if left.found.is_bare else right).found.first_of(*Content)  # raises
            yield from self._folders(left, right, set())
            if not self._has_compared:
                left.found.first_of(*Content)  # raises
        elif all(side.found.is_folder and side.found.model for side in sides):
            yield from self._folders(left, right, set())
        elif all(side.found.files(Content.MESSAGE) for side in sides):
            yield from self._messages(left, right)
        elif all(map(_rows_of, sides)):
            yield from self._rows(left, right)
        elif all(side.found.files(Content.WEIGHTS) for side in sides):
            yield from self._weights(left.found.weights_path(), right.found.weights_path())
        else:
            first, second = (side.found.first_of(*Content).value for side in sides)
            raise CommandError(f"{left.name} holds {first}, but {right.name} holds {second}")
