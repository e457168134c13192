"""Parsing and serializing the wire format: the functions, and the methods of every message."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, ClassVar, Literal, TypeVar, overload

from tfnative._arena import Arena
from tfnative._core import Buffer, Owner, abi, ffi, glue, lib
from tfnative._core.buffers import FROZEN, bytes_view, origin_of, wire_source
from tfnative._core.schema import TypeInfo
from tfnative._errors import EncodeError
from tfnative._pointer import Pointer

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

M = TypeVar("M", bound=Owner)

_DETERMINISTIC = abi.TFN_DETERMINISTIC


def parse(
    data: BytesLike, cls: type[M], *, arena: Arena | None = None, alias: bool | None = None
) -> M:
    """Parse a new message from any buffer, on the heap or on `arena`.

    Big tensors point into immutable `bytes`. Any other buffer is copied once, unless `alias=True`;
    then the caller must not change it during the parse, and later changes show in the tensors.
    `alias=False` always copies, so that the input can be freed.
    """
    try:
        type_id, flags = cls._type_id, cls._handle_flags  # type: ignore[attr-defined]
    except AttributeError:
        raise TypeError(f"parse() takes a message class, not {cls!r:.80}") from None
    if alias is None and type(data) is bytes:
        return glue.parse(cls, type_id, arena, data, FROZEN, flags)
    return glue.parse(cls, type_id, arena, *wire_source(data, alias), flags)


def serialize(msg: Owner, *, deterministic: bool = False) -> bytes:
    """Write a message's bytes, once. `deterministic` sorts map entries by their keys."""
    return glue.serialize(msg, _DETERMINISTIC if deterministic else 0)


def serialize_chunks(msg: Owner, *, deterministic: bool = False) -> list[memoryview]:
    """Give a message's bytes as read-only buffers that share its big payloads, for `writev`."""
    chunks = glue.serialize_chunks(msg, _DETERMINISTIC if deterministic else 0)
    return [memoryview(chunk) for chunk in chunks]


def _first_bytes(data: BytesLike, size: int | None) -> memoryview:
    view = bytes_view(data)
    if size is None:
        return view
    if not 0 <= operator.index(size) <= view.nbytes:
        raise ValueError(f"size {size} is out of range for a buffer of {view.nbytes} bytes")
    return view.cast("B")[:size] if view.nbytes else view


def _output(output: object) -> bytearray:
    if not isinstance(output, bytearray):
        raise TypeError(f"the output string must be a bytearray, not {type(output).__name__}")
    return output


class WireMethods(Pointer):
    """MessageLite's methods over buffers. Where C++ returns false, these raise."""

    __slots__ = ()

    _info: ClassVar[TypeInfo]
    _type_id: ClassVar[int]
    _handle_flags: ClassVar[int] = 0

    @classmethod
    def FromString(cls, data: BytesLike) -> Self:
        return parse(data, cls)

    def ParseFromString(self, data: BytesLike) -> Literal[True]:
        glue.parse_into(self, *wire_source(data))
        return True

    def ParseFromArray(self, data: BytesLike, size: int | None = None) -> Literal[True]:
        return self.ParseFromString(_first_bytes(data, size))

    def MergeFromString(self, data: BytesLike) -> Literal[True]:
        glue.merge_bytes(self, *wire_source(data))
        return True

    def ByteSizeLong(self) -> int:
        return lib.tfn_byte_size(self._handle)

    def SerializeAsString(self) -> bytes:
        return glue.serialize(self, 0)

    @overload
    def SerializeToString(self, *, deterministic: bool = False) -> bytes: ...
    @overload
    def SerializeToString(
        self, output: bytearray, *, deterministic: bool = False
    ) -> Literal[True]: ...
    def SerializeToString(
        self, output: bytearray | None = None, *, deterministic: bool = False
    ) -> bytes | Literal[True]:
        """Return the bytes or, as in C++, replace the contents of `output` with them."""
        data = serialize(self, deterministic=deterministic)
        if output is None:
            return data
        _output(output)[:] = data
        return True

    def AppendToString(self, output: bytearray) -> Literal[True]:
        _output(output).extend(serialize(self))
        return True

    def SerializeToArray(self, data: BytesLike, size: int | None = None) -> Literal[True]:
        """Write the bytes at the start of a writable buffer."""
        serialize_into(self, _first_bytes(data, size))
        return True

    # No field is required, so a partial message is a whole one.
    ByteSize = ByteSizeLong
    ParsePartialFromString = ParseFromString
    ParsePartialFromArray = ParseFromArray
    MergePartialFromString = MergeFromString
    SerializePartialAsString = SerializeAsString
    SerializePartialToString = SerializeToString
    AppendPartialToString = AppendToString
    SerializePartialToArray = SerializeToArray


def serialize_into(msg: Owner, target: memoryview) -> int:
    """Write a message at the start of a buffer, and return its size."""
    if target.readonly or not target.c_contiguous:
        raise TypeError("the output buffer must be writable and contiguous")
    if isinstance(origin_of(target), Buffer):  # it may be the message's own memory
        data = serialize(msg)
        size = len(data)
        if 0 < size <= target.nbytes:
            target.cast("B")[:size] = data
    else:
        with ffi.from_buffer(target) as raw:
            size = lib.tfn_serialize(msg._handle, 0, raw, target.nbytes)
    if size > target.nbytes:
        raise EncodeError(f"the message needs {size} bytes, and the buffer has {target.nbytes}")
    return size
