"""libprotobuf's input streams, over buffers and Python files.

A call first looks at the bytes that it needs, reading the file if it must, and only then moves the
C++ stream. So C++ never calls Python, and a read that fails leaves the stream where it was.
"""

from __future__ import annotations

import io
import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._core.buffers import FROZEN, wire_source
from tfnative._errors import DecodeError
from tfnative._pointer.regions import flat, readable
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

T = TypeVar("T")
# Parses bytes, which may be held in the given mode.
Consumer = Callable[[memoryview, int], T]

_NOTHING = memoryview(b"")
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\x00-\x7f]")
_MAX_DEPTH = 100
_STEP = 1 << 20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


def _too_short(wanted: int, found: int) -> DecodeError:
    return DecodeError(f"the stream ends after {found} of the {wanted} bytes wanted")


class ZeroCopyInputStream(Stream):
    """The base of ArrayInputStream and FileInputStream."""

    __slots__ = ("_bytes_held", "_held_from", "_mode")

    _kind = "ZeroCopyInputStream"
    _bytes_held: memoryview
    _held_from: int
    _mode: int

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("ZeroCopyInputStream is abstract: use ArrayInputStream or FileInputStream")

    @classmethod
    def _open(cls, stream: Self, data: memoryview, mode: int) -> Self:
        stream._turn, stream._bytes_held, stream._held_from, stream._mode = Turn(), data, 0, mode
        return stream

    def _free(self) -> None:
        super()._free()
        self._bytes_held = _NOTHING

    def _peek(self, wanted: int) -> memoryview:
        """At least `wanted` unread bytes, unless the stream ends. Hold them while C++ reads."""
        held = self._bytes_held  # before the call that raises if the stream is closed
        return held[lib.tfn_private_input_position(self._handle) - self._held_from :]

    def _skip(self, count: int, advance: Callable[[int], object]) -> None:
        if (found := len(ahead := self._peek(count))) < count:
            raise _too_short(count, found)
        advance(count)
        del ahead

    def _read_message(self, size: int | None, consume: Consumer[T]) -> T:
        """Hand over the next `size` bytes, or all that are left, and then pass over them."""
        with self._turn:
            lib.tfn_private_input_require_idle(self._handle)
            wanted = MAX_SIZE + 1 if size is None else checked_count("size", size)
            data = self._peek(wanted)[:wanted]
            if size is not None and len(data) < wanted:
                raise _too_short(wanted, len(data))
            result = consume(data, self._mode)
            lib.tfn_private_input_skip(self._handle, len(data))
            return result

    def Next(self) -> memoryview | None:
        """The next block of bytes, without a copy; or None at the end."""
        with self._turn:
            ahead = self._peek(1)
            size = lib.tfn_private_input_next(self._handle)
            return ahead[:size].toreadonly() if size else None

    def BackUp(self, count: int) -> None:
        """Put back the last bytes of the block that `Next` has just given."""
        with self._turn:
            lib.tfn_private_input_back_up(self._handle, count)

    def Skip(self, count: int) -> Literal[True]:
        with self._turn:
            lib.tfn_private_input_require_idle(self._handle)
            count = checked_count("count", count)
            self._skip(count, lambda step: lib.tfn_private_input_skip(self._handle, step))
        return True

    def ByteCount(self) -> int:
        return lib.tfn_private_input_position(self._handle)


class ArrayInputStream(ZeroCopyInputStream):
    """A stream over a buffer, which it aliases or copies just as `parse` does."""

    __slots__ = ()

    def __new__(
        cls,
        data: Memory,
        size: int | None = None,
        block_size: int = -1,
        *,
        alias: bool | None = None,
    ) -> Self:
        source, mode = wire_source(readable(data, size), alias)
        view = flat(memoryview(source))
        length = checked_count("the size of a stream's buffer", len(view))
        block_size = checked_block_size(block_size, -1)
        stream = own(cls, lib.tfn_private_array_input, ffi.from_buffer(view), length, block_size)
        return cls._open(stream, view, mode)


class FileInputStream(ZeroCopyInputStream):
    """A stream over a binary file. It reads up to a block ahead, and never closes the file."""

    __slots__ = ("_block_size", "_file")

    _block_size: int
    _file: Any

    def __new__(cls, file: Readable, block_size: int = -1) -> Self:
        if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a buffer or a binary file, not {type(file).__name__}")
        block_size = checked_block_size(block_size, 8192)
        stream = cls._open(
            own(cls, lib.tfn_private_fed_input, min(block_size, _STEP)), _NOTHING, FROZEN
        )
        stream._file, stream._block_size = file, min(block_size, _STEP)
        return stream

    def _read(self, size: int) -> bytes:
        file = self._file
        try:  # read1 does not wait for more than a pipe or socket has
            data = getattr(file, "read1", file.read)(size)
        except io.UnsupportedOperation:
            data = file.read(size)
        if data is None:
            raise BlockingIOError("the file has no bytes ready")
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"the file must give bytes, not {type(data).__name__}")
        return bytes(data)

    def _peek(self, wanted: int) -> memoryview:
        ahead = ZeroCopyInputStream._peek(self, wanted)
        if len(ahead) >= wanted:
            return ahead
        parts: list[bytes | memoryview] = [ahead] if ahead else []
        found = len(ahead)
        try:
            # In steps, so that a false length allocates little more than the file holds.
            while found < wanted:
                size = max(self._block_size, min(wanted - found, max(_STEP, found)))
                if not (part := self._read(size)):
                    break
                parts.append(part)
                found += len(part)
        finally:  # what the file gave before it failed is kept
            if found > len(ahead):
                ahead = self._feed(b"".join(parts))
        return ahead

    def _feed(self, data: bytes) -> memoryview:
        self._bytes_held, self._held_from = held, start = memoryview(data), self.ByteCount()
        try:
            lib.tfn_private_input_feed(self._handle, ffi.from_buffer(data), len(data), start)
        except BaseException:  # an interrupt: C++ may still point at the old bytes
            self._free()
            raise
        return held

    def _skip(self, count: int, advance: Callable[[int], object]) -> None:
        for done in range(0, count, _STEP):  # without holding all of it in memory
            step = min(_STEP, count - done)
            if (found := len(self._peek(step))) < step:
                raise _too_short(count, done + found)
            super()._skip(step, advance)


class CodedInputStream(Stream):
    """Reads the wire format from a ZeroCopyInputStream, a buffer or a binary file.

    Where C++ fills an argument or returns false, this returns the value or raises DecodeError.
    """

    __slots__ = ("_input", "_limit", "_owns_input", "_total_limit", "_value")

    _kind = "CodedInputStream"
    _input: ZeroCopyInputStream
    _owns_input: bool
    _value: Any
    # Copies of the C++ stream's two limits, as positions. MAX_SIZE stands for none.
    _limit: int
    _total_limit: int

    def __new__(
        cls, source: ZeroCopyInputStream | Memory | Readable, size: int | None = None
    ) -> Self:
        given: Any = source
        raw: ZeroCopyInputStream
        if has_bytes(source) and not isinstance(source, Stream):
            raw = ArrayInputStream(given, size)
        elif size is not None:
            raise TypeError("CodedInputStream() takes a size only with a buffer: use PushLimit()")
        else:
            raw = source if isinstance(source, ZeroCopyInputStream) else FileInputStream(given)
        with raw._turn:
            ahead = raw._peek(0)
            stream = own(cls, lib.tfn_private_coded_input, raw._handle)
            del ahead
        stream._turn, stream._input, stream._owns_input = raw._turn, raw, raw is not source
        stream._value = ffi.new("int64_t*")
        stream._limit = stream._total_limit = MAX_SIZE
        return stream

    def _free(self) -> None:
        super()._free()
        if self._owns_input:
            self._input._free()

    def _call(self, method: int, argument: int = 0) -> int:
        lib.tfn_private_coded_read(self._handle, method, argument, self._value)
        return self._value[0]  # type: ignore[no-any-return]

    def _ask(self, method: int, argument: int = 0) -> int:
        with self._turn:
            return self._call(method, operator.index(argument))

    def _peek(self, wanted: int) -> memoryview:
        """The next `wanted` bytes, or fewer at the pushed limit or, with none, at the end."""
        position = self._call(abi.TFN_CURRENT_POSITION)
        limited, room = self._limit != MAX_SIZE, self._total_limit - position
        if limited and wanted > self._limit - position:
            wanted = self._limit - position
        if wanted > room:
            wanted = room + 1
        data = self._input._peek(wanted)[:wanted]
        if len(data) > room:
            raise DecodeError(f"the stream goes past its total limit of {self._total_limit} bytes")
        if limited and len(data) < wanted:
            raise _too_short(self._limit - position, len(data))
        return data

    def _room(self) -> int:
        return min(self._limit, self._total_limit) - self._call(abi.TFN_CURRENT_POSITION)

    def _read_size(self) -> int:
        if (size := self._read(abi.TFN_READ_VARINT64, self._peek_varint())) > MAX_SIZE:
            raise DecodeError(f"a size of {size} bytes is past the 2 GiB limit")
        return size

    def _push_limit(self, size: int) -> int:
        outer = self._call(abi.TFN_PUSH_LIMIT, size)
        self._limit = self._call(abi.TFN_CURRENT_POSITION) + size
        return outer

    def _pop_limit(self, outer: int) -> None:
        self._call(abi.TFN_POP_LIMIT, outer)
        self._limit = operator.index(outer)

    def _require(self, count: int) -> memoryview:
        if len(data := self._peek(count)) < count:
            raise _too_short(count, len(data))
        return data

    def _peek_varint(self) -> memoryview:
        """Ask for a byte at a time, so as not to wait on a pipe for bytes that are not needed."""
        size = 1
        while not _VARINT.match(data := self._require(size)):
            if size == abi.TFN_MAX_VARINT_SIZE:
                raise DecodeError(f"a varint in the stream is longer than {size} bytes")
            size += 1
        return data

    def _read(self, method: int, held: memoryview) -> int:
        """`held` keeps the bytes alive, should another thread close the stream."""
        return self._call(method) % 2**64

    def _read_tag(self) -> int:
        ahead = self._peek(1)
        return self._read(abi.TFN_READ_TAG, self._peek_varint() if ahead else ahead)

    def _read_message(self, type_id: int, consume: Consumer[T]) -> T:
        """Hand over the bytes up to the limit, the end or an end tag, and then pass over them."""
        with self._turn:
            data = self._peek(MAX_SIZE + 1)
            try:
                result = self._consume(type_id, data, consume)
            except DecodeError:
                end = lib.tfn_private_find_end_tag(ffi.from_buffer(data), len(data))
                if end == len(data):
                    raise
                result = self._consume(type_id, data := data[:end], consume)
            self._call(abi.TFN_SKIP, len(data))
            self._call(abi.TFN_READ_TAG)  # for LastTagWas and ConsumedEntireMessage
            return result

    def _consume(self, type_id: int, data: memoryview, consume: Consumer[T]) -> T:
        if (budget := self._call(abi.TFN_RECURSION_BUDGET)) < _MAX_DEPTH:
            trial = glue.parse(Owner, type_id, None, data, FROZEN, 0)
            if (height := lib.tfn_private_height(trial._handle)) > budget:
                raise DecodeError(
                    f"the message nests {height} deep, and the recursion limit leaves {budget}"
                )
        return consume(data, self._input._mode)

    def ReadTag(self) -> int:
        """The next tag, or 0 at the limit or the end."""
        with self._turn:
            return self._read_tag()

    def ExpectTag(self, expected: int) -> bool:
        """Pass over the next tag if it is this one."""
        expected = operator.index(expected)
        with self._turn:
            data = self._peek_varint() if self._peek(1) else _NOTHING
            if not data or expected != sum((byte & 127) << 7 * i for i, byte in enumerate(data)):
                return False
            self._call(abi.TFN_SKIP, len(data))
            return True

    def ExpectAtEnd(self) -> bool:
        """Whether the stream is at the limit or the end."""
        with self._turn:
            return not self._peek(1) and self._read_tag() == 0

    def LastTagWas(self, expected: int) -> bool:
        return bool(self._ask(abi.TFN_LAST_TAG_WAS, expected))

    def ConsumedEntireMessage(self) -> bool:
        """Whether the last message or tag that was read ended at the limit or the end."""
        return bool(self._ask(abi.TFN_CONSUMED_ENTIRE_MESSAGE))

    def ReadVarint32(self) -> int:
        with self._turn:
            return self._read(abi.TFN_READ_VARINT32, self._peek_varint())

    def ReadVarint64(self) -> int:
        with self._turn:
            return self._read(abi.TFN_READ_VARINT64, self._peek_varint())

    def ReadVarintSizeAsInt(self) -> int:
        with self._turn:
            return self._read_size()

    def ReadLittleEndian32(self) -> int:
        with self._turn:
            return self._read(abi.TFN_READ_LITTLE_ENDIAN32, self._require(4))

    def ReadLittleEndian64(self) -> int:
        with self._turn:
            return self._read(abi.TFN_READ_LITTLE_ENDIAN64, self._require(8))

    def ReadRaw(self, size: int) -> bytes:
        with self._turn:
            data = self._require(checked_count("size", size))
            copy = data.tobytes()
            self._call(abi.TFN_SKIP, len(data))
            return copy

    ReadString = ReadRaw

    def GetDirectBufferPointer(self) -> memoryview | None:
        """Some of the next bytes, without passing over them; or None at the limit or the end."""
        with self._turn:
            if not self._peek(1):
                return None
            return self._peek(min(len(self._input._peek(1)), self._room())).toreadonly()

    def Skip(self, count: int) -> Literal[True]:
        count = checked_count("count", count)
        with self._turn:
            if count > (room := self._room()):
                raise DecodeError(f"cannot skip {count} bytes: the stream's limit leaves {room}")
            self._input._skip(count, lambda step: self._call(abi.TFN_SKIP, step))
        return True

    def PushLimit(self, byte_limit: int) -> int:
        """End the stream after this many more bytes, and return what `PopLimit` takes."""
        with self._turn:
            return self._push_limit(operator.index(byte_limit))

    def ReadLengthAndPushLimit(self) -> int:
        with self._turn:
            return self._push_limit(self._read_size())

    def PopLimit(self, limit: int) -> None:
        with self._turn:
            self._pop_limit(limit)

    def CheckEntireMessageConsumedAndPopLimit(self, limit: int) -> bool:
        with self._turn:
            consumed = self._call(abi.TFN_CONSUMED_ENTIRE_MESSAGE)
            self._pop_limit(limit)
            return bool(consumed)

    def BytesUntilLimit(self) -> int:
        """-1 if no limit is pushed."""
        return self._ask(abi.TFN_BYTES_UNTIL_LIMIT)

    def SetTotalBytesLimit(self, total_bytes_limit: int) -> None:
        limit = operator.index(total_bytes_limit)
        with self._turn:
            self._call(abi.TFN_SET_TOTAL_BYTES_LIMIT, limit)
            self._total_limit = max(limit, self._call(abi.TFN_CURRENT_POSITION))

    def BytesUntilTotalBytesLimit(self) -> int:
        """-1 if no total limit is set."""
        return self._ask(abi.TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT)

    def CurrentPosition(self) -> int:
        return self._ask(abi.TFN_CURRENT_POSITION)

    def SetRecursionLimit(self, limit: int) -> None:
        """Lower the depth that messages may have. No limit lifts it over 100."""
        self._ask(abi.TFN_SET_RECURSION_LIMIT, limit)

    def RecursionBudget(self) -> int:
        return self._ask(abi.TFN_RECURSION_BUDGET)

    def IncrementRecursionDepth(self) -> Literal[True]:
        self._ask(abi.TFN_INCREMENT_RECURSION_DEPTH)
        return True

    def DecrementRecursionDepth(self) -> None:
        self._ask(abi.TFN_DECREMENT_RECURSION_DEPTH)
