"""A proto package's classes, enums and enum values as the lazy attributes of a module."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from tfnative._core.importing import import_late
from tfnative._core.publishing import publish
from tfnative._schema import info as schema
from tfnative._schema.registry import enum_classes, message_classes

Maker = Callable[[], Any]


@cache
def definitions(package: str) -> dict[str, tuple[str, int]]:
    """A package's messages and enums, with nested ones under their C++ names (`ApiDef_Arg`)."""
    return {
        full_name[len(package) + 1 :].replace(".", "_"): (kind, index)
        for kind, names in (("message", schema.type_names()), ("enum", schema.enum_names()))
        for index, full_name in enumerate(names)
        if schema.package_of(full_name) == package
    }


def top_level_enums(package: str) -> list[int]:
    return list(schema.enums_in(package).values())


def lazy_attributes(
    module_name: str,
    package: str,
    classes: Mapping[int, Any] = message_classes,
    enums: Mapping[int, Any] = enum_classes,
    others: Mapping[str, Maker] | None = None,
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of the module that holds a package."""
    namespace = vars(sys.modules[module_name])
    makers = dict(others or {})

    def find(name: str) -> Any:
        if name in makers:
            return makers[name]()
        if name in definitions(package):
            kind, index = definitions(package)[name]
            return (classes if kind == "message" else enums)[index]
        if name.isupper():
            for index in top_level_enums(package):
                if name in schema.enum_values(index):
                    return enums[index][name]
        raise AttributeError(f"module {module_name!r} has no attribute {name!r}")

    def get_attribute(name: str) -> Any:
        return namespace.setdefault(name, find(name))

    def list_attributes() -> list[str]:
        values = (name for index in top_level_enums(package) for name in schema.enum_values(index))
        return sorted({*namespace, *makers, *definitions(package), *values})

    return get_attribute, list_attributes


def lazy_imports(module_name: str, *submodules: str) -> dict[str, Maker]:
    return {name: partial(import_late, f"{module_name}.{name}") for name in submodules}


def lazy_names(module_name: str, homes: Mapping[str, list[str]]) -> dict[str, Maker]:
    """Make the getters of a package's names, given the submodule that defines each."""

    def load(home: str, name: str) -> Any:
        module = import_late(f"{module_name}.{home}")
        for sibling in homes[home]:  # a function may return an instance of one
            publish(module_name, getattr(module, sibling))
        return getattr(module, name)

    return {name: partial(load, home, name) for home, names in homes.items() for name in names}
