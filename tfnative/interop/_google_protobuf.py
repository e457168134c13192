"""To and from the classes of Google's Python protobuf, which hold their own copy of a message."""

from __future__ import annotations

import os
from functools import partial
from typing import Any, TypeVar

from tfnative._core import Owner, handle_of, lib
from tfnative._messages.classes import message_class
from tfnative._messages.message import MessageLite
from tfnative._schema import info as schema
from tfnative._schema import portable
from tfnative._wire.codec import parse, serialize
from tfnative._wire.descriptor_sets import set_of_files
from tfnative.interop._agreement import require_agreement

T = TypeVar("T")


def _our_name(theirs: Any, user: str) -> str:
    name = getattr(getattr(theirs, "DESCRIPTOR", None), "full_name", None)
    if not isinstance(name, str) or not hasattr(theirs, "SerializeToString"):
        raise TypeError(f"{user} takes a message of Google's protobuf, not {theirs!r:.80}")
    package, _, rest = name.partition(".")
    if package != "tensorboard":
        return name
    # TensorBoard keeps copies of TensorFlow's files, and puts all of them in its own package.
    file = os.path.basename(theirs.DESCRIPTOR.file.name)
    for ours in schema.type_names():
        if ours.endswith(f".{rest}"):
            info = schema.type_named(ours)
            if info.name == rest and os.path.basename(info.file) == file:
                return ours
    return f"tensorflow.{rest}" if f"tensorflow.{rest}" in schema.type_names() else name


def to_pb2(msg: Owner, cls: type[T]) -> T:
    """Copy the message `msg` into `cls`, the class that Google's protobuf has for its type.

    A class of another type, or of a schema that gives a field another meaning, raises TypeError.
    """
    ours = schema.type_info(type_id := lib.tfn_type_of(handle_of(msg, "to_pb2()"))).full_name
    theirs = _our_name(cls, "to_pb2()")
    if ours not in (theirs, cls.DESCRIPTOR.full_name):  # type: ignore[attr-defined]
        raise TypeError(f"cannot make a {theirs} from a {ours}")
    require_agreement(type_id, cls.DESCRIPTOR)  # type: ignore[attr-defined]
    return cls.FromString(serialize(msg))  # type: ignore[attr-defined, no-any-return]


def from_pb2(msg: Any) -> MessageLite:
    """Copy `msg`, a message of Google's protobuf, into a native one of the same type.

    The type is built in or loaded. One that is neither, or whose schema gives a field another
    meaning, raises TypeError.
    """
    name = _our_name(msg, "from_pb2()")
    if name in schema.type_names():
        require_agreement(schema.type_named(name).id, msg.DESCRIPTOR)
        return parse(msg.SerializeToString(), message_class(name))
    try:
        message_class(name)
    except KeyError:
        raise TypeError(f"tfnative has no message type named {name}: load its schema") from None
    # Several loaded schemas may have the name, and the message's own is the one that it means.
    data, find = set_of_files(msg.DESCRIPTOR.file), partial(portable.class_at, "tfnative")
    cls: type[MessageLite] = portable.restored(find, data, name, is_stored=False)
    if cls._info.reaches_required:  # as every type does that can hold an extension
        require_agreement(cls._type_id, msg.DESCRIPTOR)
    return parse(msg.SerializeToString(), cls)
