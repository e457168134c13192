"""Parsing and serializing the wire format: the functions, and the methods of every message."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal, TypeVar, cast, overload

from tfnative._core import Buffer, Owner, abi, ffi, glue, lib
from tfnative._core.buffers import FROZEN, origin_of, wire_source
from tfnative._errors import EncodeError
from tfnative._pointer import Pointer
from tfnative._pointer.arena import Arena
from tfnative._pointer.regions import readable, writable
from tfnative._schema.info import TypeInfo

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

    from tfnative._pointer.byte_pointer import BytePointer
    from tfnative._pointer.regions import Memory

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


def _string_source(data: Memory) -> tuple[BytesLike, int]:
    return (data, FROZEN) if type(data) is bytes else wire_source(readable(data))


def _fill_string(output: object, data: bytes, *, append: bool) -> None:
    if isinstance(output, bytearray):
        output[len(output) if append else 0 :] = data
    elif isinstance(output, Pointer) and output._is_raw:
        cast("BytePointer", output)._assign(data, append=append)
    else:
        raise TypeError(
            f"the output string must be a bytearray or a BytePointer, not {type(output).__name__}"
        )


class WireMethods(Pointer):
    """MessageLite's methods over buffers. Where C++ returns false, these raise."""

    __slots__ = ()

    _info: ClassVar[TypeInfo]
    _type_id: ClassVar[int]
    _handle_flags: ClassVar[int] = 0

    @classmethod
    def FromString(cls, data: BytesLike) -> Self:
        return parse(data, cls)

    def ParseFromString(self, data: Memory) -> Literal[True]:
        glue.parse_into(self, *_string_source(data))
        return True

    def ParseFromArray(self, data: Memory, size: int | None = None) -> Literal[True]:
        return self.ParseFromString(readable(data, size))

    def MergeFromString(self, data: Memory) -> Literal[True]:
        glue.merge_bytes(self, *_string_source(data))
        return True

    def ByteSizeLong(self) -> int:
        return lib.tfn_byte_size(self._handle)

    def SerializeAsString(self) -> bytes:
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
        """Return the bytes or, as in C++, replace the contents of `output` with them."""
        data = serialize(self, deterministic=deterministic)
        if output is None:
            return data
        _fill_string(output, data, append=False)
        return True

    def AppendToString(self, output: bytearray | BytePointer) -> Literal[True]:
        _fill_string(output, serialize(self), append=True)
        return True

    def SerializeToArray(self, data: Memory, size: int | None = None) -> Literal[True]:
        """Write the bytes at the start of a writable buffer."""
        serialize_into(self, writable(data, size))
        return True

    def GetCachedSize(self) -> int:
        """What the last `ByteSizeLong` or serialization found, even if it is out of date."""
        return lib.tfn_private_cached_size(self._handle)

    @overload
    def SerializeWithCachedSizesToArray(self, target: BytePointer) -> BytePointer: ...
    @overload
    def SerializeWithCachedSizesToArray(self, target: BytesLike) -> memoryview: ...
    def SerializeWithCachedSizesToArray(self, target: Memory) -> Pointer | memoryview:
        """Write the bytes, with sizes that are up to date, and return what follows them."""
        room = writable(target)
        size = serialize_into(self, room)
        return target.getPointer(size) if isinstance(target, Pointer) else room[size:]

    InternalSerializeWithCachedSizesToArray = SerializeWithCachedSizesToArray

    # No field is required, so a partial message is a whole one.
    ByteSize = ByteSizeLong
    ParsePartialFromString = ParseFromString
    ParsePartialFromArray = ParseFromArray
    MergePartialFromString = MergeFromString
    SerializePartialAsString = SerializeAsString
    SerializePartialToString = SerializeToString
    AppendPartialToString = AppendToString
    SerializePartialToArray = SerializeToArray


def serialize_into(msg: Owner, target: memoryview, flags: int = 0) -> int:
    """Write a message at the start of a writable row of bytes, and return its size."""
    origin = origin_of(target)
    if isinstance(origin, Buffer) and origin._pins:  # it may be the message's own memory
        data = glue.serialize(msg, flags)
        size = len(data)
        if size <= len(target):
            target[:size] = data
    else:
        with ffi.from_buffer(target) as raw:
            size = lib.tfn_serialize(msg._handle, flags, raw, len(target))
    if size > len(target):
        raise EncodeError(f"the message needs {size} bytes, and the buffer has {len(target)}")
    return size
