"""Writing record files."""

from __future__ import annotations

import io
import os
import weakref
from typing import TYPE_CHECKING, Any, Literal, Protocol

from tfnative._core import Owner, abi, glue, lib
from tfnative._core.buffers import bytes_view
from tfnative._errors import EncodeError
from tfnative._io.paths import open_in_place
from tfnative._io.write import Writable
from tfnative._wire.codec import serialize
from tfnative.records._output import Output

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

_BY_NAME = {"gzip": "gzip", "zlib": "zlib", "none": None, "": None, None: None}
_BY_SUFFIX = {".gz": "gzip", ".gzip": "gzip", ".zz": "zlib", ".zlib": "zlib"}


class Serializable(Protocol):
    def SerializeToString(self) -> bytes: ...


def _crc(data: bytes) -> bytes:
    return lib.tfn_private_masked_crc(data, len(data), False).to_bytes(4, "little")


def _bytes_of(record: Any) -> bytes:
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


def _compression(given: object, path: object) -> str | None:
    name = given.lower() if isinstance(given, str) else given
    if name == "auto":
        suffix = os.path.splitext(path)[1] if isinstance(path, str | os.PathLike) else ""
        return _BY_SUFFIX.get(suffix.lower())
    if not isinstance(name, str | None) or name not in _BY_NAME:
        raise ValueError(f'compression is "auto", "gzip", "zlib" or None, not {given!r}')
    return _BY_NAME[name]


class Writer(glue.Closing):
    """Writes a TFRecord file, at a path or to a binary file object, which it leaves open.

    By default, a path that ends in .gz is written as gzip, and one in .zz or .zlib as zlib.
    Threads may share a Writer. A record whose `write` returned is in the file after `close`,
    or else `close` raises.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Writable,
        *,
        compression: Literal["auto", "gzip", "zlib", "GZIP", "ZLIB", "NONE", ""] | None = "auto",
    ) -> None:
        chosen = _compression(compression, path)
        if isinstance(path, str | os.PathLike):
            self._output = Output(open_in_place(path), True, chosen)
        elif hasattr(path, "write") and not isinstance(path, io.TextIOBase):
            self._output = Output(path, False, chosen)
        else:
            raise TypeError(f"expected a path or a binary file, not {type(path).__name__}")
        weakref.finalize(self, self._output.abandon)

    def write(self, record: BytesLike | Owner | Serializable) -> None:
        """Add one record: bytes, or a message of tfnative's or of Google's protobuf."""
        data = _bytes_of(record)
        length = len(data).to_bytes(8, "little")
        self._output.write(b"".join((length, _crc(length), data, _crc(data))))

    def flush(self) -> None:
        """Make the records so far visible to readers."""
        self._output.flush()

    def close(self) -> None:
        """Finish the file. If that raises, a later call tries again."""
        self._output.close()

    def _resume_closing(self) -> None:
        if not self._output.reported:
            self._output.close()

    def __enter__(self) -> Self:
        return self
