"""libprotobuf's output streams, over buffers and Python files.

Each write reaches its buffer or file before it returns, so a stream that is dropped loses nothing.
"""

from __future__ import annotations

import io
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._core.getters import guard_getters
from tfnative._core.glue import encode_number, locked, write_parts
from tfnative._core.numbers import unsigned
from tfnative._core.uninterruptible import chained, together
from tfnative._errors import EncodeError
from tfnative._io.write import Writable
from tfnative._pointer.exporters import exporter_of
from tfnative._pointer.regions import flat, readable_string, writable
from tfnative._wire.stream import (
    MAX_SIZE,
    WireStream,
    checked_block_size,
    checked_count,
    has_bytes,
)

if TYPE_CHECKING:
    from typing_extensions import Self

    from tfnative._pointer.regions import Memory

# A smaller message is quicker to write in one piece than in chunks that share its payloads.
_WORTH_CHUNKS = 64 << 10
_VARINT = 0

Parts = tuple[bytes | memoryview, ...]


@guard_getters
class ZeroCopyOutputStream(WireStream):
    """The abstract base of `ArrayOutputStream`, `StringOutputStream` and `FileOutputStream`.

    Each write reaches the buffer or the file before it returns.
    """

    __slots__ = ("_block", "_failed", "_target")

    _kind = "ZeroCopyOutputStream"
    _target: Any
    _block: bytearray | None  # from Next(), and not yet sent
    _failed: list[bool] | None  # for a file: whether it has raised

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("ZeroCopyOutputStream is abstract: use ArrayOutputStream or another")

    def _open(self, target: object, failed: list[bool] | None = None) -> Self:
        self._lock = glue.StreamLock()
        self._target, self._block, self._failed = target, None, failed
        return self

    # These three run under the lock. An interrupt leaves all of the bytes written, or none.
    # `writer` is this stream, or a coded one over it.

    def _send_block(self, unused: int = 0) -> None:
        before = lib.tfn_private_output_count(self._handle)
        if (block := self._block) is None:
            return
        filled = (memoryview(block)[: len(block) - unused],)
        send = partial(write_parts, self, self._target, filled, self._failed)
        try:
            together(send, partial(setattr, self, "_block", None))
        except BaseException:
            if lib.tfn_private_output_count(self._handle) != before:
                self._block = None
            raise

    def _put(self, writer: WireStream, parts: Parts) -> None:
        if self._block is not None:
            self._send_block()
        write_parts(writer, self._target, parts, self._failed)

    def _put_message(self, writer: WireStream, message: Owner, flags: int) -> None:
        if (data := glue.serialize(message, flags, _WORTH_CHUNKS)) is not None:
            return self._put(writer, (data,))
        lib.tfn_private_count_payloads(message._handle, 1, MAX_SIZE)
        self._put(writer, tuple(map(memoryview, glue.serialize_chunks(message, flags, 0))))

    def _write_message(self, message: Owner) -> None:
        with locked(self._lock):
            self._put_message(self, message, 0)

    def Next(self) -> memoryview | None:
        """Give a block to fill, which counts as written, or None if the stream is full."""
        raise NotImplementedError

    def BackUp(self, count: int) -> None:
        """Give back the unused end of the block that `Next` has just given, once it is filled."""
        raise NotImplementedError

    def ByteCount(self) -> int:
        """Give the number of bytes that have been written."""
        return lib.tfn_private_output_count(self._handle) + len(self._block or b"")


@guard_getters
class ArrayOutputStream(ZeroCopyOutputStream):
    """A stream into the first `size` bytes of a writable buffer, or into all of it.

    A write that does not fit raises EncodeError, and writes nothing. A positive `block_size` is the
    most that `Next` gives at once.
    """

    __slots__ = ()

    def __new__(cls, data: Memory, size: int | None = None, block_size: int = -1) -> Self:
        target = writable(data, size)[:MAX_SIZE]
        block_size = checked_block_size(block_size, -1)
        stream = own(
            cls, lib.tfn_private_array_output, ffi.from_buffer(target), len(target), block_size
        )
        return stream._open(exporter_of(target))

    def _free(self) -> None:
        super()._free()
        self._target = memoryview(b"")

    def _room(self) -> memoryview:
        """The unwritten bytes. Hold them while C++ writes: another thread may close the stream."""
        return memoryview(self._target)[self.ByteCount() :]

    def _put_message(self, writer: WireStream, message: Owner, flags: int) -> None:
        room = self._room()
        lib.tfn_private_output_count(writer._handle)  # raises if it is closed
        write = partial(glue.serialize_into, message, flags, 0, room)
        chained(write, partial(lib.tfn_private_output_claim, writer._handle))

    def Next(self) -> memoryview | None:
        with locked(self._lock):
            room = self._room()
            size = lib.tfn_private_output_next(self._handle)
            return room[:size] if size else None

    def BackUp(self, count: int) -> None:
        with locked(self._lock):
            lib.tfn_private_output_back_up(self._handle, count)


@guard_getters
class _GrowingStream(ZeroCopyOutputStream):
    __slots__ = ("_block_size",)

    _block_size: int

    @classmethod
    def _at(cls, position: int, block_size: int) -> Self:
        block_size = checked_block_size(block_size, 8192)
        stream = own(cls, lib.tfn_private_sent_output, position)
        stream._block_size = block_size
        return stream

    def _free(self) -> None:
        try:
            if self._block is not None and not self.isNull():
                with locked(self._lock):
                    self._send_block()
        finally:
            super()._free()

    def __del__(self) -> None:
        if getattr(self, "_block", None) is not None:
            self._free()

    def Next(self) -> memoryview:
        with locked(self._lock):
            self._send_block()
            self._block = bytearray(self._block_size)
            return memoryview(self._block)

    def BackUp(self, count: int) -> None:
        count = checked_count("count", count)
        with locked(self._lock):
            lib.tfn_private_output_count(self._handle)  # raises if it is closed
            if self._block is None:
                raise ValueError("BackUp() must directly follow Next()")
            if count > len(self._block):
                raise ValueError(f"cannot back up {count} bytes: Next() gave {len(self._block)}")
            self._send_block(unused=count)


class StringOutputStream(_GrowingStream):
    """A stream that appends to a bytearray. As in C++, `ByteCount` includes what that held."""

    __slots__ = ()

    def __new__(cls, target: bytearray) -> Self:
        if not isinstance(target, bytearray):
            raise TypeError(f"StringOutputStream() takes a bytearray, not {type(target).__name__}")
        return cls._at(len(target), -1)._open(target)


class FileOutputStream(_GrowingStream):
    """A stream into a binary file, which it never closes."""

    __slots__ = ()

    def __new__(cls, file: Writable, block_size: int = -1) -> Self:
        if not hasattr(file, "write") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a buffer or a binary file, not {type(file).__name__}")
        return cls._at(0, block_size)._open(file, [False])

    def Flush(self) -> Literal[True]:
        """Write the block from `Next`, if there is one, and flush the file."""
        with locked(self._lock):
            self._send_block()
            if hasattr(self._target, "flush"):
                self._target.flush()
        return True


@guard_getters
class CodedOutputStream(WireStream):
    """Writes the wire format to a ZeroCopyOutputStream, a writable buffer or a binary file.

    A write that does not fit raises EncodeError. A negative number is written as its two's
    complement.
    """

    __slots__ = ("_flags", "_had_error", "_output", "_owns_output")

    _kind = "CodedOutputStream"
    _flags: int
    _had_error: bool
    _output: ZeroCopyOutputStream
    _owns_output: bool

    def __new__(cls, target: ZeroCopyOutputStream | Memory | Writable) -> Self:
        given: Any = target
        raw: ZeroCopyOutputStream
        if isinstance(target, ZeroCopyOutputStream):
            raw = target
        else:
            raw = ArrayOutputStream(given) if has_bytes(target) else FileOutputStream(given)
        with locked(raw._lock):
            raw._send_block()
            stream = own(cls, lib.tfn_private_coded_output, raw._handle)
        stream._lock, stream._output, stream._owns_output = raw._lock, raw, raw is not target
        stream._flags, stream._had_error = 0, False
        return stream

    def _free(self) -> None:
        super()._free()
        if self._owns_output:
            self._output._free()

    def _write(self, what: Parts | Owner) -> None:
        with locked(self._lock):
            try:
                if isinstance(what, tuple):
                    self._output._put(self, what)
                else:
                    self._output._put_message(self, what, self._flags)
            except (EncodeError, OSError):
                self._had_error = True
                raise

    _write_message = _write

    def WriteRaw(self, data: Memory | str, size: int | None = None) -> None:
        """Write the first `size` bytes of `data`, or all of them, with no length before them."""
        view = readable_string(data, size)
        self._write((flat(view) if view.c_contiguous else view.tobytes(),))

    def WriteString(self, data: Memory | str) -> None:
        """Write the bytes alone, with no length before them. A str is written as UTF-8."""
        self.WriteRaw(data)

    def WriteVarint32(self, value: int) -> None:
        """Write a 32-bit number, such as a tag or a size, as a varint."""
        self._write((encode_number(unsigned(value, 32), _VARINT),))

    WriteTag = WriteVarint32

    def WriteVarint32SignExtended(self, value: int) -> None:
        """Write a varint as an int32 field has it, so that a negative number takes ten bytes."""
        self.WriteVarint64((unsigned(value, 32) ^ 2**31) - 2**31)

    def WriteVarint64(self, value: int) -> None:
        """Write a 64-bit number as a varint."""
        self._write((encode_number(unsigned(value, 64), _VARINT),))

    def WriteLittleEndian32(self, value: int) -> None:
        """Write a number as four little-endian bytes."""
        self._write((encode_number(unsigned(value, 32), 4),))

    def WriteLittleEndian64(self, value: int) -> None:
        """Write a number as eight little-endian bytes."""
        self._write((encode_number(unsigned(value, 64), 8),))

    @staticmethod
    def VarintSize32(value: int) -> int:
        """Give the number of bytes that `WriteVarint32` would write."""
        return lib.tfn_private_varint_size(unsigned(value, 32))

    @staticmethod
    def VarintSize64(value: int) -> int:
        """Give the number of bytes that `WriteVarint64` would write."""
        return lib.tfn_private_varint_size(unsigned(value, 64))

    def SetSerializationDeterministic(self, value: bool) -> None:
        """Sort map entries by their keys in the messages that follow."""
        self._flags = abi.TFN_DETERMINISTIC if value else 0

    def IsSerializationDeterministic(self) -> bool:
        """Say whether map entries are sorted by their keys."""
        return bool(self._flags)

    def ByteCount(self) -> int:
        """Give the number of bytes that have been written through this stream."""
        return lib.tfn_private_output_count(self._handle) + len(self._output._block or b"")

    def HadError(self) -> bool:
        """Say whether a write has raised because there was no room or the file failed."""
        return self._had_error or any(self._output._failed or ())

    def Trim(self) -> None:
        """Check that the stream is open. Unlike C++'s, it holds no bytes back."""
        self.ByteCount()
