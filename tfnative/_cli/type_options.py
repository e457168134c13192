"""--type and --schema, which together name a message class."""

from __future__ import annotations

import argparse
import difflib
from functools import partial

import tfnative as tfn
from tfnative._cli.terminal import CommandError
from tfnative._files.candidates import EVERY_TYPE, type_name
from tfnative._schema import info
from tfnative._schema.registry import message_classes

SCHEMA_HELP = "your own types: a .proto file, or a descriptor set"


def add_include_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-I", "--include", action="append", default=[], metavar="FOLDER", help="to find imports in"
    )


def add_type_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-t", "--type", help="the message type, such as ConfigProto")
    parser.add_argument(
        "--schema", action="append", metavar="FILE", help=f"{SCHEMA_HELP}; it may be repeated"
    )
    add_include_option(parser)
    parser.set_defaults(refuse=parser.error)


def load_schema(paths: list[str], include: list[str]) -> tfn.schemas.Schema:
    try:
        return tfn.schemas.load(paths, include=include)
    except OverflowError as error:
        raise CommandError(f"{', '.join(paths)}: {error}") from None


def _only_root(schema: tfn.schemas.Schema) -> type[tfn.MessageLite]:
    """The one top-level type that no other holds."""
    infos = [schema.message_class(name)._info for name in schema.message_names()]
    held = {
        field.value_id
        for one in infos
        for field in one.all_fields().values()
        if field.value_type == "message" and field.value_id != one.id
    }
    types = [info.type_named(key) for file in schema._loaded.files() for key in file.types]
    roots = [one for one in types if one.id not in held] or types
    if len(roots) != 1:
        some = ", ".join(one.full_name for one in roots[:8]) or "a built-in type"
        raise LookupError(f"it is needed with this schema; give {some}")
    return message_classes[roots[0].id]  # type: ignore[no-any-return]


def _named(name: str, schema: tfn.schemas.Schema | None) -> type[tfn.MessageLite]:
    own = schema.message_names() if schema else []
    fitting = [name] if name in own else [one for one in own if one.endswith(f".{name}")]
    if len(fitting) > 1:
        raise LookupError(f"{name} may be {' or '.join(fitting)}")
    if schema and fitting:
        return schema.message_class(fitting[0])  # type: ignore[no-any-return]
    ids = {type_name(type_id): type_id for type_id in EVERY_TYPE}
    short = name.removeprefix("tensorflow.")
    for spelling in (short, f"serving.{short}", f"profiler.{short}"):
        if spelling in ids:
            return message_classes[ids[spelling]]  # type: ignore[no-any-return]
    hints = [
        f"; did you mean {near}?" for near in difflib.get_close_matches(short, [*own, *ids], 1)
    ]
    raise LookupError(f"no message type is named {name}{''.join(hints)}")


def _types_of(schema: tfn.schemas.Schema | None) -> list[int]:
    return [schema.message_class(n)._type_id for n in schema.message_names()] if schema else []


def resolve_type(arguments: argparse.Namespace) -> None:
    """Make `arguments.type` a class, or leave it None."""
    schema = None
    if arguments.schema is not None:
        schema = load_schema(arguments.schema, arguments.include)
    arguments.own_types = partial(_types_of, schema)
    try:
        if arguments.type is not None:
            arguments.type = _named(arguments.type, schema)
        elif schema:
            arguments.type = _only_root(schema)
    except LookupError as error:
        arguments.refuse(f"argument -t/--type: {error}")
