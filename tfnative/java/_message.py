"""Message: what every built message can do, whatever its fields."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from tfnative._core import Owner, handle_of, lib, own
from tfnative._core.getters import guard_getters
from tfnative._messages import pickling
from tfnative._schema.telling_apart import types_apart
from tfnative._wire import varint
from tfnative._wire.codec import parse, serialize, serialize_chunks
from tfnative.java import _builder
from tfnative.java._bytes import ByteString, own_bytes
from tfnative.java._readable import MessageOrBuilder
from tfnative.java._registry import BUILDER, BUILT
from tfnative.java._streams import (
    ExtensionRegistryLite,
    Input,
    InputStream,
    Output,
    parse_input,
    read_delimited,
    write_all,
)

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

B = TypeVar("B", bound=MessageOrBuilder, covariant=True)
M = TypeVar("M", bound="Message[Any]", covariant=True)


@guard_getters
class Message(MessageOrBuilder, Generic[B]):
    """The base class of every built message, which is a C++ message that nothing can change.

    It is hashable, and threads may share it. Make one with `newBuilder()` or `parseFrom`.
    """

    __slots__ = ("_hash",)

    PARSER: ClassVar[Parser[Any]]
    _handle_flags: ClassVar[int] = BUILT
    _default: ClassVar[Any]
    _builder_class: ClassVar[Any]
    _hash: int

    if TYPE_CHECKING:
        Builder: ClassVar[Any]
    else:
        Builder = _builder.Builder

    @classmethod
    def getDefaultInstance(cls) -> Self:
        """Give the empty message of this type."""
        return cls._default  # type: ignore[no-any-return]

    def getDefaultInstanceForType(self) -> Self:
        """Give the empty message of this message's type."""
        return self._default  # type: ignore[no-any-return]

    @classmethod
    def newBuilder(cls, prototype: Self | None = None) -> B:
        """Make a builder that is empty, or that starts with a copy of `prototype`."""
        if prototype is None:
            empty = own(Owner, lib.tfn_new, cls._type_id, 0)
            return own(cls._builder_class, lib.tfn_share, empty._handle, BUILDER)  # type: ignore[no-any-return]
        found = lib.tfn_type_of(handle_of(prototype, "newBuilder()"))
        if found != cls._type_id:
            names = types_apart(cls._type_id, found)
            raise TypeError("newBuilder() takes {}, not {}".format(*names))
        return cls._builder_over_copy(prototype)

    def newBuilderForType(self) -> B:
        """Make an empty builder of this message's type."""
        return self.newBuilder()

    def toBuilder(self) -> B:
        """Make a builder that starts with a copy of the message. The two share their tensors."""
        return self._builder_over_copy(self)

    @classmethod
    def _builder_over_copy(cls, source: Owner) -> B:
        return own(cls._builder_class, lib.tfn_clone, source._handle, 0, BUILDER)  # type: ignore[no-any-return]

    @classmethod
    def parseFrom(cls, source: Input, /, *registry: ExtensionRegistryLite) -> Self:
        """Parse a buffer, or the rest of a binary file or a coded stream.

        Big tensors point into immutable `bytes`. Bad input raises InvalidProtocolBufferException.
        """
        if type(source) is bytes and not registry:
            return parse(source, cls)
        return parse_input(cls, cls._type_id, source, registry)

    @classmethod
    def parseDelimitedFrom(
        cls, source: InputStream, /, *registry: ExtensionRegistryLite
    ) -> Self | None:
        """Parse the next size-prefixed message, or give None at the end of the stream."""
        data = read_delimited(source, *registry)
        return None if data is None else parse(data, cls)

    @classmethod
    def parser(cls) -> Parser[Self]:
        """Give a parser of this type."""
        return Parser(cls)

    def getParserForType(self) -> Parser[Self]:
        """Give a parser of this message's type."""
        return self.parser()

    def getSerializedSize(self) -> int:
        """Give the number of bytes that `toByteArray` would give."""
        return lib.tfn_byte_size(self._handle)

    def toByteArray(self) -> bytes:
        """Give the message's bytes. Map entries are sorted by their keys."""
        return serialize(self, deterministic=True)

    def toByteString(self) -> ByteString:
        """Give the message's bytes as a ByteString."""
        return own_bytes(self.toByteArray())

    def writeTo(self, output: Output) -> None:
        """Write the message's bytes to a binary file or a coded stream."""
        write_all(output, serialize_chunks(self, deterministic=True))

    def writeDelimitedTo(self, output: Output) -> None:
        """Write the message's size as a varint and then its bytes, for `parseDelimitedFrom`."""
        chunks = serialize_chunks(self, deterministic=True)
        write_all(output, [varint.encode(sum(map(len, chunks))), *chunks])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Message):
            return NotImplemented
        return bool(lib.tfn_equal(self._handle, other._handle))

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            self._hash = lib.tfn_private_hash(self._handle)
        return self._hash

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self._restore, tuple(pickling.wire_parts(self, protocol))

    @classmethod
    def _restore(cls, *parts: BytesLike) -> Self:
        """Pickles name this method, so it keeps its name."""
        return pickling.parse_parts(parts, cls)


class Parser(Generic[M]):
    """Parses messages of one type. `Cls.parser()` gives one, and `Cls.PARSER` is one."""

    def __init__(self, message_class: type[M]) -> None:
        self._class = message_class

    @overload
    def parseFrom(self, source: Input, registry: ExtensionRegistryLite = ..., /) -> M: ...
    @overload
    def parseFrom(
        self, data: BytesLike, offset: int, size: int, registry: ExtensionRegistryLite = ..., /
    ) -> M: ...
    def parseFrom(self, source: Input, /, *more: Any) -> M:
        """Parse as `Message.parseFrom` does. `offset` and `size` select a part of a buffer."""
        return self._class.parseFrom(source, *more)

    def parseDelimitedFrom(
        self, source: InputStream, /, *registry: ExtensionRegistryLite
    ) -> M | None:
        """Parse the next size-prefixed message, or give None at the end of the stream."""
        return self._class.parseDelimitedFrom(source, *registry)

    def parsePartialFrom(self, source: Input, /, *more: Any) -> M:
        """Parse as `parseFrom` does, but allow required fields to be missing."""
        if not self._class._info.reaches_required:
            return self._class.parseFrom(source, *more)
        return _builder.Builder.mergeFrom(self._class.newBuilder(), source, *more).buildPartial()  # type: ignore[no-any-return]

    def parsePartialDelimitedFrom(
        self, source: InputStream, /, *registry: ExtensionRegistryLite
    ) -> M | None:
        """Parse as `parseDelimitedFrom` does, but allow required fields to be missing."""
        data = read_delimited(source, *registry)
        return None if data is None else self.parsePartialFrom(data)
