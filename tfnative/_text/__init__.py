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


def try_utf8(text: bytes, form: str, cls: type[M], type_id: int) -> M | str:
    """The message, or the parser's own reason."""
    try:
        return own(cls, _PARSERS[form], type_id, text, len(text), getattr(cls, "_handle_flags", 0))
    except DecodeError as error:
        return str(error)


def refusal(reason: str, text: bytes, form: str, type_id: int) -> DecodeError:
    name, explained = schema.type_info(type_id).name, explain(reason, text, form)
    return DecodeError(f"cannot parse {name} from {FORMAT_NAMES[form]}: {explained}")


def _parse(text: str | BytesLike, form: str, cls: type[M], user: str) -> M:
    data, type_id = utf8_of(text), type_id_of(cls, user)
    if isinstance(message := try_utf8(data, form, cls, type_id), str):
        raise refusal(message, data, form, type_id)
    return message


def from_text(text: str | BytesLike, cls: type[M]) -> M:
    """Parse a new message from the text format. Bytes may be UTF-8, UTF-16 or UTF-32."""
    return _parse(text, "text", cls, "from_text()")


def from_json(text: str | BytesLike, cls: type[M]) -> M:
    """Parse a new message from JSON, with field names in lowerCamelCase or as in the .proto."""
    return _parse(text, "json", cls, "from_json()")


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
