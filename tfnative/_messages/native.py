"""Accessors that the glue runs with no Python frame, for both APIs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from tfnative._core import glue
from tfnative._schema.info import MAP, FieldInfo
from tfnative._schema.pool import LoadedClass


class Native(NamedTuple):
    """What an accessor does. native/python/accessors.c has the roles."""

    role: Literal["get", "has", "size", "set", "add", "add_child"]
    field: FieldInfo
    parameters: tuple[str, ...] = ()
    flags: int = 0  # of the handles that it makes
    # Gives the class of the field's messages, or its enum's members by number.
    find_class: Callable[[], object] | None = None
    # What it gives when it is called with no argument.
    container: type[glue.Field] | None = None
    returns_self: bool = False
    # A class whose instances a Python function reads instead, and that function.
    delegate: tuple[type, Callable[..., object]] | None = None
    # Given other arguments: the usual ones, a function of the message to call instead, or None.
    other_form: Callable[[tuple[object, ...]], object] | None = None

    @property
    def required(self) -> int:
        return 0 if self.container else len(self.parameters)

    def _bind(self, name: str, /, *given: object, **named: object) -> object:
        if self.other_form and not named and (found := self.other_form(given)) is not None:
            return found
        rest = self.parameters[len(given) :]
        bound = (*given, *(named[parameter] for parameter in rest if parameter in named))
        if named.keys() - rest or not self.required <= len(bound) <= len(self.parameters):
            wanted = " and ".join(self.parameters) or "no arguments"
            found = ", ".join([f"{len(given)} positional", *(f"{key}=" for key in named)])
            raise TypeError(f"{name}() takes {wanted}; it was given {found}")
        return bound

    def function(self, name: str) -> glue.Accessor:
        """A callable that takes the message first. `name` is for errors."""
        field = self.field
        return glue.Accessor(
            self.role,
            field.number,
            self.flags,
            self.required,
            len(self.parameters),
            field.cardinality == MAP,
            field.value_type == "message",
            self.returns_self,
            partial(self._bind, name),
            self.find_class,
            self.container,
            field,
            self.delegate,
        )

    def add_to(self, cls: type, name: str) -> None:
        function = self.function(f"{cls.__qualname__}.{name}")
        default = "" if self.required else "=..."
        listed = ", ".join(["$self", "/", *(f"{one}{default}" for one in self.parameters)])
        doc, is_loaded = f"{name}({listed})\n--\n\n", isinstance(cls, LoadedClass)
        if not glue.add_method(function, cls, name, doc, is_loaded):
            # The process has used more accessors than the glue has descriptors.
            add_methods(cls, {name: lambda self, *args, **named: function(self, *args, **named)})


Method = Native | Callable[..., Any]


def add_methods(cls: type, methods: Mapping[str, Method]) -> None:
    for name, method in methods.items():
        if isinstance(method, Native):
            method.add_to(cls, name)
        else:
            method.__name__, method.__qualname__ = name, f"{cls.__qualname__}.{name}"
            setattr(cls, name, method)
