"""Pickles. One holds a type's name and wire bytes, and names `restore` in this module for good."""

from __future__ import annotations

from typing import Any

from tfnative._core import Owner, lib
from tfnative._registry import message_classes
from tfnative._wire import parse, serialize


def reduce(message: Owner, type_name: str, protocol: int) -> tuple[Any, ...]:
    return restore, (type_name, serialize(message))


def restore(type_name: str, *chunks: bytes) -> Owner:
    return parse(b"".join(chunks), message_classes[lib.tfn_type_find(type_name.encode())])
