"""Making accessors, of one type for both APIs. The glue runs most with no Python frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from tfnative._core import glue
from tfnative._messages.description import Documenter, FieldDescription, OtherForms
from tfnative._schema.info import MAP, FieldInfo

__all__ = ["Method", "Native", "OtherForms", "add_accessors", "make_accessor"]

# The roles of both APIs that are called for what they give, by how their names start.
_GETTERS = (
    *("get", "has", "size", "count", "contains", "case"),
    *("mutable", "release", "unsafe_release", "add_child", "add_builder"),
)


class Native(NamedTuple):
    """What an accessor does. native/python/roles.c has the roles."""

    role: Literal["get", "has", "size", "set", "add", "add_child", "python"]
    parameters: tuple[str, ...] = ()
    flags: int = 0  # of the handles that it makes
    # Gives the class of the field's messages, or its enum's members by number.
    find_class: Callable[[], object] | None = None
    # What it gives when it is called with no argument.
    container: type[glue.Field] | None = None
    returns_self: bool = False
    text_is_bytes: bool = False
    # A class whose instances a Python function reads instead, and that function.
    delegate: tuple[type, Callable[..., object]] | None = None
    other_forms: OtherForms | None = None


Method = Native | Callable[..., Any]


def make_accessor(
    cls: type, field: FieldInfo, names: Mapping[str, str], role: str, does: Method, doc: Documenter
) -> glue.Accessor:
    """Make an accessor of `cls`. `names` has its name by its role, and may have its siblings'."""
    if isinstance(does, Native):
        least = 0 if does.container else len(does.parameters)
        delegated, function = does.delegate or (None, None)
    else:
        delegated, function, code = None, does, does.__code__
        does = Native("python", code.co_varnames[1 : code.co_argcount])
        least = len(does.parameters) - len(function.__defaults__ or ())
    forms = does.other_forms or OtherForms(does.parameters, least, None)
    return glue.Accessor(
        FieldDescription(cls, field, names, role, forms, doc),
        cls,
        does.role,
        field,
        field.number,
        does.flags,
        least,
        len(does.parameters),
        role.startswith(_GETTERS),
        field.cardinality == MAP,
        field.value_type == "message",
        does.returns_self,
        does.text_is_bytes,
        does.find_class,
        does.container,
        delegated,
        function,
    )


def add_accessors(
    cls: type,
    field: FieldInfo,
    names: Mapping[str, str],
    methods: Mapping[str, Method],
    doc: Documenter,
) -> None:
    for role, method in methods.items():
        setattr(cls, names[role], make_accessor(cls, field, names, role, method, doc))
