"""The methods of every message that read or write a stream."""

from __future__ import annotations

import operator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from tfnative._core import glue
from tfnative._core.buffers import wire_source
from tfnative._pointer import Constant
from tfnative._pointer.regions import readable
from tfnative._wire.codec import WireMethods

if TYPE_CHECKING:
    from tfnative._pointer.regions import Memory
    from tfnative._wire.input import CodedInputStream, ZeroCopyInputStream
    from tfnative._wire.output import CodedOutputStream, ZeroCopyOutputStream

_PARSE, _ALIASING = 1, 4


def _checked(stream: Any, kind: str) -> Any:
    # By name, so that the streams are imported only by those who make one.
    if getattr(type(stream), "_kind", None) != kind:
        raise TypeError(f"expected a {kind}, not {type(stream).__name__}")
    return stream


class StreamMethods(WireMethods):
    """A read that raises leaves the message as it was, and the stream where it was."""

    __slots__ = ()

    kMerge, kParse, kMergePartial, kParsePartial = map(Constant, range(4))
    kMergeWithAliasing, kParseWithAliasing = Constant(4), Constant(5)
    kMergePartialWithAliasing, kParsePartialWithAliasing = Constant(6), Constant(7)

    def _read_coded(self, read: Any, stream: CodedInputStream) -> Literal[True]:
        _checked(stream, "CodedInputStream")._read_message(self._type_id, partial(read, self))
        return True

    def _read_raw(self, read: Any, stream: ZeroCopyInputStream, size: int | None) -> Literal[True]:
        _checked(stream, "ZeroCopyInputStream")._read_message(size, partial(read, self))
        return True

    def ParseFrom(
        self, flags: int, source: Memory | ZeroCopyInputStream | CodedInputStream
    ) -> Literal[True]:
        """C++'s `ParseFrom<flags>(source)`. Over a buffer, `WithAliasing` means `alias=True`."""
        if not 0 <= operator.index(flags) <= self.kParsePartialWithAliasing:
            raise ValueError(f"{flags} is not one of the kParse and kMerge flags")
        read = glue.parse_into if flags & _PARSE else glue.merge_bytes
        given: Any = source
        kind = getattr(type(source), "_kind", None)
        if kind == "CodedInputStream":
            return self._read_coded(read, given)
        if kind == "ZeroCopyInputStream":
            return self._read_raw(read, given, None)
        read(self, *wire_source(readable(given), True if flags & _ALIASING else None))
        return True

    def ParseFromCodedStream(self, input: CodedInputStream) -> Literal[True]:
        """Read up to the stream's limit or end or, as in C++, up to a zero or end-group tag."""
        return self._read_coded(glue.parse_into, input)

    def MergeFromCodedStream(self, input: CodedInputStream) -> Literal[True]:
        return self._read_coded(glue.merge_bytes, input)

    def ParseFromZeroCopyStream(self, input: ZeroCopyInputStream) -> Literal[True]:
        return self._read_raw(glue.parse_into, input, None)

    def ParseFromBoundedZeroCopyStream(
        self, input: ZeroCopyInputStream, size: int
    ) -> Literal[True]:
        return self._read_raw(glue.parse_into, input, operator.index(size))

    def MergeFromBoundedZeroCopyStream(
        self, input: ZeroCopyInputStream, size: int
    ) -> Literal[True]:
        return self._read_raw(glue.merge_bytes, input, operator.index(size))

    def SerializeToCodedStream(self, output: CodedOutputStream) -> Literal[True]:
        _checked(output, "CodedOutputStream")._write_message(self)
        return True

    def SerializeToZeroCopyStream(self, output: ZeroCopyOutputStream) -> Literal[True]:
        _checked(output, "ZeroCopyOutputStream")._write_message(self)
        return True

    def SerializeWithCachedSizes(self, output: CodedOutputStream) -> None:
        """Sizes that are out of date are computed again, where C++ would overrun its buffer."""
        self.SerializeToCodedStream(output)

    # No field is required, so a partial message is a whole one.
    ParsePartialFromCodedStream = ParseFromCodedStream
    MergePartialFromCodedStream = MergeFromCodedStream
    ParsePartialFromZeroCopyStream = ParseFromZeroCopyStream
    ParsePartialFromBoundedZeroCopyStream = ParseFromBoundedZeroCopyStream
    MergePartialFromBoundedZeroCopyStream = MergeFromBoundedZeroCopyStream
    SerializePartialToCodedStream = SerializeToCodedStream
    SerializePartialToZeroCopyStream = SerializeToZeroCopyStream
