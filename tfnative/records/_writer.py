"""Writing record files."""

from __future__ import annotations

import io
import os
import warnings
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from tfnative._core import Owner, abi, ffi, glue, lib
from tfnative._core.buffers import bytes_view
from tfnative._errors import EncodeError
from tfnative._io.drafts import blaming, draft_for
from tfnative._io.inflate import compression_for
from tfnative._io.paths import open_in_place
from tfnative._io.places import FsspecFile, Place, place_of
from tfnative._io.write import Writable
from tfnative._wire import varint
from tfnative._wire.codec import serialize
from tfnative.records._encoder import Column, encode
from tfnative.records._framing import Framing, checked_framing
from tfnative.records._from_arrow import arrow_column, is_arrow
from tfnative.records._from_numpy import numpy_column
from tfnative.records._from_tables import fields_of
from tfnative.records._output import RecordOutput

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

_BY_NAME = {"gzip": "gzip", "zlib": "zlib", "none": None, "": None, None: None}


class Serializable(Protocol):
    def SerializeToString(self) -> bytes: ...


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Record: TypeAlias = "BytesLike | Owner | Serializable"


def _crc(data: bytes) -> bytes:
    return lib.tfn_private_masked_crc(0, data, len(data)).to_bytes(4, "little")


def _delimited(records: bytes) -> bytes:
    """Turn records that are framed as TFRecord into a delimited stream."""
    stream = bytearray(records)
    size = lib.tfn_private_delimit_records(ffi.from_buffer(stream), len(stream))
    return bytes(memoryview(stream)[:size])


def bytes_of(record: Any) -> bytes:
    if isinstance(record, Owner):
        return serialize(record)
    if hasattr(record, "SerializeToString"):
        record = record.SerializeToString()
    try:
        view = bytes_view(record)
    except TypeError:
        raise TypeError(f"a record is bytes or a message, not {type(record).__name__}") from None
    if view.nbytes > abi.TFN_RECORD_MAX_SIZE:
        raise EncodeError(f"{view.nbytes} bytes are past the 2 GiB limit of a record")
    return record if type(record) is bytes else view.tobytes()


def _column(name: object, given: object, is_feature_list: bool) -> Column:
    if not isinstance(name, str):
        raise TypeError(f"a column's name is a str, not {name!r:.80}")
    try:
        if is_arrow(given):
            return arrow_column(given, is_feature_list)
        return numpy_column(given)
    except (TypeError, OverflowError, ValueError, RecursionError, NotImplementedError) as error:
        kind: type[Exception] = EncodeError
        if isinstance(error, TypeError | NotImplementedError | OverflowError):
            kind = OverflowError if isinstance(error, OverflowError) else TypeError
        raise kind(f"the column {name!r}: {error}") from None


def _columns(given: object) -> dict[str, Column]:
    if isinstance(given, Mapping):
        return {name: _column(name, column, False) for name, column in given.items()}
    if is_arrow(given):
        return {field[0]: _column(*field) for field in fields_of(given)}
    raise TypeError(f"expected a dict of columns or an Arrow table, not {type(given).__name__}")


def _compression(given: object, place: Place | None) -> str | None:
    name = given.lower() if isinstance(given, str) else given
    if name == "auto":
        return compression_for(place.path) if place and not place.compression else None
    if not isinstance(name, str | None) or name not in _BY_NAME:
        raise ValueError(f'compression is "auto", "gzip", "zlib" or None, not {given!r}')
    return _BY_NAME[name]


def _output_at(place: Place, compression: str | None) -> RecordOutput:
    if (draft := draft_for(place)) is None:
        return RecordOutput(open_in_place(place.path), True, compression)
    try:
        with blaming(place.name):
            draft.open()
        return RecordOutput(draft.file, True, compression, draft, place.name)
    except BaseException:
        draft.discard()
        raise


def _tell(notice: str, error: BaseException) -> None:
    """Add a notice to the error's traceback, and warn too, in case the error is caught."""
    vars(error).setdefault("__notes__", []).append(notice)
    with suppress(RuntimeWarning):  # a filter must not put it in the place of the error
        warnings.warn(notice, RuntimeWarning, stacklevel=3)


class Writer(glue.Closing):
    """Writes a TFRecord file to `path`: a path, a URL, or a binary file object, which stays open.

    The file appears at `close`, or at the first `flush`. If the `with` block raises before then,
    any old file stays, and the records so far go to `.NAME.partial` beside it.

    `compression` is "gzip", "zlib" or None. By default, a name that ends in .gz is written as gzip,
    and one in .zz or .zlib as zlib. With `framing="delimited"`, each record follows its varint
    length, and has no CRC.

    Threads may share a Writer. A record whose `write` returned is in the file after `close`, or
    else `close` raises.
    """

    _block_error: BaseException | None = None  # set as a `with` block ends

    def __init__(
        self,
        path: str | os.PathLike[str] | Writable | FsspecFile,
        *,
        compression: Literal["auto", "gzip", "zlib", "GZIP", "ZLIB", "NONE", ""] | None = "auto",
        framing: Framing = "tfrecord",
    ) -> None:
        self._is_delimited = checked_framing(framing) == "delimited"
        place = place_of(path, "a Writer", "w")
        chosen = _compression(compression, place)
        if place is not None:
            self._output = _output_at(place, chosen)
        elif hasattr(path, "write") and not isinstance(path, io.TextIOBase):
            self._output = RecordOutput(path, False, chosen)
        else:
            raise TypeError(f"expected a path or a binary file, not {type(path).__name__}")
        weakref.finalize(self, self._output.abandon)

    def write(self, record: Record) -> None:
        """Add one `record`: bytes, or a message of tfnative's or of Google's protobuf.

        The record is copied. One of 2 GiB or more raises EncodeError, and a closed Writer raises
        ValueError.
        """
        data = bytes_of(record)
        if self._is_delimited:
            self._output.write(varint.encode(len(data)) + data)
        else:
            length = len(data).to_bytes(8, "little")
            self._output.write(b"".join((length, _crc(length), data, _crc(data))))

    def write_batch(self, columns: Mapping[str, Any] | ArrowTable) -> None:
        """Add one Example for each row of `columns`: a dict, an Arrow table or a data frame.

        A column is an array, a RaggedArray, a list or an Arrow array. None or a null is a missing
        feature. With a feature list among the columns, the records are SequenceExamples.

        The rows are taken together or not at all. A column of a type that no Example holds raises
        TypeError, a value out of range OverflowError, and columns of unequal length EncodeError.
        """
        records = encode(_columns(columns))
        self._output.write(_delimited(records) if self._is_delimited else records)

    def flush(self) -> None:
        """Make the records so far visible to readers, in the place of any old file."""
        self._output.flush()

    def close(self) -> None:
        """Finish the file, and put it in the place of any old one.

        If that raises, as on a full disk, a later call tries again.
        """
        error = self._block_error
        if error is not None and self._output.is_hidden and (notice := self._output.set_aside()):
            _tell(notice, error)
        self._block_error = None  # its traceback refers to this Writer
        self._output.close()

    def _resume_closing(self) -> None:
        if not self._output.reported:
            self.close()

    def __enter__(self) -> Self:
        return self
