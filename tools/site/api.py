"""What the reference covers. It reads the imported package, where many members are first made."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

import tfnative

# `::: MODULE` stands for all of a module's names, and `::: MODULE NAME NAME=TITLE` for some.
DIRECTIVE = re.compile(r"^::: (\S+)(.*)$", re.MULTILINE)


class Entry(NamedTuple):
    path: str  # such as "tfnative.records.read"
    title: str
    value: Any
    is_exported: bool  # if not, users get the class's instances but never write its name


class Member(NamedTuple):
    name: str
    owner: type  # the class that defines it
    value: Any


def public_modules(package: ModuleType = tfnative) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def public_paths() -> list[str]:
    modules = public_modules()
    return [f"{one.__name__}.{name}" for one in modules for name in vars(one).get("__all__", [])]


def entries_of(directive: re.Match[str]) -> Iterator[Entry]:
    module, is_exported = importlib.import_module(directive[1]), "._" not in directive[1]
    prefix = directive[1].removeprefix("tfnative.").replace("tfnative", "tfn")
    for word in directive[2].split() or module.__all__:
        name, _, title = word.partition("=")
        title = title or (f"{prefix}.{name}" if is_exported else name)
        yield Entry(f"{module.__name__}.{name}", title, getattr(module, name), is_exported)


def is_ours(value: Any) -> bool:
    return bool(value.__module__.startswith("tfnative"))


def members_of(cls: type) -> Iterator[Member]:
    """Give the public members that a class has from tfnative's classes, by name."""
    owners = {name: base for base in reversed(cls.__mro__) for name in vars(base)}
    for name, owner in sorted(owners.items(), key=lambda item: item[0].lower()):
        # A name that is only there to raise a helpful error is no member.
        if name[0] != "_" and is_ours(owner) and hasattr(cls, name):
            yield Member(name, owner, getattr(cls, name))


def is_constant(value: object) -> bool:
    return isinstance(value, int | tuple | bytes) or not (
        callable(value) or inspect.isdatadescriptor(value) or inspect.ismethoddescriptor(value)
    )


def is_field(cls: type, name: str) -> bool:
    """Say whether a member only stores a value, which the class's docstring then explains."""
    is_in_tuple = issubclass(cls, tuple) and name in getattr(cls, "_fields", ())
    return is_in_tuple or inspect.ismemberdescriptor(getattr(cls, name))


def docstring_of(cls: type, name: str) -> str:
    """Give a member's docstring, or that of the member of ours which it overrides."""
    owners = [base for base in cls.__mro__ if name in vars(base) and is_ours(base)]
    return inspect.cleandoc(next(filter(None, (getattr(one, name).__doc__ for one in owners)), ""))
