"""The Java classes by type id, and the one Python object of each held child builder."""

from __future__ import annotations

from typing import Any
from weakref import WeakValueDictionary

from tfnative._core import Owner, abi, lib, own
from tfnative._schema.units import table_by_type

API = "tfnative.java"
BUILDER = abi.TFN_BUILDER
# Like a builder, a built message outlives an arena that it was parsed onto.
BUILT = abi.TFN_CONST | abi.TFN_BUILDER

# _classes.py says how these are made.
java_classes = table_by_type()

_builders: WeakValueDictionary[int, Owner] = WeakValueDictionary()


def held_builder(message: Owner) -> Any:
    """The remembered builder of the C++ object that `message` names, or None."""
    handle = lib.tfn_private_other_builder(message._handle)
    return _builders.get(handle) if handle else None


def remembered(builder: Owner) -> Any:
    """The builder that is already held for the same C++ object, or else this one from now on."""
    return held_builder(builder) or _builders.setdefault(builder._handle, builder)


def built(cls: type[Owner], source: Owner) -> Any:
    """An immutable copy, which shares the frozen payloads."""
    return own(cls, lib.tfn_private_build, source._handle)
