"""The methods that `google.protobuf.Any` has beyond its accessors, as in C++."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from tfnative._core import Owner, glue, handle_of, lib, type_id_of
from tfnative._core.buffers import COPIED
from tfnative._errors import DecodeError
from tfnative._schema import info as schema
from tfnative._wire.codec import serialize

TYPE_URL_PREFIX = "type.googleapis.com/"


def full_name(message: object, user: str) -> str:
    if isinstance(message, type):
        return schema.type_info(type_id_of(message, user)).full_name
    return schema.type_info(lib.tfn_type_of(handle_of(message, user))).full_name


def packed_fields(message: Owner, prefix: str, user: str) -> dict[str, Any]:
    handle_of(message, user)
    if not isinstance(prefix, str):
        raise TypeError(f"{user} takes a str as the prefix, not {type(prefix).__name__}")
    url = f"{prefix.removesuffix('/')}/{full_name(message, user)}"
    return {"type_url": url, "value": serialize(message, deterministic=True)}


def PackFrom(self: Any, message: Owner, type_url_prefix: str = TYPE_URL_PREFIX) -> Literal[True]:
    """Store a message's bytes, and its type's name after the prefix."""
    packed = type(self)(**packed_fields(message, type_url_prefix, "PackFrom()"))
    self.Swap(packed)  # so that both fields change, or neither
    return True


def Is(self: Any, message: Owner | type[Owner]) -> bool:
    """Say whether this Any holds the type of the given class or message."""
    return bool(self.type_url().endswith(f"/{full_name(message, 'Is()')}"))


def UnpackTo(self: Any, message: Owner) -> Literal[True]:
    """Parse the stored bytes into `message`. It raises DecodeError if the types differ."""
    handle_of(message, "UnpackTo()")
    if not Is(self, message):
        name = full_name(message, "UnpackTo()")
        raise DecodeError(f"this Any holds {self.type_url()!r:.200}, not a {name}")
    glue.parse_into(message, self.value(), COPIED)
    return True


ANY_METHODS: dict[str, Callable[..., Any]] = {"PackFrom": PackFrom, "UnpackTo": UnpackTo, "Is": Is}
