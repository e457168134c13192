"""Gives functions and classes their public `__module__`, so that pickles survive a move of code."""

import sys
from types import FunctionType
from typing import Any


def _is_in_private_module(value: object) -> bool:
    if not isinstance(value, type | FunctionType):
        return False
    return value.__module__.startswith("tfnative.") and "._" in value.__module__


def _classes_of(value: object) -> tuple[type, ...]:
    return value.__mro__ if isinstance(value, type) else ()


def publish(module_name: str, value: Any) -> None:
    """Make `value` name the module that exports it, unless it names a public module already.

    A class's own methods and its nested classes follow it. A method of a private base class does
    not, because several public classes may share it.
    """
    if not _is_in_private_module(value):
        return
    for owner in filter(_is_in_private_module, _classes_of(value)):
        for name, held in vars(owner).items():
            member = held.__func__ if isinstance(held, staticmethod) else held
            follows = name[0] != "_" and (owner is value or isinstance(member, type))
            if follows and _is_in_private_module(member):
                member.__qualname__ = f"{value.__qualname__}.{name}"
                publish(module_name, member)
    value.__module__ = module_name


def publish_all(module_name: str) -> None:
    """Publish each name in a module's `__all__` that the module holds so far."""
    namespace = vars(sys.modules[module_name])
    values = map(namespace.get, namespace["__all__"])
    # A base class goes first, so that its nested classes are not named after a subclass.
    for value in sorted(values, key=lambda value: len(_classes_of(value))):
        publish(module_name, value)
