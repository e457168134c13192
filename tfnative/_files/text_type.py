"""Telling the type of text or JSON from the field names that each schema accepts."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TypeVar

from tfnative._core import Owner, lib, own
from tfnative._errors import DecodeError
from tfnative._files import candidates
from tfnative._files.candidates import EVERY_TYPE, RECOGNIZED
from tfnative._schema.registry import message_classes
from tfnative._text import parse_utf8
from tfnative._text.slips import place_of

M = TypeVar("M", bound=Owner)

# Every attempt reads the whole text, so only a small one is tried as every type.
_SMALL = 1 << 20


def _attempts(
    text: bytes, form: str, types: Iterable[int]
) -> tuple[dict[int, Owner], dict[int, str]]:
    parsed, errors = {}, {}
    for type_id in types:
        try:
            parsed[type_id] = parse_utf8(text, form, Owner, type_id)
        except DecodeError as error:
            errors[type_id] = str(error)
    return parsed, errors


def _other_types(text: bytes, form: str) -> list[int]:
    return list(_attempts(text, form, EVERY_TYPE if len(text) < _SMALL else RECOGNIZED)[0])


def parse_any_type(text: bytes, form: str) -> Owner:
    parsed, errors = _attempts(text, form, RECOGNIZED)
    if not errors:
        raise candidates.empty()
    if len(parsed) > 1:
        raise candidates.ambiguous(list(parsed))
    for type_id, message in parsed.items():
        return own(message_classes[type_id], lib.tfn_share, message._handle, 0)
    # The type that gets furthest is the one meant. A fault with no place is found at the end.
    places = {error: place_of(error) or (sys.maxsize, 0) for error in errors.values()}
    furthest = max(places, key=places.__getitem__)
    others = _other_types(text, form)
    if others or (len(set(places.values())) == 1 and "has no field named" in furthest):
        raise candidates.unrecognized(others, furthest)
    raise DecodeError(furthest)


def parse_as(text: bytes, form: str, cls: type[M], type_id: int) -> M:
    try:
        return parse_utf8(text, form, cls, type_id)
    except DecodeError as error:
        if others := list(_attempts(text, form, RECOGNIZED)[0]):
            raise candidates.wrong_type(type_id, others) from error
        raise
