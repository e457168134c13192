"""Pointer: the base of everything that holds a native object."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NoReturn, TypeVar

from tfnative._core import Owner, abi, handle_of, lib, wrap

if TYPE_CHECKING:
    from typing_extensions import Self

P = TypeVar("P", bound=Owner)
Ownership = Literal["owned", "borrowed", "arena", "stale"]
_OWNERSHIP: dict[int, Ownership] = {
    abi.TFN_OWNED: "owned",
    abi.TFN_BORROWED: "borrowed",
    abi.TFN_ON_ARENA: "arena",
    abi.TFN_ENDED: "stale",
}


def share(cls: type[P], source: Owner) -> P:
    """Another pointer to the same object, const if `source` is."""
    handle = source._handle
    return wrap(cls, lib.tfn_share(handle, lib.tfn_flags(handle) & abi.TFN_CONST))


class Pointer(Owner):
    """An untyped pointer. `Pointer(p)` points where `p` does, and `Pointer()` is null."""

    __slots__ = ("__weakref__",)

    def __new__(cls, source: Pointer | None = None, /) -> Self:
        if source is None:
            return super().__new__(cls)
        handle_of(source, "Pointer()", "a Pointer")
        return share(cls, source)

    def address(self) -> int:
        """The address of the C++ object."""
        return lib.tfn_address(self._handle) if self._handle else 0

    def isNull(self) -> bool:
        """Whether this pointer is null or stale."""
        return ownership(self) == "stale"

    def equals(self, other: object) -> bool:
        """Whether both point at the same object. Null pointers, and None, equal each other."""
        if other is None or (isinstance(other, Pointer) and other.isNull()):
            return self.isNull()
        return (
            isinstance(other, Pointer) and not self.isNull() and self.address() == other.address()
        )

    def close(self) -> None:
        """Free the object if this pointer owns it, and make this pointer stale. Never raises."""
        if self._handle:
            lib.tfn_close(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

    def __repr__(self) -> str:
        where = "null" if self.isNull() else f"at {self.address():#x}"
        return f"<{type(self).__qualname__} {where}>"


def ownership(pointer: Pointer) -> Ownership:
    """Say who frees the object.

    "owned": this pointer does. "arena": it is a top-level message on an arena. "borrowed": it is
    part of another message or array, or a default instance. "stale": there is no object.
    """
    handle = handle_of(pointer, "ownership()", "a Pointer")
    return _OWNERSHIP[lib.tfn_ownership(handle)] if handle else "stale"


def live_objects() -> int:
    """Count the native messages, arrays, arenas and views that something holds."""
    return lib.tfn_live_objects()
