"""libprotobuf's output streams, over buffers and Python files.

Each write reaches its buffer or file before it returns, so a stream that is dropped loses nothing.
"""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Protocol

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._core.numbers import unsigned
from tfnative._errors import EncodeError, StalePointerError
from tfnative._pointer.regions import flat, readable, writable
from tfnative._wire.codec import serialize_into
from tfnative._wire.stream import (
    MAX_SIZE,
    Stream,
    Turn,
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


class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


class ZeroCopyOutputStream(Stream):
    """The base of ArrayOutputStream, StringOutputStream and FileOutputStream."""

    __slots__ = ()

    _kind = "ZeroCopyOutputStream"

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("ZeroCopyOutputStream is abstract: use ArrayOutputStream or another")

    # These three are called during a turn.

    def _put_bytes(self, data: memoryview) -> None:
        raise NotImplementedError

    def _put_message(self, message: Owner, flags: int) -> None:
        raise NotImplementedError

    def _put_number(self, coded: CodedOutputStream, value: int, width: int) -> None:
        raise NotImplementedError

    def _write_message(self, message: Owner) -> None:
        with self._turn:
            self._put_message(message, 0)

    def Next(self) -> memoryview | None:
        """A block to fill, which counts as written; or None if the stream is full."""
        raise NotImplementedError

    def BackUp(self, count: int) -> None:
        """Give back the unused end of the block that `Next` has just given, once it is filled."""
        raise NotImplementedError

    def ByteCount(self) -> int:
        raise NotImplementedError


class ArrayOutputStream(ZeroCopyOutputStream):
    """A stream into a writable buffer. A write that does not fit raises, and writes nothing."""

    __slots__ = ("_target",)

    _target: memoryview

    def __new__(cls, data: Memory, size: int | None = None, block_size: int = -1) -> Self:
        target = writable(data, size)[:MAX_SIZE]
        block_size = checked_block_size(block_size, -1)
        stream = own(
            cls, lib.tfn_private_array_output, ffi.from_buffer(target), len(target), block_size
        )
        stream._turn, stream._target = Turn(), target
        return stream

    def _free(self) -> None:
        super()._free()
        self._target = memoryview(b"")

    def _room(self) -> memoryview:
        """The unwritten bytes. Hold them while C++ writes: another thread may close the stream."""
        target = self._target
        return target[self.ByteCount() :]

    def _put_bytes(self, data: memoryview) -> None:
        room = self._room()
        lib.tfn_private_output_skip(self._handle, min(len(data), MAX_SIZE))
        room[: len(data)] = data

    def _put_message(self, message: Owner, flags: int) -> None:
        lib.tfn_private_output_skip(self._handle, serialize_into(message, self._room(), flags))

    def _put_number(self, coded: CodedOutputStream, value: int, width: int) -> None:
        room = self._room()
        lib.tfn_private_coded_write(coded._handle, value, width, coded._taken)
        del room

    def Next(self) -> memoryview | None:
        with self._turn:
            room = self._room()
            size = lib.tfn_private_output_next(self._handle)
            return room[:size] if size else None

    def BackUp(self, count: int) -> None:
        with self._turn:
            lib.tfn_private_output_back_up(self._handle, count)

    def ByteCount(self) -> int:
        return lib.tfn_private_output_position(self._handle)


class _GrowingStream(ZeroCopyOutputStream):
    """Numbers pass through a C++ string; bytes and messages go straight to the destination."""

    __slots__ = ("_block", "_block_size", "_written")

    _block: bytearray | None  # from Next(), and not yet sent
    _block_size: int
    _written: int

    @classmethod
    def _open(cls, block_size: int, written: int) -> Self:
        block_size = checked_block_size(block_size, 8192)
        stream = own(cls, lib.tfn_private_string_output)
        stream._turn, stream._block, stream._block_size = Turn(), None, block_size
        stream._written = written
        return stream

    def _send(self, data: memoryview) -> None:
        raise NotImplementedError

    def _send_all(self, parts: Iterable[bytes] = (), unused: int = 0) -> None:
        lib.tfn_private_output_position(self._handle)  # raises if the stream is closed
        block, self._block = self._block, None
        if block is not None:
            self._send(memoryview(block)[: len(block) - unused])
        for part in parts:
            self._send(memoryview(part))

    def _put_bytes(self, data: memoryview) -> None:
        self._send_all()
        self._send(data)

    def _put_message(self, message: Owner, flags: int) -> None:
        if lib.tfn_byte_size(message._handle) < _WORTH_CHUNKS:
            self._send_all([glue.serialize(message, flags)])
        else:
            lib.tfn_private_count_serialized(message._handle)
            self._send_all(glue.serialize_chunks(message, flags))

    def _put_number(self, coded: CodedOutputStream, value: int, width: int) -> None:
        size = lib.tfn_private_coded_write(coded._handle, value, width, coded._taken)
        self._send_all([ffi.unpack(coded._taken, size)])

    def _free(self) -> None:
        try:
            if self._block is not None and not self.isNull():
                with self._turn:
                    self._send_all()
        finally:
            super()._free()

    def __del__(self) -> None:
        if getattr(self, "_block", None) is not None:
            self._free()

    def Next(self) -> memoryview:
        with self._turn:
            self._send_all()
            self._block = bytearray(self._block_size)
            return memoryview(self._block)

    def BackUp(self, count: int) -> None:
        count = checked_count("count", count)
        with self._turn:
            lib.tfn_private_output_position(self._handle)
            if self._block is None:
                raise ValueError("BackUp() must directly follow Next()")
            if count > len(self._block):
                raise ValueError(f"cannot back up {count} bytes: Next() gave {len(self._block)}")
            self._send_all(unused=count)

    def ByteCount(self) -> int:
        lib.tfn_private_output_position(self._handle)
        return self._written + len(self._block or b"")


class StringOutputStream(_GrowingStream):
    """A stream that appends to a bytearray. As in C++, `ByteCount` includes what that held."""

    __slots__ = ("_target",)

    _target: bytearray

    def __new__(cls, target: bytearray) -> Self:
        if not isinstance(target, bytearray):
            raise TypeError(f"StringOutputStream() takes a bytearray, not {type(target).__name__}")
        stream = cls._open(-1, len(target))
        stream._target = target
        return stream

    def _send(self, data: memoryview) -> None:
        self._target += data
        self._written += len(data)


class FileOutputStream(_GrowingStream):
    """A stream into a binary file, which it never closes."""

    __slots__ = ("_file",)

    _file: Any

    def __new__(cls, file: Writable, block_size: int = -1) -> Self:
        if not hasattr(file, "write") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a buffer or a binary file, not {type(file).__name__}")
        stream = cls._open(block_size, 0)
        stream._file = file
        return stream

    def _send(self, data: memoryview) -> None:
        while data:
            count = self._file.write(data)
            if count is None and not isinstance(self._file, io.RawIOBase):
                count = len(data)  # many file-like objects return nothing
            if not count:
                raise BlockingIOError("the file takes no more bytes")
            if not 0 < count <= len(data):
                raise OSError(f"the file claims to have written {count} of {len(data)} bytes")
            self._written += count
            data = data[count:]

    def Flush(self) -> Literal[True]:
        """Write the block from `Next`, if there is one, and flush the file."""
        with self._turn:
            self._send_all()
            if hasattr(self._file, "flush"):
                self._file.flush()
        return True


class CodedOutputStream(Stream):
    """Writes the wire format to a ZeroCopyOutputStream, a writable buffer or a binary file."""

    __slots__ = ("_flags", "_had_error", "_output", "_owns_output", "_start", "_taken")

    _kind = "CodedOutputStream"
    _flags: int
    _had_error: bool
    _output: ZeroCopyOutputStream
    _owns_output: bool
    _start: int
    _taken: Any

    def __new__(cls, target: ZeroCopyOutputStream | Memory | Writable) -> Self:
        given: Any = target
        raw: ZeroCopyOutputStream
        if isinstance(target, ZeroCopyOutputStream):
            raw = target
        else:
            raw = ArrayOutputStream(given) if has_bytes(target) else FileOutputStream(given)
        with raw._turn:
            start = raw.ByteCount()
            stream = own(cls, lib.tfn_private_coded_output, raw._handle)
        stream._turn, stream._output, stream._owns_output = raw._turn, raw, raw is not target
        stream._start, stream._flags, stream._had_error = start, 0, False
        stream._taken = ffi.new("char[]", abi.TFN_MAX_VARINT_SIZE)
        return stream

    def _free(self) -> None:
        super()._free()
        if self._owns_output:
            self._output._free()

    def _require_open(self) -> None:
        if lib.tfn_ownership(self._handle) == abi.TFN_ENDED:
            raise StalePointerError("the stream is closed")

    def _write(self, put: Any, *arguments: object) -> None:
        with self._turn:
            self._require_open()
            try:
                put(*arguments)
            except (EncodeError, OSError):
                self._had_error = True
                raise

    def _write_message(self, message: Owner) -> None:
        self._write(self._output._put_message, message, self._flags)

    def WriteRaw(self, data: Memory, size: int | None = None) -> None:
        view = readable(data, size)
        self._write(
            self._output._put_bytes, flat(view) if view.c_contiguous else memoryview(view.tobytes())
        )

    def WriteString(self, data: Memory | str) -> None:
        """The bytes alone, without their length. A str is written as UTF-8."""
        self.WriteRaw(data.encode() if isinstance(data, str) else data)

    def WriteVarint32(self, value: int) -> None:
        self._write(self._output._put_number, self, unsigned(value, 32), _VARINT)

    WriteTag = WriteVarint32

    def WriteVarint32SignExtended(self, value: int) -> None:
        """A negative number takes ten bytes, as an int32 field's does."""
        self.WriteVarint64((unsigned(value, 32) ^ 2**31) - 2**31)

    def WriteVarint64(self, value: int) -> None:
        self._write(self._output._put_number, self, unsigned(value, 64), _VARINT)

    def WriteLittleEndian32(self, value: int) -> None:
        self._write(self._output._put_number, self, unsigned(value, 32), 4)

    def WriteLittleEndian64(self, value: int) -> None:
        self._write(self._output._put_number, self, unsigned(value, 64), 8)

    @staticmethod
    def VarintSize32(value: int) -> int:
        return lib.tfn_private_varint_size(unsigned(value, 32))

    @staticmethod
    def VarintSize64(value: int) -> int:
        return lib.tfn_private_varint_size(unsigned(value, 64))

    def SetSerializationDeterministic(self, value: bool) -> None:
        """Sort map entries by their keys in the messages that follow."""
        self._flags = abi.TFN_DETERMINISTIC if value else 0

    def IsSerializationDeterministic(self) -> bool:
        return bool(self._flags)

    def ByteCount(self) -> int:
        self._require_open()
        return self._output.ByteCount() - self._start

    def HadError(self) -> bool:
        """Whether a write has raised because there was no room or the file failed."""
        return self._had_error

    def Trim(self) -> None:
        """Do nothing more than check that the stream is open: it holds no bytes back."""
        self._require_open()
