"""Between the pointer classes and the Java ones, at one address."""

from __future__ import annotations

from typing import Any

from tfnative._core import Owner, handle_of, lib, own, type_id_of
from tfnative._pointer import Pointer, share
from tfnative._schema.registry import message_classes
from tfnative.java._readable import MessageOrBuilder
from tfnative.java._registry import BUILDER, java_classes, remembered


def class_of(cls: type[Owner]) -> Any:
    """Give the Java class of a pointer class, such as one of a loaded schema."""
    return java_classes[type_id_of(cls, "class_of()")]


def builder_of(pointer: Pointer) -> Any:
    """Give the builder of the C++ message that `pointer` points at. It copies nothing.

    It raises ReadOnlyError if the pointer is const. Where the pointer would go stale, the builder
    moves on to a copy of its last value.
    """
    handle = handle_of(pointer, "builder_of()", "a Pointer")
    cls = java_classes[lib.tfn_type_of(handle)].Builder
    return remembered(own(cls, lib.tfn_share, handle, BUILDER))


def pointer_of(source: MessageOrBuilder) -> Any:
    """Give a pointer to a builder's C++ message, or a const one to a built message's.

    It copies nothing.
    """
    handle = handle_of(source, "pointer_of()", "a builder or a built message")
    if lib.tfn_flags(handle) == BUILDER:
        remembered(source)  # so that builder_of() comes back to it
    return share(message_classes[lib.tfn_type_of(handle)], source)
