"""protobuf-java's JsonFormat, with its options and its layout."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import IO, Any, NamedTuple

from tfnative._core import Owner, abi, glue, handle_of, lib
from tfnative._errors import DecodeError
from tfnative._schema import info as schema
from tfnative._schema.info import MAP, REPEATED, SINGULAR, FieldInfo, TypeInfo
from tfnative._text import refusal, to_json, try_utf8
from tfnative.java._text_format import text_of

_ANY = "google.protobuf.Any"
_WITH_OWN_FORMS = {
    f"google/protobuf/{name}.proto"
    for name in ("any", "duration", "field_mask", "struct", "timestamp", "wrappers")
}
_QUOTED = ("int64", "uint64", "sint64", "fixed64", "sfixed64")
_EMPTY = {"string": "", "bytes": "", "bool": False, **dict.fromkeys(_QUOTED, "0")}
# Java's JSON is safe inside HTML.
_ESCAPES = {ord(letter): f"\\u{ord(letter):04x}" for letter in "<>&='\u2028\u2029"}


def _has_own_form(info: TypeInfo) -> bool:
    return info.file in _WITH_OWN_FORMS


def _packed_type(info: TypeInfo, tree: dict[str, Any], top: TypeInfo) -> TypeInfo | None:
    """The type whose fields an object has, or None if it has a well-known type's own form."""
    found = schema.packed_type(str(tree.get("@type")), top.key) if info.key == _ANY else info
    return None if found is None or _has_own_form(found) else found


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
        tree = json.loads(text, parse_float=Decimal, parse_int=Decimal)
        return _Layout(self, info).message(info, tree, "")

    def appendTo(self, message: Owner, output: IO[str]) -> None:
        output.write(self.print(message))


class _Layout(NamedTuple):
    """Lays our own JSON out again, as Java does."""

    options: _Printer
    top: TypeInfo

    def message(self, info: TypeInfo, tree: Any, indent: str) -> str:
        if info.file == "google/protobuf/wrappers.proto":
            return self._value(info.fields["value"], tree, indent)
        if info.key == _ANY and not tree:
            return "{}"
        if info.key != _ANY and _has_own_form(info):
            return self._untyped(tree, indent)
        return self._object(self._members(info, tree, indent + "  "), indent)

    def _object(self, members: Iterator[tuple[str, str]], indent: str) -> str:
        if self.options.compact:
            return "{" + ",".join(f"{key}:{value}" for key, value in members) + "}"
        lines = ",\n".join(f"{indent}  {key}: {value}" for key, value in members)
        return f"{{\n{lines}\n{indent}}}" if lines else f"{{\n{indent}}}"

    def _array(self, values: Iterator[str]) -> str:
        return "[" + ("," if self.options.compact else ", ").join(values) + "]"

    def _untyped(self, tree: Any, indent: str) -> str:
        if isinstance(tree, dict):
            members = ((_string(k), self._untyped(v, indent + "  ")) for k, v in tree.items())
            return self._object(members, indent)
        if isinstance(tree, list):
            return self._array(self._untyped(value, indent) for value in tree)
        if isinstance(tree, Decimal):
            return _real(tree)
        return _string(tree) if isinstance(tree, str) else json.dumps(tree)

    def _members(self, info: TypeInfo, tree: Any, indent: str) -> Iterator[tuple[str, str]]:
        if info.key == _ANY:
            yield '"@type"', _string(tree["@type"])
            info = schema.packed_type(tree["@type"], self.top.key) or info
            if _has_own_form(info):
                yield '"value"', self.message(info, tree["value"], indent)
                return
        for field in sorted(info.fields.values(), key=lambda field: field.number):
            if field.name in tree or (self.options.defaults and not field.has_presence):
                key = _string(field.name if self.options.proto_names else field.json_name)
                given = tree[field.name] if field.name in tree else _default(field)
                yield key, self._field(field, given, indent)

    def _field(self, field: FieldInfo, given: Any, indent: str) -> str:
        if field.cardinality == MAP:
            inner = indent + "  "
            return self._object(
                ((_string(k), self._value(field, v, inner)) for k, v in given.items()), indent
            )
        if field.cardinality == REPEATED:
            return self._array(self._value(field, value, indent) for value in given)
        return self._value(field, given, indent)

    def _value(self, field: FieldInfo, value: Any, indent: str) -> str:
        if field.value_type == "message":
            return self.message(schema.type_info(field.value_id), value, indent)
        if field.value_type == "enum" and self.options.enum_numbers and isinstance(value, str):
            return str(schema.enum_values(field.value_id)[value])
        if isinstance(value, Decimal):
            return _real(value) if field.value_type in ("float", "double") else str(value)
        return _string(value) if field.value_type == "string" else json.dumps(value)


def _default(field: FieldInfo) -> Any:
    if field.cardinality != SINGULAR:
        return {}
    if field.value_type == "enum":
        return next(iter(schema.enum_values(field.value_id)))
    return _EMPTY.get(field.value_type, Decimal())


def _is_unknown_name(field: FieldInfo, value: object) -> bool:
    if field.value_type != "enum" or not isinstance(value, str):
        return False
    return value not in schema.enum_values(field.value_id) and not value.lstrip("-").isdigit()


def _without_unknown(info: TypeInfo, tree: Any, top: TypeInfo) -> Any:
    """Anything of the wrong kind is left for the parser to refuse."""
    if not isinstance(tree, dict) or (holder := _packed_type(info, tree, top)) is None:
        return tree
    fields = _fields_by_key(holder)
    kept = {"@type": tree["@type"]} if holder is not info else {}
    for key, given in tree.items():
        if (field := fields.get(key)) is None or _is_unknown_name(field, given):
            continue
        if field.cardinality == REPEATED and isinstance(given, list):
            given = [_known(field, one, top) for one in given if not _is_unknown_name(field, one)]
        elif field.cardinality == MAP and isinstance(given, dict):
            given = {
                k: _known(field, v, top) for k, v in given.items() if not _is_unknown_name(field, v)
            }
        elif field.cardinality == SINGULAR:
            given = _known(field, given, top)
        kept[key] = given
    return kept


def _known(field: FieldInfo, value: Any, top: TypeInfo) -> Any:
    is_message = field.value_type == "message"
    return _without_unknown(schema.type_info(field.value_id), value, top) if is_message else value


class _PartialMessage(Owner):
    __slots__ = ()
    _handle_flags = abi.TFN_PARTIAL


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
        parsed = try_utf8(data, "json", _PartialMessage, info.id)
        if isinstance(parsed, str) and self.ignores_unknown:
            with suppress(ValueError, RecursionError):
                data = json.dumps(_without_unknown(info, json.loads(data), info)).encode()
                parsed = try_utf8(data, "json", _PartialMessage, info.id)
        if isinstance(parsed, str):
            raise refusal(parsed, data, "json", info.id)
        return parsed


class JsonFormat:
    """An `Any` needs no TypeRegistry here: every type of the schema is known."""

    @staticmethod
    def printer() -> _Printer:
        return _Printer()

    @staticmethod
    def parser() -> _Parser:
        return _Parser()
