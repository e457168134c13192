"""Loading one message, in whichever format its file has."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, TypeVar, overload

from tfnative._core import Owner, lib, type_id_of
from tfnative._errors import DecodeError
from tfnative._files import binary_type
from tfnative._files.candidates import RECOGNIZED
from tfnative._files.contents import Contents, read_contents, saved_model_in, sparse_reading
from tfnative._files.text_type import Text
from tfnative._io.sniff import refuse_foreign
from tfnative._pointer.arena import Arena
from tfnative._text.encoding import utf8_of
from tfnative._wire.codec import parse

M = TypeVar("M", bound=Owner)
File = str | os.PathLike[str] | IO[Any]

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
        found = Text.of(utf8_of(data)).attempts(types).values()
    except DecodeError:
        return False
    return any(not isinstance(one, str) and lib.tfn_byte_size(one._handle) for one in found)


def _is_binary(data: Contents, types: Sequence[int]) -> bool:
    head = data[:_SNIFFED]
    printable = _is_printable(head)
    if not printable and not _TEXT_START.match(head):
        return True
    fits = [binary_type.fit_of(data, type_id) for type_id in types]
    if not printable:  # it may be text with a stray control character
        return any(fit.known and not fit.malformed for fit in fits)
    # Tags and lengths can all be printable, and then may even pass for blanks and a comment.
    return any(fit.exact for fit in fits) and not _sets_a_field_as_text(data, types)


def _parse(data: Contents, cls: type[Owner] | None, arena: Arena | None) -> tuple[Owner, str]:
    types = RECOGNIZED if cls is None else [type_id_of(cls, "load()")]
    if _is_binary(data, types):
        if cls is None:
            return binary_type.parse_any_type(data, arena), "binary"
        binary_type.require_type(data, types[0])
        return parse(data, cls, arena=arena, alias=True), "binary"
    text = Text.of(utf8_of(data))
    refuse_foreign(text.utf8[:_SNIFFED])
    return text.parse_any_type() if cls is None else text.parse_as(cls, types[0]), text.form


def read_message(
    file: IO[Any], cls: type[Owner] | None, mapped: bool, arena: Arena | None = None
) -> tuple[Any, str]:
    """The message in an open file, and its format. A binary one is parsed onto `arena`."""
    data = read_contents(file, mapped)
    with sparse_reading(data):
        return _parse(data, cls, arena)


@overload
def load(path: File, cls: type[M], *, mmap: bool = False) -> M: ...
@overload
def load(path: File, cls: None = None, *, mmap: bool = False) -> Any: ...
def load(path: File, cls: type[Owner] | None = None, *, mmap: bool = False) -> Any:
    """Read a message from a path, a SavedModel folder or a file object.

    Binary, text, JSON and gzip are told apart by content. Without `cls`, so is the type, among
    GraphDef, SavedModel, MetaGraphDef, RunCallableResponse, RunMetadata, TensorProto, Example,
    ModelServerConfig and XSpace; and, in text or JSON, CheckpointState.
    Raises DecodeError if the type is ambiguous, or plainly not `cls`.

    With `mmap=True`, the tensors of a plain binary file point into it and are read on first use.
    Nothing may then change or shorten that file in place; `save` over it is safe.
    """
    if cls is not None:
        type_id_of(cls, "load()")
    if isinstance(path, str | os.PathLike):
        with open(saved_model_in(Path(path)) if os.path.isdir(path) else path, "rb") as file:
            return load(file, cls, mmap=mmap)
    if not hasattr(path, "read"):
        raise TypeError(
            f"load() takes a path or a file object, not {type(path).__name__}; "
            "for data in memory, use parse(), from_text() or from_json()"
        )
    try:
        return read_message(path, cls, mmap)[0]
    except DecodeError as error:
        name = getattr(path, "name", None)
        if not name or not isinstance(name, str | os.PathLike):
            raise
        raise DecodeError(f"{name}: {error}") from None
