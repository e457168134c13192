"""Telling text from JSON, and their type from the field names that each schema accepts."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from tfnative._core import Owner, ffi, lib, own
from tfnative._errors import DecodeError
from tfnative._files import candidates
from tfnative._files.binary_type import Fit, fit_of
from tfnative._files.candidates import EVERY_TYPE, KNOWN_BY_NAMES, RECOGNIZED
from tfnative._messages.required import unchecked
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes
from tfnative._text.options import STRICT, Reading
from tfnative._text.reading import refusal, try_utf8, ways_past
from tfnative._text.slips import line_and_column
from tfnative._wire import serialize

M = TypeVar("M", bound=Owner)

# These match in bounded runs, because a pattern keeps memory for each repeat.
_COMMENTS = re.compile(rb"(?:\s+|#.*){1,1000}")
_FOREIGN_COMMENTS = re.compile(rb"(?:\s+|(?:#|//).*|/\*(?s:.*?)\*/){1,1000}")
# The last three are how JSON spells wrappers, such as an Int64Value.
_JSON_START = re.compile(rb'\{|\[\s*[{\]]|["\d-]|true\b|false\b')
_FIRST_NAME = re.compile(rb'\s*(?:\{\s*")?([A-Za-z_][\w-]*)')
# Every type is tried on this many bytes, and only a few of them on the whole text.
_SAMPLE_SIZE, _MOST_TRIED_WHOLE = 1 << 14, 4
_BY_CONTENT = RECOGNIZED + KNOWN_BY_NAMES
_LOOSEST = Reading(lenient=True, discard_unknown=True)


def _end_of(pattern: re.Pattern[bytes], text: bytes, position: int = 0) -> int:
    while match := pattern.match(text, position):
        position = match.end()
    return position


def _place(reason: str) -> tuple[int, int]:
    return line_and_column(reason) or (sys.maxsize, 0)  # a fault with no place is found at the end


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
        """Parse the text as each type, and give the message or the reason for its refusal.

        No field is dropped here, or any text would fit any type.
        """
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

    def _refusal(self, reason: str, type_id: int, reading: Reading) -> DecodeError:
        advice = ways_past(reason, self.utf8, self.form, type_id, reading)
        return refusal(reason, self.utf8, self.form, type_id, advice)

    def _loose_fit(self, type_id: int) -> Fit | None:
        """The fields that a type reads and those that it drops, with every option on."""
        cls, skipped = message_classes[type_id], ffi.new("int32_t*")
        kept = try_utf8(self.body, self.form, cls, type_id, _LOOSEST, skipped)
        if isinstance(kept, str):
            return None
        return fit_of(serialize(unchecked(kept)), type_id)._replace(unknown=skipped[0])

    def _require_some_field(self, type_id: int, fit: Fit | None) -> None:
        """Raise if every field would be dropped, because the text is of another type."""
        if fit and fit.unknown and not fit.known:
            own = self.fitting(candidates.own_types(but=type_id))
            if others := own or self.fitting(_BY_CONTENT) or self.other_types():
                raise candidates.wrong_type(type_id, others)

    def parse_as(self, cls: type[M], type_id: int) -> M:
        message = try_utf8(self.utf8, self.form, cls, type_id, self.reading)
        if not isinstance(message, str):
            if self.reading.discard_unknown and not lib.tfn_byte_size(message._handle):
                self._require_some_field(type_id, self._loose_fit(type_id))
            return message
        error, fit = self._refusal(message, type_id, self.reading), self._loose_fit(type_id)
        if fit and not fit.unknown:  # it has the right type, however many others it fits
            raise error
        self._require_some_field(type_id, fit)
        if own := self.fitting(candidates.own_types(but=type_id)):
            # The types of one schema are often alike, so the parser's reason may be the true one.
            raise DecodeError(f"{candidates.wrong_type(type_id, own)}; {error}")
        if others := self.fitting(other for other in _BY_CONTENT if other != type_id):
            raise candidates.wrong_type(type_id, others) from error
        raise error

    def _starts_with_unknown_name(self) -> bool:
        if not (first := _FIRST_NAME.match(self.body)):
            return False
        types = map(schema.type_info, _BY_CONTENT)
        fields = (field for one in types for field in one.fields.values())
        return not any(first[1].decode() in (field.name, field.json_name) for field in fields)

    def parse_any_type(self) -> Any:
        tried = self.attempts(_BY_CONTENT)
        parsed = {key: found for key, found in tried.items() if not isinstance(found, str)}
        places = {key: _place(found) for key, found in tried.items() if isinstance(found, str)}
        if not places:
            raise candidates.empty()
        if len(parsed) > 1:
            raise candidates.ambiguous(list(parsed))
        for type_id, message in parsed.items():
            return own(message_classes[type_id], lib.tfn_share, message._handle, 0)
        # The type that gets furthest is the one meant.
        others, furthest = self.other_types(), max(places.values())
        likely = [key for key in places if places[key] == furthest]
        fits = [] if others else [fit for fit in map(self._loose_fit, likely) if fit]
        if len(newer := [fit.type_id for fit in fits if fit.plausible]) == 1:
            return self.parse_as(message_classes[newer[0]], newer[0])
        meant, reading = likely[0], Reading(self.reading.lenient)
        reason = str(tried[meant])
        if self.body is not self.utf8:  # lines count from the top of the whole text
            reason = str(try_utf8(self.utf8, self.form, Owner, meant, reading))
        error = refusal(reason, self.utf8, self.form, meant)
        if others or (len(likely) == len(places) and self._starts_with_unknown_name()):
            raise candidates.unrecognized(others, str(error))
        if fits and fits[0].type_id == meant:
            raise candidates.too_unlike(self._refusal(reason, meant, reading))
        raise error
