"""A module that gives a loaded schema's classes by name, and its stub."""

from __future__ import annotations

import re

from tfnative._schema import info as schema
from tfnative._schema import naming, pool
from tfnative._schema.clashes import safe_name
from tfnative._schema.units import unit_id_of
from tfnative._stubs import pointers
from tfnative._stubs.common import enum_stub

MARK = "# Written by `tfnative stubs`."
_BYTES_IN_A_LINE = 24
_MODULES = ("builtins", "enum", "numpy", "typing", "typing_extensions")
_IMPORTED = {
    *_MODULES,
    *(f"_{module}" for module in _MODULES),
    *("_schema", "_tfn"),
    *("_native", "_pointer", "_maps", "_message", "_repeated", "_refusals", "_numbers"),
    *("_extendable", "_extensions"),
}
_EXTENSION_IMPORTS = [
    "from tfnative._messages import extensions as _extendable",
    "from tfnative._schema import extensions as _extensions",
]


def _top_level_keys(files: list[schema.FileInfo]) -> list[str]:
    """List the schema's top-level types and enums, and those of Google's that they use."""
    keys = dict.fromkeys(key for file in files for key in file.enums + file.types)
    pending = [key for key in keys if schema.is_type(key)]

    def follow(field: schema.FieldInfo) -> None:
        is_loaded = unit_id_of(field.named_type) >= 0
        if is_loaded and (top := pointers.top_level_of(field.named_type)) not in keys:
            keys[top] = None
            if schema.is_type(top):
                pending.append(top)

    for file in files:
        for key in file.extensions:
            follow(schema.extension_named(key).field)
    while pending:
        info = schema.type_named(pending.pop())
        pending += info.types
        for field in info.fields.values():
            follow(field)
    return list(keys)


def _extension_type(key: str) -> str:
    field, extended, *_ = schema.extension_named(key)
    kind = "Repeated" if field.cardinality == schema.REPEATED else "Singular"
    types = pointers.field_types(field)
    taken = types["In"] + (" | builtins.str" if field.value_type == "bytes" else "")
    return f"_extensions.{kind}Extension[{pointers.reference(extended)}, {types['T']}, {taken}]"


def _through_aliases(stub: list[str]) -> list[str]:
    """Make a stub use its modules by alias, as a field named `typing` would hide that module."""
    use = re.compile(rf"(?<![\w.])(?=({'|'.join(_MODULES)})\.)")
    imports = [f"import {module} as _{module}" for module in _MODULES]
    return [*imports, *(use.sub("_", line) for line in stub)]


def module_and_stub(loaded: pool.Loaded) -> tuple[str, str]:
    data, files = loaded.descriptor_set(), loaded.files()
    parts = [data[at : at + _BYTES_IN_A_LINE] for at in range(0, len(data), _BYTES_IN_A_LINE)]
    module = [MARK, "import tfnative as _tfn", "", "_schema = _tfn.schemas.load("]
    module += [*(f"    {part!r}" for part in parts or [b""]), ")"]
    stub = list(_EXTENSION_IMPORTS)
    taken = set(_IMPORTED)

    def unused(name: str) -> str:
        taken.add(name := safe_name(name, taken))
        return name

    for key in _top_level_keys(files):
        name = unused(key.rpartition(".")[2])
        if schema.is_type(key):
            module.append(f"{name} = _schema.message_class({schema.plain(key)!r})")
            stub += pointers.class_stub(name, schema.type_named(key))
        else:
            module.append(f"{name} = _schema.enum_class({schema.plain(key)!r})")
            values = naming.member_names(key, schema.enum_named(key).values)
            stub += enum_stub(name, values)
            for member in values:
                module.append(f"{(constant := unused(member))} = {name}.{member}")
                stub.append(f"{constant}: typing.Final[{name}] = ...")
        stub.append(f"{pointers.reference(key)} = {name}")
    for file in files:
        for key in file.extensions:  # one inside a type is named as C++ names a nested type
            name = unused(key.removeprefix(f"{file.scope}.").replace(".", "_"))
            module.append(f"{name} = _schema.extension({schema.plain(key)!r})")
            stub.append(f"{name}: typing.Final[{_extension_type(key)}] = ...")
    return "\n".join([*module, ""]), pointers.with_imports(MARK, _through_aliases(stub))
