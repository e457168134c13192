"""Calling the parsers of text and JSON, and wording their refusals."""

from __future__ import annotations

from typing import Any, TypeVar

from tfnative._core import Owner, ffi, lib, own
from tfnative._errors import DecodeError
from tfnative._schema import info as schema
from tfnative._text.options import STRICT, Reading
from tfnative._text.slips import explain, line_and_column

M = TypeVar("M", bound=Owner)

_PARSERS = {
    "text": lib.tfn_private_from_text,
    "json": lib.tfn_private_from_json,
}
FORMAT_NAMES = {"binary": "binary", "text": "text", "json": "JSON"}


def try_utf8(
    text: bytes,
    form: str,
    cls: type[M],
    type_id: int,
    reading: Reading = STRICT,
    skipped: Any = ffi.NULL,
) -> M | str:
    """The message, or the parser's own reason. `skipped` gets the count of the dropped fields."""
    flags = getattr(cls, "_handle_flags", 0)
    try:
        return own(cls, _PARSERS[form], type_id, text, len(text), flags, reading.flags, skipped)
    except DecodeError as error:
        return str(error)


def _gets_further(outcome: Owner | str, reason: str) -> bool:
    if not isinstance(outcome, str):
        return True
    before, after = line_and_column(reason), line_and_column(outcome)
    # A fault with no place is found after the whole text has been read.
    return before is not None and (after is None or after[0] > before[0])


def ways_past(reason: str, text: bytes, form: str, type_id: int, reading: Reading) -> list[str]:
    """The options that get past a fault, and then past the next. Each is found by trying it."""
    for looser, advice in reading.looser(form):
        if (outcome := try_utf8(text, form, Owner, type_id, looser)) == reason:
            continue
        more = ways_past(outcome, text, form, type_id, looser) if isinstance(outcome, str) else []
        if more or _gets_further(outcome, reason):
            return [advice, *more]
    return []


def refusal(
    reason: str, text: bytes, form: str, type_id: int, advice: list[str] | None = None
) -> DecodeError:
    name, explained = schema.type_info(type_id).name, explain(reason, text, form)
    if advice and explained == reason:
        explained = f"{reason.removesuffix('.')}; {', and '.join(advice)}"
    return DecodeError(f"cannot parse {name} from {FORMAT_NAMES[form]}: {explained}")


def parse_utf8(text: bytes, form: str, cls: type[M], type_id: int, reading: Reading) -> M:
    if isinstance(message := try_utf8(text, form, cls, type_id, reading), str):
        raise refusal(
            message, text, form, type_id, ways_past(message, text, form, type_id, reading)
        )
    return message
