"""Message.Builder: what every builder can do, whatever its fields."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from tfnative._core import abi, glue, lib, own
from tfnative._messages.assign import listed
from tfnative._messages.message import MessageLite
from tfnative._schema.info import MAP, REPEATED, SINGULAR, FieldInfo
from tfnative.java._descriptors import FieldDescriptor, OneofDescriptor
from tfnative.java._kept_views import clear_keeping_views
from tfnative.java._map_entry import empty_entry, key_and_value
from tfnative.java._readable import MessageOrBuilder
from tfnative.java._registry import BUILDER, built, java_classes
from tfnative.java._streams import (
    ExtensionRegistryLite,
    Input,
    InputStream,
    merge_input,
    read_delimited,
)
from tfnative.java._unknown_fields import UnknownFieldSet, add_unknown_fields
from tfnative.java._values import acceptor, reader
from tfnative.java._writing import accepted, put_all

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

M = TypeVar("M", bound=MessageOrBuilder, covariant=True)


def _one(field: FieldInfo, value: object) -> tuple[Any, ...]:
    return accepted(field, acceptor(field), (value,))


class Builder(MessageOrBuilder, Generic[M]):
    """The base class of every builder, which is a mutable C++ message.

    As in Java, a builder is equal only to itself. A method that changes it returns it, so calls can
    be chained. A call that is refused changes nothing.
    """

    __slots__ = ("_snapshots", "_views")

    _handle_flags: ClassVar[int] = BUILDER

    def build(self) -> M:
        """Give an immutable copy, which shares the tensors' contents.

        It raises UninitializedMessageException if a required field is missing.
        """
        return built(self._message_class, self)  # type: ignore[no-any-return]

    def buildPartial(self) -> M:
        """Give an immutable copy as `build` does, even if a required field is missing."""
        return built(self._message_class, self)  # type: ignore[no-any-return]

    def getDefaultInstanceForType(self) -> M:
        """Give the empty message of this builder's type."""
        return self._message_class._default  # type: ignore[no-any-return]

    def clone(self) -> Self:
        """Give a new builder with a copy of the contents. The two share the tensors' contents."""
        return own(type(self), lib.tfn_clone, self._handle, 0, BUILDER)

    def clear(self) -> Self:
        """Clear every field. Child builders, lists and maps that were taken keep their values."""
        clear_keeping_views(self, None, partial(lib.tfn_clear, self._handle))
        return self

    @overload
    def mergeFrom(self, other: MessageOrBuilder, /) -> Self: ...
    @overload
    def mergeFrom(self, source: Input, registry: ExtensionRegistryLite = ..., /) -> Self: ...
    @overload
    def mergeFrom(
        self, data: BytesLike, offset: int, size: int, registry: ExtensionRegistryLite = ..., /
    ) -> Self: ...
    def mergeFrom(self, source: Any, /, *more: Any) -> Self:
        """Merge a message, a builder, a buffer, a binary file or a coded stream into the builder.

        `offset` and `size` select a part of a buffer. Bad input raises
        InvalidProtocolBufferException.
        """
        if isinstance(source, MessageOrBuilder | MessageLite) and not more:
            lib.tfn_merge_from(self._handle, source._handle)
        else:
            merge_input(self, source, more)
        return self

    def mergeDelimitedFrom(self, source: InputStream, /, *registry: ExtensionRegistryLite) -> bool:
        """Merge the next size-prefixed message. Give False at the end of the stream, else True."""
        data = read_delimited(source, *registry)
        if data is not None:
            Builder.mergeFrom(self, data)
        return data is not None

    def setUnknownFields(self, fields: UnknownFieldSet) -> Self:
        """Replace the builder's unknown fields."""
        add_unknown_fields(self, fields, clear_first=True)
        return self

    def mergeUnknownFields(self, fields: UnknownFieldSet) -> Self:
        """Add to the builder's unknown fields."""
        add_unknown_fields(self, fields, clear_first=False)
        return self

    def setField(self, field: FieldDescriptor, value: Any) -> Self:
        """Set a field to a copy of `value`.

        A repeated field takes a list, and a map its entries.
        """
        info = self._own(field)
        if info.cardinality == SINGULAR:
            glue.put(self, info.number, *_one(info, value))
            return self
        if info.cardinality == MAP:
            entries = dict(key_and_value(field, entry) for entry in listed(info, value))
            replace = partial(put_all, self, info, acceptor(info), entries, clear_first=True)
        else:
            values = accepted(info, acceptor(info), value)
            replace = partial(glue.set_slice, self, info.number, slice(None), values)
        clear_keeping_views(self, info.number, replace)
        return self

    def setRepeatedField(self, field: FieldDescriptor, index: int, value: Any) -> Self:
        """Replace the element of a repeated field, or the entry of a map, at an index."""
        info = self._own(field)
        if info.cardinality != MAP:
            glue.put(self, info.number, _one(info, value)[0], index)
            return self
        replaced = self._key_at(info, index)
        self.addRepeatedField(field, value)
        if value.getKey() != replaced:
            glue.erase(self, info.number, replaced)
        return self

    def addRepeatedField(self, field: FieldDescriptor, value: Any) -> Self:
        """Append a copy of an element to a repeated field, or put an entry in a map."""
        info = self._own(field)
        if info.cardinality == MAP:
            key, item = key_and_value(field, value)
            glue.put(self, info.number, _one(info, item)[0], key)
        else:
            glue.splice(self, info.number, abi.TFN_END, 0, _one(info, value))
        return self

    def clearField(self, field: FieldDescriptor) -> Self:
        """Clear the field that a descriptor names."""
        number = self._own(field).number
        clear_keeping_views(self, number, partial(lib.tfn_clear_field, self._handle, number))
        return self

    def clearOneof(self, oneof: OneofDescriptor) -> Self:
        """Clear the member of a oneof that is set."""
        lib.tfn_clear_oneof(self._handle, self._member_of(oneof))
        return self

    def getFieldBuilder(self, field: FieldDescriptor) -> Builder[Any]:
        """Give the builder of a singular message field, which is made if it is not set."""
        return self._child_builder(field, SINGULAR)

    def getRepeatedFieldBuilder(self, field: FieldDescriptor, index: int) -> Builder[Any]:
        """Give the builder of the message at an index. It copies nothing."""
        return self._child_builder(field, REPEATED, index)

    def newBuilderForField(self, field: FieldDescriptor) -> Any:
        """Make a builder of the field's type, or of a map's entries, apart from this one."""
        if self._own(field).cardinality == MAP:
            return empty_entry(self._message_class, field).toBuilder()
        field.getMessageType()  # refuses any other field
        return java_classes[field._info.value_id].newBuilder()

    def _child_builder(self, field: FieldDescriptor, cardinality: int, *index: int) -> Builder[Any]:
        info = self._own(field)
        if info.value_type != "message" or info.cardinality != cardinality:
            kind = "repeated" if index else "singular"
            raise TypeError(f"{info.label} is not a {kind} message field")
        return reader(info, "builder")(self, *index)  # type: ignore[no-any-return]

    def __copy__(self) -> Self:
        return self.clone()

    def __deepcopy__(self, memo: object) -> Self:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._message_class.newBuilder, (self.buildPartial(),)
