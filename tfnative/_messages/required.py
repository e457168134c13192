"""Required fields, which only a loaded type can have, and the `Partial` methods that allow less."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from tfnative._core import Buffer, Owner, abi, lib, own
from tfnative._messages.methods import WireMethods

M = TypeVar("M", bound=Owner)

_ALLOWS_PARTIAL = 2  # among the kParse and kMerge flags


def missing_fields(message: Owner) -> str:
    return str(own(Buffer, lib.tfn_private_missing_fields, message._handle), "utf-8")


def unchecked(message: M) -> M:
    """Give another pointer, which can parse or write the message with required fields missing."""
    flags = abi.TFN_CONST_IF_IT_IS | abi.TFN_PARTIAL
    return own(type(message), lib.tfn_share, message._handle, flags)


def _allowing_partial(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: WireMethods, *arguments: Any, **named: Any) -> Any:
        return method(unchecked(self), *arguments, **named)

    return call


@wraps(WireMethods.ParseFrom)
def _parse_from(self: WireMethods, flags: int, source: Any) -> Any:
    target = unchecked(self) if operator.index(flags) & _ALLOWS_PARTIAL else self
    return WireMethods.ParseFrom(target, flags, source)


PARTIAL_METHODS: dict[str, Callable[..., Any]] = {
    name: _allowing_partial(method)
    for name, method in vars(WireMethods).items()
    if "Partial" in name and not name.startswith("k")
} | {"ParseFrom": _parse_from}
