"""libprotobuf's input streams, over buffers and Python files.

C++ never calls Python. It says how many bytes it needs, and these classes read the file.
"""

from __future__ import annotations

import io
import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._core.buffers import FROZEN, wire_source
from tfnative._core.steps import together
from tfnative._errors import DecodeError
from tfnative._io.read import Readable, checked_bytes, next_size
from tfnative._pointer.regions import flat, readable
from tfnative._wire.stream import MAX_SIZE, Stream, checked_block_size, checked_count, has_bytes

if TYPE_CHECKING:
    from typing_extensions import Self

    from tfnative._pointer.regions import Memory

T = TypeVar("T")
# Parses bytes, which may be held in the given mode. One that changes a message is a C function.
Consumer = Callable[[memoryview, int], T]

_MAX_DEPTH = 100
_STEP = 1 << 20


class _Held:
    """The stream's bytes from offset `start` on. Keep this object while C++ has `native`."""

    __slots__ = ("arrived", "native", "start", "view")

    def __init__(self, view: memoryview, start: int = 0) -> None:
        self.view, self.start = view, start
        self.native = ffi.new("tfn_private_held*", (ffi.from_buffer(view), len(view), start))
        self.arrived: list[Any] = []  # what the file has given since


_NOTHING = _Held(memoryview(b""))


def _too_short(wanted: int, found: int) -> DecodeError:
    return DecodeError(f"the stream ends after {found} of the {wanted} bytes wanted")


class ZeroCopyInputStream(Stream):
    """The base of ArrayInputStream and FileInputStream."""

    __slots__ = ("_held", "_mode")

    _kind = "ZeroCopyInputStream"
    _held: _Held
    _mode: int

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("ZeroCopyInputStream is abstract: use ArrayInputStream or FileInputStream")

    def _open(self, data: memoryview, mode: int) -> Self:
        self._turn, self._held, self._mode = glue.Turn(), _Held(data), mode
        return self

    def _free(self) -> None:
        super()._free()
        self._held = _NOTHING

    def _peek(self, wanted: int) -> memoryview:
        """At least `wanted` unread bytes, unless the stream ends."""
        held = self._held  # before the call that raises if the stream is closed
        return held.view[lib.tfn_private_input_position(self._handle) - held.start :]

    def _advance(self, count: int) -> None:
        held = self._held
        lib.tfn_private_input_skip(self._handle, held.native, count)

    def _skip(self, count: int, advance: Callable[[int], object]) -> None:
        if (found := len(self._peek(count))) < count:
            raise _too_short(count, found)
        advance(count)

    def _read_message(self, size: int | None, consume: Consumer[T]) -> T:
        """Hand over the next `size` bytes, or all that are left, and then pass over them."""
        with self._turn:
            lib.tfn_private_input_require_idle(self._handle)
            wanted = MAX_SIZE + 1 if size is None else checked_count("size", size)
            data, held = self._peek(wanted)[:wanted], self._held
            if size is not None and len(data) < wanted:
                raise _too_short(wanted, len(data))
            advance = partial(lib.tfn_private_input_skip, self._handle, held.native, len(data))
            result: T = together(partial(consume, data, self._mode), advance)[0]
            return result

    def Next(self) -> memoryview | None:
        """The next block of bytes, without a copy; or None at the end."""
        with self._turn:
            ahead, held = self._peek(1).toreadonly(), self._held
            size = lib.tfn_private_input_next(self._handle, held.native)
            return ahead[:size] if size else None

    def BackUp(self, count: int) -> None:
        """Put back the last bytes of the block that `Next` has just given."""
        with self._turn:
            lib.tfn_private_input_back_up(self._handle, count)

    def Skip(self, count: int) -> Literal[True]:
        with self._turn:
            lib.tfn_private_input_require_idle(self._handle)
            self._skip(checked_count("count", count), self._advance)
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
        return stream._open(view, mode)


class FileInputStream(ZeroCopyInputStream):
    """A stream over a binary file. It reads up to a block ahead, and never closes the file."""

    __slots__ = ("_block_size", "_file")

    _block_size: int
    _file: Any

    def __new__(cls, file: Readable, block_size: int = -1) -> Self:
        if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a buffer or a binary file, not {type(file).__name__}")
        block_size = min(checked_block_size(block_size, 8192), _STEP)
        stream = own(cls, lib.tfn_private_fed_input, block_size)
        stream._file, stream._block_size = file, block_size
        return stream._open(_NOTHING.view, FROZEN)

    def _read(self, size: int, arrived: list[Any]) -> int:
        """The read and the keeping of its result are one step, so an interrupt loses no bytes."""
        file = self._file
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
        held, position = self._held, lib.tfn_private_input_position(self._handle)
        ahead = held.view[position - held.start :]
        if len(ahead) >= wanted:
            return ahead
        found = len(ahead) + sum(map(len, filter(None, held.arrived)))
        while found < wanted:
            if not (
                size := self._read(max(self._block_size, next_size(wanted, found)), held.arrived)
            ):
                break
            found += size
        if found == len(ahead):
            held.arrived.clear()
            return ahead
        self._held = _Held(memoryview(b"".join(filter(None, [ahead, *held.arrived]))), position)
        return ZeroCopyInputStream._peek(self, wanted)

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

    __slots__ = ("_input", "_owns_input", "_value")

    _kind = "CodedInputStream"
    _input: ZeroCopyInputStream
    _owns_input: bool
    _value: Any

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
        value = ffi.new("int64_t*")
        with raw._turn:
            held = raw._held
            stream = own(cls, lib.tfn_private_coded_input, raw._handle, held.native)
        stream._turn, stream._input, stream._owns_input = raw._turn, raw, raw is not source
        stream._value = value
        return stream

    def _free(self) -> None:
        super()._free()
        if self._owns_input:
            self._input._free()

    def _call(self, method: int, argument: int = 0) -> int:
        raw, value, at_end = self._input, self._value, False
        while True:
            held = raw._held
            needed = lib.tfn_private_coded_read(
                self._handle, held.native, at_end, method, argument, value
            )
            if not needed:
                return value[0]  # type: ignore[no-any-return]
            at_end = len(raw._peek(needed)) < needed

    def _ask(self, method: int, argument: int = 0) -> int:
        with self._turn:
            return self._call(method, operator.index(argument))

    def _read_message(self, type_id: int, consume: Consumer[T]) -> T:
        """Hand over the bytes up to the limit, the end or an end tag, and then pass over them."""
        with self._turn:
            size = self._call(abi.TFN_MESSAGE_SIZE)
            data = self._input._peek(0)[:size]
            try:
                return self._consume(type_id, data, consume)
            except DecodeError:
                end = lib.tfn_private_find_end_tag(ffi.from_buffer(data), size)
                if end == size:
                    raise
            return self._consume(type_id, data[:end], consume)

    def _consume(self, type_id: int, data: memoryview, consume: Consumer[T]) -> T:
        if (budget := self._call(abi.TFN_RECURSION_BUDGET)) < _MAX_DEPTH:
            trial = glue.parse(Owner, type_id, None, data, FROZEN, 0)
            if (height := lib.tfn_private_height(trial._handle)) > budget:
                raise DecodeError(
                    f"the message nests {height} deep, and the recursion limit leaves {budget}"
                )
        held = self._input._held
        ending = self._handle, held.native, True, abi.TFN_END_MESSAGE, len(data), self._value
        parse = partial(consume, data, self._input._mode)
        result: T = together(parse, partial(lib.tfn_private_coded_read, *ending))[0]
        return result

    def ReadTag(self) -> int:
        """The next tag, or 0 at the limit or the end."""
        return self._ask(abi.TFN_READ_TAG)

    def ExpectTag(self, expected: int) -> bool:
        """Pass over the next tag if it is this one."""
        fits = 0 <= operator.index(expected) < 2**63
        return bool(self._ask(abi.TFN_EXPECT_TAG, expected if fits else -1))

    def ExpectAtEnd(self) -> bool:
        """Whether the stream is at the limit or the end."""
        return bool(self._ask(abi.TFN_EXPECT_AT_END))

    def LastTagWas(self, expected: int) -> bool:
        return bool(self._ask(abi.TFN_LAST_TAG_WAS, expected))

    def ConsumedEntireMessage(self) -> bool:
        """Whether the last message or tag that was read ended at the limit or the end."""
        return bool(self._ask(abi.TFN_CONSUMED_ENTIRE_MESSAGE))

    def ReadVarint32(self) -> int:
        return self._ask(abi.TFN_READ_VARINT32)

    def ReadVarint64(self) -> int:
        return self._ask(abi.TFN_READ_VARINT64) % 2**64

    def ReadVarintSizeAsInt(self) -> int:
        return self._ask(abi.TFN_READ_SIZE)

    def ReadLittleEndian32(self) -> int:
        return self._ask(abi.TFN_READ_LITTLE_ENDIAN32)

    def ReadLittleEndian64(self) -> int:
        return self._ask(abi.TFN_READ_LITTLE_ENDIAN64) % 2**64

    def ReadRaw(self, size: int) -> bytes:
        size = checked_count("size", size)
        with self._turn:
            self._call(abi.TFN_REQUIRE_BYTES, size)
            copy = self._input._peek(0)[:size].tobytes()
            self._call(abi.TFN_SKIP, size)
            return copy

    ReadString = ReadRaw

    def GetDirectBufferPointer(self) -> memoryview | None:
        """Some of the next bytes, without passing over them; or None at the limit or the end."""
        with self._turn:
            size = self._call(abi.TFN_DIRECT_SIZE)
            return self._input._peek(0)[:size].toreadonly() if size else None

    def Skip(self, count: int) -> Literal[True]:
        count = checked_count("count", count)
        with self._turn:
            self._call(abi.TFN_REQUIRE_ROOM, count)
            self._input._skip(count, partial(self._call, abi.TFN_SKIP))
        return True

    def PushLimit(self, byte_limit: int) -> int:
        """End the stream after this many more bytes, and return what `PopLimit` takes."""
        return self._ask(abi.TFN_PUSH_LIMIT, byte_limit)

    def ReadLengthAndPushLimit(self) -> int:
        return self._ask(abi.TFN_READ_LENGTH_AND_PUSH_LIMIT)

    def PopLimit(self, limit: int) -> None:
        self._ask(abi.TFN_POP_LIMIT, limit)

    def CheckEntireMessageConsumedAndPopLimit(self, limit: int) -> bool:
        return bool(self._ask(abi.TFN_POP_LIMIT, limit))

    def BytesUntilLimit(self) -> int:
        """-1 if no limit is pushed."""
        return self._ask(abi.TFN_BYTES_UNTIL_LIMIT)

    def SetTotalBytesLimit(self, total_bytes_limit: int) -> None:
        self._ask(abi.TFN_SET_TOTAL_BYTES_LIMIT, total_bytes_limit)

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
