"""Writing record files."""

from __future__ import annotations

import os
import threading
import weakref
import zlib
from typing import TYPE_CHECKING, Any, Literal, Protocol

from tfnative._core import Owner, abi, lib
from tfnative._errors import EncodeError
from tfnative._io.inflate import WINDOW_BITS
from tfnative._wire.codec import serialize

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

_BY_SUFFIX = {".gz": "gzip", ".gzip": "gzip", ".zz": "zlib", ".zlib": "zlib"}


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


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
        view = memoryview(record)
    except TypeError:
        raise TypeError(f"a record is bytes or a message, not {type(record).__name__}") from None
    if view.nbytes > abi.TFN_RECORD_MAX_SIZE:
        raise EncodeError(f"{view.nbytes} bytes are past the 2 GiB limit of a record")
    return record if type(record) is bytes else view.tobytes()


class _Output:
    """Apart from Writer, so that it can finish the file when a Writer is dropped unclosed."""

    def __init__(self, file: Any, owned: bool, compression: str | None) -> None:
        self._file, self._owned = file, owned
        self._deflater = zlib.compressobj(wbits=WINDOW_BITS[compression]) if compression else None
        self._process = os.getpid()

    def _put(self, data: bytes) -> None:
        while data:
            written = self._file.write(data)  # an unbuffered file may take only a part
            data = data[written:] if isinstance(written, int) else b""

    def write(self, data: bytes) -> None:
        self._put(self._deflater.compress(data) if self._deflater else data)

    def flush(self, mode: int = zlib.Z_SYNC_FLUSH) -> None:
        if self._deflater:
            self._put(self._deflater.flush(mode))
        if hasattr(self._file, "flush"):
            self._file.flush()

    def close(self) -> None:
        try:
            self.flush(zlib.Z_FINISH)
        finally:
            if self._owned:
                self._file.close()

    def abandon(self) -> None:
        if self._process == os.getpid() and not getattr(self._file, "closed", False):
            self.close()


class Writer:
    """Writes a TFRecord file, at a path or to a binary file object, which it leaves open.

    By default, a path that ends in .gz is written as gzip, and one in .zz or .zlib as zlib.
    Threads may share a Writer.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Writable,
        *,
        compression: Literal["auto", "gzip", "zlib"] | None = "auto",
    ) -> None:
        if compression not in ("auto", "gzip", "zlib", None):
            raise ValueError(f'compression is "auto", "gzip", "zlib" or None, not {compression!r}')
        chosen: str | None = None if compression == "auto" else compression
        if isinstance(path, str | os.PathLike):
            if compression == "auto":
                chosen = _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
            self._output = _Output(open(path, "wb"), True, chosen)  # noqa: SIM115
        elif hasattr(path, "write"):
            self._output = _Output(path, False, chosen)
        else:
            raise TypeError(f"expected a path or a binary file, not {type(path).__name__}")
        self._lock = threading.Lock()
        self._finalizer = weakref.finalize(self, self._output.abandon)

    def _open_output(self) -> _Output:
        if not self._finalizer.alive:
            raise ValueError("the Writer is closed")
        return self._output

    def write(self, record: BytesLike | Owner | Serializable) -> None:
        """Add one record: bytes, or a message of tfnative's or of Google's protobuf."""
        data = _bytes_of(record)
        length = len(data).to_bytes(8, "little")
        framed = b"".join((length, _crc(length), data, _crc(data)))
        with self._lock:
            self._open_output().write(framed)

    def flush(self) -> None:
        """Make the records so far visible to readers."""
        with self._lock:
            self._open_output().flush()

    def close(self) -> None:
        with self._lock:
            if self._finalizer.detach():
                self._output.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
