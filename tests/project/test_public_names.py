"""Programs that follow the manual keep working, so adding or removing a public name is a decision.

Each is listed in public_names.txt, and a removal needs an upgrade step in CHANGELOG.md.
Generated classes and their accessors follow the schema, and are checked against it elsewhere.
"""

import importlib
import inspect
import pkgutil
from pathlib import Path

import tfnative as tfn

LISTED = Path(__file__).with_name("public_names.txt")


def public_modules(package=tfn):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def own_members(cls):
    inherited = {name for base in cls.__mro__[1:] if is_public(base) for name in dir(base)}
    return [name for name in dir(cls) if not name.startswith("_") and name not in inherited]


def is_public(cls):
    return not cls.__module__.startswith("tfnative") or cls.__name__ in tfn.__all__


def public_names():
    for module in public_modules():
        yield module.__name__
        for name in getattr(module, "__all__", []):
            yield f"{module.__name__}.{name}"
            if inspect.isclass(value := getattr(module, name)):
                yield from (f"{module.__name__}.{name}.{member}" for member in own_members(value))


def test_the_public_names_are_the_listed_ones():
    assert sorted(set(public_names())) == LISTED.read_text().split()
