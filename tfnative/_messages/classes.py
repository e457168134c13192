"""Making the pointer class of a message type from its descriptor."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from tfnative._core import glue
from tfnative._messages import refusals
from tfnative._messages.accessors import FACTORIES, oneof_methods
from tfnative._messages.docstrings import pointer_doc
from tfnative._messages.extensions import EXTENSION_METHODS
from tfnative._messages.message import MessageLite
from tfnative._messages.native import add_accessors
from tfnative._messages.packing import ANY_METHODS
from tfnative._messages.required import PARTIAL_METHODS
from tfnative._pointer import Constant, Pointer
from tfnative._schema import info as schema
from tfnative._schema import naming
from tfnative._schema.registry import (
    LazyAttribute,
    enum_classes,
    int_enum,
    message_classes,
    new_class,
)
from tfnative._schema.units import cached_by_type
from tfnative._tensors.protocols import TENSOR_METHODS

_SET_LATER = ("_info", "_names", "_type_id", "_case_enums", "_origin", "kIndexInFileMessages")
_INHERITED = frozenset([*dir(MessageLite), *_SET_LATER])
_BASE = glue.plain_subclass(MessageLite)
_MORE_METHODS = {"tensorflow.TensorProto": TENSOR_METHODS, "google.protobuf.Any": ANY_METHODS}


@cached_by_type
def names_of(type_id: int) -> naming.ClassNames:
    return naming.class_names(schema.type_info(type_id), _INHERITED)


def _constants(names: naming.ClassNames, case_enums: dict[str, Any]) -> dict[str, Any]:
    constants: dict[str, Any] = {name: Constant(of.number) for of, name in names.numbers.items()}
    constants |= {oneof.enum: case_enums[oneof.enum_key] for oneof in names.oneofs}
    enums = dict(case_enums)
    for key, name in names.nested.items():
        if schema.is_type(key):
            constants[name] = LazyAttribute(partial(_class_of, key))
        else:
            constants[name] = enums[key] = enum_classes[schema.enum_named(key).id]
    return constants | {name: enums[key][member] for (key, member), name in names.values.items()}


def _class_of(key: str) -> Any:
    return message_classes[schema.type_named(key).id]


def make_class(type_id: int) -> type[MessageLite]:
    info, names = schema.type_info(type_id), names_of(type_id)
    case_enums = {one.enum_key: int_enum(one.enum_key, one.cases) for one in names.oneofs}
    namespace = {
        "__doc__": f"A pointer to a C++ `{info.full_name}`, from {info.file}.",
        "_info": info,
        "_names": names,
        "_type_id": type_id,
        "_case_enums": case_enums,
        "_element_size": info.object_size,
        "kIndexInFileMessages": Constant(info.index_in_file),
        **_MORE_METHODS.get(info.key, {}),
        **(PARTIAL_METHODS if info.reaches_required else {}),
        **(EXTENSION_METHODS if info.is_extendable else {}),
        **refusals.pb2_names(info, names),
        **_constants(names, case_enums),
    }
    cls: type[MessageLite] = new_class(info.key, (_BASE,), namespace)
    for field, by_role in names.accessors.items():
        methods = {role: FACTORIES[role](field) for role in by_role}
        add_accessors(cls, field, by_role, methods, pointer_doc)
    for oneof in names.oneofs:
        methods = oneof_methods(oneof.members[0], case_enums[oneof.enum_key])
        add_accessors(cls, oneof.members[0], oneof.methods, methods, pointer_doc)
    bases = {"tfn.Pointer": Pointer, "tfn.MessageLite": MessageLite}
    refusals.refuse_ambiguous(cls, names.ambiguous, bases)
    return cls


def message_class(full_name: str) -> type[MessageLite]:
    """Give the class of a message type by its full name, such as "tensorflow.TensorProto".

    It raises KeyError if there is no such type.
    """
    if not isinstance(full_name, str):
        raise TypeError(f"a type's name is a str, not {type(full_name).__name__}")
    found = schema.type_found(full_name)
    return cast("type[MessageLite]", message_classes[found.id])
