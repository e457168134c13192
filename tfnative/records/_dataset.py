"""Examples by index."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from tfnative.records._columns import Batch, Row
from tfnative.records._damage import ignore
from tfnative.records._example_rows import ExampleRows
from tfnative.records._features import Features, Form, checked_features
from tfnative.records._index import Index, IndexedFile
from tfnative.records._look_ahead import look_ahead
from tfnative.records._ragged import is_one_index, position_in, positions_in
from tfnative.records._source import Files, list_files

if TYPE_CHECKING:
    from tfnative.records._ragged import Indices


class Dataset:
    """The Examples of plain record files, by index: a map-style dataset for PyTorch.

    An integer gives one row. A slice, or an array of integers, gives a batch as `batches` does, and
    is much faster for each record. `path` and `features` are as for `batches`. A Dataset holds no
    file open, so it can be pickled, forked and shared by threads, and needs no closing.
    """

    def __init__(self, path: Files, features: Mapping[str, Form] | None = None) -> None:
        checked, files = checked_features(features), list_files(path, local_for="a Dataset")
        paths = [file for file in files if isinstance(file, str)]
        if len(paths) < len(files):
            raise TypeError("a Dataset opens its files by name; for a file object, use batches()")
        index = Index.of(paths)
        if checked is None:
            checked, _ = look_ahead(files, iter(()), ignore)
        self._start(index, checked, features is None)

    def _start(self, index: Index, features: Features, inferred: bool) -> None:
        self._index, self._rows = index, ExampleRows(features, inferred=inferred)

    # What a pickle holds is a stored format.
    def __getstate__(self) -> dict[str, Any]:
        own = ("_index", "_rows")
        return {
            "files": [tuple(file) for file in self._index.files],
            "splits": self._index.splits,
            "features": self.features,
            "inferred": self._rows.inferred,
            "subclass": {name: value for name, value in vars(self).items() if name not in own},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        index = Index([IndexedFile(*file) for file in state["files"]], array("q", state["splits"]))
        self._start(index, state["features"], state["inferred"])
        vars(self).update(state["subclass"])

    @property
    def features(self) -> Features:
        return dict(self._rows.features)

    def __repr__(self) -> str:
        return f"<Dataset: records={self._index.count}, files={len(self._index.files)}>"

    def __len__(self) -> int:
        return self._index.count

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: Indices) -> Batch: ...
    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...
    def __getitem__(self, index: Any) -> Row:
        if type(index) is not int and not is_one_index(index):
            return self._rows.batch(self._index, positions_in(self._index.count, index))
        return self._rows.row(self._index, position_in(self._index.count, index))

    def __getitems__(self, indices: Indices) -> list[Row]:
        """The rows at several indices, which PyTorch's DataLoader asks for in one call."""
        if type(self).__getitem__ is not Dataset.__getitem__:  # a subclass may transform its rows
            return [self[index] for index in positions_in(len(self), indices).tolist()]
        return self._rows.rows(self._index, positions_in(self._index.count, indices))
