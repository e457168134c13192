"""Telling text from JSON, and their type from the field names that each schema accepts."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from tfnative._core import Owner, ffi, lib, own
from tfnative._errors import DecodeError
from tfnative._files import candidates
from tfnative._files.binary_type import fit_of
from tfnative._files.candidates import EVERY_TYPE, KNOWN_BY_NAMES, RECOGNIZED
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes
from tfnative._text.options import STRICT, Reading
from tfnative._text.reading import refusal, try_utf8, ways_past
from tfnative._text.slips import place_of
from tfnative._wire import serialize

M = TypeVar("M", bound=Owner)

# In bounded runs, because a pattern keeps memory for each repeat.
_COMMENTS = re.compile(rb"(?:\s+|#.*){1,1000}")
_FOREIGN_COMMENTS = re.compile(rb"(?:\s+|(?:#|//).*|/\*(?s:.*?)\*/){1,1000}")
# The last three are how JSON spells wrappers, such as an Int64Value.
_JSON_START = re.compile(rb'\{|\[\s*[{\]]|["\d-]|true\b|false\b')
_FIRST_NAME = re.compile(rb'\s*(?:\{\s*")?([A-Za-z_][\w-]*)')
# Every type is tried on this many bytes, and only a few of them on the whole text.
_SAMPLE_SIZE, _MOST_TRIED_WHOLE = 1 << 14, 4


def _end_of(pattern: re.Pattern[bytes], text: bytes, position: int = 0) -> int:
    while match := pattern.match(text, position):
        position = match.end()
    return position


def _place(reason: str) -> tuple[int, int]:
    return place_of(reason) or (sys.maxsize, 0)  # a fault with no place is found at the end


class Text(NamedTuple):
    utf8: bytes
    body: bytes  # without the leading comments, which each attempt would have to read again
    form: str
    reading: Reading

    @classmethod
    def of(cls, utf8: bytes, reading: Reading = STRICT) -> Text:
        start = _end_of(_COMMENTS, utf8)
        if _JSON_START.match(utf8, _end_of(_FOREIGN_COMMENTS, utf8, start)):
            return cls(utf8, utf8, "json", reading)
        plain = utf8.find(b"\0", 0, start) < 0  # or the parser objects
        return cls(utf8, utf8[start:] if plain else utf8, "text", reading)

    def attempts(self, types: Iterable[int], size: int | None = None) -> dict[int, Owner | str]:
        """No field is dropped here, or any text would fit any type."""
        reading = Reading(self.reading.lenient)
        body = self.body if size is None else self.body[:size].decode(errors="ignore").encode()
        return {type_id: try_utf8(body, self.form, Owner, type_id, reading) for type_id in types}

    def fitting(self, types: Iterable[int]) -> list[int]:
        return [key for key, found in self.attempts(types).items() if not isinstance(found, str)]

    def other_types(self) -> list[int]:
        if len(self.body) <= _SAMPLE_SIZE:
            return self.fitting(EVERY_TYPE)
        tried = self.attempts(EVERY_TYPE, _SAMPLE_SIZE)
        places = {key: _place(got if isinstance(got, str) else "") for key, got in tried.items()}
        furthest = max(places.values())
        likely = [key for key in places if places[key] == furthest and key not in RECOGNIZED]
        return self.fitting(likely[:_MOST_TRIED_WHOLE])

    def _refusal(self, reason: str, type_id: int) -> DecodeError:
        advice = ways_past(reason, self.utf8, self.form, type_id, self.reading)
        return refusal(reason, self.utf8, self.form, type_id, advice)

    def _rivals(self, type_id: int) -> list[int]:
        built_in = (other for other in RECOGNIZED + KNOWN_BY_NAMES if other != type_id)
        return self.fitting(candidates.own_types(but=type_id)) or self.fitting(built_in)

    def parse_as(self, cls: type[M], type_id: int) -> M:
        skipped = ffi.new("int32_t*")
        message = try_utf8(self.utf8, self.form, cls, type_id, self.reading, skipped)
        if not isinstance(message, str):
            has_lost_all = skipped[0] and not lib.tfn_byte_size(message._handle)
            if has_lost_all and (others := self._rivals(type_id)):
                raise candidates.wrong_type(type_id, others)
            return message
        error = self._refusal(message, type_id)
        # Text whose names all fit has the right type, however many others it fits.
        lenient = self._replace(reading=Reading(lenient=True))
        if not (others := self._rivals(type_id)) or lenient.fitting([type_id]):
            raise error
        wrong = candidates.wrong_type(type_id, others)
        if others[0] in EVERY_TYPE:
            raise wrong from error
        # The types of one schema are often alike, so the first reason may be the true one.
        raise DecodeError(f"{wrong}; {error}")

    def _types_of_newer_text(self) -> list[int]:
        """Those that lack only a few of the fields, as an older schema does."""
        found, skipped = [], ffi.new("int32_t*")
        for type_id in RECOGNIZED + KNOWN_BY_NAMES:
            cls = message_classes[type_id]
            kept = try_utf8(self.body, self.form, cls, type_id, Reading(True, True), skipped)
            if not isinstance(kept, str):
                fit = fit_of(serialize(kept), type_id)._replace(unknown=skipped[0])
                found += [type_id] * fit.plausible
        return found

    def _starts_with_unknown_name(self) -> bool:
        if not (first := _FIRST_NAME.match(self.body)):
            return False
        types = map(schema.type_info, RECOGNIZED + KNOWN_BY_NAMES)
        fields = (field for one in types for field in one.fields.values())
        return not any(first[1].decode() in (field.name, field.json_name) for field in fields)

    def parse_any_type(self) -> Any:
        tried = self.attempts(RECOGNIZED + KNOWN_BY_NAMES)
        parsed = {key: found for key, found in tried.items() if not isinstance(found, str)}
        places = {key: _place(found) for key, found in tried.items() if isinstance(found, str)}
        if not places:
            raise candidates.empty()
        if len(parsed) > 1:
            raise candidates.ambiguous(list(parsed))
        for type_id, message in parsed.items():
            return own(message_classes[type_id], lib.tfn_share, message._handle, 0)
        others = self.other_types()
        if not others and len(newer := self._types_of_newer_text()) == 1:
            return self.parse_as(message_classes[newer[0]], newer[0])
        # The type that gets furthest is the one meant. Lines count from the top of the whole text.
        meant = max(places, key=places.__getitem__)
        reason = tried[meant]
        if self.body is not self.utf8:
            reason = try_utf8(self.utf8, self.form, Owner, meant, Reading(self.reading.lenient))
        error = refusal(str(reason), self.utf8, self.form, meant)
        if others or (len(set(places.values())) == 1 and self._starts_with_unknown_name()):
            raise candidates.unrecognized(others, str(error))
        if not isinstance(try_utf8(self.body, self.form, Owner, meant, Reading(True, True)), str):
            advice = ways_past(
                str(reason), self.utf8, self.form, meant, Reading(self.reading.lenient)
            )
            raise candidates.too_unlike(refusal(str(reason), self.utf8, self.form, meant, advice))
        raise error
