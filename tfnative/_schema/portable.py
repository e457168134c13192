"""Pickles of loaded classes and descriptors, which carry their schema."""

from __future__ import annotations

import copyreg
import sys
import types
from collections.abc import Callable
from enum import EnumMeta
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from tfnative._core import glue, lib
from tfnative._core.importing import import_late
from tfnative._schema import info as schema
from tfnative._schema import pool, units
from tfnative._schema.naming import module_name
from tfnative._schema.units import Kept, Unit, WeakTable

T = TypeVar("T")

# By the module of each API: its message classes and its enums, by id.
tables: dict[str, tuple[Any, Any]] = {}
# The unit of each pickled name. It lets a pickle open quickly, and as the class it was made from.
_homes: WeakTable[tuple[Any, ...], Unit] = WeakTable()


class Origin(NamedTuple):
    """What a loaded class has as its `_origin`."""

    api: str
    key: str
    unit: Unit


def _set_of(unit_id: int) -> tuple[bytes, tuple[str, ...]]:
    data, left_out = Kept(), Kept()
    lib.tfn_private_unit_set(unit_id, data.struct, left_out.struct)
    return data.data, left_out.lines


def _descriptor_sets(unit: Unit, changes: int) -> tuple[bytes, ...]:
    """Give a unit's descriptor set, and one for each extending file whose names clash."""
    made_at, sets = unit.made.get(_descriptor_sets, (-1, (b"",)))
    if made_at != changes and unit.id > 0:  # Google's files are in every schema
        own, left_out = _set_of(unit.id)
        sets = own, *(_set_of(int(other))[0] for other in left_out)
        unit.made[_descriptor_sets] = changes, sets
    return tuple(sets)


@units.cached_by_key
def _latest_names(key: str) -> list[tuple[int, tuple[Any, ...]]]:
    return [(-1, ())]


def portable(key: str) -> tuple[Any, ...]:
    """What names the same thing in any process: a descriptor set, a name, and any other sets."""
    latest, changes = _latest_names(key), lib.tfn_private_schema_changes()
    if latest[0][0] != changes:
        own, *others = _descriptor_sets(unit := units.unit_with_id(units.unit_id_of(key)), changes)
        _homes.put(names := (own, schema.plain(key), *others), unit)
        latest[0] = changes, names
    return latest[0][1]


def _home_in(loaded: pool.Loaded, name: str) -> Unit:
    for key in loaded.file_keys:
        if schema.plain(key) == name:
            return units.unit_with_id(units.unit_id_of(key))
    while name:  # a member is in the unit of its scope
        for declared in name, name.removesuffix("OrBuilder"):
            if (unit := loaded.unit_of(declared)).id > 0:
                return unit
        name = name.rpartition(".")[0]
    return units.unit_with_id(0)


def restored(
    make: Callable[[str], T], data: bytes, name: str, *others: bytes, is_stored: bool = True
) -> T:
    """What `make` gives for the key that a name has in a FileDescriptorSet."""
    if (unit := _homes.get(names := (data, name, *others))) is None:
        sources = (pool.Source(None, "the schema", one) for one in (data, *others))
        loaded = [pool.Loaded([source], is_stored=is_stored) for source in sources]
        unit = _homes.put(names, _home_in(loaded[0], name))
    return make(units.key_in(unit.id, name))


def _class_at(api: str, key: str) -> Any:
    classes, enums = tables[api]
    if schema.is_type(key):
        return classes[schema.type_named(key).id]
    scope, _, name = key.rpartition(".")
    if schema.is_enum(key):
        return enums[schema.enum_named(key).id]
    if schema.is_type(scope):  # a oneof's cases, or a Builder
        outer = class_at(api, scope)
        return outer._case_enums.get(key) or getattr(outer, name)
    if schema.is_type(key.removesuffix("OrBuilder")):
        return class_at(api, key.removesuffix("OrBuilder")).__bases__[0]
    raise AttributeError(f"the schema has nothing named {schema.plain(key)}")


@units.cached_by_key
def _classes_by_api(key: str) -> dict[str, Any]:
    return {}


def class_at(api: str, key: str) -> Any:
    if api not in (known := _classes_by_api(key)):
        import_late(api)
        known[api] = _class_at(api, key)
    return known[api]


def restore_class(api: str, data: bytes, full_name: str, *others: bytes) -> Any:
    return restored(partial(class_at, api), data, full_name, *others)


def restore_descriptor(
    cls: Callable[[str], object], data: bytes, name: str, *others: bytes
) -> object:
    return restored(cls, data, name, *others)


def _attribute(api: str, scope: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return class_at(api, f"{scope}.{name}")


def add_module(api: str, scope: str, unit: Unit) -> None:
    """Add the module that a loaded class names. Without one, cloudpickle would copy the class."""
    module = types.ModuleType(name := module_name(scope, api))
    vars(module)["__getattr__"] = partial(_attribute, api, scope)
    with glue.locked(units.lock):
        pool.modules.put(name, unit)
        sys.modules.setdefault(name, module)


class LoadedClass(type):
    """The type of a loaded class. Its pickle carries its schema."""


class LoadedEnum(EnumMeta):
    """The type of a loaded enum. Its pickle carries its schema."""


@cache
def loaded_enum_base(base: type) -> Any:
    return types.new_class(base.__name__, (base,), {"metaclass": LoadedEnum})


def _reduce_class(cls: type) -> Any:
    if (origin := vars(cls).get("_origin")) is None:  # a user's subclass
        return cls.__qualname__
    return restore_class, (origin.api, *portable(origin.key))


copyreg.pickle(LoadedClass, _reduce_class)
copyreg.pickle(LoadedEnum, _reduce_class)
