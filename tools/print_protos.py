"""Print a FileDescriptorSet as the .proto files under native/protos.

Usage: python tools/print_protos.py SCHEMA.desc [OUTPUT_FOLDER]
"""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2

Field = descriptor_pb2.FieldDescriptorProto

# A Cord can point into memory that the message does not own; the wire format is the same.
CORD_FIELDS = {".tensorflow.TensorProto.tensor_content"}
HEADER = "// From TensorFlow (Apache-2.0), printed by tools/print_protos.py. See NOTICE."


def block(title: str, body: list[str]) -> Iterator[str]:
    yield f"{title} {{"
    yield from (textwrap.indent(line, "  ") for line in body)
    yield "}"


def option_texts(options: Any) -> list[str]:
    texts = []
    for option, value in options.ListFields():
        if option.enum_type:
            literal = option.enum_type.values_by_number[value].name
        else:
            literal = f'"{value}"' if isinstance(value, str) else str(value).lower()
        texts.append(f"{option.name} = {literal}")
    return texts


def bracketed(options: list[str]) -> str:
    return f" [{', '.join(options)}]" if options else ""


def option_lines(options: Any) -> list[str]:
    return [f"option {text};" for text in option_texts(options)]


def reserved_lines(definition: Any, end_offset: int) -> Iterator[str]:
    for span in definition.reserved_range:
        last = span.end - end_offset
        yield f"reserved {span.start}{f' to {last}' if last != span.start else ''};"
    for name in definition.reserved_name:
        yield f'reserved "{name}";'


def type_text(field: Any) -> str:
    return str(field.type_name or Field.Type.Name(field.type).removeprefix("TYPE_").lower())


def field_line(field: Any, scope: str, maps: dict[str, Any], proto2: bool) -> str:
    if field.type_name in maps:
        key, value = maps[field.type_name].field
        declared = f"map<{type_text(key)}, {type_text(value)}>"
    elif field.label == Field.LABEL_REPEATED:
        declared = f"repeated {type_text(field)}"
    elif field.proto3_optional or (proto2 and not field.HasField("oneof_index")):
        label = "required" if field.label == Field.LABEL_REQUIRED else "optional"
        declared = f"{label} {type_text(field)}"
    else:
        declared = type_text(field)
    options = option_texts(field.options)
    if field.HasField("json_name"):
        options.append(f'json_name = "{field.json_name}"')
    if field.HasField("default_value"):
        raise ValueError(f"{scope}.{field.name}: custom defaults are not supported")
    if f"{scope}.{field.name}" in CORD_FIELDS:
        options.append("ctype = CORD")
    return f"{declared} {field.name} = {field.number}{bracketed(options)};"


def enum_lines(enum: Any) -> Iterator[str]:
    values = [f"{v.name} = {v.number}{bracketed(option_texts(v.options))};" for v in enum.value]
    body = [*option_lines(enum.options), *values, *reserved_lines(enum, 0)]
    return block(f"enum {enum.name}", body)


def message_lines(message: Any, outer: str, proto2: bool) -> Iterator[str]:
    scope = f"{outer}.{message.name}"
    maps = {f"{scope}.{m.name}": m for m in message.nested_type if m.options.map_entry}
    body = option_lines(message.options)
    for enum in message.enum_type:
        body += enum_lines(enum)
    for nested in message.nested_type:
        if not nested.options.map_entry:
            body += message_lines(nested, scope, proto2)
    for field in message.field:
        if not field.HasField("oneof_index") or field.proto3_optional:
            body.append(field_line(field, scope, maps, proto2))
            continue
        members = [
            member
            for member in message.field
            if member.HasField("oneof_index") and member.oneof_index == field.oneof_index
        ]
        if field == members[0]:
            lines = [field_line(member, scope, maps, proto2) for member in members]
            body += block(f"oneof {message.oneof_decl[field.oneof_index].name}", lines)
    return block(f"message {message.name}", [*body, *reserved_lines(message, 1)])


def service_lines(service: Any) -> Iterator[str]:
    calls = [f"rpc {m.name}({m.input_type}) returns ({m.output_type});" for m in service.method]
    return block(f"service {service.name}", calls)


def file_text(file: Any) -> str:
    syntax = file.syntax or "proto2"
    imports = [
        f'import {"public " if index in file.public_dependency else ""}"{name}";'
        for index, name in enumerate(file.dependency)
    ]
    paragraphs = [
        [HEADER, f'syntax = "{syntax}";'],
        [f"package {file.package};"],
        imports,
        option_lines(file.options),
        *(list(enum_lines(enum)) for enum in file.enum_type),
        *(list(message_lines(m, f".{file.package}", not file.syntax)) for m in file.message_type),
        *(list(service_lines(service)) for service in file.service),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schema", type=Path)
    parser.add_argument(
        "output", type=Path, nargs="?", default=Path(__file__).parents[1] / "native" / "protos"
    )
    arguments = parser.parse_args()
    for file in descriptor_pb2.FileDescriptorSet.FromString(arguments.schema.read_bytes()).file:
        if not file.name.startswith("google/protobuf/"):  # libprotobuf brings its own
            path = arguments.output / file.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(file_text(file))


if __name__ == "__main__":
    main()
