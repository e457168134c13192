"""libprotobuf's input streams, over buffers and Python files.

C++ never calls Python. It says how many bytes it needs, and these classes read the file.
"""

from __future__ import annotations

import io
import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from tfnative._core import abi, glue, lib, own
from tfnative._core.buffers import FROZEN, wire_source
from tfnative._core.getters import guard_getters
from tfnative._core.glue import coded_read, locked
from tfnative._core.uninterruptible import together
from tfnative._errors import DecodeError
from tfnative._io.read import Readable, checked_bytes, next_size
from tfnative._pointer.exporters import exporter_of
from tfnative._pointer.regions import flat, readable
from tfnative._wire.stream import MAX_SIZE, WireStream, checked_block_size, checked_count, has_bytes

if TYPE_CHECKING:
    from typing_extensions import Self

    from tfnative._pointer.regions import Memory

_STEP = 1 << 20


def _too_short(wanted: int, found: int) -> DecodeError:
    return DecodeError(f"the stream ends after {found} of the {wanted} bytes wanted")


@guard_getters
class ZeroCopyInputStream(WireStream):
    """The abstract base class of `ArrayInputStream` and `FileInputStream`."""

    __slots__ = ("_held", "_mode")

    _kind = "ZeroCopyInputStream"
    _held: Any  # exports the bytes that C++ holds, for the calls that give views of them
    _mode: int

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("ZeroCopyInputStream is abstract: use ArrayInputStream or FileInputStream")

    def _open(self, data: memoryview, mode: int) -> Self:
        self._lock, self._held, self._mode = glue.StreamLock(), exporter_of(data), mode
        return self

    def _free(self) -> None:
        super()._free()
        self._held = b""

    def _peek(self, wanted: int) -> memoryview:
        """At least `wanted` unread bytes, unless the stream ends."""
        return memoryview(self._held)[lib.tfn_private_input_used(self._handle) :]

    def _advance(self, count: int) -> None:
        lib.tfn_private_input_skip(self._handle, count)

    def _skip(self, count: int, advance: Callable[[int], object]) -> None:
        if (found := len(self._peek(count))) < count:
            raise _too_short(count, found)
        advance(count)

    def _read_message(self, size: int | None, parse: Callable[[memoryview, int], None]) -> None:
        """Give a C function the next `size` bytes, or all that are left, and pass over them."""
        with locked(self._lock):
            lib.tfn_private_input_require_idle(self._handle)
            wanted = MAX_SIZE + 1 if size is None else checked_count("size", size)
            data = self._peek(wanted)[:wanted]
            if size is not None and len(data) < wanted:
                raise _too_short(wanted, len(data))
            advance = partial(lib.tfn_private_input_skip, self._handle, len(data))
            together(partial(parse, data, self._mode), advance)

    def Next(self) -> memoryview | None:
        """Give a read-only view of the next block of bytes, and pass it. At the end, give None."""
        with locked(self._lock):
            ahead = self._peek(1).toreadonly()
            size = lib.tfn_private_input_next(self._handle)
            return ahead[:size] if size else None

    def BackUp(self, count: int) -> None:
        """Put back the last bytes of the block that `Next` has just given."""
        with locked(self._lock):
            lib.tfn_private_input_back_up(self._handle, count)

    def Skip(self, count: int) -> Literal[True]:
        """Pass over `count` bytes. It raises DecodeError if the stream ends first."""
        with locked(self._lock):
            lib.tfn_private_input_require_idle(self._handle)
            self._skip(checked_count("count", count), self._advance)
        return True

    def ByteCount(self) -> int:
        """Give the number of bytes that have been read or skipped."""
        return lib.tfn_private_input_position(self._handle)


class ArrayInputStream(ZeroCopyInputStream):
    """A stream over the first `size` bytes of a buffer, or over all of it.

    It aliases or copies the buffer just as `parse` does. A positive `block_size` is the most that
    `Next` gives at once.
    """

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
        checked_count("the size of a stream's buffer", len(view))
        return glue.array_input(cls, view, mode, checked_block_size(block_size, -1))._open(
            view, mode
        )


class FileInputStream(ZeroCopyInputStream):
    """A stream over a binary file. It reads up to a block ahead, and never closes the file."""

    __slots__ = ("_arrived", "_block_size", "_file")

    _arrived: list[Any]  # what the file has given, and C++ does not hold yet
    _block_size: int
    _file: Any

    def __new__(cls, file: Readable, block_size: int = -1) -> Self:
        if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a buffer or a binary file, not {type(file).__name__}")
        block_size = min(checked_block_size(block_size, 8192), _STEP)
        stream = own(cls, lib.tfn_private_fed_input, block_size)
        stream._file, stream._block_size, stream._arrived = file, block_size, []
        return stream._open(memoryview(b""), FROZEN)

    def _read(self, size: int) -> int:
        """Read and keep more bytes in one step, so that an interrupt loses none.

        Give their count.
        """
        file, arrived = self._file, self._arrived
        try:  # read1 does not wait for more than a pipe or socket has
            arrived.extend(map(getattr(file, "read1", file.read), [size]))
        except io.UnsupportedOperation:
            arrived.extend(map(file.read, [size]))
        try:
            arrived[-1] = checked_bytes(arrived[-1])
        except (TypeError, BlockingIOError):
            del arrived[-1]
            raise
        return len(arrived[-1])

    def _peek(self, wanted: int) -> memoryview:
        ahead, arrived = super()._peek(wanted), self._arrived
        if len(ahead) >= wanted:
            return ahead
        found = len(ahead) + sum(map(len, filter(None, arrived)))
        while found < wanted and (
            size := self._read(max(self._block_size, next_size(wanted, found)))
        ):
            found += size
        if found == len(ahead):
            arrived.clear()
            return ahead
        ahead = memoryview(b"".join(filter(None, [ahead, *arrived])))
        held = exporter_of(ahead)
        together(
            partial(glue.hold, self, held), partial(setattr, self, "_held", held), arrived.clear
        )
        return memoryview(held)

    def _skip(self, count: int, advance: Callable[[int], object]) -> None:
        for done in range(0, count, _STEP):  # without holding all of it in memory
            step = min(_STEP, count - done)
            if (found := len(self._peek(step))) < step:
                raise _too_short(count, done + found)
            super()._skip(step, advance)


@guard_getters
class CodedInputStream(WireStream):
    """Reads the wire format from a ZeroCopyInputStream, a buffer or a binary file.

    Where C++ fills an argument or returns false, this returns the value or raises DecodeError.
    """

    __slots__ = ("_input", "_owns_input")

    _kind = "CodedInputStream"
    _input: ZeroCopyInputStream
    _owns_input: bool

    def __new__(
        cls, source: ZeroCopyInputStream | Memory | Readable, size: int | None = None
    ) -> Self:
        given: Any = source
        raw: ZeroCopyInputStream
        if has_bytes(source) and not isinstance(source, WireStream):
            raw = ArrayInputStream(given, size)
        elif size is not None:
            raise TypeError("CodedInputStream() takes a size only with a buffer: use PushLimit()")
        else:
            raw = source if isinstance(source, ZeroCopyInputStream) else FileInputStream(given)
        with locked(raw._lock):
            stream = own(cls, lib.tfn_private_coded_input, raw._handle)
        stream._lock, stream._input, stream._owns_input = raw._lock, raw, raw is not source
        return stream

    def _free(self) -> None:
        super()._free()
        if self._owns_input:
            self._input._free()

    def _runs_short(self, needed: int) -> bool:
        """The glue calls this when C++ needs more bytes than it holds."""
        return len(self._input._peek(needed)) < needed

    def ReadTag(self) -> int:
        """Read the next tag, or give 0 at the limit or the end."""
        return coded_read(self, self._lock, abi.TFN_READ_TAG)

    def ExpectTag(self, expected: int) -> bool:
        """Say whether the next tag is `expected`, and pass over it if it is."""
        fits = 0 <= operator.index(expected) < 2**63
        return bool(coded_read(self, self._lock, abi.TFN_EXPECT_TAG, expected if fits else -1))

    def ExpectAtEnd(self) -> bool:
        """Say whether the stream is at the limit or the end."""
        return bool(coded_read(self, self._lock, abi.TFN_EXPECT_AT_END))

    def LastTagWas(self, expected: int) -> bool:
        """Say whether the last tag that was read was `expected`."""
        return bool(coded_read(self, self._lock, abi.TFN_LAST_TAG_WAS, expected))

    def ConsumedEntireMessage(self) -> bool:
        """Say whether the last message or tag that was read ended at the limit or the end."""
        return bool(coded_read(self, self._lock, abi.TFN_CONSUMED_ENTIRE_MESSAGE))

    def ReadVarint32(self) -> int:
        """Read a varint, and give its low 32 bits as an unsigned number."""
        return coded_read(self, self._lock, abi.TFN_READ_VARINT32)

    def ReadVarint64(self) -> int:
        """Read a varint as an unsigned 64-bit number."""
        return coded_read(self, self._lock, abi.TFN_READ_VARINT64) % 2**64

    def ReadVarintSizeAsInt(self) -> int:
        """Read a varint that is a size. It raises DecodeError for 2 GiB or more."""
        return coded_read(self, self._lock, abi.TFN_READ_SIZE)

    def ReadLittleEndian32(self) -> int:
        """Read four bytes as an unsigned little-endian number."""
        return coded_read(self, self._lock, abi.TFN_READ_LITTLE_ENDIAN32)

    def ReadLittleEndian64(self) -> int:
        """Read eight bytes as an unsigned little-endian number."""
        return coded_read(self, self._lock, abi.TFN_READ_LITTLE_ENDIAN64) % 2**64

    def ReadRaw(self, size: int) -> bytes:
        """Read `size` bytes, and give a copy of them."""
        size = checked_count("size", size)
        with locked(self._lock):
            coded_read(self, None, abi.TFN_REQUIRE_BYTES, size)
            copy = self._input._peek(0)[:size].tobytes()
            coded_read(self, None, abi.TFN_SKIP, size)
            return copy

    ReadString = ReadRaw

    def GetDirectBufferPointer(self) -> memoryview | None:
        """Give a view of some of the next bytes, or None at the limit or the end.

        It passes none.
        """
        with locked(self._lock):
            size = coded_read(self, None, abi.TFN_DIRECT_SIZE)
            return self._input._peek(0)[:size].toreadonly() if size else None

    def Skip(self, count: int) -> Literal[True]:
        """Pass over `count` bytes. It raises DecodeError if the limit or the end comes first."""
        count = checked_count("count", count)
        with locked(self._lock):
            coded_read(self, None, abi.TFN_REQUIRE_ROOM, count)
            self._input._skip(count, partial(coded_read, self, None, abi.TFN_SKIP))
        return True

    def PushLimit(self, byte_limit: int) -> int:
        """End the stream after this many more bytes, and return what `PopLimit` takes."""
        return coded_read(self, self._lock, abi.TFN_PUSH_LIMIT, byte_limit)

    def ReadLengthAndPushLimit(self) -> int:
        """Read a size and push it as the limit. Return what `PopLimit` takes."""
        return coded_read(self, self._lock, abi.TFN_READ_LENGTH_AND_PUSH_LIMIT)

    def PopLimit(self, limit: int) -> None:
        """Restore the earlier limit, given what `PushLimit` returned."""
        coded_read(self, self._lock, abi.TFN_POP_LIMIT, limit)

    def CheckEntireMessageConsumedAndPopLimit(self, limit: int) -> bool:
        """Pop the limit, and give what `ConsumedEntireMessage` would have given before that."""
        return bool(coded_read(self, self._lock, abi.TFN_POP_LIMIT, limit))

    def BytesUntilLimit(self) -> int:
        """Give the number of bytes before the limit, or -1 if no limit is pushed."""
        return coded_read(self, self._lock, abi.TFN_BYTES_UNTIL_LIMIT)

    def SetTotalBytesLimit(self, total_bytes_limit: int) -> None:
        """Refuse to read past this many bytes from the start of the stream."""
        coded_read(self, self._lock, abi.TFN_SET_TOTAL_BYTES_LIMIT, total_bytes_limit)

    def BytesUntilTotalBytesLimit(self) -> int:
        """Give the number of bytes before the total limit, or -1 if none is set."""
        return coded_read(self, self._lock, abi.TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT)

    def CurrentPosition(self) -> int:
        """Give the number of bytes that have been read or skipped."""
        return coded_read(self, self._lock, abi.TFN_CURRENT_POSITION)

    def SetRecursionLimit(self, limit: int) -> None:
        """Lower the depth that messages may have. No limit lifts it over 100."""
        coded_read(self, self._lock, abi.TFN_SET_RECURSION_LIMIT, limit)

    def RecursionBudget(self) -> int:
        """Give the number of levels that messages may still nest."""
        return coded_read(self, self._lock, abi.TFN_RECURSION_BUDGET)

    def IncrementRecursionDepth(self) -> Literal[True]:
        """Count one more level of nesting. It raises DecodeError past the recursion limit."""
        coded_read(self, self._lock, abi.TFN_INCREMENT_RECURSION_DEPTH)
        return True

    def DecrementRecursionDepth(self) -> None:
        """Count one level of nesting less."""
        coded_read(self, self._lock, abi.TFN_DECREMENT_RECURSION_DEPTH)
