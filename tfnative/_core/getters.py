"""Methods that refuse to stand for their value when they are not called.

The glue asks an accessor's description for its names, its signature and the words of its errors.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NoReturn, TypeVar

from tfnative._core import glue

C = TypeVar("C", bound=type)

# A call that returns one of these is made for its effect, or to go on with a chain.
_NO_VALUE = re.compile(r"None|NoReturn|Self|Literal\[True\]|B|M")


class Description:
    __slots__ = ("name", "owner")

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    @property
    def qualified_name(self) -> str:
        return f"{self.owner.__qualname__}.{self.name}"

    @property
    def summary(self) -> str:
        return f"<accessor {self.qualified_name}>"

    @property
    def uncalled_summary(self) -> str:
        return f"<uncalled {self._label()}: write {self._call()}>"

    @property
    def reduced(self) -> tuple[Any, ...]:
        return self.reduced_on(self.owner)

    def reduced_on(self, holder: object) -> tuple[Any, ...]:
        return getattr, (holder, self.name)

    def _label(self) -> str:
        return self.name  # its owner may be a private base class

    def _call(self) -> str:
        return f"{self.name}()"

    def _refusal(self, consequence: str, advice: str) -> str:
        return f"{self._label()} is a method that was not called, so {consequence}: write {advice}"

    def refuse_use(self, use: str) -> NoReturn:
        raise TypeError(self._refusal(f"it cannot be {use}", self._call()))

    def refuse_attribute(self, name: str, is_assigned: bool) -> NoReturn:
        raise AttributeError(self._refusal(f"it has no {name}", f"{self._call()}.{name}"))

    def refuse_self(self) -> NoReturn:
        raise TypeError(f"{self.qualified_name}() needs an object to be called on")


class _FunctionDescription(Description):
    __slots__ = ("_function",)

    def __init__(self, owner: type, name: str, function: FunctionType) -> None:
        super().__init__(owner, name)
        self._function = function

    @property
    def doc(self) -> str | None:
        return self._function.__doc__

    @property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    @property
    def bound_signature(self) -> inspect.Signature:
        return self.signature.replace(parameters=list(self.signature.parameters.values())[1:])

    def bind(
        self, given: tuple[object, ...], named: Mapping[str, object] | None
    ) -> Callable[[object], object]:
        return lambda instance: self._function(instance, *given, **named or {})


class _ClassGetter(classmethod):  # type: ignore[type-arg]
    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self.__func__.__get__(owner or type(instance))


def _is_getter(name: str, function: FunctionType) -> bool:
    required = function.__code__.co_argcount - len(function.__defaults__ or ())
    # A dict's `values` is a plain method too.
    if name.startswith("_") or name == "values" or required != 1:
        return False
    return not _NO_VALUE.fullmatch(function.__annotations__["return"])


def guard_getters(cls: C) -> C:
    """Makes an accessor of each public method that needs no argument and gives a value."""
    for name, member in list(vars(cls).items()):
        function = member.__func__ if type(member) is classmethod else member
        if isinstance(function, FunctionType) and _is_getter(name, function):
            description = _FunctionDescription(cls, name, function)
            getter: Any = glue.Accessor(
                description, object, "python", most=2, is_getter=True, function=function
            )
            setattr(cls, name, getter if member is function else _ClassGetter(getter))
    return cls
