"""The one model of the schema, filled by libprotobuf as each part is first asked for.

A part is named by a key: its full name, after "@3." if it belongs to loaded file 3.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from tfnative._core import Owner, abi, ffi, lib
from tfnative._schema.units import (
    Kept,
    Unit,
    cached_by_enum,
    cached_by_key,
    cached_by_type,
    loaded_key,
    unit_id_of,
    unit_of,
)

SINGULAR, REPEATED, MAP = abi.TFN_SINGULAR, abi.TFN_REPEATED, abi.TFN_MAP


class FileInfo(NamedTuple):
    name: str
    package: str
    scope: str  # the package's key
    dependencies: tuple[str, ...]  # keys, as all lists of files, types and enums have
    types: tuple[str, ...]
    enums: tuple[str, ...]
    extensions: tuple[str, ...]  # at any depth


class FieldInfo(NamedTuple):
    name: str  # an extension's is "[its.full.name]"
    json_name: str
    label: str  # "NodeDef.name", for errors
    number: int
    position: int  # in the order of declaration
    cardinality: int
    has_presence: bool
    is_required: bool
    is_packed: bool
    is_shared: bool  # a payload, as tensor_content is
    has_default: bool
    oneof: str | None
    oneof_index: int  # or -1; this also counts the oneof that stands for a proto3 `optional`
    # As the field is declared, where a map holds messages of its entry type.
    type_number: int
    type_name: str
    cpp_type_number: int
    cpp_type_name: str
    named_type: str
    # As it is used, where a map holds values.
    value_type: str  # as a .proto file spells it, or "message" or "enum"
    key_type: str  # empty unless this is a map
    value_id: int  # the type id or enum id of the values


class TypeInfo(NamedTuple):
    id: int  # -1 for the entry type of a map, which has no class
    key: str
    full_name: str
    name: str  # without the package
    package: str
    file: str
    file_key: str
    containing_type: str
    position: int
    is_map_entry: bool
    reaches_required: bool
    is_extendable: bool
    index_in_file: int
    object_size: int
    fields: dict[str, FieldInfo]  # without its extensions
    oneofs: tuple[str, ...]
    real_oneof_count: int
    types: tuple[str, ...]
    enums: tuple[str, ...]
    unit: Unit | None  # it keeps a loaded type's id valid

    def field_for(self, keyword: str) -> FieldInfo | None:
        """The field that a keyword names, which may have a trailing underscore."""
        found = self.fields.get(keyword) or self.fields.get(keyword.removesuffix("_"))
        return found or self.all_fields().get(keyword)

    def all_fields(self) -> dict[str, FieldInfo]:
        """Its own fields, and then the extensions that have been loaded so far."""
        return _extended(self).fields if self.is_extendable else self.fields

    def extension_keys(self) -> list[str]:
        return list(_extended(self).extensions) if self.is_extendable else []

    def keys_set_in(self, *messages: Owner) -> list[str]:
        """The keys of the extensions that any of the messages has, by number."""
        if not self.is_extendable:
            return []
        numbers = sorted({number for one in messages for number in _set_extensions(one)})
        return list(map(_extended(self).keys.__getitem__, numbers))

    def fields_in(self, *messages: Owner) -> Collection[FieldInfo]:
        """Its own fields, and then those extensions. A type may have thousands of others."""
        if not (keys := self.keys_set_in(*messages)):
            return self.fields.values()
        return [*self.fields.values(), *(extension_named(key).field for key in keys)]


class ExtensionInfo(NamedTuple):
    field: FieldInfo
    extended: str  # the key of the type
    file_key: str
    unit: Unit | None


class _Extended(NamedTuple):
    schema_changes: int
    extensions: dict[str, ExtensionInfo]  # by key
    keys: dict[int, str]  # by number
    fields: dict[str, FieldInfo]


class EnumInfo(NamedTuple):
    id: int
    full_name: str
    file_key: str
    containing_type: str
    position: int
    values: dict[str, int]


def _text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace") if pointer else ""


def lines_of(pointer: Any, prefix: str = "") -> tuple[str, ...]:
    return tuple(prefix + line for line in _text(pointer).split("\n")[:-1])


def plain(key: str) -> str:
    return key.partition(".")[2] if key.startswith("@") else key


@cache
def type_names() -> tuple[str, ...]:
    """The full names of the built-in types, by id."""
    return tuple(_text(lib.tfn_type_name(i)) for i in range(lib.tfn_private_built_in_types()))


@cache
def enum_names() -> tuple[str, ...]:
    """The full names of the built-in enums, by id."""
    return tuple(_text(lib.tfn_enum_name(i)) for i in range(lib.tfn_private_built_in_enums()))


@cached_by_type
def type_key(type_id: int) -> str:
    names = type_names()
    return names[type_id] if type_id < len(names) else loaded_key(type_id, of_enum=False)


@cached_by_enum
def enum_key(enum_id: int) -> str:
    names = enum_names()
    return names[enum_id] if enum_id < len(names) else loaded_key(enum_id, of_enum=True)


@cached_by_key
def file_info(key: str) -> FileInfo:
    raw = ffi.new("tfn_private_file*")
    lib.tfn_private_describe_file(key.encode(), raw)
    package = _text(raw.package)
    scope = (key.removesuffix(plain(key)) + package).removesuffix(".")
    types, enums = lines_of(raw.types, f"{scope}."), lines_of(raw.enums, f"{scope}.")
    imports, extensions = lines_of(raw.dependencies), lines_of(raw.extensions)
    return FileInfo(plain(key), package, scope, imports, types, enums, extensions)


def _field_at(owner: str, name: str, real_oneofs: tuple[str, ...], position: int) -> FieldInfo:
    raw = ffi.new("tfn_private_field*")
    lib.tfn_private_describe_field(owner.encode(), position, raw)
    return _field_info(raw, name, real_oneofs, position)


def _field_info(raw: Any, name: str, real_oneofs: tuple[str, ...], position: int) -> FieldInfo:
    type_name, named_type = _text(raw.type_name), _text(raw.named_type)
    key_type, value_id = "", raw.named_id
    value_type = "message" if type_name == "group" else type_name
    if raw.is_map:
        key, value = type_named(named_type).fields.values()
        key_type, value_type, value_id = key.value_type, value.value_type, value.value_id
    label = f"{name}.{_text(raw.name)}"
    return FieldInfo(
        name=_text(raw.name),
        json_name=_text(raw.json_name),
        label=label,
        number=raw.number,
        position=position,
        cardinality=MAP if raw.is_map else REPEATED if raw.is_repeated else SINGULAR,
        has_presence=bool(raw.has_presence),
        is_required=bool(raw.is_required),
        is_packed=bool(raw.is_packed),
        is_shared=bool(raw.is_shared) or label == "TensorProto.tensor_content",  # also a host's
        has_default=bool(raw.has_default),
        oneof=real_oneofs[raw.oneof_index] if 0 <= raw.oneof_index < len(real_oneofs) else None,
        oneof_index=raw.oneof_index,
        type_number=raw.type,
        type_name=type_name,
        cpp_type_number=raw.cpp_type,
        cpp_type_name=_text(raw.cpp_type_name),
        named_type=named_type,
        value_type=value_type,
        key_type=key_type,
        value_id=value_id,
    )


@cached_by_key
def type_named(key: str) -> TypeInfo:
    """A loaded file's key also finds what is built in, or Google's, whose own key is another."""
    of_class = ffi.new("tfn_type_info*")
    is_built_in = key in type_names()
    if is_built_in:  # first, as it checks a host's classes
        lib.tfn_type_describe(type_names().index(key), of_class)
    raw = ffi.new("tfn_private_type*")
    lib.tfn_private_describe_type(key.encode(), raw)
    if raw.place.id >= 0 and not is_built_in:
        if type_key(raw.place.id) != key:
            return type_info(raw.place.id)
        lib.tfn_type_describe(raw.place.id, of_class)
    file, oneofs = file_info(_text(raw.place.file)), lines_of(raw.oneofs)
    name, real_oneofs = key.removeprefix(f"{file.scope}."), oneofs[: raw.real_oneof_count]
    fields = [_field_at(key, name, real_oneofs, i) for i in range(raw.field_count)]
    return TypeInfo(
        id=raw.place.id,
        key=key,
        full_name=plain(key),
        name=name,
        package=file.package,
        file=file.name,
        file_key=_text(raw.place.file),
        containing_type=_text(raw.place.containing_type),
        position=raw.place.index,
        is_map_entry=bool(raw.is_map_entry),
        reaches_required=bool(raw.reaches_required),
        is_extendable=bool(raw.is_extendable),
        index_in_file=of_class.index_in_file,
        object_size=of_class.object_size,
        fields={field.name: field for field in fields},
        oneofs=oneofs,
        real_oneof_count=raw.real_oneof_count,
        types=lines_of(raw.types, f"{key}."),
        enums=lines_of(raw.enums, f"{key}."),
        unit=unit_of(key),
    )


@cached_by_type
def type_info(type_id: int) -> TypeInfo:
    return type_named(type_key(type_id))


def type_found(full_name: str, top: str = "", *, must_be_sure: bool = False) -> TypeInfo:
    """The type that a name means in a message whose type has the key `top`, or KeyError."""
    name, kept = full_name.replace("\0", "\\0").encode(errors="backslashreplace"), Kept()
    return type_info(lib.tfn_private_type_named(unit_id_of(top), name, must_be_sure, kept.struct))


def packed_type(url: str, top: str) -> TypeInfo | None:
    """The type that an Any's URL names, in a message whose type has the key `top`."""
    try:
        return type_found(url.rpartition("/")[2], top, must_be_sure=True)
    except KeyError:
        return None


@cached_by_key
def extension_named(key: str) -> ExtensionInfo:
    raw, place = ffi.new("tfn_private_field*"), ffi.new("tfn_private_place*")
    lib.tfn_private_describe_extension(key.encode(), raw, place)
    extended, name = type_info(place.id), f"[{plain(key)}]"
    field = _field_info(raw, extended.name, (), place.index)
    field = field._replace(name=name, json_name=name, label=f"{extended.name}.{name}")
    return ExtensionInfo(field, extended.key, _text(place.file), unit_of(key))


@cached_by_type
def _latest_extended(type_id: int) -> list[_Extended]:
    return [_Extended(-1, {}, {}, {})]


def _set_extensions(message: Owner) -> list[int]:
    room = 0
    count = 16
    while count > room:  # another thread may be adding some
        numbers = ffi.new("int32_t[]", room := count)
        count = lib.tfn_private_set_extensions(message._handle, numbers, room)
    return list(numbers[0:count])


def _extended(info: TypeInfo) -> _Extended:
    latest, changes = _latest_extended(info.id), lib.tfn_private_schema_changes()
    if latest[0].schema_changes != changes:
        lib.tfn_private_extensions_of(info.id, (kept := Kept()).struct)
        extensions = {key: extension_named(key) for key in kept.lines}
        fields = info.fields | {one.field.name: one.field for one in extensions.values()}
        keys = {one.field.number: key for key, one in extensions.items()}
        latest[0] = _Extended(changes, extensions, keys, fields)
    return latest[0]


@cached_by_key
def enum_named(key: str) -> EnumInfo:
    place = ffi.new("tfn_private_place*")
    lib.tfn_private_describe_enum(key.encode(), place)
    name, number, values = ffi.new("char**"), ffi.new("int32_t*"), {}
    for index in range(lib.tfn_enum_describe(place.id, 0, name, number)):
        lib.tfn_enum_describe(place.id, index, name, number)
        values[_text(name[0])] = number[0]
    file, containing_type = _text(place.file), _text(place.containing_type)
    return EnumInfo(place.id, plain(key), file, containing_type, place.index, values)


def enum_values(enum_id: int) -> dict[str, int]:
    return enum_named(enum_key(enum_id)).values


# Of built-in types, the rest read only names, so that finding one class does not describe all.


def is_type(key: str) -> bool:
    if unit_id_of(key) < 0:
        return key in type_names()
    try:
        return bool(type_named(key))
    except KeyError:
        return False


def is_enum(key: str) -> bool:
    try:
        return bool(enum_named(key))
    except KeyError:
        return False


def is_extension(key: str) -> bool:
    try:
        return unit_id_of(key) > 0 and bool(extension_named(key))
    except KeyError:
        return False


def package_of(key: str) -> str:
    scope = key.rpartition(".")[0]
    return package_of(scope) if is_type(scope) else scope


def _members_of(scope: str, names: tuple[str, ...]) -> dict[str, int]:
    return {
        name[len(scope) + 1 :]: index
        for index, name in enumerate(names)
        if name.rpartition(".")[0] == scope
    }


def types_in(scope: str) -> dict[str, int]:
    """The ids, by short name, of the types directly inside a message or a built-in package."""
    if unit_id_of(scope) < 0:
        return _members_of(scope, type_names())
    nested = map(type_named, type_named(scope).types)
    return {one.key.rpartition(".")[2]: one.id for one in nested if not one.is_map_entry}


def enums_in(scope: str) -> dict[str, int]:
    if unit_id_of(scope) < 0:
        return _members_of(scope, enum_names())
    return {key.rpartition(".")[2]: enum_named(key).id for key in type_named(scope).enums}
