"""Loaded files, each a unit, and tables whose entries for a unit are freed with it.

Whatever Python makes from a unit is stored in the unit, and refers back to it. So the collector
frees all of it together, and only then may the library free the file and use its ids again.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from tfnative._core import ffi, glue, lib

K = TypeVar("K")
T = TypeVar("T")

_BUILT_IN_TYPES, _BUILT_IN_ENUMS = (
    lib.tfn_private_built_in_types(),
    lib.tfn_private_built_in_enums(),
)

lock = threading.RLock()
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


class Kept:
    """What one call of the library keeps for Python, for as long as this object lives."""

    __slots__ = ("_owner", "struct")

    def __init__(self) -> None:
        self._owner, address = glue.new_kept()
        self.struct = ffi.cast("tfn_private_kept*", address)

    @property
    def data(self) -> bytes:
        return bytes(ffi.buffer(self.struct.data, self.struct.size))

    @property
    def lines(self) -> tuple[str, ...]:
        return tuple(str(self.data, "utf-8", "replace").split("\n")[:-1])


class Unit:
    __slots__ = ("__weakref__", "id", "imports", "kept", "made")

    def __init__(self, unit_id: int) -> None:
        self.id, self.kept = unit_id, Kept()
        lib.tfn_private_keep_unit(unit_id, self.kept.struct)
        self.imports: list[Unit] = []
        # It holds itself, so that what a passing use has made lasts until the next collection.
        self.made: dict[object, Any] = {Unit: self}


class WeakTable(Generic[K, T]):
    """A table of weak values, whose dead entries each load drops.

    It has no callbacks, because they would swallow an interrupt.
    """

    def __init__(self) -> None:
        self.references: dict[K, weakref.ref[T]] = {}
        _weak_tables.append(self)

    def get(self, key: K) -> T | None:
        reference = self.references.get(key)
        return None if reference is None else reference()

    def put(self, key: K, value: T) -> T:
        with glue.locked(lock):
            self.references[key] = weakref.ref(value)
        return value

    def drop_dead(self) -> list[K]:
        with glue.locked(lock):
            dead = [key for key, one in self.references.copy().items() if one() is None]
            for key in dead:
                self.references.pop(key, None)
        return dead


_weak_tables: list[WeakTable[Any, Any]] = []
_by_id: WeakTable[int, Unit] = WeakTable()
_google: list[Unit] = []


def drop_dead_entries() -> None:
    for table in _weak_tables:
        table.drop_dead()


def unit_with_id(unit_id: int) -> Unit:
    """Give a loaded file's unit. The caller must keep the file loaded during this call."""
    if (known := _by_id.get(unit_id)) is not None:
        return known
    with glue.locked(lock):
        units = {unit_id: _by_id.get(unit_id) or Unit(unit_id)}
        waiting = [units[unit_id]]
        for unit in waiting:  # it grows, as a chain of imports may be too long to recurse over
            imported = list(map(int, unit.kept.lines))
            for other in imported:
                if other not in units:
                    units[other] = (old := _by_id.get(other)) or Unit(other)
                    if old is None:
                        waiting.append(units[other])
            unit.imports = [units[other] for other in imported]
        for unit in waiting:
            _by_id.put(unit.id, unit)
        if unit_id == 0:
            _google.append(units[0])
    return units[unit_id]


def key_in(unit_id: int, name: str) -> str:
    return f"@{unit_id}.{name}"


def unit_id_of(key: str) -> int:
    """Give the id of the unit that a key is in, or -1 for a built-in key."""
    return int(key[1:].partition(".")[0]) if key.startswith("@") else -1


def unit_of(key: str) -> Unit | None:
    return unit_with_id(unit_id_of(key)) if key.startswith("@") else None


def loaded_key(loaded_id: int, *, of_enum: bool) -> str:
    key = ffi.new("char**")
    lib.tfn_private_loaded_key(loaded_id, of_enum, key)
    return str(ffi.string(key[0]), "utf-8", "replace")


def _unit_of_type(type_id: int) -> Unit | None:
    return None if type_id < _BUILT_IN_TYPES else unit_of(loaded_key(type_id, of_enum=False))


def _unit_of_enum(enum_id: int) -> Unit | None:
    return None if enum_id < _BUILT_IN_ENUMS else unit_of(loaded_key(enum_id, of_enum=True))


class _Box(Generic[T]):
    """Lets a table refer weakly to any value."""

    __slots__ = ("__weakref__", "value")

    def __init__(self, value: T) -> None:
        self.value = value


class LazyTable(dict[K, T]):
    """Values that are made on first use. If two threads make the same one, both get the first.

    The dict itself has only what is built in.
    """

    __slots__ = ("_boxes", "_home_of", "make")

    make: Callable[[K], T]

    def __init__(self, home_of: Callable[[K], Unit | None]) -> None:
        self._home_of, self._boxes = home_of, WeakTable[K, _Box[T]]()

    def __missing__(self, key: K) -> T:
        reference = self._boxes.references.get(key)
        if reference is not None and (box := reference()) is not None:
            return box.value
        if (home := self._home_of(key)) is None:
            return self.setdefault(key, self.make(key))
        if (place := (id(self), key)) not in home.made:
            home.made.setdefault(place, _Box(self.make(key)))
        return self._boxes.put(key, home.made[place]).value


def table_by_type() -> LazyTable[int, Any]:
    return LazyTable(_unit_of_type)


def table_by_enum() -> LazyTable[int, Any]:
    return LazyTable(_unit_of_enum)


def _cached(table: LazyTable[K, T], make: Callable[[K], T]) -> Callable[[K], T]:
    table.make = make
    return table.__getitem__


def cached_by_type(make: Callable[[int], T]) -> Callable[[int], T]:
    """Cache a function of a type's id, for as long as the type stays loaded."""
    return _cached(table_by_type(), make)


def cached_by_enum(make: Callable[[int], T]) -> Callable[[int], T]:
    return _cached(table_by_enum(), make)


def cached_by_key(make: Callable[[str], T]) -> Callable[[str], T]:
    return _cached(LazyTable(unit_of), make)
