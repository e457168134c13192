"""MessageOrBuilder: what built messages and builders share, such as reading by descriptor."""

from __future__ import annotations

import re
from typing import Any, ClassVar, NoReturn

from tfnative._core import Buffer, Owner, glue, lib, own
from tfnative._core.getters import guard_getters
from tfnative._messages.repr import short_repr
from tfnative._messages.required import missing_fields
from tfnative._messages.size import held_bytes
from tfnative._messages.tree import html_tree
from tfnative._schema.info import MAP, SINGULAR, FieldInfo, TypeInfo
from tfnative._schema.telling_apart import names_apart
from tfnative.java._collections import FieldList
from tfnative.java._descriptors import Descriptor, FieldDescriptor, OneofDescriptor
from tfnative.java._kept_views import kept
from tfnative.java._map_entry import MapEntry
from tfnative.java._object import JavaObject
from tfnative.java._plain import JavaList, JavaMap
from tfnative.java._unknown_fields import UnknownFieldSet, unknown_fields_of
from tfnative.java._values import Reader, position, reader

_MISSING_PATH = re.compile(r'(?:[^", ]|"(?:[^"\\]|\\.)*")+')  # a key in quotes may hold a comma


def _reflective_reader(field: FieldDescriptor) -> Reader:
    if field._info.value_type != "enum":
        return reader(field._info)
    describe = field.getEnumType().findValueByNumberCreatingIfUnknown
    return lambda owner, *key: describe(glue.get(owner, field.getNumber(), *key))


@guard_getters
class MessageOrBuilder(JavaObject, Owner):
    """The base class of built messages and builders, which reads fields by descriptor.

    A descriptor of another message type raises ValueError.
    """

    __slots__ = ("__weakref__",)

    _info: ClassVar[TypeInfo]
    _type_id: ClassVar[int]
    _handle_flags: ClassVar[int]
    _message_class: ClassVar[Any]

    def __init__(self, *arguments: NoReturn, **keywords: NoReturn) -> None:
        raise TypeError(f"{type(self).__qualname__} has no constructor: use newBuilder()")

    @classmethod
    def getDescriptor(cls) -> Descriptor:
        """Give the type's descriptor."""
        return Descriptor(cls._info.key)

    def getDescriptorForType(self) -> Descriptor:
        """Give the descriptor of this message's type."""
        return Descriptor(self._info.key)

    def isInitialized(self) -> bool:
        """Say whether every required field is set."""
        return bool(lib.tfn_is_initialized(self._handle))

    def findInitializationErrors(self) -> JavaList[str]:
        """List the paths of the required fields that are missing."""
        return JavaList(_MISSING_PATH.findall(missing_fields(self)))

    def getInitializationErrorString(self) -> str:
        """Give the paths of the required fields that are missing, separated by commas."""
        return missing_fields(self)

    def getUnknownFields(self) -> UnknownFieldSet:
        """Give a copy of the fields that the type does not declare."""
        return unknown_fields_of(self)

    def getAllFields(self) -> JavaMap[FieldDescriptor, Any]:
        """Give the values of the fields that are set, by descriptor, in order of number."""
        extensions = map(FieldDescriptor, self._info.keys_set_in(self))
        fields = [*Descriptor(self._info.key).getFields(), *extensions]
        return JavaMap(
            {
                field: self.getField(field)
                for field in sorted(fields, key=FieldDescriptor.getNumber)
                if (self.getRepeatedFieldCount if field.isRepeated() else self.hasField)(field)
            }
        )

    def hasField(self, field: FieldDescriptor) -> bool:
        """Say whether a singular field is set."""
        return glue.has(self, self._own(field).number)

    def getField(self, field: FieldDescriptor) -> Any:
        """Give a field's value, or its default.

        A repeated field gives a read-only list, a map gives its entries, and an enum gives the
        value's descriptor.
        """
        info = self._own(field)
        if info.cardinality == MAP:
            return tuple(self._entry(field, key) for key in glue.get_all(self, info.number))
        read = _reflective_reader(field)
        return read(self) if info.cardinality == SINGULAR else kept(FieldList(self, info, read))

    def getRepeatedFieldCount(self, field: FieldDescriptor) -> int:
        """Count the elements of a repeated field, or the entries of a map."""
        return glue.size(self, self._own(field).number)

    def getRepeatedField(self, field: FieldDescriptor, index: int) -> Any:
        """Give the element of a repeated field, or the entry of a map, at an index."""
        if self._own(field).cardinality == MAP:
            return self._entry(field, self._key_at(field._info, index))
        return _reflective_reader(field)(self, index)

    def hasOneof(self, oneof: OneofDescriptor) -> bool:
        """Say whether any member of a oneof is set."""
        return self.getOneofFieldDescriptor(oneof) is not None

    def getOneofFieldDescriptor(self, oneof: OneofDescriptor) -> FieldDescriptor | None:
        """Give the member of a oneof that is set, or None."""
        case = lib.tfn_oneof_case(self._handle, self._member_of(oneof))
        return Descriptor(self._info.key).findFieldByNumber(case)

    def _require_own(self, descriptor: Any, kind: type[FieldDescriptor | OneofDescriptor]) -> None:
        if not isinstance(descriptor, kind):
            raise TypeError(f"expected a {kind.__name__}, not {type(descriptor).__name__}")
        if descriptor._scope_name != self._info.key:
            ours, theirs = names_apart(self._info.key, descriptor._scope_name)
            raise ValueError(f"{descriptor.getName()} does not belong to {ours}, but to {theirs}")

    def _own(self, field: FieldDescriptor) -> FieldInfo:
        self._require_own(field, FieldDescriptor)
        return field._info

    def _member_of(self, oneof: OneofDescriptor) -> int:
        self._require_own(oneof, OneofDescriptor)
        return oneof.getField(0).getNumber()

    def _key_at(self, field: FieldInfo, index: int) -> Any:
        return glue.key_at(self, field.number, position(field, index))[0]

    def _entry(self, field: FieldDescriptor, key: object) -> MapEntry:
        return MapEntry(self._message_class, field, key, reader(field._info)(self, key))

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + held_bytes(self)

    def __str__(self) -> str:
        return str(own(Buffer, lib.tfn_private_java_text, self._handle), "utf-8")

    def __repr__(self) -> str:
        return short_repr(self, self._info._replace(name=type(self).__qualname__))

    def _repr_html_(self) -> str:
        return html_tree(self, self._info._replace(name=type(self).__qualname__))
