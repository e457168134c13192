"""Loading one message, in whichever format its file has."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import IO, Any, TypeVar, overload

from tfnative._core import Owner, lib, type_id_of
from tfnative._errors import DecodeError
from tfnative._files import binary_type, text_type
from tfnative._files.candidates import RECOGNIZED
from tfnative._files.contents import Contents, read_contents, saved_model_in, sparse_reading
from tfnative._io.sniff import refuse_foreign
from tfnative._schema.registry import message_classes
from tfnative._text.encoding import utf8_of, wide_encoding
from tfnative._wire.codec import parse

M = TypeVar("M", bound=Owner)
File = str | os.PathLike[str] | IO[Any]

_SNIFFED = 4096
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_TEXT_START = re.compile(rb'(?:\xef\xbb\xbf)?(?:# |\{\s*"|[a-z_]{2,} ?[:{<])')
_COMMENTS = re.compile(rb"(?:\s+|(?:#|//).*|/\*(?s:.*?)\*/)*")
# The last three are how JSON spells wrappers, such as an Int64Value.
_JSON_START = re.compile(rb'\{|\[\s*[{\]]|["\d-]|true\b|false\b')


def _looks_like_text(data: Contents) -> bool:
    head = data[:_SNIFFED]
    return bool(wide_encoding(head)) or not _CONTROL.search(head.rstrip(b"\0\x1a") or head)


def _parse_text(data: Contents, cls: type[Owner] | None) -> tuple[Owner, str]:
    text = utf8_of(data)
    refuse_foreign(text[:_SNIFFED])
    comments = _COMMENTS.match(text)
    form = "json" if comments and _JSON_START.match(text, comments.end()) else "text"
    if cls is None:
        return text_type.parse_any_type(text, form), form
    return text_type.parse_as(text, form, cls, type_id_of(cls, "load()")), form


def _parse_binary(data: Contents, cls: type[Owner] | None) -> tuple[Owner, str]:
    if cls is None:
        cls = message_classes[binary_type.recognize(data)]
    else:
        binary_type.require_type(data, type_id_of(cls, "load()"))
    return parse(data, cls, alias=True), "binary"


def _parse(data: Contents, cls: type[Owner] | None) -> tuple[Owner, str]:
    if not _looks_like_text(data):
        try:
            return _parse_binary(data, cls)
        except DecodeError:
            if not _TEXT_START.match(data[:_SNIFFED]):
                raise
        return _parse_text(data, cls)  # with a stray control character
    # Tags and lengths can all be printable, and then may even pass for blanks and a comment.
    types = RECOGNIZED if cls is None else [type_id_of(cls, "load()")]
    if not any(binary_type.fit_of(data, type_id).exact for type_id in types):
        return _parse_text(data, cls)
    try:
        message, form = _parse_text(data, cls)
    except DecodeError:
        return _parse_binary(data, cls)
    return (message, form) if lib.tfn_byte_size(message._handle) else _parse_binary(data, cls)


def read_message(file: IO[Any], cls: type[Owner] | None, mapped: bool) -> tuple[Any, str]:
    """The message in an open file, and its format."""
    data = read_contents(file, mapped)
    with sparse_reading(data):
        return _parse(data, cls)


@overload
def load(path: File, cls: type[M], *, mmap: bool = False) -> M: ...
@overload
def load(path: File, cls: None = None, *, mmap: bool = False) -> Any: ...
def load(path: File, cls: type[Owner] | None = None, *, mmap: bool = False) -> Any:
    """Read a message from a path, a SavedModel folder or a file object.

    Binary, text, JSON and gzip are told apart by content. Without `cls`, so is the type, among
    GraphDef, SavedModel, MetaGraphDef, RunCallableResponse, RunMetadata, TensorProto and Example.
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
