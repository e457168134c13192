"""The names of Java's accessors. The classes and their .pyi stubs are both made from these."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tfnative._schema import naming
from tfnative._schema.info import MAP, REPEATED, SINGULAR, FieldInfo, TypeInfo, schema_of
from tfnative._schema.naming import camel_case

# The form in which an accessor gives or takes a value: a string may come as its "bytes", an enum as
# its "number", and a message as its "builder" or as "either" of the two.
Form = Literal["plain", "bytes", "number", "builder", "either"]


class Accessor(NamedTuple):
    name: str
    role: str  # each has a factory in _accessors.py and a signature in tools/stubs
    form: Form


_PLAIN = {
    SINGULAR: {"get{}": "get", "set{}": "set"},
    REPEATED: {
        "get{}Count": "count",
        "get{}List": "get_list",
        "get{}": "get_element",
        "set{}": "set_element",
        "add{}": "add",
        "addAll{}": "add_all",
    },
    MAP: {
        "get{}Count": "count",
        "contains{}": "contains",
        "get{}": "get_map",
        "get{}Map": "get_map",
        "get{}OrDefault": "get_or_default",
        "get{}OrThrow": "get_or_throw",
        "getMutable{}": "mutable_map",
        "put{}": "put",
        "putAll{}": "put_all",
        "remove{}": "erase",
    },
}
_BY_VALUE_TYPE: dict[tuple[int, str], list[Accessor]] = {
    (SINGULAR, "string"): [
        Accessor("get{}Bytes", "get", "bytes"),
        Accessor("set{}Bytes", "set", "bytes"),
    ],
    (REPEATED, "string"): [
        Accessor("get{}Bytes", "get_element", "bytes"),
        Accessor("add{}Bytes", "add", "bytes"),
    ],
    (SINGULAR, "message"): [
        Accessor("merge{}", "merge", "plain"),
        Accessor("get{}Builder", "get", "builder"),
        Accessor("get{}OrBuilder", "get", "either"),
    ],
    (REPEATED, "message"): [
        Accessor("add{}", "add_or_insert", "plain"),
        Accessor("remove{}", "remove", "plain"),
        Accessor("add{}Builder", "add_builder", "builder"),
        Accessor("get{}Builder", "get_element", "builder"),
        Accessor("get{}BuilderList", "get_list", "builder"),
        Accessor("get{}OrBuilder", "get_element", "either"),
        Accessor("get{}OrBuilderList", "get_list", "either"),
    ],
}
_WITHOUT_VALUES = {"count", "contains", "erase"}
_READING = {"has", "count", "contains"}


def _patterns(field: FieldInfo) -> list[Accessor]:
    plain = [Accessor(name, role, "plain") for name, role in _PLAIN[field.cardinality].items()]
    found = [*plain, *_BY_VALUE_TYPE.get((field.cardinality, field.value_type), [])]
    if field.value_type == "enum":
        found += [
            Accessor(name.replace("{}", "{}Value"), role, "number")
            for name, role, _ in plain
            if role not in _WITHOUT_VALUES
        ]
    found.append(Accessor("clear{}", "clear", "plain"))
    if field.has_presence:
        found.append(Accessor("has{}", "has", "plain"))
    # Of two with one name, the later and more specific one stands.
    return list({accessor.name: accessor for accessor in found}.values())


def accessors_of(info: TypeInfo, reserved: Iterable[str] = ()) -> dict[FieldInfo, list[Accessor]]:
    """In a loaded type, a field whose names would be taken gets a trailing underscore."""
    taken = {*reserved, *(name for oneof in naming.oneofs_of(info) for name in oneof_names(oneof))}
    found = {}
    for field in info.fields.values():
        patterns, stem = _patterns(field), camel_case(field.name)
        if schema_of(info.key) >= 0:
            stem = naming.free_stem(stem, [pattern.name for pattern in patterns], taken)
        found[field] = [pattern._replace(name=pattern.name.format(stem)) for pattern in patterns]
    return found


def only_on_builders(accessor: Accessor) -> bool:
    reads = accessor.role.startswith("get") or accessor.role in _READING
    return accessor.form == "builder" or not reads


def field_number_name(field: FieldInfo) -> str:
    return f"{field.name.upper()}_FIELD_NUMBER"


def oneof_names(oneof: str) -> tuple[str, str, str]:
    """The names of a oneof's case enum, of its case getter and of the method that clears it."""
    stem = camel_case(oneof)
    return f"{stem}Case", f"get{stem}Case", f"clear{stem}"


def oneof_cases(oneof: str, members: list[FieldInfo]) -> dict[str, int]:
    cases = {member.name.upper(): member.number for member in members}
    return cases | {f"{camel_case(oneof).upper()}_NOT_SET": 0}
