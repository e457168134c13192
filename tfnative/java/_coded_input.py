"""Java's CodedInputStream, and where a message that is read from one ends."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

from tfnative._core import Owner, abi, lib, own
from tfnative._core.getters import guard_getters
from tfnative._core.glue import coded_read, locked
from tfnative._core.numbers import signed, unsigned
from tfnative._errors import DecodeError
from tfnative._io.read import Readable
from tfnative._wire import input as streams
from tfnative._wire import varint
from tfnative._wire.stream import MAX_SIZE

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

HOLDER_NAME = "CloseSessionResponse"  # it has no fields, so any field is unknown to it
_END_OF_GROUP_ZERO = 4


def holder_type() -> int:
    return lib.tfn_type_find(f"tensorflow.{HOLDER_NAME}".encode())


@guard_getters
class CodedInputStream(streams.CodedInputStream):
    """A `tfnative.CodedInputStream` with the methods by which Java finds a message's end."""

    __slots__ = ("_noted_tag",)

    _noted_tag: int

    @classmethod
    def newInstance(cls, source: BytesLike | Readable) -> Self:
        """Make a stream over a buffer or a binary file."""
        return cls(source)

    def isAtEnd(self) -> bool:
        """Say whether the stream is at the limit or the end."""
        # ExpectAtEnd() would forget the last tag.
        return self.GetDirectBufferPointer() is None

    def readTag(self) -> int:
        """Read the next tag, or give 0 at the limit or the end.

        Field number 0 raises DecodeError.
        """
        with locked(self._lock):
            tag = self._noted_tag = coded_read(self, None, abi.TFN_READ_TAG)
            if tag >> 3 == 0 and not coded_read(self, None, abi.TFN_CONSUMED_ENTIRE_MESSAGE):
                raise _field_zero()
        return signed(tag, 32)

    def getLastTag(self) -> int:
        """Give the last tag that was read, or the end-group tag that ended a message, or 0."""
        with locked(self._lock):
            return signed(self._last_tag(), 32)

    def _last_tag(self) -> int:
        """Find the last tag. libprotobuf only confirms a guess, so try the bytes just read."""
        for tag in 0, getattr(self, "_noted_tag", 0):
            if _last_tag_was(self, tag):
                return tag
        behind = memoryview(self._input._held)[: lib.tfn_private_input_used(self._input._handle)]
        for size in range(1, varint.LONGEST + 1):
            found = varint.decode(behind[-size:])
            if found is not None and _last_tag_was(self, tag := found[0] % 2**32):
                return tag
        raise ValueError("the last tag was read by ReadTag(), and not kept: use readTag()")

    def checkLastTagWas(self, value: int) -> None:
        """Raise DecodeError unless the last message ended with this tag, or at its end for 0."""
        if not self.LastTagWas(unsigned(value, 32)):
            wanted = f"the end-group tag {value}" if value else "the limit or the end of the input"
            raise DecodeError(f"the message did not end at {wanted}")

    def readRawByte(self) -> int:
        """Read one byte, from -128 to 127."""
        return signed(self.ReadRaw(1)[0], 8)

    def readRawVarint32(self) -> int:
        """Read a varint, and give its low 32 bits as a signed number."""
        return signed(self.ReadVarint32(), 32)

    def pushLimit(self, byteLimit: int) -> int:
        """End the stream after this many more bytes, and return what `popLimit` takes."""
        if operator.index(byteLimit) < 0:
            raise DecodeError(f"a message cannot have the negative size {byteLimit}")
        return self.PushLimit(byteLimit)

    def popLimit(self, oldLimit: int) -> None:
        """Restore the earlier limit, given what `pushLimit` returned."""
        self.PopLimit(oldLimit)

    def getTotalBytesRead(self) -> int:
        """Give the number of bytes that have been read or skipped."""
        return self.CurrentPosition()


def _field_zero() -> DecodeError:
    return DecodeError("the input has a tag with the field number 0")


def _last_tag_was(stream: streams.CodedInputStream, tag: int) -> bool:
    return bool(coded_read(stream, None, abi.TFN_LAST_TAG_WAS, tag))


def _refuse_field_zero(stream: streams.CodedInputStream) -> None:
    """Raise if the message ended at a tag of field 0. C++ accepts that, and Java throws."""
    if not coded_read(stream, None, abi.TFN_CONSUMED_ENTIRE_MESSAGE) and (
        _last_tag_was(stream, 0) or _last_tag_was(stream, _END_OF_GROUP_ZERO)
    ):
        raise _field_zero()


def _note_last_tag(stream: streams.CodedInputStream) -> None:
    if isinstance(stream, CodedInputStream):
        stream._noted_tag = stream._last_tag()


def _bytes_ahead(stream: streams.CodedInputStream) -> memoryview:
    methods = abi.TFN_BYTES_UNTIL_LIMIT, abi.TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT
    limits = [coded_read(stream, None, method) for method in methods]
    size = min((limit for limit in limits if limit >= 0), default=MAX_SIZE)
    return stream._input._peek(size)[:size]


def parse_coded(stream: streams.CodedInputStream, target: Owner) -> None:
    with locked(stream._lock):
        coded_read(stream, None, abi.TFN_PARSE_MESSAGE, target)
        _refuse_field_zero(stream)
        _note_last_tag(stream)


def merge_coded(stream: streams.CodedInputStream, builder: Owner) -> None:
    """Merge from a stream. A merge cannot be undone, so a trial parse checks the input first."""
    with locked(stream._lock):
        ahead = streams.ArrayInputStream(_bytes_ahead(stream), alias=True)
        with ahead, streams.CodedInputStream(ahead) as trial:
            try:
                coded_read(
                    trial, None, abi.TFN_PARSE_MESSAGE, own(Owner, lib.tfn_new, holder_type(), 0)
                )
            except DecodeError:
                pass  # the merge raises it again, with the builder's own type in the text
            else:
                _refuse_field_zero(trial)
        coded_read(stream, None, abi.TFN_MERGE_MESSAGE, builder)
        _note_last_tag(stream)
