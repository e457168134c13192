"""Calling the printers of text and JSON, and wording their refusals."""

from __future__ import annotations

import re
from contextlib import suppress

from tfnative._core import Buffer, Handle, abi, lib, own
from tfnative._errors import EncodeError
from tfnative._text.options import spelled

_PAST_ASCII = re.compile(r"[^\0-\x7f]")


def _view(handle: Handle, form: str, flags: int, indent: int) -> Buffer:
    if form == "text":
        return own(Buffer, lib.tfn_private_to_text, handle, flags)
    return own(Buffer, lib.tfn_private_to_json, handle, flags, indent)


def printed(handle: Handle, form: str, flags: int, indent: int = 2, way_past: str = "") -> Buffer:
    """A message's UTF-8. `way_past` is how the caller drops unknown fields, if not by keyword."""
    try:
        return _view(handle, form, flags, indent)
    except EncodeError as error:
        reason = str(error)
    if not flags & abi.TFN_KNOWN_FIELDS:
        with suppress(EncodeError):  # if it prints without its unknown fields, those are the cause
            _view(handle, form, flags | abi.TFN_KNOWN_FIELDS, indent)
            way_past = way_past or spelled("discard_unknown")
            reason += f"; keep such fields in binary, or drop them with {way_past}"
    raise EncodeError(reason)


def escaped(character: str, form: str) -> str:
    """How a string in that format spells a character by its number."""
    if form == "text" and ord(character) > 0xFFFF:
        return f"\\U{ord(character):08x}"
    units = character.encode("utf-16-be").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def json_in_ascii(json: str) -> str:
    return _PAST_ASCII.sub(lambda found: escaped(found[0], "json"), json)
