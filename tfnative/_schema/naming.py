"""The names of a pointer class's members. The class and its .pyi stub are both made from these."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from tfnative._schema import info as schema
from tfnative._schema.clashes import Family, Meaning, safe_name, settle
from tfnative._schema.info import MAP, REPEATED, FieldInfo, TypeInfo
from tfnative._schema.units import unit_id_of

# Each role has a factory in _messages/accessors.py and a signature in _stubs/pointers.py.
_SCALAR = {"get": "{}", "set": "set_{}"}
_STRING = _SCALAR | {
    "mutable_string": "mutable_{}",
    "release_string": "release_{}",
    "set_allocated_string": "set_allocated_{}",
    "unsafe_release_string": "unsafe_arena_release_{}",
    "unsafe_set_allocated_string": "unsafe_arena_set_allocated_{}",
}
_MESSAGE = {
    "get_child": "{}",
    "mutable_child": "mutable_{}",
    "release": "release_{}",
    "set_allocated": "set_allocated_{}",
    "unsafe_release": "unsafe_arena_release_{}",
    "unsafe_set_allocated": "unsafe_arena_set_allocated_{}",
}
_SCALARS = {
    "size": "{}_size",
    "get_scalars": "{}",
    "mutable_scalars": "mutable_{}",
    "set_element": "set_{}",
    "add_scalar": "add_{}",
}
_MESSAGES = {
    "size": "{}_size",
    "get_children": "{}",
    "mutable_children": "mutable_{}",
    "add_child": "add_{}",
}
_MAP = {"size": "{}_size", "get_map": "{}", "mutable_map": "mutable_{}"}
_ONEOF = {"case": "{}_case", "clear_oneof": "clear_{}"}


class OneofNames(NamedTuple):
    members: list[FieldInfo]
    methods: dict[str, str]  # by role
    enum: str
    enum_key: str  # by which its pickles know it
    cases: dict[str, int]  # the enum's members


class ClassNames(NamedTuple):
    accessors: dict[FieldInfo, dict[str, str]]  # by role
    numbers: dict[FieldInfo, str]
    oneofs: list[OneofNames]
    nested: dict[str, str]  # messages and enums, by key
    values: dict[tuple[str, str], str]  # by the key of an enum, or of a oneof's, and a member
    ambiguous: dict[str, list[Meaning]]


def camel_case(name: str) -> str:
    """Give a name as protoc writes it: `int64_val` is `Int64Val`, and `a1b` is `A1B`."""
    return re.sub(r"(?:^|_+|(?<=\d))([a-z]?)", lambda match: match[1].upper(), name)


def member_names(key: str, values: dict[str, int]) -> dict[str, int]:
    """An enum's values, by names that a Python enum can have."""
    if unit_id_of(key) < 0:
        return values
    named: dict[str, int] = {}
    taken = {"mro", "name", "value"}
    for name, number in values.items():
        # The enum module takes a name with a leading underscore for a private or a special one.
        taken.add(usable := safe_name(name if name[0].isalpha() else f"VALUE{name}", taken))
        named[usable] = number
    return named


def _patterns(field: FieldInfo) -> dict[str, str]:
    is_message = field.value_type == "message"
    if field.cardinality == MAP:
        patterns = _MAP
    elif field.cardinality == REPEATED:
        patterns = _MESSAGES if is_message else _SCALARS
    elif field.value_type in ("string", "bytes"):
        patterns = _STRING
    else:
        patterns = _MESSAGE if is_message else _SCALAR
    return patterns | {"clear": "clear_{}"} | ({"has": "has_{}"} if field.has_presence else {})


def oneofs_of(info: TypeInfo) -> dict[str, list[FieldInfo]]:
    oneofs: dict[str, list[FieldInfo]] = {}
    for field in info.fields.values():
        if field.oneof:
            oneofs.setdefault(field.oneof, []).append(field)
    return oneofs


def numbered(named: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Give the numbers by name. A name that comes twice gets trailing underscores each time."""
    pairs, numbers = list(named), dict[str, int]()
    counts = Counter(name for name, _ in pairs)
    for name, number in pairs:
        while name in numbers:
            name += "_"
        numbers[name] = number
    return {
        safe_name(name, numbers) if counts[name] > 1 else name: number
        for name, number in numbers.items()
    }


def case_enum_keys(info: TypeInfo) -> dict[str, str]:
    """Give each oneof a key that none of the type's enums and messages has."""
    taken, keys = {*info.types, *info.enums}, {}
    for oneof in reversed(oneofs_of(info)):
        key = f"{info.key}.{camel_case(oneof)}Case"
        while key in taken:
            key += "_"
        taken.add(key)
        keys[oneof] = key
    return keys


def _cases(key: str, oneof: str, members: list[FieldInfo]) -> dict[str, int]:
    cases = [(f"k{camel_case(member.name)}", member.number) for member in members]
    return member_names(key, numbered([*cases, (f"{oneof.upper()}_NOT_SET", 0)]))


def class_names(info: TypeInfo, inherited: Collection[str]) -> ClassNames:
    fields, oneofs, case_keys = info.fields.values(), oneofs_of(info), case_enum_keys(info)
    cases = {name: _cases(case_keys[name], name, members) for name, members in oneofs.items()}
    enums = [schema.enum_key(index) for index in schema.enums_in(info.key).values()]
    nested = [*map(schema.type_key, schema.types_in(info.key).values()), *enums]
    members = {case_keys[name]: cases[name] for name in oneofs}
    members |= {key: member_names(key, schema.enum_named(key).values) for key in enums}

    families: dict[tuple[str, object], Family] = {}

    def add(
        kind: str, key: object, subject: str, stem: str, pattern: str = "{}", declared: str = ""
    ) -> None:
        patterns = {"constant": pattern}
        families[kind, key] = Family(subject, stem, patterns, declared, kind != "nested")

    for name in oneofs:
        families["oneof", name] = Family(f"the oneof {name}", name, _ONEOF)
    for field in fields:
        subject, patterns = f"the field {field.name}", _patterns(field)
        families["field", field] = Family(subject, field.name.lower(), patterns, field.name)
    for field in fields:
        subject = f"the number of {field.name}"
        add("number", field, subject, camel_case(field.name), "k{}FieldNumber")
    for name in oneofs:
        add("cases", name, f"the cases of {name}", camel_case(name), "{}Case")
    for key in nested:
        add("nested", key, f"the type {schema.plain(key)}", key.rpartition(".")[2])
    for key, values in members.items():
        enum, is_of_cases = key.rpartition(".")[2], key in case_keys.values()
        for name in values:
            declared = name.rstrip("_") if is_of_cases else ""
            add("value", (key, name), f"{enum}.{name}", name, declared=declared)

    public = {name for name in inherited if not name.startswith("_")}
    settled = settle(list(families.values()), inherited, public)
    names = dict(zip(families, settled.names, strict=True))

    def constant(kind: str, key: object) -> str:
        return names[kind, key]["constant"]

    return ClassNames(
        accessors={field: names["field", field] for field in fields},
        numbers={field: constant("number", field) for field in fields},
        oneofs=[
            OneofNames(of, names["oneof", one], constant("cases", one), case_keys[one], cases[one])
            for one, of in oneofs.items()
        ],
        nested={key: constant("nested", key) for key in nested},
        values={
            (key, name): constant("value", (key, name)) for key in members for name in members[key]
        },
        ambiguous=settled.ambiguous,
    )


def module_name(package: str, api: str = "tfnative") -> str:
    """Give a package's module. `tensorflow` is the API's own, and other built-in ones are in it."""
    if unit_id_of(package) >= 0:  # outside it, where it can hide no feature
        return f"{api.replace('.', '_')}_schema_{package[1:]}"
    return api + f".{package}".removeprefix(".tensorflow")
