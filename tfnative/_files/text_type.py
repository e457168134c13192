"""Telling text from JSON, and their type from the field names that each schema accepts."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from tfnative._core import Owner, lib, own
from tfnative._files import candidates
from tfnative._files.candidates import EVERY_TYPE, KNOWN_BY_NAMES, RECOGNIZED
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes
from tfnative._text import refusal, try_utf8
from tfnative._text.slips import place_of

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


def _is_utf8(data: bytes) -> bool:
    return len(data.decode(errors="ignore").encode()) == len(data)


def _place(reason: str) -> tuple[int, int]:
    return place_of(reason) or (sys.maxsize, 0)  # a fault with no place is found at the end


class Text(NamedTuple):
    utf8: bytes
    body: bytes  # without the leading comments, which each attempt would have to read again
    form: str

    @classmethod
    def of(cls, utf8: bytes) -> Text:
        start = _end_of(_COMMENTS, utf8)
        if _JSON_START.match(utf8, _end_of(_FOREIGN_COMMENTS, utf8, start)):
            return cls(utf8, utf8, "json")
        plain = utf8.find(b"\0", 0, start) < 0 and _is_utf8(utf8[:start])  # or the parser objects
        return cls(utf8, utf8[start:] if plain else utf8, "text")

    def attempts(self, types: Iterable[int], size: int | None = None) -> dict[int, Owner | str]:
        body = self.body if size is None else self.body[:size].decode(errors="ignore").encode()
        return {type_id: try_utf8(body, self.form, Owner, type_id) for type_id in types}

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

    def parse_as(self, cls: type[M], type_id: int) -> M:
        message = try_utf8(self.utf8, self.form, cls, type_id)
        if not isinstance(message, str):
            return message
        error = refusal(message, self.utf8, self.form, type_id)
        if others := self.fitting(
            other for other in RECOGNIZED + KNOWN_BY_NAMES if other != type_id
        ):
            raise candidates.wrong_type(type_id, others) from error
        raise error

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
        # The type that gets furthest is the one meant. Lines count from the top of the whole text.
        meant = max(places, key=places.__getitem__)
        reason = (
            tried[meant] if self.body is self.utf8 else try_utf8(self.utf8, self.form, Owner, meant)
        )
        error = refusal(str(reason), self.utf8, self.form, meant)
        others = self.other_types()
        if others or (len(set(places.values())) == 1 and self._starts_with_unknown_name()):
            raise candidates.unrecognized(others, str(error))
        raise error
