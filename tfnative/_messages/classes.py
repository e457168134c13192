"""Making the pointer class of a message type from its descriptor."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from tfnative._core import lib
from tfnative._messages.accessors import FACTORIES, oneof_methods
from tfnative._messages.message import MessageLite
from tfnative._messages.native import Method, add_methods
from tfnative._messages.packing import ANY_METHODS
from tfnative._messages.required import PARTIAL_METHODS
from tfnative._pointer import Constant
from tfnative._schema import info as schema
from tfnative._schema import naming
from tfnative._schema.registry import (
    LazyAttribute,
    enum_classes,
    int_enum,
    message_classes,
    new_class,
)
from tfnative._tensors.protocols import TENSOR_METHODS

RESERVED_NAMES = frozenset([*dir(MessageLite), "_info", "_type_id", "kIndexInFileMessages"])
_MORE_METHODS = {"tensorflow.TensorProto": TENSOR_METHODS, "google.protobuf.Any": ANY_METHODS}


def _methods_and_constants(info: schema.TypeInfo) -> tuple[dict[str, Method], dict[str, Any]]:
    methods: dict[str, Method] = {}
    constants: dict[str, Any] = {}
    for field, names in naming.accessor_names(info, RESERVED_NAMES).items():
        constants[naming.field_number_name(field)] = Constant(field.number)
        methods |= {name: FACTORIES[role](field) for role, name in names.items()}
    for oneof, members in naming.oneofs_of(info).items():
        enum_name, case_name, clear_name = naming.oneof_names(oneof)
        cases = int_enum(f"{info.key}.{enum_name}", naming.oneof_cases(oneof, members))
        constants |= {enum_name: cases, **cases.__members__}
        methods[case_name], methods[clear_name] = oneof_methods(members[0], cases)
    return methods, constants


def _nested_names(info: schema.TypeInfo) -> dict[str, Any]:
    names: dict[str, Any] = {}
    for name, type_id in schema.types_in(info.key).items():
        names[name] = LazyAttribute(partial(message_classes.__getitem__, type_id))
    for name, enum_id in schema.enums_in(info.key).items():
        names |= {name: enum_classes[enum_id], **enum_classes[enum_id].__members__}
    return names


def make_class(type_id: int) -> type[MessageLite]:
    info = schema.type_info(type_id)
    methods, constants = _methods_and_constants(info)
    declared = _nested_names(info) | constants
    namespace = {
        **{naming.safe_name(name, RESERVED_NAMES): value for name, value in declared.items()},
        "__doc__": f"A pointer to a C++ `{info.full_name}`, from {info.file}.",
        "_info": info,
        "_type_id": type_id,
        "_element_size": info.object_size,
        "kIndexInFileMessages": Constant(info.index_in_file),
        **_MORE_METHODS.get(info.key, {}),
        **(PARTIAL_METHODS if info.reaches_required else {}),
    }
    cls: type[MessageLite] = new_class(info.key, (MessageLite,), namespace)
    add_methods(cls, methods)
    return cls


def message_class(full_name: str) -> type[MessageLite]:
    """The class of a message type, such as "tensorflow.TensorProto". Raises KeyError if none."""
    if not isinstance(full_name, str):
        raise TypeError(f"a type's name is a str, not {type(full_name).__name__}")
    type_id = lib.tfn_type_find(full_name.replace("\0", "\\0").encode())
    return cast("type[MessageLite]", message_classes[type_id])
