"""Protobuf's text format and JSON mapping."""

from __future__ import annotations

import json
import operator
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._core import Buffer, Owner, abi, handle_of, lib, own, type_id_of
from tfnative._errors import DecodeError
from tfnative._schema import info as schema
from tfnative._text.encoding import utf8_of
from tfnative._text.slips import explain

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

M = TypeVar("M", bound=Owner)

_PARSERS = {
    "text": lib.tfn_private_from_text,
    "json": lib.tfn_private_from_json,
}
FORMAT_NAMES = {"binary": "binary", "text": "text", "json": "JSON"}
_WIDEST_INDENT = 64


def parse_utf8(text: bytes, form: str, cls: type[M], type_id: int) -> M:
    flags = getattr(cls, "_handle_flags", 0)
    try:
        return own(cls, _PARSERS[form], type_id, text, len(text), flags)
    except DecodeError as error:
        reason = explain(str(error), text, form)
    name = schema.type_info(type_id).name
    raise DecodeError(f"cannot parse {name} from {FORMAT_NAMES[form]}: {reason}")


def from_text(text: str | BytesLike, cls: type[M]) -> M:
    """Parse a new message from the text format. Bytes may be UTF-8, UTF-16 or UTF-32."""
    return parse_utf8(utf8_of(text), "text", cls, type_id_of(cls, "from_text()"))


def from_json(text: str | BytesLike, cls: type[M]) -> M:
    """Parse a new message from JSON, with field names in lowerCamelCase or as in the .proto."""
    return parse_utf8(utf8_of(text), "json", cls, type_id_of(cls, "from_json()"))


def to_text(msg: Owner) -> str:
    """Give a message in the text format, without its unknown fields."""
    return str(own(Buffer, lib.tfn_private_to_text, handle_of(msg, "to_text()"), 0), "utf-8")


def to_json(
    msg: Owner, *, indent: int | None = 2, preserving_proto_field_name: bool = False
) -> str:
    """Give a message as JSON, without its unknown fields. `indent=None` makes it one line."""
    if indent is not None and not 0 <= operator.index(indent) <= _WIDEST_INDENT:
        raise ValueError(f"indent must be None or from 0 to {_WIDEST_INDENT}, not {indent}")
    flags = abi.TFN_PRIVATE_PROTO_NAMES if preserving_proto_field_name else 0
    handle, width = handle_of(msg, "to_json()"), -1 if indent is None else indent
    return str(own(Buffer, lib.tfn_private_to_json, handle, flags, width), "utf-8")


def to_dict(msg: Owner, *, preserving_proto_field_name: bool = False) -> Any:
    """Give a message's JSON as dicts and lists: 64-bit integers are strings, and bytes base64."""
    handle_of(msg, "to_dict()")
    return json.loads(
        to_json(msg, indent=None, preserving_proto_field_name=preserving_proto_field_name)
    )
