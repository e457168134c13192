"""Reflection: reading and changing a message's fields by their descriptors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfnative._core import Owner, glue, handle_of, lib
from tfnative._messages.accessors import FACTORIES
from tfnative._messages.docstrings import pointer_doc
from tfnative._messages.methods import WireMethods
from tfnative._messages.native import make_accessor
from tfnative._schema import info as schema
from tfnative._schema.described import first
from tfnative._schema.descriptors import (
    Descriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    OneofDescriptor,
)
from tfnative._schema.info import MAP, REPEATED, SINGULAR, FieldInfo
from tfnative._schema.registry import message_classes
from tfnative._schema.telling_apart import kind_beside, names_apart
from tfnative._schema.units import cached_by_type

_Method = Callable[..., Any]
_SHAPES = {SINGULAR: "singular", REPEATED: "repeated", MAP: "a map"}
_DOCS = {
    "get": "Give the value of a singular {} field, or its default.",
    "set": "Set a singular {} field to the value that follows `field`.",
    "get_scalars": "Give the element of a repeated {} field at the index that follows `field`.",
    "set_element": "Replace an element of a repeated {} field. Give an index and a value.",
    "add_scalar": "Append the value that follows `field` to a repeated {} field.",
    "get_child": "Give a const pointer to a singular field's message, or to a default one.",
    "mutable_child": "Give a pointer that can change a field's message, which is made if need be.",
    "release": "Take a field's message out and give it, or None, as `release_x()` does.",
    "unsafe_release": "Take the message out with no copy, as `unsafe_arena_release_x()` does.",
    "get_children": "Give a const pointer to the message at the index that follows `field`.",
    "mutable_children": "Give a pointer that can change the message at the index after `field`.",
    "add_child": "Append an empty message to a repeated field, and give a pointer to it.",
}


def _typed(role: str, cardinality: int, cpp_type: str) -> _Method:
    """A method that takes `(message, field, …)`, checks both, and calls the field's accessor."""

    def method(self: Reflection, message: WireMethods, field: FieldDescriptor, *rest: Any) -> Any:
        found = self._field(message, field, cardinality)
        if field.cpp_type_name() != cpp_type:
            raise TypeError(f"{found.label} holds {field.cpp_type_name()}, not {cpp_type}")
        if not rest and role in ("get_scalars", "get_children", "mutable_children"):
            raise TypeError(f"an element of {found.label} needs an index")
        return self._accessor(role, found)(message, *rest)

    method.__doc__ = _DOCS.get(role, "").format(cpp_type)
    return method


def _scalar_methods(cpp_type: str) -> tuple[_Method, _Method, _Method, _Method, _Method]:
    return (
        _typed("get", SINGULAR, cpp_type),
        _typed("set", SINGULAR, cpp_type),
        _typed("get_scalars", REPEATED, cpp_type),
        _typed("set_element", REPEATED, cpp_type),
        _typed("add_scalar", REPEATED, cpp_type),
    )


def _described(field: FieldDescriptor, number: int) -> EnumValueDescriptor:
    enum = field.enum_type()
    value = None if enum is None else enum.FindValueByNumber(number)
    if value is None:
        raise ValueError(f"{field.full_name()} holds {number}, which has no name: use GetEnumValue")
    return value


def _number(field: FieldDescriptor, value: EnumValueDescriptor) -> int:
    described = isinstance(field, FieldDescriptor) and isinstance(value, EnumValueDescriptor)
    if not described or (enum := field.enum_type()) is None:
        raise TypeError(f"{value!r:.80} is not a value of the enum of {field!r:.80}")
    if value.type() is not enum:
        ours, theirs = names_apart(enum._key, value.type()._key)
        raise TypeError(f"{value.name()} is not a value of {ours}, but of {theirs}")
    return value.number()


class Reflection:
    """Reads and changes the fields of one message type by their descriptors, as in C++.

    `message.GetReflection()` gives it. Each method copies, pins and makes pointers stale as the
    field's own accessor does. A message, field or value of the wrong type raises TypeError, where
    C++ would abort.
    """

    def __init__(self, type_id: int) -> None:
        self._info = schema.type_info(type_id)
        self._descriptor = Descriptor(self._info.key)
        self._accessors: dict[tuple[str, int], _Method] = {}

    def _accessor(self, role: str, field: FieldInfo) -> _Method:
        """Give a field's accessor.

        It takes any message, because the caller has checked the type.
        """
        if (place := (role, field.number)) not in self._accessors:
            names, method = {role: field.name}, FACTORIES[role](field)
            self._accessors[place] = make_accessor(Owner, field, names, role, method, pointer_doc)
        return self._accessors[place]

    def _require_own(self, message: WireMethods) -> None:
        if not isinstance(message, cls := message_classes[self._info.id]):
            raise TypeError("this reflects {}, not {}".format(*kind_beside(cls, message)))

    def _require_member(
        self, member: object, cls: type[FieldDescriptor | OneofDescriptor], kind: str
    ) -> None:
        if not isinstance(member, cls):
            raise TypeError(f"{member!r:.120} is not a {kind} of {self._info.name}")
        if member.containing_type() is not self._descriptor:
            ours, theirs = names_apart(self._info.key, member._scope_name)
            raise TypeError(f"{member.name()} is not a {kind} of {ours}, but of {theirs}")

    def _field(self, message: WireMethods, field: FieldDescriptor, *shapes: int) -> FieldInfo:
        self._require_own(message)
        self._require_member(field, FieldDescriptor, "field")
        found = field._info
        if shapes and found.cardinality not in shapes:
            wanted = " or ".join(_SHAPES[shape] for shape in shapes)
            raise TypeError(f"{found.label} is {_SHAPES[found.cardinality]}, not {wanted}")
        return found

    def _members(self, message: WireMethods, oneof: OneofDescriptor) -> list[FieldDescriptor]:
        self._require_own(message)
        self._require_member(oneof, OneofDescriptor, "oneof")
        return [oneof.field(index) for index in range(oneof.field_count())]

    def HasField(self, message: WireMethods, field: FieldDescriptor) -> bool:
        """Say whether a singular field is set or, if it has no presence, is not its default."""
        return bool(self._accessor("has", self._field(message, field, SINGULAR))(message))

    def FieldSize(self, message: WireMethods, field: FieldDescriptor) -> int:
        """Count the elements of a repeated field, or the entries of a map."""
        number = self._field(message, field, REPEATED, MAP).number
        return glue.size(message, number)

    def ClearField(self, message: WireMethods, field: FieldDescriptor) -> None:
        """Clear a field. Pointers to its messages go stale."""
        self._accessor("clear", self._field(message, field))(message)

    def ListFields(self, message: WireMethods) -> list[FieldDescriptor]:
        """List the fields that are set or not empty, in the order of their numbers."""
        self._require_own(message)
        fields = [
            *self._descriptor._all_fields,
            *map(FieldDescriptor, self._info.keys_set_in(message)),
        ]
        return [
            field
            for field in sorted(fields, key=FieldDescriptor.number)
            if (self.FieldSize if field.is_repeated() else self.HasField)(message, field)
        ]

    def FindKnownExtensionByName(self, full_name: str) -> FieldDescriptor | None:
        """Give the loaded extension of this type that has a full name, or None."""
        known = map(FieldDescriptor, self._info.extension_keys())
        return first(known, FieldDescriptor.full_name, full_name)

    def FindKnownExtensionByNumber(self, number: int) -> FieldDescriptor | None:
        """Give the loaded extension of this type that has a field number, or None."""
        known = map(FieldDescriptor, self._info.extension_keys())
        return first(known, FieldDescriptor.number, number)

    def GetOneofFieldDescriptor(
        self, message: WireMethods, oneof: OneofDescriptor
    ) -> FieldDescriptor | None:
        """Give the member of a oneof that is set, or None."""
        return next((f for f in self._members(message, oneof) if self.HasField(message, f)), None)

    def HasOneof(self, message: WireMethods, oneof: OneofDescriptor) -> bool:
        """Say whether any member of a oneof is set."""
        return self.GetOneofFieldDescriptor(message, oneof) is not None

    def ClearOneof(self, message: WireMethods, oneof: OneofDescriptor) -> None:
        """Clear the member of a oneof that is set. Pointers into it go stale."""
        self.ClearField(message, self.GetOneofFieldDescriptor(message, oneof) or oneof.field(0))

    def Swap(self, first: WireMethods, second: WireMethods) -> None:
        """Exchange the contents of two messages, as `first.Swap(second)` does."""
        self._require_own(first)
        lib.tfn_swap(first._handle, handle_of(second, "Swap()"))

    GetInt32, SetInt32, GetRepeatedInt32, SetRepeatedInt32, AddInt32 = _scalar_methods("int32")
    GetInt64, SetInt64, GetRepeatedInt64, SetRepeatedInt64, AddInt64 = _scalar_methods("int64")
    GetUInt32, SetUInt32, GetRepeatedUInt32, SetRepeatedUInt32, AddUInt32 = _scalar_methods(
        "uint32"
    )
    GetUInt64, SetUInt64, GetRepeatedUInt64, SetRepeatedUInt64, AddUInt64 = _scalar_methods(
        "uint64"
    )
    GetFloat, SetFloat, GetRepeatedFloat, SetRepeatedFloat, AddFloat = _scalar_methods("float")
    GetDouble, SetDouble, GetRepeatedDouble, SetRepeatedDouble, AddDouble = _scalar_methods(
        "double"
    )
    GetBool, SetBool, GetRepeatedBool, SetRepeatedBool, AddBool = _scalar_methods("bool")
    GetString, SetString, GetRepeatedString, SetRepeatedString, AddString = _scalar_methods(
        "string"
    )
    GetEnumValue, SetEnumValue, GetRepeatedEnumValue, SetRepeatedEnumValue, AddEnumValue = (
        _scalar_methods("enum")
    )

    def GetEnum(self, message: WireMethods, field: FieldDescriptor) -> EnumValueDescriptor:
        """Give the descriptor of an enum field's value, or raise ValueError if it has no name."""
        return _described(field, self.GetEnumValue(message, field))

    def GetRepeatedEnum(
        self, message: WireMethods, field: FieldDescriptor, index: int
    ) -> EnumValueDescriptor:
        """Give the descriptor of the value at an index, or raise ValueError if it has no name."""
        return _described(field, self.GetRepeatedEnumValue(message, field, index))

    def SetEnum(
        self, message: WireMethods, field: FieldDescriptor, value: EnumValueDescriptor
    ) -> None:
        """Set an enum field to the value that a descriptor names."""
        self.SetEnumValue(message, field, _number(field, value))

    def SetRepeatedEnum(
        self, message: WireMethods, field: FieldDescriptor, index: int, value: EnumValueDescriptor
    ) -> None:
        """Replace the element at an index with the value that a descriptor names."""
        self.SetRepeatedEnumValue(message, field, index, _number(field, value))

    def AddEnum(
        self, message: WireMethods, field: FieldDescriptor, value: EnumValueDescriptor
    ) -> None:
        """Append the value that a descriptor names to a repeated enum field."""
        self.AddEnumValue(message, field, _number(field, value))

    GetMessage = _typed("get_child", SINGULAR, "message")
    MutableMessage = _typed("mutable_child", SINGULAR, "message")
    ReleaseMessage = _typed("release", SINGULAR, "message")
    UnsafeArenaReleaseMessage = _typed("unsafe_release", SINGULAR, "message")
    GetRepeatedMessage = _typed("get_children", REPEATED, "message")
    MutableRepeatedMessage = _typed("mutable_children", REPEATED, "message")
    AddMessage = _typed("add_child", REPEATED, "message")
    _set_allocated = _typed("set_allocated", SINGULAR, "message")
    _unsafe_set_allocated = _typed("unsafe_set_allocated", SINGULAR, "message")

    def SetAllocatedMessage(
        self, message: WireMethods, sub_message: WireMethods | None, field: FieldDescriptor
    ) -> None:
        """Move a top-level message into a field, as `set_allocated_x()` does."""
        self._set_allocated(message, field, sub_message)

    def UnsafeArenaSetAllocatedMessage(
        self, message: WireMethods, sub_message: WireMethods | None, field: FieldDescriptor
    ) -> None:
        """Move a top-level message in with no copy, as `unsafe_arena_set_allocated_x()` does."""
        self._unsafe_set_allocated(message, field, sub_message)

    def _whole(self, prefix: str, message: WireMethods, field: FieldDescriptor) -> Any:
        found = self._field(message, field, REPEATED, MAP)
        elements = "children" if found.value_type == "message" else "scalars"
        role = f"{prefix}_{'map' if found.cardinality == MAP else elements}"
        return self._accessor(role, found)(message)

    def GetRepeatedFieldRef(self, message: WireMethods, field: FieldDescriptor) -> Any:
        """Give the read-only live sequence of a repeated field, or the live mapping of a map."""
        return self._whole("get", message, field)

    def GetMutableRepeatedFieldRef(self, message: WireMethods, field: FieldDescriptor) -> Any:
        """Give the live list that changes a repeated field, or the live dict of a map."""
        return self._whole("mutable", message, field)

    def RemoveLast(self, message: WireMethods, field: FieldDescriptor) -> None:
        """Remove the last element of a repeated field, or raise IndexError."""
        self._field(message, field, REPEATED)
        self.GetMutableRepeatedFieldRef(message, field).RemoveLast()

    def SwapElements(
        self, message: WireMethods, field: FieldDescriptor, first: int, second: int
    ) -> None:
        """Exchange two elements of a repeated field. Pointers to them follow."""
        number = self._field(message, field, REPEATED).number
        lib.tfn_swap_elements(message._handle, number, first, second)

    def __repr__(self) -> str:
        return f"<Reflection {self._info.full_name}>"


reflection_of = cached_by_type(Reflection)
