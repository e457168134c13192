"""The methods of every message that read or write the wire format, in a buffer or a stream."""

from __future__ import annotations

import operator
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, overload

from tfnative._core import abi, glue, lib
from tfnative._core.buffers import FROZEN, wire_source
from tfnative._core.getters import guard_getters
from tfnative._pointer import BytePointer, Constant, Pointer
from tfnative._pointer.byte_buffer import ByteBuffer
from tfnative._pointer.regions import readable, readable_string, refuse_str_as_output, writable
from tfnative._schema.info import TypeInfo
from tfnative._wire.codec import parse, serialize, write_into

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

    from tfnative._pointer.regions import Memory
    from tfnative._wire.input import CodedInputStream, ZeroCopyInputStream
    from tfnative._wire.output import CodedOutputStream, ZeroCopyOutputStream

_PARSE, _ALIASING = 1, 4
_PARSE_MESSAGE, _MERGE_MESSAGE = abi.TFN_PARSE_MESSAGE, abi.TFN_MERGE_MESSAGE


def _checked(stream: Any, kind: str) -> Any:
    # The check is by name, so that only a program that makes a stream imports the streams.
    if getattr(type(stream), "_kind", None) != kind:
        raise TypeError(f"expected a {kind}, not {type(stream).__name__}")
    return stream


def _string_source(data: Memory | str) -> tuple[BytesLike, int]:
    if isinstance(data, str):
        data = data.encode()
    return (data, FROZEN) if type(data) is bytes else wire_source(readable(data))


def _fill_string(output: object, data: bytes, *, append: bool) -> None:
    if isinstance(output, bytearray):
        output[len(output) if append else 0 :] = data
    elif isinstance(output, BytePointer):
        output._assign(data, append=append)
    else:
        refuse_str_as_output(output)
        raise TypeError(
            f"the output string must be a bytearray or a BytePointer, not {type(output).__name__}"
        )


@guard_getters
class WireMethods(Pointer):
    """The methods of `MessageLite` that parse and serialize."""

    __slots__ = ()

    _info: ClassVar[TypeInfo]
    _type_id: ClassVar[int]
    _handle_flags: ClassVar[int] = 0

    kMerge, kParse, kMergePartial, kParsePartial = map(Constant, range(4))
    kMergeWithAliasing, kParseWithAliasing = Constant(4), Constant(5)
    kMergePartialWithAliasing, kParsePartialWithAliasing = Constant(6), Constant(7)

    @classmethod
    def FromString(cls, data: Memory) -> Self:
        """Parse a new message from a buffer, as `tfn.parse(data, cls)` does."""
        return parse(data, cls)

    def ParseFromString(self, data: Memory | str) -> Literal[True]:
        """Replace the message's contents with those that `data` encodes.

        Big tensors point into immutable `bytes`, and any other buffer is copied once. Bad input
        raises DecodeError. Pointers to the old children go stale. It raises BufferError while a
        view pins any field beneath the message.
        """
        glue.parse_into(self, *_string_source(data))
        return True

    def ParseFromArray(self, data: Memory | str, size: int | None = None) -> Literal[True]:
        """Parse the first `size` bytes of `data`, or all of them, as `ParseFromString` does."""
        return WireMethods.ParseFromString(self, readable_string(data, size))

    def MergeFromString(self, data: Memory | str) -> Literal[True]:
        """Merge the message that `data` encodes, by the rules of `MergeFrom`.

        Bad input raises DecodeError.
        """
        glue.merge_bytes(self, *_string_source(data))
        return True

    def ByteSizeLong(self) -> int:
        """Give the number of bytes that the message takes when it is serialized."""
        return lib.tfn_byte_size(self._handle)

    def SerializeAsString(self) -> bytes:
        """Give the message's bytes. They are a copy, payloads included."""
        return glue.serialize(self, 0)

    @overload
    def SerializeToString(self, *, deterministic: bool = False) -> bytes: ...
    @overload
    def SerializeToString(
        self, output: bytearray | BytePointer, *, deterministic: bool = False
    ) -> Literal[True]: ...
    def SerializeToString(
        self, output: bytearray | BytePointer | None = None, *, deterministic: bool = False
    ) -> bytes | Literal[True]:
        """Give the message's bytes or, as in C++, put them in `output` and return True.

        The bytes replace what `output` held. `deterministic` sorts map entries by their keys.
        """
        data = serialize(self, deterministic=deterministic)
        if output is None:
            return data
        _fill_string(output, data, append=False)
        return True

    def AppendToString(self, output: bytearray | BytePointer) -> Literal[True]:
        """Append the message's bytes to `output`."""
        _fill_string(output, serialize(self), append=True)
        return True

    def SerializeToArray(self, data: Memory, size: int | None = None) -> Literal[True]:
        """Write the message's bytes at the start of a writable buffer.

        It raises EncodeError, and writes nothing, if they do not fit in the buffer or in `size`
        bytes.
        """
        write_into(writable(data, size), self)
        return True

    def GetCachedSize(self) -> int:
        """Give the size that the last `ByteSizeLong` or serialization found, even if it is old."""
        return lib.tfn_private_cached_size(self._handle)

    @overload
    def SerializeWithCachedSizesToArray(self, target: Pointer) -> BytePointer: ...
    @overload
    def SerializeWithCachedSizesToArray(self, target: ByteBuffer) -> ByteBuffer: ...  # type: ignore[overload-overlap]
    @overload
    def SerializeWithCachedSizesToArray(self, target: BytesLike) -> memoryview: ...
    def SerializeWithCachedSizesToArray(self, target: Memory) -> Pointer | ByteBuffer | memoryview:
        """Write the message's bytes at the start of `target`, and give the memory after them.

        It computes the sizes again, and raises EncodeError if the bytes do not fit.
        """
        room = writable(target)
        size = write_into(room, self)
        if isinstance(target, Pointer):
            return BytePointer(target).getPointer(size)
        return ByteBuffer(room[size:]) if isinstance(target, ByteBuffer) else room[size:]

    InternalSerializeWithCachedSizesToArray = SerializeWithCachedSizesToArray

    def _read_raw(self, read: Any, stream: ZeroCopyInputStream, size: int | None) -> Literal[True]:
        _checked(stream, "ZeroCopyInputStream")._read_message(size, partial(read, self))
        return True

    def ParseFrom(
        self, flags: int, source: Memory | str | ZeroCopyInputStream | CodedInputStream
    ) -> Literal[True]:
        """Parse or merge from a buffer or a stream, as C++'s `ParseFrom<flags>(source)` does.

        `flags` is one of the `kParse` and `kMerge` constants. For a buffer, those that end in
        `WithAliasing` mean `alias=True`, as in `tfn.parse`.
        """
        if not 0 <= operator.index(flags) <= WireMethods.kParsePartialWithAliasing:
            raise ValueError(f"{flags} is not one of the kParse and kMerge flags")
        read = glue.parse_into if flags & _PARSE else glue.merge_bytes
        given: Any = source
        kind = getattr(type(source), "_kind", None)
        if kind == "CodedInputStream":
            if flags & _PARSE:
                return WireMethods.ParseFromCodedStream(self, given)
            return WireMethods.MergeFromCodedStream(self, given)
        if kind == "ZeroCopyInputStream":
            return self._read_raw(read, given, None)
        read(self, *wire_source(readable_string(given), True if flags & _ALIASING else None))
        return True

    def ParseFromCodedStream(self, input: CodedInputStream) -> Literal[True]:
        """Replace the message's contents with those that are read from a coded stream.

        It reads up to the stream's limit or end or, as in C++, up to a zero or end-group tag. Bad
        input raises DecodeError.
        """
        glue.coded_read(input, _checked(input, "CodedInputStream")._lock, _PARSE_MESSAGE, self)
        return True

    def MergeFromCodedStream(self, input: CodedInputStream) -> Literal[True]:
        """Read as `ParseFromCodedStream` does, and merge the result into the message."""
        glue.coded_read(input, _checked(input, "CodedInputStream")._lock, _MERGE_MESSAGE, self)
        return True

    def ParseFromZeroCopyStream(self, input: ZeroCopyInputStream) -> Literal[True]:
        """Parse all the rest of a stream, as `ParseFromString` parses a buffer."""
        return self._read_raw(glue.parse_into, input, None)

    def ParseFromBoundedZeroCopyStream(
        self, input: ZeroCopyInputStream, size: int
    ) -> Literal[True]:
        """Parse the next `size` bytes of a stream. It raises DecodeError if there are fewer."""
        return self._read_raw(glue.parse_into, input, operator.index(size))

    def MergeFromBoundedZeroCopyStream(
        self, input: ZeroCopyInputStream, size: int
    ) -> Literal[True]:
        """Merge the next `size` bytes of a stream. It raises DecodeError if there are fewer."""
        return self._read_raw(glue.merge_bytes, input, operator.index(size))

    def SerializeToCodedStream(self, output: CodedOutputStream) -> Literal[True]:
        """Write the message's bytes to a coded stream, with no size before them."""
        _checked(output, "CodedOutputStream")._write_message(self)
        return True

    def SerializeToZeroCopyStream(self, output: ZeroCopyOutputStream) -> Literal[True]:
        """Write the message's bytes to a stream, with no size before them."""
        _checked(output, "ZeroCopyOutputStream")._write_message(self)
        return True

    def SerializeWithCachedSizes(self, output: CodedOutputStream) -> None:
        """Write as `SerializeToCodedStream` does. Unlike C++, it computes the sizes again."""
        WireMethods.SerializeToCodedStream(self, output)

    # A class with required fields replaces the `Partial` names with the methods of required.py.
    ByteSize = ByteSizeLong
    ParsePartialFromString = ParseFromString
    ParsePartialFromArray = ParseFromArray
    MergePartialFromString = MergeFromString
    SerializePartialAsString = SerializeAsString
    SerializePartialToString = SerializeToString
    AppendPartialToString = AppendToString
    SerializePartialToArray = SerializeToArray
    ParsePartialFromCodedStream = ParseFromCodedStream
    MergePartialFromCodedStream = MergeFromCodedStream
    ParsePartialFromZeroCopyStream = ParseFromZeroCopyStream
    ParsePartialFromBoundedZeroCopyStream = ParseFromBoundedZeroCopyStream
    MergePartialFromBoundedZeroCopyStream = MergeFromBoundedZeroCopyStream
    SerializePartialToCodedStream = SerializeToCodedStream
    SerializePartialToZeroCopyStream = SerializeToZeroCopyStream
