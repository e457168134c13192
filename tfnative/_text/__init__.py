"""Protobuf's text format and JSON mapping."""

from __future__ import annotations

import json
import operator
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._core import Owner, abi, handle_of, type_id_of
from tfnative._errors import DecodeError
from tfnative._schema import info as schema
from tfnative._text import dicts
from tfnative._text.encoding import utf8_of
from tfnative._text.options import Reading
from tfnative._text.printing import printed
from tfnative._text.reading import parse_utf8, try_utf8, ways_past

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

M = TypeVar("M", bound=Owner)

_WIDEST_INDENT = 64


def from_text(
    text: str | BytesLike, cls: type[M], *, allow_unknown_field: bool = False, lenient: bool = False
) -> M:
    """Parse a new message of the class `cls` from the text format.

    `text` is a `str`, or bytes in UTF-8, UTF-16 or UTF-32. DecodeError is raised if it is not such
    a message, and says where.

    `allow_unknown_field=True` drops the fields that the type lacks. With `lenient=True`, a required
    field may be missing, and a field may be set twice: the last value then counts, and messages are
    merged.
    """
    reading = Reading(lenient, allow_unknown_field, "allow_unknown_field")
    return parse_utf8(utf8_of(text), "text", cls, type_id_of(cls, "from_text()"), reading)


def from_json(
    text: str | BytesLike,
    cls: type[M],
    *,
    ignore_unknown_fields: bool = False,
    lenient: bool = False,
) -> M:
    """Parse a new message of the class `cls` from JSON.

    `text` is a `str`, or bytes in UTF-8, UTF-16 or UTF-32. Fields may be named in lowerCamelCase or
    as in the .proto. DecodeError is raised if it is not such a message, and says where.

    `ignore_unknown_fields=True` drops the keys and the enum names that the schema lacks. With
    `lenient=True`, a required field may be missing.
    """
    reading = Reading(lenient, ignore_unknown_fields, "ignore_unknown_fields")
    return parse_utf8(utf8_of(text), "json", cls, type_id_of(cls, "from_json()"), reading)


def from_dict(
    value: object, cls: type[M], *, ignore_unknown_fields: bool = False, lenient: bool = False
) -> M:
    """Make a new message of the class `cls` from its JSON form as Python values.

    `value` is made of dicts, lists and scalars, as `to_dict` or `json.loads` gives them.
    DecodeError is raised if it is not such a message.

    `ignore_unknown_fields=True` drops the keys and the enum names that the schema lacks. With
    `lenient=True`, a required field may be missing.
    """
    type_id, text = type_id_of(cls, "from_dict()"), dicts.json_of(value)
    reading = Reading(lenient, ignore_unknown_fields, "ignore_unknown_fields")
    if not isinstance(message := try_utf8(text, "json", cls, type_id, reading), str):
        return message
    parts = dicts.with_path(message, text), *ways_past(message, text, "json", type_id, reading)
    name = schema.type_info(type_id).name
    raise DecodeError(f"cannot make {name} from a dict: {'; '.join(parts)}")


def to_text(
    msg: Owner,
    *,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    discard_unknown: bool = False,
) -> str:
    """Give the message `msg` in the text format, with the options of Google's `MessageToString`.

    `as_utf8=False` escapes the characters that are not ASCII. `as_one_line=True` puts spaces in
    place of line breaks. `use_short_repeated_primitives=True` writes repeated numbers as one list,
    as in `i: [1, 2]`.

    An unknown field raises EncodeError, unless `discard_unknown=True` leaves it out.
    """
    flags = (
        (0 if as_utf8 else abi.TFN_PRIVATE_ASCII)
        | (abi.TFN_SINGLE_LINE if as_one_line else 0)
        | (abi.TFN_PRIVATE_SHORT_LISTS if use_short_repeated_primitives else 0)
        | (abi.TFN_KNOWN_FIELDS if discard_unknown else 0)
    )
    return str(printed(handle_of(msg, "to_text()"), "text", flags), "utf-8")


def to_json(
    msg: Owner,
    *,
    indent: int | None = 2,
    preserving_proto_field_name: bool = False,
    always_print_fields_with_no_presence: bool = False,
    use_integers_for_enums: bool = False,
    sort_keys: bool = False,
    discard_unknown: bool = False,
) -> str:
    """Give the message `msg` as JSON, with the options of Google's `MessageToJson`.

    `indent` is the number of spaces for each level, from 0 to 64, or `None` for one line.
    `sort_keys=True` sorts the keys of every object.

    `preserving_proto_field_name=True` names fields as the .proto does, and not in lowerCamelCase.
    `always_print_fields_with_no_presence=True` also gives the empty lists and maps, and the scalars
    that have no presence and are at their default. `use_integers_for_enums=True` gives an enum
    value's number in place of its name.

    An unknown field raises EncodeError, unless `discard_unknown=True` leaves it out.
    """
    if indent is not None and not 0 <= operator.index(indent) <= _WIDEST_INDENT:
        raise ValueError(f"indent must be None or from 0 to {_WIDEST_INDENT}, not {indent}")
    flags = (
        (abi.TFN_PROTO_NAMES if preserving_proto_field_name else 0)
        | (abi.TFN_PRIVATE_DEFAULTS if always_print_fields_with_no_presence else 0)
        | (abi.TFN_PRIVATE_ENUM_NUMBERS if use_integers_for_enums else 0)
        | (abi.TFN_PRIVATE_SORT_KEYS if sort_keys else 0)
        | (abi.TFN_KNOWN_FIELDS if discard_unknown else 0)
    )
    handle, width = handle_of(msg, "to_json()"), -1 if indent is None else indent
    return str(printed(handle, "json", flags, width), "utf-8")


def to_dict(
    msg: Owner,
    *,
    preserving_proto_field_name: bool = False,
    always_print_fields_with_no_presence: bool = False,
    use_integers_for_enums: bool = False,
    discard_unknown: bool = False,
) -> Any:
    """Give the JSON of the message `msg` as dicts and lists.

    As in JSON, 64-bit integers are strings, and bytes are in base64.

    `preserving_proto_field_name=True` names fields as the .proto does, and not in lowerCamelCase.
    `always_print_fields_with_no_presence=True` also gives the empty lists and maps, and the scalars
    that have no presence and are at their default. `use_integers_for_enums=True` gives an enum
    value's number in place of its name.

    An unknown field raises EncodeError, unless `discard_unknown=True` leaves it out.
    """
    handle_of(msg, "to_dict()")
    text = to_json(
        msg,
        indent=None,
        preserving_proto_field_name=preserving_proto_field_name,
        always_print_fields_with_no_presence=always_print_fields_with_no_presence,
        use_integers_for_enums=use_integers_for_enums,
        discard_unknown=discard_unknown,
    )
    return json.loads(text)
