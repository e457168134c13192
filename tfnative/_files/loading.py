"""Loading one message, in whichever format its file has."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, Literal, TypeVar, overload

from tfnative._core import Owner, lib, type_id_of
from tfnative._errors import DecodeError, UnknownTypeError
from tfnative._files import binary_type
from tfnative._files.candidates import RECOGNIZED
from tfnative._files.contents import GZIP, Contents, read_contents, sparse_reading
from tfnative._files.text_type import Text
from tfnative._io.inflate import BrokenStreamError, inflate
from tfnative._io.places import FsspecFile, Place, name_of, place_of
from tfnative._io.saved_models import require_graph_file
from tfnative._io.sniff import HEAD_SIZE, refuse_marked, refuse_marked_file
from tfnative._pointer.arena import Arena
from tfnative._text.encoding import utf8_of
from tfnative._text.options import STRICT, Reading

M = TypeVar("M", bound=Owner)
File = str | os.PathLike[str] | IO[Any] | FsspecFile
Format = Literal["binary", "text", "json"]

_SNIFFED = 4096
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_TEXT_START = re.compile(rb'(?:\xef\xbb\xbf)?(?:# |\{\s*"|[a-z_]{2,} ?[:{<])')
_ASCII_START = re.compile(r"[\t-\r -~]{2}")


def _is_printable(head: bytes) -> bool:
    encoding = json.detect_encoding(head)
    if encoding in ("utf-16", "utf-32"):  # by a BOM, which no tag can be
        return True
    if not encoding.startswith("utf-8"):  # by its zeros, which binary has too
        return bool(_ASCII_START.match(head.decode(encoding, "replace")))
    return not _CONTROL.search(head.rstrip(b"\0\x1a") or head)


def _sets_a_field_as_text(data: Contents, types: Sequence[int]) -> bool:
    try:
        found = Text.of(utf8_of(data), Reading(lenient=True)).attempts(types).values()
    except DecodeError:
        return False
    return any(not isinstance(one, str) and lib.tfn_byte_size(one._handle) for one in found)


def _is_plainly_binary(head: bytes) -> bool:
    return not _is_printable(head) and not _TEXT_START.match(head)


def _is_binary(data: Contents, types: Sequence[int]) -> bool:
    if _is_plainly_binary(head := bytes(data[:_SNIFFED])):
        return True
    printable = _is_printable(head)
    fits = [binary_type.fit_of(data, type_id) for type_id in types]
    if not printable:  # it may be text with a stray control character
        return any(fit.known and not fit.malformed for fit in fits)
    # Tags and lengths can all be printable, and then may even pass for blanks and a comment.
    return any(fit.exact for fit in fits) and not _sets_a_field_as_text(data, types)


def _parse(
    data: Contents, cls: type[Owner] | None, arena: Arena | None, reading: Reading
) -> tuple[Owner, str]:
    types = RECOGNIZED if cls is None else [type_id_of(cls, "load()")]
    if _is_binary(data, types):
        if cls is None:
            return binary_type.parse_any_type(data, arena), "binary"
        binary_type.require_type(data, types[0])
        return binary_type.parse_in_place(data, cls, arena), "binary"
    text = Text.of(utf8_of(data), reading)
    refuse_marked(text.utf8[:_SNIFFED])
    return text.parse_any_type() if cls is None else text.parse_as(cls, types[0]), text.form


def read_message(
    file: IO[Any],
    cls: type[Owner] | None,
    mapped: bool = False,
    arena: Arena | None = None,
    reading: Reading = STRICT,
) -> tuple[Any, str]:
    """The message in an open file, and its format. A binary one is parsed onto `arena`."""
    data = read_contents(file, mapped)
    with sparse_reading(data):
        return _parse(data, cls, arena, reading)


def stored_format(place: Place, type_id: int) -> tuple[Format, bool] | None:
    """The format that `load` would read a file in, and whether it has gzip. None if it is empty.

    Raises DecodeError for a file that is plainly no message.
    """
    refuse_marked_file(place)
    with place.open() as file:
        compressed = (head := file.read(HEAD_SIZE)).startswith(GZIP)
        if compressed:
            with suppress(BrokenStreamError):
                head = next(inflate([head], "gzip"), b"")
        if not head:
            return ("binary", True) if compressed else None
        if _is_plainly_binary(head[:_SNIFFED]):
            return "binary", compressed
        file.seek(0)
        data = read_contents(file, False)
    if _is_binary(data, [type_id]):
        return "binary", compressed
    return "json" if Text.of(utf8_of(data)).form == "json" else "text", compressed


def format_of_message(path: str, cls: type[Owner], reading: Reading) -> str | None:
    """A file's format, if it holds a message of this type or plainly one of another."""
    with open(path, "rb") as file:
        for tried in cls, None:
            try:
                file.seek(0)
                return read_message(file, tried, reading=reading)[1]
            except UnknownTypeError:
                stored = stored_format(Place(path), type_id_of(cls, "a format"))
                return stored and stored[0]
            except DecodeError:
                pass
    return None


@overload
def load(
    path: File,
    cls: type[M],
    *,
    mmap: bool = False,
    lenient: bool = False,
    discard_unknown: bool = False,
) -> M: ...
@overload
def load(
    path: File,
    cls: None = None,
    *,
    mmap: bool = False,
    lenient: bool = False,
    discard_unknown: bool = False,
) -> Any: ...
def load(
    path: File,
    cls: type[Owner] | None = None,
    *,
    mmap: bool = False,
    lenient: bool = False,
    discard_unknown: bool = False,
) -> Any:
    """Read one message from `path`: a path, a URL, a SavedModel's folder or a file object.

    Binary, text, JSON and gzip are told apart by content. `cls` is the message's class. Without it,
    the content also decides the type, among GraphDef, SavedModel, MetaGraphDef,
    RunCallableResponse, RunMetadata, TensorProto, Example, ModelServerConfig and XSpace, and in
    text or JSON also CheckpointState. DecodeError is raised for damage, and if the type is
    ambiguous or plainly not `cls`.

    With `mmap=True`, the tensors of a plain binary file point into it and are read on first use.
    Nothing may then change or shorten that file in place, but `save` over it is safe.

    With `lenient=True`, text may set a field twice, and the last value counts, as in Python's
    `text_format.Merge`. Text and JSON may then also lack a required field. `discard_unknown=True`
    drops the fields of text or JSON that the type lacks. Binary keeps those in any case.
    """
    reading = Reading(lenient, discard_unknown)
    if cls is not None:
        type_id_of(cls, "load()")
    if (place := place_of(path, "load()")) is not None:
        place = require_graph_file(place) if place.is_folder() else place
        with place.open() as file:
            return _load(file, place.name, cls, mmap, reading)
    if not hasattr(path, "read"):
        raise TypeError(
            f"load() takes a path or a file object, not {type(path).__name__}; "
            "for data in memory, use parse(), from_text() or from_json()"
        )
    return _load(path, name_of(path), cls, mmap, reading)


def _load(file: Any, name: str, cls: type[Owner] | None, mapped: bool, reading: Reading) -> Any:
    try:
        return read_message(file, cls, mapped, reading=reading)[0]
    except DecodeError as error:
        if not name:
            raise
        raise DecodeError(f"{name}: {error}") from None
