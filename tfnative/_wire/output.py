"""libprotobuf's output streams, over buffers and Python files.

Each write reaches its buffer or file before it returns, so a stream that is dropped loses nothing.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._core.numbers import unsigned
from tfnative._core.steps import chained, together
from tfnative._errors import EncodeError, StalePointerError
from tfnative._io.write import Outbox, Writable
from tfnative._pointer.regions import flat, readable, writable
from tfnative._wire.codec import may_be_own_memory
from tfnative._wire.stream import (
    MAX_SIZE,
    Stream,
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


Parts = Sequence[bytes | memoryview]


def _parts_of(message: Owner, flags: int) -> Parts:
    if lib.tfn_byte_size(message._handle) < _WORTH_CHUNKS:
        return [glue.serialize(message, flags)]
    lib.tfn_private_count_serialized(message._handle)
    return [memoryview(part) for part in glue.serialize_chunks(message, flags)]


class ZeroCopyOutputStream(Stream):
    """The base of ArrayOutputStream, StringOutputStream and FileOutputStream."""

    __slots__ = ()

    _kind = "ZeroCopyOutputStream"

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("ZeroCopyOutputStream is abstract: use ArrayOutputStream or another")

    # These three are called during a turn. An interrupt leaves all of the bytes written, or none.

    def _put_bytes(self, parts: Parts) -> None:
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
        stream._turn, stream._target = glue.Turn(), target
        return stream

    def _free(self) -> None:
        super()._free()
        self._target = memoryview(b"")

    def _room(self) -> memoryview:
        """The unwritten bytes. Hold them while C++ writes: another thread may close the stream."""
        target = self._target
        return target[self.ByteCount() :]

    def _put_bytes(self, parts: Parts) -> None:
        room, start, writes = self._room(), 0, []
        for part in parts:
            writes.append(partial(room.__setitem__, slice(start, start := start + len(part)), part))
        lib.tfn_private_output_require_room(self._handle, start)
        together(*writes, partial(lib.tfn_private_output_skip, self._handle, start))

    def _put_message(self, message: Owner, flags: int) -> None:
        room = self._room()
        if may_be_own_memory(room):
            return self._put_bytes([glue.serialize(message, flags)])
        if flags:  # sorting a map takes memory, and so could fail with half of the bytes written
            return self._put_bytes(_parts_of(message, flags))
        write = partial(glue.serialize_into, message, flags, room)
        chained(write, partial(lib.tfn_private_output_skip, self._handle))

    def _put_number(self, coded: CodedOutputStream, value: int, width: int) -> None:
        room = self._room()
        lib.tfn_private_coded_write(coded._handle, value, width, coded._encoded)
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
    """C++ encodes the numbers, and all bytes go straight to the destination."""

    __slots__ = ("_block", "_block_size")

    _block: bytearray | None  # from Next(), and not yet sent
    _block_size: int

    @classmethod
    def _open(cls, block_size: int) -> Self:
        block_size = checked_block_size(block_size, 8192)
        stream = own(cls, lib.tfn_private_sent_output)
        stream._turn, stream._block, stream._block_size = glue.Turn(), None, block_size
        return stream

    def _send(self, parts: Parts) -> None:
        raise NotImplementedError

    def _sent(self) -> int:
        raise NotImplementedError

    def _send_all(self, parts: Parts = (), unused: int = 0) -> None:
        lib.tfn_private_output_position(self._handle)  # raises if the stream is closed
        if (block := self._block) is not None:
            before = self._sent()
            try:
                self._send([memoryview(block)[: len(block) - unused]])
                self._block = None
            except BaseException:
                if self._sent() != before:
                    self._block = None
                raise
        self._send(parts)

    def _put_bytes(self, parts: Parts) -> None:
        self._send_all(parts)

    def _put_message(self, message: Owner, flags: int) -> None:
        self._send_all(_parts_of(message, flags))

    def _put_number(self, coded: CodedOutputStream, value: int, width: int) -> None:
        size = lib.tfn_private_coded_write(coded._handle, value, width, coded._encoded)
        self._send_all([ffi.unpack(coded._encoded, size)])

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
        return self._sent() + len(self._block or b"")


class StringOutputStream(_GrowingStream):
    """A stream that appends to a bytearray. As in C++, `ByteCount` includes what that held."""

    __slots__ = ("_target", "_written")

    _target: bytearray
    _written: int

    def __new__(cls, target: bytearray) -> Self:
        if not isinstance(target, bytearray):
            raise TypeError(f"StringOutputStream() takes a bytearray, not {type(target).__name__}")
        stream = cls._open(-1)
        stream._target, stream._written = target, len(target)
        return stream

    def _send(self, parts: Parts) -> None:
        before, size = len(self._target), sum(map(len, parts))
        try:
            for part in parts:
                self._target += part
        except BaseException:
            del self._target[before:]
            raise
        self._written += size

    def _sent(self) -> int:
        return self._written


class FileOutputStream(_GrowingStream):
    """A stream into a binary file, which it never closes."""

    __slots__ = ("_outbox",)

    _outbox: Outbox

    def __new__(cls, file: Writable, block_size: int = -1) -> Self:
        if not hasattr(file, "write") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a buffer or a binary file, not {type(file).__name__}")
        stream = cls._open(block_size)
        stream._outbox = Outbox(file)
        return stream

    def _send(self, parts: Parts) -> None:
        self._outbox.send(parts)

    def _sent(self) -> int:
        return self._outbox.written

    def Flush(self) -> Literal[True]:
        """Write the block from `Next`, if there is one, and flush the file."""
        with self._turn:
            self._send_all()
            if hasattr(self._outbox.file, "flush"):
                self._outbox.file.flush()
        return True


class CodedOutputStream(Stream):
    """Writes the wire format to a ZeroCopyOutputStream, a writable buffer or a binary file."""

    __slots__ = ("_encoded", "_flags", "_had_error", "_output", "_owns_output", "_start")

    _kind = "CodedOutputStream"
    _flags: int
    _had_error: bool
    _output: ZeroCopyOutputStream
    _owns_output: bool
    _start: int
    _encoded: Any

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
        stream._encoded = ffi.new("char[]", abi.TFN_MAX_VARINT_SIZE)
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

    def _write_parts(self, parts: Parts) -> None:
        self._write(self._output._put_bytes, parts)

    def WriteRaw(self, data: Memory, size: int | None = None) -> None:
        view = readable(data, size)
        self._write_parts([flat(view) if view.c_contiguous else view.tobytes()])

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
        output = self._output
        return self._had_error or (isinstance(output, FileOutputStream) and output._outbox.failed)

    def Trim(self) -> None:
        """Do nothing more than check that the stream is open: it holds no bytes back."""
        self._require_open()
