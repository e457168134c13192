"""Saving one message, in the format that its file's name says."""

from __future__ import annotations

import gzip
import io
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO, Literal

from tfnative._core import Buffer, Owner, abi, glue, handle_of, lib, own
from tfnative._errors import EncodeError
from tfnative._files.candidates import CONFIGS, type_name
from tfnative._files.contents import SAVED_MODEL_NAMES
from tfnative._files.loading import File
from tfnative._io.atomic import replace_file
from tfnative._io.paths import names_a_folder, refuse_folder
from tfnative._text import FORMAT_NAMES
from tfnative._wire.codec import serialize_chunks

Format = Literal["binary", "text", "json"]

_TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto", ".textpb", ".prototxt", ".pbtext", ".txt")
_BINARY_SUFFIXES = (".pb", ".binpb", ".bin")


def format_of(name: str) -> Format:
    name = name.lower().removesuffix(".gz")
    if name.endswith(".json"):
        return "json"
    return "text" if name.endswith(_TEXT_SUFFIXES) else "binary"


def _format_for(msg: Owner, name: str) -> Format:
    """Serving and TensorFlow read their configs as text, under names such as models.config."""
    form = format_of(name)
    says_binary = name.lower().removesuffix(".gz").endswith(_BINARY_SUFFIXES)
    is_config = lib.tfn_type_of(msg._handle) in CONFIGS
    return "text" if is_config and form == "binary" and not says_binary else form


def _chunks(msg: Owner, form: str, discard_unknown: bool, align: int | None) -> list[memoryview]:
    if form == "binary":
        return serialize_chunks(msg, deterministic=True, align=align)
    if align is not None:
        raise ValueError(f"only binary can be aligned, and this would be {FORMAT_NAMES[form]}")
    flags = 0 if discard_unknown else abi.TFN_PRIVATE_REFUSE_UNKNOWN
    try:
        if form == "text":
            return [memoryview(own(Buffer, lib.tfn_private_to_text, msg._handle, flags))]
        json = own(Buffer, lib.tfn_private_to_json, msg._handle, flags, 2)
        return [memoryview(json), memoryview(b"\n")]
    except EncodeError as error:
        reason = str(error)
    if "has the unknown field" in reason:
        reason += (
            "; keep such fields in binary, or drop them with discard_unknown=True "
            "(--discard-unknown on the command line)"
        )
    raise EncodeError(f"cannot save as {FORMAT_NAMES[form]}: {reason}")


def _write_gzip(chunks: Sequence[memoryview], file: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed:
        glue.send(compressed, tuple(chunks))


def _file_for(msg: Owner, given: str | os.PathLike[str], form: str | None) -> Path:
    if type_name(lib.tfn_type_of(msg._handle)) != "SavedModel":
        refuse_folder(given)
    path = Path(given)
    if not names_a_folder(given):
        return path
    binary, text = (path / name for name in SAVED_MODEL_NAMES)
    if form == "json" or (form == "text" and binary.exists()):
        raise ValueError(f"{binary.name} is what is read from {path}; name a file to write instead")
    keeps_text = form is None and text.exists() and not binary.exists()
    return text if form == "text" or keeps_text else binary


def save(
    msg: Owner,
    path: File,
    *,
    format: Format | None = None,
    discard_unknown: bool = False,
    align: int | None = None,
) -> None:
    """Write a message to a path or a file object. A path is replaced whole or not at all.

    Unless `format` is given, the name decides: .json is JSON, .pbtxt and its like are text, and
    anything else is binary; but a ModelServerConfig or a CheckpointState is binary only as .pb,
    .binpb or .bin. A path that ends in .gz is compressed. Text and JSON cannot hold unknown fields,
    so those raise EncodeError unless `discard_unknown` is true. `align` is as in `serialize`, for
    binary alone: the file's tensors are then aligned when it is mapped.
    """
    handle_of(msg, "save()")
    if format is not None and format not in FORMAT_NAMES:
        raise ValueError(f"format must be 'binary', 'text' or 'json', not {format!r}")
    if isinstance(path, str | os.PathLike):
        target = _file_for(msg, path, format)
        chunks = _chunks(msg, format or _format_for(msg, target.name), discard_unknown, align)
        if names_a_folder(path):
            target.parent.mkdir(exist_ok=True)
        if target.suffix.lower() == ".gz":
            return replace_file(target, partial(_write_gzip, chunks))
        return replace_file(target, lambda file: glue.send(file, tuple(chunks)))
    if not hasattr(path, "write"):
        raise TypeError(f"save() takes a path or a file object, not {type(path).__name__}")
    name = getattr(path, "name", None)
    form = format or (_format_for(msg, name) if isinstance(name, str) else format_of(str(name)))
    if not isinstance(path, io.TextIOBase):
        return glue.send(path, tuple(_chunks(msg, form, discard_unknown, align)))
    if format == "binary":
        raise TypeError("the binary format needs a file that is open in binary mode")
    for chunk in _chunks(msg, "json" if form == "json" else "text", discard_unknown, align):
        path.write(str(chunk, "utf-8"))
    return None
