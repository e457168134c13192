"""The library's builder, which turns wire bytes into Arrow's record batches."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tfnative._core import Owner, ffi, lib, own, type_id_of
from tfnative._core.describe_value import kind_of
from tfnative._errors import DecodeError, EncodeError
from tfnative._inspect.field_paths import FieldPath, paths_of
from tfnative._io.parquet import pyarrow
from tfnative._text.options import spelled

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Buffer as BytesLike


def _chosen_paths(type_id: int, columns: Iterable[str] | None) -> list[FieldPath]:
    if columns is None:
        return []
    if isinstance(columns, str | bytes) or not isinstance(columns, Iterable):
        raise TypeError(f"`columns` is a list of paths, not one {kind_of(columns)}")
    if isinstance(columns, set | frozenset):
        raise TypeError("`columns` gives their order, so it is a list and not a set")
    names = list(columns)
    if not names:
        raise ValueError("`columns` names no field; leave it out to get all of them")
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"a column's path is a str such as 'node.op', not {kind_of(name)}")
    return [*map(paths_of(type_id), names)]


class ArrowBuilder:
    """Gathers a row for each message. One thread uses it at a time."""

    def __init__(
        self, cls: type[Owner], columns: Iterable[str] | None = None, discard_unknown: bool = False
    ) -> None:
        self._pa = pyarrow()
        self._cls = cls  # a loaded type lasts as long as its class does
        type_id = type_id_of(cls, "to_arrow()")
        self._paths = paths = _chosen_paths(type_id, columns)
        steps = ffi.new("tfn_private_step[]", [step for path in paths for step in path.listed])
        lengths = ffi.new("int64_t[]", [len(path.listed) for path in paths])
        self._plan = type_id, steps, lengths, len(paths)  # it points into `_paths`
        self._native = own(Owner, lib.tfn_private_arrow_builder, *self._plan, bool(discard_unknown))
        address = lib.tfn_private_arrow_schema(self._native._handle)
        self.schema = self._pa.Schema._import_from_c(address)

    @property
    def rows(self) -> int:
        return lib.tfn_private_arrow_rows(self._native._handle)

    @property
    def nbytes(self) -> int:
        return lib.tfn_private_arrow_bytes(self._native._handle)

    def append(
        self, data: BytesLike, spans: NDArray[np.int64]
    ) -> tuple[int, DecodeError | EncodeError | None]:
        """Take messages by their int64 starts and sizes, up to the first that gives no row.

        This gives how many it took, and what is wrong with the next: a DecodeError if it is
        damaged, and an EncodeError if it is sound but a row cannot hold it.
        """
        before, numbers = self.rows, ffi.from_buffer("int64_t[]", spans)
        with ffi.from_buffer(data) as start:
            arguments = start, len(start), numbers, len(numbers) // 2
            try:
                lib.tfn_private_arrow_append(self._native._handle, *arguments)
            except (DecodeError, EncodeError) as error:
                reason, done = str(error), self.rows - before
                if isinstance(error, EncodeError) and self._fits_if_discarding(
                    start, numbers + 2 * done
                ):
                    reason += f"; use a newer schema, or drop it with {spelled('discard_unknown')}"
                return done, type(error)(reason)
        return len(numbers) // 2, None

    def _fits_if_discarding(self, data: Any, span: Any) -> bool:
        """Whether a message would give a row if its unknown fields were dropped."""
        trial = own(Owner, lib.tfn_private_arrow_builder, *self._plan, True)
        try:
            lib.tfn_private_arrow_append(trial._handle, data, len(data), span, 1)
        except (DecodeError, EncodeError):
            return False
        return True

    def finish(self) -> Any:
        """Give the rows so far as a `pyarrow.RecordBatch`, and start again with none."""
        address = lib.tfn_private_arrow_finish(self._native._handle)
        return self._pa.RecordBatch._import_from_c(address, self.schema)
