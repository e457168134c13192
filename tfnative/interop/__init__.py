"""Passing messages to and from C++ without serializing them, and to and from `_pb2` classes.

`handle`, `from_handle` and `take_handle` work in every build. The calls that carry a bare address
are for a build that shares the host's generated classes, and they rely on the caller for it.
"""

from __future__ import annotations

import operator
from contextlib import AbstractContextManager, ContextDecorator
from typing import SupportsIndex, TypeVar, overload

from tfnative._core import Handle, Owner, abi, ffi, glue, handle_of, lib, own
from tfnative._core.describe_value import described
from tfnative._core.publishing import publish_all as _publish_all
from tfnative._messages.message import MessageLite
from tfnative._schema.registry import message_classes
from tfnative._schema.telling_apart import types_apart
from tfnative.interop._casters import enum_member, enum_number, span_array, span_parts
from tfnative.interop._google_protobuf import from_pb2, to_pb2

__all__ = [
    "adopt",
    "borrow",
    "disown",
    "enum_member",
    "enum_number",
    "from_handle",
    "from_pb2",
    "handle",
    "lend",
    "span_array",
    "span_parts",
    "take_handle",
    "to_pb2",
    "uses_host_protobuf",
]
_publish_all(__name__)

M = TypeVar("M", bound=MessageLite)


class _Keeper(bytearray):
    """Carries any object through the glue, which keeps only buffers alive."""

    owner: object


def _type_id(cls: object, user: str) -> int:
    if not (isinstance(cls, type) and issubclass(cls, MessageLite) and cls is not MessageLite):
        raise TypeError(f"{user} takes a message class, not {described(cls)}")
    return cls._type_id


def _address(address: SupportsIndex) -> int:
    number = operator.index(address)
    if not 0 <= number < 2**63:
        raise ValueError(f"no message can be at address {number:#x}")
    return number


def uses_host_protobuf() -> bool:
    """Say whether this build shares a host's libprotobuf and classes, and so can pass addresses."""
    return bool(lib.tfn_uses_host_protobuf())


def handle(message: MessageLite) -> int:
    """Give the `tfn_handle` of `message`, for the C ABI.

    It belongs to `message` and is valid while that Python object lives. C++ does not release it,
    and calls `tfn_share` to keep the message for longer.
    """
    number = handle_of(message, "handle()")
    lib.tfn_private_show_handle(number)
    return number


@overload
def from_handle(handle: int, cls: None = None) -> MessageLite: ...
@overload
def from_handle(handle: int, cls: type[M]) -> M: ...
def from_handle(handle: int, cls: type[MessageLite] | None = None) -> MessageLite:
    """Give a pointer to the message that the `tfn_handle` number `handle` names.

    Nothing is copied, and C++ keeps its handle. The pointer is const if the handle is. With `cls`,
    a message of another type raises TypeError.
    """
    given = Handle(operator.index(handle))
    found = _class_for(given, cls, "from_handle()")
    return own(found, lib.tfn_share, given, abi.TFN_CONST_IF_IT_IS)


@overload
def take_handle(handle: int, cls: None = None) -> MessageLite: ...
@overload
def take_handle(handle: int, cls: type[M]) -> M: ...
def take_handle(handle: int, cls: type[MessageLite] | None = None) -> MessageLite:
    """Give the message that `handle` names, as `from_handle` does, and take the handle from C++.

    The number is then no longer valid. If the handle is refused, as when its type is not `cls`, C++
    still has it.
    """
    given = Handle(operator.index(handle))
    return own(_class_for(given, cls, "take_handle()"), lib.tfn_private_take_over, given)


def _class_for(handle: Handle, cls: type[MessageLite] | None, user: str) -> type[MessageLite]:
    type_id = lib.tfn_type_of(handle)
    found: type[MessageLite] = message_classes[type_id]
    if cls is not None and cls is not found and _type_id(cls, user) != type_id:
        names = types_apart(type_id, cls._type_id)
        raise TypeError("the handle names a {}, not a {}".format(*names))
    return cls or found


class _Lending(glue.Holding, ContextDecorator):
    def __init__(self, message: MessageLite, const: bool) -> None:
        self._message, self._const = message, const

    def _take(self) -> tuple[Owner, int]:
        number = handle_of(self._message, "lend()")
        flags = abi.TFN_CONST if self._const else lib.tfn_flags(number)
        address = lib.tfn_address(number)
        return own(Owner, lib.tfn_lend, number, flags), address  # a traceback would keep a local


def lend(message: MessageLite, *, const: bool = False) -> AbstractContextManager[int]:
    """Give C++ the address of `message` for a `with` block. It is for a host build.

    Pointers to its children go stale, and until the block ends the message and its ancestors raise
    OwnershipError. With `const=True`, or a const message, C++ must only read: nothing goes stale,
    and only changes are refused.
    """
    return _Lending(message, const)


def borrow(address: SupportsIndex, cls: type[M], *, owner: object, const: bool = False) -> M:
    """Give a pointer to the C++ message of class `cls` at `address`, which the host goes on owning.

    The message may be on the heap or an arena. With `const=True`, the pointer cannot change it.
    It is for a host build, and trusts the address.

    `owner` is an object whose life keeps the message valid, and is held while any pointer or view
    needs it. With `owner=None` the message need only last until `close()` or the end of a `with` on
    the result. Either of those makes every pointer into the message stale.
    """
    keeper = None
    if owner is not None:
        keeper = _Keeper()
        keeper.owner = owner
    flags = abi.TFN_CONST if const else 0
    return glue.borrow(cls, _type_id(cls, "borrow()"), _address(address), flags, keeper)


def adopt(address: SupportsIndex, cls: type[M]) -> M:
    """Take over the message of class `cls` that C++ made with `new` at `address`.

    The result owns it. If this raises, C++ still does. It is for a host build, and trusts the
    address.
    """
    return own(cls, lib.tfn_adopt, _type_id(cls, "adopt()"), ffi.cast("void*", _address(address)))


def disown(message: MessageLite) -> int:
    """Give up `message`, which must be owned and on the heap, and give its address.

    C++ must then delete it, and every pointer into it goes stale. It is for a host build.
    """
    return lib.tfn_disown(handle_of(message, "disown()"))
