"""Records by index."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, Generic, SupportsIndex, overload

from tfnative._core import Owner
from tfnative.records._columns import Batch, Row
from tfnative.records._contents import features_or_class
from tfnative.records._damage import ignore
from tfnative.records._example_rows import ExampleRows
from tfnative.records._features import Features, Form
from tfnative.records._framing import framed_chunks, holds_events
from tfnative.records._index import Index, IndexedFile
from tfnative.records._look_ahead import look_ahead
from tfnative.records._message_rows import MessageRows
from tfnative.records._ragged import is_one_index, position_in, positions_in
from tfnative.records._source import Files, list_files

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from tfnative.records._ragged import Indices

    One = TypeVar("One", default=Row)
    Many = TypeVar("Many", default=Batch)
else:  # a TypeVar has no default before Python 3.13
    from typing import TypeVar

    One, Many = TypeVar("One"), TypeVar("Many")

M = TypeVar("M", bound=Owner | bytes)


def _require_type(paths: list[str], cls: type[Owner]) -> None:
    """Raise if a file's first records are plainly not of `cls`. Damage is left for its read."""
    for path in paths:
        with closing(framed_chunks([path], "tfrecord", ignore, cls)) as chunks:
            next(chunks, None)


class Dataset(Generic[One, Many]):
    """The records of plain files, by index: a map-style dataset for PyTorch.

    `path` and `features` are as for `batches`, but the files must be local and not compressed. For
    Examples, an integer gives one row, as a dict. A slice, or an array of integers, gives a batch
    as `batches` does, and is much faster for each record. With a message class or `bytes` in the
    place of `features`, or as `cls`, a row is one of those, and a batch is a list.

    A read raises RecordError if its record is damaged or its file has changed. A Dataset holds no
    file open, so it can be pickled, forked and shared by threads, and needs no closing.
    """

    _rows: ExampleRows | MessageRows

    @overload
    def __init__(
        self: Dataset[Row, Batch], path: Files, features: Mapping[str, Form] | None = None
    ) -> None: ...
    @overload
    def __init__(self: Dataset[M, list[M]], path: Files, features: type[M]) -> None: ...
    @overload
    def __init__(self: Dataset[M, list[M]], path: Files, *, cls: type[M]) -> None: ...
    def __init__(self, path: Files, features: Any = None, *, cls: Any = None) -> None:
        checked, cls = features_or_class(features, cls, "a Dataset", takes_bytes=True)
        files = list_files(path, events=holds_events(cls), local_for="a Dataset")
        paths = [file for file in files if isinstance(file, str)]
        if len(paths) < len(files):
            other = "batches()" if cls is None else "read()"
            raise TypeError(f"a Dataset opens its files by name; for a file object, use {other}")
        self._index = Index.of(paths)
        if cls is not None:
            if cls is not bytes:
                _require_type(paths, cls)
            self._rows = MessageRows(cls)
        elif checked is None:
            self._rows = ExampleRows(look_ahead(files, iter(()), ignore)[0], inferred=True)
        else:
            self._rows = ExampleRows(checked, inferred=False)

    # What a pickle holds is a stored format.
    def __getstate__(self) -> dict[str, Any]:
        own, rows = ("_index", "_rows"), self._rows
        state: dict[str, Any] = {
            "files": [tuple(file) for file in self._index.files],
            "splits": self._index.splits,
        }
        if isinstance(rows, MessageRows):
            state |= {"cls": rows.cls}
        else:
            state |= {"features": self.features, "inferred": rows.inferred}
        return state | {"subclass": {k: value for k, value in vars(self).items() if k not in own}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        files = [IndexedFile(*file) for file in state["files"]]
        self._index = Index(files, array("q", state["splits"]))
        if "cls" in state:
            self._rows = MessageRows(state["cls"])
        else:
            self._rows = ExampleRows(state["features"], inferred=state["inferred"])
        vars(self).update(state["subclass"])

    @property
    def features(self) -> Features:
        """The form of each column, as it was given or inferred, in a new dict.

        A Dataset of messages or of bytes has none, and raises AttributeError.
        """
        if isinstance(self._rows, MessageRows):
            raise AttributeError(f"a Dataset of {self._rows.cls.__name__} has no features")
        return dict(self._rows.features)

    def __repr__(self) -> str:
        return f"<Dataset: records={self._index.count}, files={len(self._index.files)}>"

    def __len__(self) -> int:
        return self._index.count

    def __iter__(self) -> Iterator[One]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: Indices) -> Many: ...
    @overload
    def __getitem__(self, index: SupportsIndex) -> One: ...
    def __getitem__(self, index: Any) -> Any:
        """Read the row at an integer, or the batch at a slice, an array of integers or a mask."""
        if type(index) is not int and not is_one_index(index):
            return self._rows.batch(self._index, positions_in(self._index.count, index))
        return self._rows.row(self._index, position_in(self._index.count, index))

    def __getitems__(self, indices: Indices) -> list[Any]:
        """The rows at several indices, which PyTorch's DataLoader asks for in one call."""
        if type(self).__getitem__ is not Dataset.__getitem__:  # a subclass may transform its rows
            return [self[index] for index in positions_in(len(self), indices).tolist()]
        return self._rows.rows(self._index, positions_in(self._index.count, indices))
