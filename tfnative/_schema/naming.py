"""The names of a field's accessors. The classes and their .pyi stubs are both made from these."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Container, Iterable

from tfnative._schema.info import MAP, REPEATED, FieldInfo, TypeInfo, schema_of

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
_SPECIAL = re.compile(r"__\w*[^_]__")


def camel_case(name: str) -> str:
    """As protoc writes it: `int64_val` is `Int64Val`, and a letter after a digit is a capital."""
    return re.sub(r"(?:^|_+|(?<=\d))([a-z]?)", lambda match: match[1].upper(), name)


def safe_name(name: str, reserved: Container[str]) -> str:
    """The name, with as many trailing underscores as it takes to be free."""
    while keyword.iskeyword(name) or name in reserved or _SPECIAL.fullmatch(name):
        name += "_"
    return name


def member_names(key: str, values: dict[str, int]) -> dict[str, int]:
    """An enum's values, by names that a Python enum can have."""
    if schema_of(key) < 0:
        return values
    named: dict[str, int] = {}
    taken = {"mro", "name", "value"}
    for name, number in values.items():
        # The enum module takes a name with a leading underscore for a private or a special one.
        taken.add(usable := safe_name(f"VALUE{name}" if name.startswith("_") else name, taken))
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


def free_stem(stem: str, patterns: Iterable[str], taken: set[str]) -> str:
    """A stem with which no name is taken. The names then are."""
    while not taken.isdisjoint(names := [pattern.format(stem) for pattern in patterns]):
        stem += "_"
    taken.update(names)
    return stem


def accessor_names(info: TypeInfo, reserved: Collection[str]) -> dict[FieldInfo, dict[str, str]]:
    """The pointer API's method names for each field, by role. Earlier fields choose first."""
    taken = {*reserved, *(name for oneof in oneofs_of(info) for name in oneof_names(oneof))}
    names = {}
    for field in info.fields.values():
        patterns = _patterns(field)
        stem = free_stem(safe_name(field.name.lower(), reserved), patterns.values(), taken)
        names[field] = {role: pattern.format(stem) for role, pattern in patterns.items()}
    return names


def field_number_name(field: FieldInfo) -> str:
    return f"k{camel_case(field.name)}FieldNumber"


def oneofs_of(info: TypeInfo) -> dict[str, list[FieldInfo]]:
    oneofs: dict[str, list[FieldInfo]] = {}
    for field in info.fields.values():
        if field.oneof:
            oneofs.setdefault(field.oneof, []).append(field)
    return oneofs


def oneof_names(oneof: str) -> tuple[str, str, str]:
    """The names of a oneof's case enum, of its case getter and of the method that clears it."""
    return f"{camel_case(oneof)}Case", f"{oneof}_case", f"clear_{oneof}"


def oneof_cases(oneof: str, members: list[FieldInfo]) -> dict[str, int]:
    cases = {f"k{camel_case(member.name)}": member.number for member in members}
    return cases | {f"{oneof.upper()}_NOT_SET": 0}


def module_name(package: str, api: str = "tfnative") -> str:
    """Package `tensorflow` is the API's own module, and other built-in ones are beneath it."""
    if schema_of(package) >= 0:  # outside it, where it can hide no feature
        return f"{api.replace('.', '_')}_schema_{package[1:]}"
    return api + f".{package}".removeprefix(".tensorflow")
