"""protobuf-java's JsonFormat, with its options and its layout."""

from __future__ import annotations

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any, NamedTuple

from tfnative._core import Owner, glue, handle_of, lib
from tfnative._errors import DecodeError
from tfnative._schema import info as schema
from tfnative._schema.info import MAP, REPEATED, SINGULAR, FieldInfo, TypeInfo
from tfnative._schema.registry import message_classes
from tfnative._text import from_json, to_json
from tfnative.java._text_format import text_of

_ANY = "google.protobuf.Any"
_QUOTED = ("int64", "uint64", "sint64", "fixed64", "sfixed64")
_EMPTY = {"string": "", "bytes": "", "bool": False, **dict.fromkeys(_QUOTED, "0")}
# Java's JSON is safe inside HTML.
_ESCAPES = {ord(letter): f"\\u{ord(letter):04x}" for letter in "<>&='\u2028\u2029"}


def _packed_type(info: TypeInfo, tree: dict[str, Any]) -> TypeInfo | None:
    """The type whose fields an object has, or None if it has a well-known type's own form."""
    if info.full_name == _ANY:
        name = str(tree.get("@type")).rpartition("/")[2]
        if name not in schema.type_names():
            return None
        info = schema.type_named(name)
    return None if info.package == "google.protobuf" else info


def _fields_by_key(info: TypeInfo) -> dict[str, FieldInfo]:
    return {key: field for field in info.fields.values() for key in (field.name, field.json_name)}


def _real(number: Decimal) -> str:
    """As Double.toString."""
    is_plain = number == 0 or Decimal("0.001") <= abs(number) < 10**7
    digits, _, exponent = format(
        number.normalize() if number else number, "f" if is_plain else "e"
    ).partition("e")
    return digits + ".0" * ("." not in digits) + (f"E{int(exponent)}" if exponent else "")


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).translate(_ESCAPES)


class _Printer(NamedTuple):
    proto_names: bool = False
    compact: bool = False
    defaults: bool = False
    enum_numbers: bool = False

    def preservingProtoFieldNames(self) -> _Printer:
        return self._replace(proto_names=True)

    def omittingInsignificantWhitespace(self) -> _Printer:
        return self._replace(compact=True)

    def includingDefaultValueFields(self) -> _Printer:
        return self._replace(defaults=True)

    def printingEnumsAsInts(self) -> _Printer:
        return self._replace(enum_numbers=True)

    def sortingMapKeys(self) -> _Printer:
        return self  # they always are

    def print(self, message: Owner) -> str:
        info = schema.type_info(lib.tfn_type_of(handle_of(message, "JsonFormat")))
        text = to_json(message, indent=None, preserving_proto_field_name=True)
        return self._message(info, json.loads(text, parse_float=Decimal, parse_int=Decimal), "")

    def appendTo(self, message: Owner, output: IO[str]) -> None:
        output.write(self.print(message))

    def _object(self, members: Iterator[tuple[str, str]], indent: str) -> str:
        if self.compact:
            return "{" + ",".join(f"{key}:{value}" for key, value in members) + "}"
        lines = ",\n".join(f"{indent}  {key}: {value}" for key, value in members)
        return f"{{\n{lines}\n{indent}}}" if lines else f"{{\n{indent}}}"

    def _message(self, info: TypeInfo, tree: Any, indent: str) -> str:
        if not isinstance(tree, dict):
            wrapped = info.fields.get("value")
            return self._value(wrapped, tree, indent) if wrapped else _string(tree)
        if info.full_name == _ANY and not tree:
            return "{}"
        return self._object(self._members(info, tree, indent + "  "), indent)

    def _members(self, info: TypeInfo, tree: Any, indent: str) -> Iterator[tuple[str, str]]:
        if "@type" in tree:
            yield '"@type"', _string(tree["@type"])
            info = schema.type_named(tree["@type"].rpartition("/")[2])
            if info.package == "google.protobuf" and "value" in tree:
                yield '"value"', self._message(info, tree["value"], indent)
                return
        for field in sorted(info.fields.values(), key=lambda field: field.number):
            if field.name in tree or (self.defaults and not field.has_presence):
                key = _string(field.name if self.proto_names else field.json_name)
                yield key, self._field(field, tree.get(field.name), indent)

    def _field(self, field: FieldInfo, given: Any, indent: str) -> str:
        if field.cardinality == MAP:
            entries = (given or {}).items()
            inner = indent + "  "
            return self._object(
                ((_string(k), self._value(field, v, inner)) for k, v in entries), indent
            )
        if field.cardinality == REPEATED:
            values = (self._value(field, value, indent) for value in given or ())
            return "[" + ("," if self.compact else ", ").join(values) + "]"
        if given is None and field.value_type == "enum":
            given = next(iter(schema.enum_values(field.value_id)))
        return self._value(
            field, _EMPTY.get(field.value_type, Decimal()) if given is None else given, indent
        )

    def _value(self, field: FieldInfo, value: Any, indent: str) -> str:
        if field.value_type == "message":
            return self._message(schema.type_info(field.value_id), value, indent)
        if field.value_type == "enum" and self.enum_numbers and isinstance(value, str):
            return str(schema.enum_values(field.value_id)[value])
        if isinstance(value, Decimal):
            return _real(value) if field.value_type in ("float", "double") else str(value)
        return _string(value) if field.value_type == "string" else json.dumps(value)


def _is_unknown_name(field: FieldInfo, value: object) -> bool:
    if field.value_type != "enum" or not isinstance(value, str):
        return False
    return value not in schema.enum_values(field.value_id) and not value.lstrip("-").isdigit()


def _without_unknown(info: TypeInfo, tree: Any) -> Any:
    """Anything of the wrong kind is left for the parser to refuse."""
    if not isinstance(tree, dict) or (holder := _packed_type(info, tree)) is None:
        return tree
    fields = _fields_by_key(holder)
    kept = {"@type": tree["@type"]} if holder is not info else {}
    for key, given in tree.items():
        if (field := fields.get(key)) is None or _is_unknown_name(field, given):
            continue
        if field.cardinality == REPEATED and isinstance(given, list):
            given = [_known(field, one) for one in given if not _is_unknown_name(field, one)]
        elif field.cardinality == MAP and isinstance(given, dict):
            given = {
                k: _known(field, v) for k, v in given.items() if not _is_unknown_name(field, v)
            }
        elif field.cardinality == SINGULAR:
            given = _known(field, given)
        kept[key] = given
    return kept


def _known(field: FieldInfo, value: Any) -> Any:
    is_message = field.value_type == "message"
    return _without_unknown(schema.type_info(field.value_id), value) if is_message else value


class _Parser(NamedTuple):
    ignores_unknown: bool = False

    def ignoringUnknownFields(self) -> _Parser:
        return self._replace(ignores_unknown=True)

    def merge(self, text: Any, builder: Owner) -> None:
        """As in Java, a field that the builder has already is an error."""
        data, handle = text_of(text), handle_of(builder, "JsonFormat", "a builder")
        info = schema.type_info(lib.tfn_type_of(handle))
        parsed = self._parse(data, info)
        if lib.tfn_byte_size(handle) and isinstance(tree := json.loads(data), dict):
            for key, field in _fields_by_key(info).items():
                count = glue.has if field.cardinality == SINGULAR else glue.size
                if key in tree and count(builder, field.number):
                    raise DecodeError(f"{field.label} is in the JSON, and has already been set")
        lib.tfn_merge_from(handle, parsed._handle)

    def _parse(self, data: bytes, info: TypeInfo) -> Owner:
        cls: type[Owner] = message_classes[info.id]
        try:
            return from_json(data, cls)
        except DecodeError as refusal:
            if not self.ignores_unknown:
                raise
            try:
                known = json.dumps(_without_unknown(info, json.loads(data)))
            except (ValueError, RecursionError):
                raise refusal from None
        return from_json(known, cls)


class JsonFormat:
    """An `Any` needs no TypeRegistry here: every type of the schema is known."""

    @staticmethod
    def printer() -> _Printer:
        return _Printer()

    @staticmethod
    def parser() -> _Parser:
        return _Parser()
