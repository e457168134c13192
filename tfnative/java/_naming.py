"""The names of Java's accessors. The classes and their .pyi stubs are both made from these."""

from __future__ import annotations

from collections.abc import Collection, Container
from typing import Literal, NamedTuple

from tfnative._schema import naming
from tfnative._schema.clashes import Family, Meaning, settle
from tfnative._schema.info import MAP, REPEATED, SINGULAR, FieldInfo, TypeInfo
from tfnative._schema.naming import OneofNames, camel_case

# The form in which an accessor gives or takes a value: a string may come as its "bytes", an enum as
# its "number", and a message as its "builder" or as "either" of the two.
Form = Literal["plain", "bytes", "number", "builder", "either"]


class Accessor(NamedTuple):
    name: str
    role: str  # each has a factory in _accessors.py and a signature in tools/stubs
    form: Form


class ClassNames(NamedTuple):
    accessors: dict[FieldInfo, list[Accessor]]
    numbers: dict[FieldInfo, str]
    oneofs: list[OneofNames]
    ambiguous: dict[str, list[Meaning]]


_ONEOF = {"case": "get{}Case", "clear_oneof": "clear{}"}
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
_READING = {"has", "count", "contains", "case"}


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


def _cases(oneof: str, members: list[FieldInfo]) -> dict[str, int]:
    cases = [(member.name.upper(), member.number) for member in members]
    return naming.numbered([*cases, (f"{camel_case(oneof).upper()}_NOT_SET", 0)])


def class_names(
    info: TypeInfo, inherited: Collection[str], mistakable: Container[str]
) -> ClassNames:
    oneofs, case_keys = naming.oneofs_of(info), naming.case_enum_keys(info)
    patterns = {field: _patterns(field) for field in info.fields.values()}
    families: dict[tuple[str, object], Family] = {}
    for name in oneofs:
        families["oneof", name] = Family(f"the oneof {name}", camel_case(name), _ONEOF)
        subject = f"the cases of {name}"
        families["cases", name] = Family(subject, camel_case(name), {"constant": "{}Case"})
    for field, accessors in patterns.items():
        by_pattern = {accessor.name: accessor.name for accessor in accessors}
        subject = f"the field {field.name}"
        families["field", field] = Family(subject, camel_case(field.name), by_pattern)
        subject, number = f"the number of {field.name}", {"constant": "{}_FIELD_NUMBER"}
        families["number", field] = Family(subject, field.name.upper(), number)
    settled = settle(list(families.values()), inherited, mistakable)
    names = dict(zip(families, settled.names, strict=True))
    return ClassNames(
        accessors={
            field: [one._replace(name=names["field", field][one.name]) for one in accessors]
            for field, accessors in patterns.items()
        },
        numbers={field: names["number", field]["constant"] for field in patterns},
        oneofs=[
            OneofNames(
                members,
                names["oneof", name],
                names["cases", name]["constant"],
                case_keys[name],
                _cases(name, members),
            )
            for name, members in oneofs.items()
        ],
        ambiguous=settled.ambiguous,
    )


def only_on_builders(role: str, form: Form) -> bool:
    return form == "builder" or not (role.startswith("get") or role in _READING)
