"""UnknownFieldSet: the fields of a message that its type does not declare."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfnative._core import Buffer, Owner, lib, own
from tfnative._core.getters import guard_getters
from tfnative._core.numbers import unsigned
from tfnative._errors import DecodeError
from tfnative._wire import varint
from tfnative.java._bytes import ByteString, own_bytes
from tfnative.java._coded_input import HOLDER_NAME, holder_type
from tfnative.java._object import JavaObject
from tfnative.java._plain import JavaList, JavaMap
from tfnative.java._streams import Input, Output, parse_input, write_all

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

_VARINT, _FIXED64, _DELIMITED, _GROUP, _END_GROUP, _FIXED32 = range(6)
_WIDTHS = {_FIXED32: 4, _FIXED64: 8}
_JAVA_ORDER = (_VARINT, _FIXED32, _FIXED64, _DELIMITED, _GROUP)
_LAST_NUMBER = 2**29 - 1


# A wire type and a value.
_Item = tuple[int, Any]


def _field_number(number: int) -> int:
    if not 1 <= operator.index(number) <= _LAST_NUMBER:
        raise ValueError(f"{number} is not a field number (1 to {_LAST_NUMBER})")
    return operator.index(number)


def _require(value: object, cls: type) -> None:
    if not isinstance(value, cls):
        raise TypeError(f"expected an {cls.__qualname__}, not {type(value).__name__}")


class _UnknownFieldBuilder(JavaObject):
    """Collects the values of one unknown field. Each change returns the builder."""

    def __init__(self) -> None:
        self._items: list[_Item] = []

    def _add(self, wire_type: int, value: object) -> Self:
        self._items.append((wire_type, value))
        return self

    def addVarint(self, value: int) -> Self:
        """Add a varint of up to 64 bits."""
        return self._add(_VARINT, unsigned(value, 64))

    def addFixed32(self, value: int) -> Self:
        """Add a number of four bytes."""
        return self._add(_FIXED32, unsigned(value, 32))

    def addFixed64(self, value: int) -> Self:
        """Add a number of eight bytes."""
        return self._add(_FIXED64, unsigned(value, 64))

    def addLengthDelimited(self, value: BytesLike) -> Self:
        """Add a copy of a buffer's bytes."""
        return self._add(_DELIMITED, ByteString.copyFrom(value))

    def addGroup(self, value: UnknownFieldSet) -> Self:
        """Add a group of fields."""
        _require(value, UnknownFieldSet)
        return self._add(_GROUP, value)

    def mergeFrom(self, other: _UnknownField) -> Self:
        """Add all the values of another field."""
        _require(other, _UnknownField)
        self._items += other._items
        return self

    def clear(self) -> Self:
        """Remove all the values."""
        self._items = []
        return self

    def clone(self) -> _UnknownFieldBuilder:
        """Give a new builder with the same values."""
        return _UnknownField.newBuilder(self.build())

    def build(self) -> _UnknownField:
        """Give the immutable field."""
        return _UnknownField(*self._items)


@guard_getters
class _UnknownField(JavaObject):
    """The values of one field number, by wire type."""

    __slots__ = ("_items",)

    Builder = _UnknownFieldBuilder

    def __init__(self, *items: _Item) -> None:
        self._items = tuple(sorted(items, key=lambda item: _JAVA_ORDER.index(item[0])))

    @staticmethod
    def getDefaultInstance() -> _UnknownField:
        """Give a field that has no values."""
        return _UnknownField()

    @staticmethod
    def newBuilder(source: _UnknownField | None = None) -> _UnknownFieldBuilder:
        """Make a builder that is empty, or that starts with the values of `source`."""
        return _UnknownFieldBuilder().mergeFrom(_UnknownField() if source is None else source)

    def _values(self, wanted: int) -> JavaList[Any]:
        return JavaList(value for wire_type, value in self._items if wire_type == wanted)

    def getVarintList(self) -> JavaList[int]:
        """List the varints, as unsigned numbers."""
        return self._values(_VARINT)

    def getFixed32List(self) -> JavaList[int]:
        """List the numbers of four bytes, as unsigned numbers."""
        return self._values(_FIXED32)

    def getFixed64List(self) -> JavaList[int]:
        """List the numbers of eight bytes, as unsigned numbers."""
        return self._values(_FIXED64)

    def getLengthDelimitedList(self) -> JavaList[ByteString]:
        """List the values that have a length: strings, bytes, messages and packed numbers."""
        return self._values(_DELIMITED)

    def getGroupList(self) -> JavaList[UnknownFieldSet]:
        """List the groups."""
        return self._values(_GROUP)

    def toByteString(self, number: int) -> ByteString:
        """Give the values' bytes on the wire, as the field `number`."""
        return own_bytes(b"".join(self._encode(_field_number(number))))

    def getSerializedSize(self, number: int) -> int:
        """Give the number of bytes that `toByteString` would give."""
        return len(self.toByteString(number))

    def _encode(self, number: int) -> Iterator[bytes]:
        for wire_type, value in self._items:
            yield varint.encode(number << 3 | wire_type)
            if wire_type == _VARINT:
                yield varint.encode(value)
            elif wire_type == _DELIMITED:
                yield from (varint.encode(len(value)), value)
            elif wire_type == _GROUP:
                yield from (value.toByteArray(), varint.encode(number << 3 | _END_GROUP))
            else:
                yield value.to_bytes(_WIDTHS[wire_type], "little")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _UnknownField) and self._items == other._items

    def __hash__(self) -> int:
        return hash(self._items)


@guard_getters
class _UnknownFieldSetBuilder(JavaObject):
    """Collects unknown fields by number. Each change returns the builder."""

    def __init__(self) -> None:
        self._fields: dict[int, _UnknownField] = {}

    def hasField(self, number: int) -> bool:
        """Say whether there is a field with this number."""
        return number in self._fields

    def asMap(self) -> JavaMap[int, _UnknownField]:
        """Give a copy of the fields, by number."""
        return self.build().asMap()

    def addField(self, number: int, field: _UnknownField) -> Self:
        """Add a field. As in Java, it replaces a field of the same number."""
        _require(field, _UnknownField)
        self._fields[_field_number(number)] = field
        return self

    def mergeField(self, number: int, field: _UnknownField) -> Self:
        """Add a field's values to those that the number has already."""
        merged = _UnknownField.newBuilder(self._fields.get(number)).mergeFrom(field)
        return self.addField(number, merged.build())

    def mergeVarintField(self, number: int, value: int) -> Self:
        """Add a varint to the field `number`."""
        return self.mergeField(number, _UnknownFieldBuilder().addVarint(value).build())

    def mergeLengthDelimitedField(self, number: int, value: BytesLike) -> Self:
        """Add a copy of a buffer's bytes to the field `number`."""
        return self.mergeField(number, _UnknownFieldBuilder().addLengthDelimited(value).build())

    def mergeFrom(self, source: UnknownFieldSet | Input) -> Self:
        """Add the fields of another set, or those that a buffer or a stream encodes."""
        other = source if isinstance(source, UnknownFieldSet) else UnknownFieldSet.parseFrom(source)
        for number, field in other._fields.items():
            self.mergeField(number, field)
        return self

    def clearField(self, number: int) -> Self:
        """Remove the field `number`, if there is one."""
        self._fields.pop(_field_number(number), None)
        return self

    def clear(self) -> Self:
        """Remove every field."""
        self._fields = {}
        return self

    def clone(self) -> _UnknownFieldSetBuilder:
        """Give a new builder with the same fields."""
        return self.build().toBuilder()

    def build(self) -> UnknownFieldSet:
        """Give the immutable set."""
        return UnknownFieldSet(*self._fields.items())

    buildPartial = build


@guard_getters
class UnknownFieldSet(JavaObject):
    """The fields of a message that its type does not declare, by number. It is immutable."""

    __slots__ = ("_fields",)

    Builder = _UnknownFieldSetBuilder
    Field = _UnknownField

    def __init__(self, *fields: tuple[int, _UnknownField]) -> None:
        self._fields = dict(sorted(fields))

    @staticmethod
    def getDefaultInstance() -> UnknownFieldSet:
        """Give an empty set."""
        return UnknownFieldSet()

    @staticmethod
    def newBuilder(source: UnknownFieldSet | None = None) -> _UnknownFieldSetBuilder:
        """Make a builder that is empty, or that starts with the fields of `source`."""
        return _UnknownFieldSetBuilder() if source is None else source.toBuilder()

    @staticmethod
    def parseFrom(source: Input) -> UnknownFieldSet:
        """Read the fields of any message from a buffer or a stream, or raise DecodeError."""
        try:
            return unknown_fields_of(parse_input(Owner, holder_type(), source, ()))
        except DecodeError as error:
            cause = re.sub(rf"(tensorflow\.)?{HOLDER_NAME}", "UnknownFieldSet", str(error))
            raise DecodeError(cause) from None

    def toBuilder(self) -> _UnknownFieldSetBuilder:
        """Make a builder that starts with these fields."""
        return _UnknownFieldSetBuilder().mergeFrom(self)

    def hasField(self, number: int) -> bool:
        """Say whether there is a field with this number."""
        return number in self._fields

    def getField(self, number: int) -> _UnknownField:
        """Give the field that has this number, or an empty field."""
        return self._fields.get(number, _UnknownField())

    def asMap(self) -> JavaMap[int, _UnknownField]:
        """Give a copy of the fields, by number."""
        return JavaMap(self._fields)

    def isInitialized(self) -> bool:
        """Give True, because an unknown field is never required."""
        return True

    def toByteArray(self) -> bytes:
        """Give the fields' bytes on the wire, in the order of their numbers."""
        return b"".join(field.toByteString(number) for number, field in self._fields.items())

    def toByteString(self) -> ByteString:
        """Give the fields' bytes as a ByteString."""
        return own_bytes(self.toByteArray())

    def getSerializedSize(self) -> int:
        """Give the number of bytes that `toByteArray` would give."""
        return len(self.toByteArray())

    def writeTo(self, output: Output) -> None:
        """Write the fields' bytes to a binary file or a coded stream."""
        write_all(output, [self.toByteArray()])

    def writeDelimitedTo(self, output: Output) -> None:
        """Write the size as a varint, and then the fields' bytes."""
        write_all(output, [varint.encode(self.getSerializedSize()), self.toByteArray()])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnknownFieldSet) and self._fields == other._fields

    def __hash__(self) -> int:
        return hash(tuple(self._fields.items()))

    def __str__(self) -> str:
        holder = _holder(self.toByteArray())
        return str(own(Buffer, lib.tfn_private_java_text, holder._handle), "utf-8")

    def __repr__(self) -> str:
        return f"<UnknownFieldSet of {len(self._fields)} fields>"

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownFieldSet.parseFrom, (self.toByteArray(),)


def _holder(data: bytes) -> Owner:
    """A message with only these unknown fields, so that libprotobuf checks and prints them."""
    holder = own(Owner, lib.tfn_new, holder_type(), 0)
    lib.tfn_private_add_unknown_fields(holder._handle, data, len(data), False)
    return holder


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    value, size = varint.decode(data[at:]) or (0, len(data))
    return value, at + size


def _decode(data: memoryview, at: int) -> tuple[UnknownFieldSet, int]:
    """Read to the end of the bytes or of a group. libprotobuf wrote them, so they are sound."""
    items: dict[int, list[_Item]] = {}
    while at < len(data):
        tag, at = _read_varint(data, at)
        number, wire_type = divmod(tag, 8)
        value: object
        if wire_type == _END_GROUP:
            break
        if wire_type == _VARINT:
            value, at = _read_varint(data, at)
        elif wire_type == _GROUP:
            value, at = _decode(data, at)
        elif wire_type == _DELIMITED:
            size, at = _read_varint(data, at)
            value, at = own_bytes(data[at : at + size]), at + size
        else:
            size = _WIDTHS[wire_type]
            value, at = int.from_bytes(data[at : at + size], "little"), at + size
        items.setdefault(number, []).append((wire_type, value))
    return UnknownFieldSet(*((key, _UnknownField(*found)) for key, found in items.items())), at


def unknown_fields_of(message: Owner) -> UnknownFieldSet:
    data = memoryview(own(Buffer, lib.tfn_private_unknown_fields, message._handle))
    return _decode(data, 0)[0]


def add_unknown_fields(builder: Owner, fields: UnknownFieldSet, clear_first: bool) -> None:
    _require(fields, UnknownFieldSet)
    data = fields.toByteArray()
    lib.tfn_private_add_unknown_fields(builder._handle, data, len(data), clear_first)
