"""Pointer: the base of everything that holds a native object."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, NoReturn, TypeVar, overload

from tfnative import _lifetime as _lifetime_types
from tfnative._accounting import Accounting
from tfnative._core import Buffer, Owner, abi, handle_of, lib, wrap
from tfnative._errors import ReadOnlyError, StalePointerError
from tfnative._lifetime import Lifetime, counting

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

    from tfnative._byte_pointer import BytePointer

P = TypeVar("P", bound=Owner)
Q = TypeVar("Q", bound="Pointer")
Ownership = Literal["owned", "borrowed", "arena", "stale"]
_OWNERSHIP: dict[int, Ownership] = {
    abi.TFN_OWNED: "owned",
    abi.TFN_BORROWED: "borrowed",
    abi.TFN_ON_ARENA: "arena",
    abi.TFN_ENDED: "stale",
}
_ASKING: Any = object()


class Constant(int):
    """An int that may also be called, because JavaCPP has each constant as a method too."""

    __slots__ = ()

    def __call__(self) -> int:
        return int(self)


class Window(NamedTuple):
    """The part of an array that a pointer sees. Positions count from the element at `origin`."""

    origin: int
    limit: int
    capacity: int


def share(cls: type[P], source: Owner) -> P:
    """Another pointer to the same object, const if `source` is."""
    handle = source._handle
    return wrap(cls, lib.tfn_share(handle, lib.tfn_flags(handle) & abi.TFN_CONST))


def cast(cls: type[Q], source: Pointer) -> Q:
    """Like `share`, and with the same bounds and reference count."""
    if source._is_raw:
        raise TypeError(f"cannot make a {cls.__qualname__} from raw memory")
    return share(cls, source)._like(source)


def in_range(name: str, value: int, least: int, most: int) -> int:
    value = operator.index(value)
    if not least <= value <= most:
        raise IndexError(f"{name} {value} is out of range ({least} to {most})")
    return value


class Pointer(Accounting):
    """An untyped pointer. `Pointer(p)` points where `p` does, and `Pointer()` is null."""

    # The last two stay unset until they are needed.
    __slots__ = ("__weakref__", "_lifetime", "_window")

    _lifetime: Lifetime
    _window: Window
    _element_size: ClassVar[int] = 1
    _is_raw: ClassVar[bool] = False

    Deallocator = _lifetime_types.Deallocator
    CustomDeallocator = _lifetime_types.CustomDeallocator
    NativeDeallocator = _lifetime_types.NativeDeallocator
    ReferenceCounter = _lifetime_types.ReferenceCounter

    def __new__(cls, source: Pointer | None = None, /) -> Self:
        if source is None:
            return super().__new__(cls)
        handle_of(source, "Pointer()", "a Pointer")
        if not isinstance(source, Pointer):
            return share(cls, source)
        if source._is_raw:  # it has no handle, so it keeps its class
            return source._alias()._like(source)  # type: ignore[return-value]
        return cast(cls, source)

    # What BytePointer and the streams do in their own way

    def _ownership(self) -> Ownership:
        return _OWNERSHIP[lib.tfn_ownership(self._handle)] if self._handle else "stale"

    def _free(self) -> None:
        if self._handle:
            lib.tfn_close(self._handle)

    def _alias(self) -> Self:
        return share(type(self), self)

    def _place(self) -> tuple[int, int]:
        """This pointer's index in its whole array, and the array's length."""
        try:
            return lib.tfn_array_position(self._handle), lib.tfn_array_length(self._handle)
        except TypeError:  # not a message
            self.address()
            return 0, 1

    def _seek(self, index: int) -> None:
        if self._place() != (index, 1):
            lib.tfn_array_seek(self._handle, index)

    def _element(self, index: int) -> Self:
        if self._place() == (index, 1):
            return self._alias()._like(self)
        return wrap(type(self), lib.tfn_array_element(self._handle, index))

    def _bytes(self, end: int) -> memoryview:
        """The memory from this pointer's position to position `end`."""
        count = end - self.position()
        return memoryview(wrap(Buffer, lib.tfn_private_object_bytes(self._handle, count)))

    def _writable_bytes(self, end: int) -> memoryview:
        raise ReadOnlyError(
            f"the bytes of a live {type(self).__qualname__} belong to C++ and cannot be overwritten"
        )

    # Identity

    def address(self) -> int:
        """The address of the C++ object at this pointer's position."""
        return lib.tfn_address(self._handle) if self._handle else 0

    def isNull(self: Pointer | None) -> bool:
        """Whether this pointer is null or stale. `Pointer.isNull(None)` is true too."""
        return self is None or ownership(self) == "stale"

    def setNull(self) -> None:
        """Make this pointer null, and leave its object to any others."""
        if self._handle:
            lib.tfn_set_null(self._handle)
        self._lifetime = Lifetime()

    def equals(self, other: object) -> bool:
        """Whether both point at the same object. Null pointers, and None, equal each other."""
        if other is None or (isinstance(other, Pointer) and other.isNull()):
            return self.isNull()
        return (
            isinstance(other, Pointer) and not self.isNull() and self.address() == other.address()
        )

    def hashCode(self) -> int:
        """The address as a Java int, so that it agrees with `equals`."""
        return 0 if self.isNull() else (self.address() + 2**31) % 2**32 - 2**31

    def toString(self) -> str:
        address = 0 if self.isNull() else self.address()
        return (
            f"{type(self).__qualname__}[address={address:#x},position={self.position()},"
            f"limit={self.limit()},capacity={self.capacity()}]"
        )

    @classmethod
    def sizeof(cls, of: type[Pointer] | None = None, /) -> int:
        """The size of the C++ class, or 1 for a pointer to anything but a message."""
        if of is not None and not (isinstance(of, type) and issubclass(of, Pointer)):
            raise TypeError(f"sizeof() takes a Pointer class, not {of!r:.80}")
        return (of or cls)._element_size

    @classmethod
    def offsetof(cls, first: type[Pointer] | str, member: str | None = None, /) -> int:
        """-1, because every C++ member is private. As in JavaCPP, "sizeof" gives the size."""
        of, name = (cls, first) if isinstance(first, str) else (first, member)
        size = cls.sizeof(of)
        return size if name == "sizeof" else -1

    # Arrays

    def _bounds(self) -> Window:
        length = self._place()[1]
        return getattr(self, "_window", None) or Window(0, length, length)

    @overload
    def position(self, /) -> int: ...
    @overload
    def position(self, position: int, /) -> Self: ...
    def position(self, position: int | None = None, /) -> int | Self:
        """Give this pointer's index in its array, or move it there."""
        if position is None:
            return 0 if self.isNull() else self._place()[0] - self._bounds().origin
        origin, _, capacity = self._bounds()
        # Only raw memory has a position past its end: a message pointer always has an object.
        last = capacity if self._is_raw else capacity - 1
        self._seek(origin + in_range("position", position, max(0, -origin), last))
        return self

    @overload
    def limit(self, /) -> int: ...
    @overload
    def limit(self, limit: int, /) -> Self: ...
    def limit(self, limit: int | None = None, /) -> int | Self:
        """Give or set the position where `asBuffer`, `fill` and the like stop."""
        if limit is None:
            return 0 if self.isNull() else self._bounds().limit
        bounds = self._bounds()
        self._window = bounds._replace(limit=in_range("limit", limit, 0, bounds.capacity))
        return self

    @overload
    def capacity(self, /) -> int: ...
    @overload
    def capacity(self, capacity: int, /) -> Self: ...
    def capacity(self, capacity: int | None = None, /) -> int | Self:
        """Give the count of elements in reach, or set it and the limit, within the allocation."""
        if capacity is None:
            return 0 if self.isNull() else self._bounds().capacity
        origin, (index, length) = self._bounds().origin, self._place()
        least = index - origin if self._is_raw else index - origin + 1
        capacity = in_range("capacity", capacity, least, length - origin)
        self._window = Window(origin, capacity, capacity)
        return self

    def _shifted(self, offset: int) -> tuple[int, Window]:
        """The index `offset` elements on, and the bounds of a pointer that has been moved there."""
        origin, limit, capacity = self._bounds()
        index = self._place()[0]
        last = origin + (capacity if self._is_raw else capacity - 1)
        offset = in_range("offset", offset, -index, last - index)
        return index + offset, Window(origin + offset, max(0, limit - offset), capacity - offset)

    def offsetAddress(self, offset: int, /) -> Self:
        """Move on by `offset` elements, but keep the position: limit and capacity shrink."""
        index, window = self._shifted(offset)
        self._seek(index)
        self._window = window
        return self

    @overload
    def getPointer(self, offset: int = 0, /) -> Self: ...
    @overload
    def getPointer(self, cls: type[Q], offset: int = 0, /) -> Q: ...
    def getPointer(self, first: Any = 0, offset: int | None = None, /) -> Pointer:
        """A new pointer, of this class or `cls`, `offset` elements on. It borrows from an array."""
        if isinstance(first, type) and issubclass(first, Pointer):
            return first(Pointer(self)).getPointer(0 if offset is None else offset)
        if offset is not None:
            raise TypeError(f"getPointer() takes a Pointer class, not {first!r:.80}")
        index, window = self._shifted(first)
        element = self._element(index)
        element._window = window
        return element

    # Lifetime

    def _shared_lifetime(self) -> Lifetime:
        with counting:
            if not hasattr(self, "_lifetime"):
                self._lifetime = Lifetime()
            return self._lifetime

    def _like(self, source: Pointer) -> Self:
        self._lifetime = source._shared_lifetime()
        if hasattr(source, "_window"):
            self._window = source._window
        return self

    def _counted_lifetime(self) -> Lifetime | None:
        """None unless there is something for this pointer to free."""
        state = self._ownership()
        if state == "stale" or (state != "owned" and not hasattr(self, "_lifetime")):
            return None
        lifetime = self._shared_lifetime()
        frees = lifetime.cleanup is not None or (state == "owned" and not lifetime.disowned)
        return lifetime if frees else None

    def _deallocate(self) -> None:
        lifetime = self._shared_lifetime()
        try:
            lifetime.run_cleanup()
        finally:
            if lifetime.disowned:
                self.setNull()
            else:
                self._free()

    def close(self) -> None:
        """Release a reference. With no other, free what this pointer owns and make it stale."""
        if not hasattr(self, "_lifetime"):
            self._free()
        elif self._counted_lifetime() is None:
            self._deallocate()
        else:
            self.releaseReference()

    def deallocate(self, deallocate: bool = True, /) -> None:
        """Free the object whatever its count, unless it is borrowed.

        With False, give up that right: the object then lives for as long as anything points at it.
        """
        if not deallocate:
            lifetime = self._shared_lifetime()
            lifetime.disowned, lifetime.cleanup = True, None
        elif self._counted_lifetime() is not None or self._ownership() == "arena":
            self._deallocate()

    @overload
    def deallocator(self, /) -> _lifetime_types.NativeDeallocator | None: ...
    @overload
    def deallocator(
        self, new: _lifetime_types.Deallocator | Callable[[], object] | None, /
    ) -> Self: ...
    def deallocator(self, new: Any = _ASKING, /) -> Any:
        """Give what frees this pointer, or None; or set one more thing to do, once, before that.

        One that was set earlier is run now.
        """
        if new is _ASKING:
            return None if self._counted_lifetime() is None else self.NativeDeallocator(self)
        cleanup = getattr(new, "deallocate", new)
        if new is not None and not callable(cleanup):
            raise TypeError(f"a deallocator is a function, not {type(new).__name__}")
        if self.isNull():
            raise StalePointerError("a null pointer takes no deallocator")
        lifetime = self._shared_lifetime()
        lifetime.run_cleanup()
        lifetime.cleanup = cleanup
        return self

    def withDeallocator(self, function: Callable[[Self], object] | None = None, /) -> Self:
        """Set a deallocator that is given a pointer to the object, while that is still valid."""
        return self.deallocator(self.CustomDeallocator(self, function))

    def retainReference(self) -> Self:
        if (lifetime := self._counted_lifetime()) is not None:
            with counting:
                lifetime.count += 1
        return self

    def releaseReference(self) -> bool:
        """Count one reference less. If none is left, free the object and return True."""
        if (lifetime := self._counted_lifetime()) is None:
            return False
        with counting:
            left = lifetime.count = max(0, lifetime.count - 1)
        if left == 0:
            self._deallocate()
        return left == 0

    def referenceCount(self) -> int:
        """How often the object is retained, from 0; or -1 if this pointer frees nothing."""
        lifetime = self._counted_lifetime()
        return -1 if lifetime is None else lifetime.count

    # Raw memory. _memory.py builds on this class, and is imported on first use.

    def _limit_ahead(self) -> int:
        limit, position = self._bounds().limit, self.position()
        if limit < position:
            raise ValueError(f"the limit, {limit}, is before the position, {position}")
        return limit

    def asByteBuffer(self) -> memoryview:
        """The bytes from position to limit. For messages, a read-only copy of the C++ objects."""
        return self._bytes(self._limit_ahead())

    def asBuffer(self) -> memoryview:
        return self.asByteBuffer()

    def put(self, source: Any, /) -> Self:
        """Copy the bytes from the position of `source` to its limit."""
        handle_of(source, "put()", "a Pointer")
        data = source.asByteBuffer()
        self.memmove(self, data, data.nbytes)
        return self

    def fill(self, byte: int, /) -> Self:
        """Set every byte from position to limit."""
        target = self._writable_bytes(self._limit_ahead())
        self.memset(target, byte, target.nbytes)
        return self

    def zero(self) -> Self:
        return self.fill(0)

    @staticmethod
    def getDirectBufferAddress(buffer: BytesLike, /) -> int:
        from tfnative import _memory

        return _memory.buffer_address(buffer)

    @staticmethod
    def malloc(size: int, /) -> BytePointer:
        """New raw memory. It is zeroed, and freed with its last pointer if not before."""
        from tfnative import _memory

        return _memory.calloc(1, size)

    @staticmethod
    def calloc(count: int, size: int, /) -> BytePointer:
        from tfnative import _memory

        return _memory.calloc(count, size)

    @staticmethod
    def realloc(pointer: Pointer | None, size: int, /) -> BytePointer:
        """Move raw memory to a new allocation. Pointers into the old one go stale."""
        from tfnative import _memory

        return _memory.realloc(pointer, size)

    @staticmethod
    def free(pointer: Pointer | None, /) -> None:
        """Free raw memory. Raises for anything but the start of a live allocation, or null."""
        from tfnative import _memory

        _memory.free(pointer)

    @staticmethod
    def memchr(pointer: Pointer, byte: int, size: int, /) -> BytePointer | None:
        from tfnative import _memory

        return _memory.memchr(pointer, byte, size)

    @staticmethod
    def memcmp(first: Pointer | BytesLike, second: Pointer | BytesLike, size: int, /) -> int:
        from tfnative import _memory

        return _memory.memcmp(first, second, size)

    @staticmethod
    def memmove(target: Any, source: Pointer | BytesLike, size: int, /) -> Any:
        """Copy between pointers or buffers, which may overlap, and return `target`."""
        from tfnative import _memory

        _memory.memmove(target, source, size)
        return target

    memcpy = memmove

    @staticmethod
    def memset(target: Any, byte: int, size: int, /) -> Any:
        from tfnative import _memory

        _memory.memset(target, byte, size)
        return target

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
    if isinstance(pointer, Pointer):
        return pointer._ownership()
    handle = handle_of(pointer, "ownership()", "a Pointer")
    return _OWNERSHIP[lib.tfn_ownership(handle)] if handle else "stale"


def live_objects() -> int:
    """Count the native messages, arrays, arenas, streams and views that something holds."""
    return lib.tfn_live_objects()
