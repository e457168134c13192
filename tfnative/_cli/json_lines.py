"""JSON Lines: one message on each line, in protobuf's JSON mapping."""

from __future__ import annotations

import gzip
import io
import itertools
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any

import tfnative as tfn
from tfnative._cli.terminal import CommandError
from tfnative._core import Owner
from tfnative._errors import ChangedError
from tfnative._files.candidates import IN_RECORDS
from tfnative._files.contents import GZIP
from tfnative._files.text_type import Text
from tfnative._io.changes import unchanging
from tfnative._io.sniff import HEAD_SIZE, refuse_marked
from tfnative._schema.registry import message_classes
from tfnative._text.options import Reading
from tfnative._text.reading import refusal, try_utf8
from tfnative._text.slips import PLACE, line_and_column

if TYPE_CHECKING:
    from collections.abc import Generator

_NAME = re.compile(r"\.(jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_LONGEST_LINE = 2**31 - 1
_BLANKS = " \t\n\x1a"  # DOS tools end a file on Ctrl-Z


def is_json_lines_name(name: str) -> bool:
    return bool(_NAME.search(name))


def line_of(message: Any, discard_unknown: bool) -> str:
    return tfn.to_json(message, indent=None, discard_unknown=discard_unknown)


def write_lines(lines: Iterable[str], compressed: bool, file: IO[bytes]) -> None:
    if not compressed:
        file.writelines(f"{line}\n".encode() for line in lines)
        return
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
        packed.writelines(f"{line}\n".encode() for line in lines)


def _lines(path: str) -> Generator[tuple[int, bytes], None, None]:
    """The number and the UTF-8 of each line that is not blank."""
    with open(path, "rb") as stored:
        file: Any = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(GZIP) else stored
        try:
            head = file.read(HEAD_SIZE)
            file.seek(0)
            refuse_marked(head)
            # Bad bytes stay as they are, for the parser to report in place.
            with io.TextIOWrapper(file, json.detect_encoding(head), "surrogateescape") as text:
                for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
                    if len(line) == _LONGEST_LINE:
                        raise tfn.DecodeError(f"line {number} is past the 2 GiB limit of a message")
                    if line := line.rstrip(_BLANKS):
                        yield number, line.encode(errors="surrogateescape")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise tfn.DecodeError(f"the gzip stream is damaged or cut off: {error}") from None
        except UnicodeError as error:
            raise tfn.DecodeError(f"the text is not valid: {error}") from None


def _first_line(path: str) -> bytes:
    with suppress(tfn.DecodeError), closing(_lines(path)) as lines:
        return next(lines, (0, b""))[1]
    return b""


def starts_as_json(path: str) -> bool:
    return _first_line(path).lstrip().startswith(b"{")


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def is_json_lines(path: str) -> bool:
    return _is_json(_first_line(path))


def has_several_messages(path: str) -> bool:
    with suppress(tfn.DecodeError), closing(_lines(path)) as lines:
        first = [line for _, line in itertools.islice(lines, 2)]
        return len(first) == 2 and all(map(_is_json, first))
    return False


def _on_line(number: int, line: bytes, reason: str) -> str:
    """Put the true line number in an error of the parser, which was given only that line."""
    if line.strip() in (b"{", b"[") or line.startswith(b"[{"):
        return f"line {number} is not one whole message; JSON Lines have one on each line"
    placed, count = PLACE.subn(rf"line {number}, column \2: ", reason, 1)
    return placed if count else f"line {number}: {reason}"


def _type_of(lines: Iterable[tuple[int, bytes]]) -> Any:
    """Give the type of the first line that only one of the usual types can read."""
    is_empty = True
    for number, line in lines:
        tried = {type_id: try_utf8(line, "json", Owner, type_id) for type_id in IN_RECORDS}
        reasons = {key: found for key, found in tried.items() if isinstance(found, str)}
        if len(fitting := tried.keys() - reasons.keys()) == 1:
            return message_classes[fitting.pop()]
        if not fitting:
            places = {key: line_and_column(reason) or (0, 0) for key, reason in reasons.items()}
            nearest = max(places, key=places.__getitem__)
            reason = _on_line(number, line, str(refusal(reasons[nearest], line, "json", nearest)))
            if (
                line.lstrip().startswith(b"{") and _is_json(line) and len(set(places.values())) == 1
            ):  # none knows the first key
                reason = f"line {number} is of no known type; give it with --type or --schema"
            raise tfn.DecodeError(reason)
        is_empty = False
    if not is_empty:
        raise tfn.DecodeError("its lines fit several types; give one with --type")
    return tfn.Example


def read_lines(path: str, cls: Any, reading: Reading) -> Iterator[Any]:
    """Each line's message."""
    try:
        if cls is None:
            with closing(_lines(path)) as lines:
                cls = _type_of(lines)
        with unchanging([path]), closing(_lines(path)) as lines:
            for number, line in lines:
                try:
                    message = Text(line, line, "json", reading).parse_as(cls, cls._type_id)
                except tfn.DecodeError as error:
                    raise tfn.DecodeError(_on_line(number, line, str(error))) from None
                yield message
    except ChangedError:
        raise
    except tfn.DecodeError as error:
        raise CommandError(f"{path}: {error}") from None
