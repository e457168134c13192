"""The index of the built-in message types and enums, with their fields and values."""

from collections.abc import Iterator

from tfnative._messages.docstrings import declaration
from tfnative._schema import info as schema
from tfnative._schema.naming import module_name


def _python_name(full_name: str) -> str:
    package = schema.package_of(full_name)
    return module_name(package, "tfn") + full_name.removeprefix(package)


def _field_row(field: schema.FieldInfo) -> str:
    kind = declaration(field).removesuffix(f" {field.name} = {field.number}")
    key_of = {"message": schema.type_key, "enum": schema.enum_key}.get(field.value_type)
    if key_of is None:
        cell = f"`{kind}`"
    else:
        target = key_of(field.value_id)
        cell = f"[`{kind.replace('tensorflow.', '')}`](#{target})"
    oneof = f", in the oneof `{field.oneof}`" if field.oneof else ""
    return f"| `{field.name}` | {field.number} | {cell}{oneof} |"


def _message(full_name: str) -> str:
    info = schema.type_named(full_name)
    if not info.fields:
        return f"This message, from `{info.file}`, has no fields."
    head = [
        f"This message is from `{info.file}`.",
        "",
        "| Field | Number | Type |",
        "|---|--:|---|",
    ]
    return "\n".join([*head, *map(_field_row, info.fields.values())])


def _enum(full_name: str) -> str:
    values = schema.enum_named(full_name).values.items()
    return f"This enum has {', '.join(f'`{name}` = {number}' for name, number in values)}."


def _sections() -> Iterator[str]:
    describers = dict.fromkeys(schema.type_names(), _message)
    describers |= dict.fromkeys(schema.enum_names(), _enum)
    packages = set(map(schema.package_of, describers))
    for package in sorted(packages, key=lambda name: (name != "tensorflow", name)):
        yield f"## Package `{package}`"
        for name in sorted(name for name in describers if schema.package_of(name) == package):
            yield f"### `{_python_name(name)}` {{#{name}}}"
            yield describers[name](name)


def index() -> str:
    return "\n\n".join(_sections())
