"""Getting a message's bytes out of a file or a gzip stream."""

from __future__ import annotations

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from tfnative._core import Buffer, lib
from tfnative._errors import DecodeError
from tfnative._io.changes import changed, regular_descriptor, stamp_of
from tfnative._io.mapped_file import map_descriptor
from tfnative._io.places import name_of
from tfnative._io.read import Readable, read_up_to
from tfnative._io.sniff import HEAD_SIZE, TAIL_SIZE, refuse_marked
from tfnative._text.encoding import utf8_of

# A message's bytes, or a view of a whole mapped file. Nothing can write to either.
Contents = bytes | memoryview

GZIP = b"\x1f\x8b"
_MAX_SIZE = 2**31 - 1


def _require_size(size: int) -> None:
    if size > _MAX_SIZE:
        raise DecodeError("it is past the 2 GiB limit of a message")


def _read_stream(file: Readable) -> bytes:
    refuse_marked(head := read_up_to(file, HEAD_SIZE), head[-TAIL_SIZE:], name_of(file))
    if len(head) < HEAD_SIZE:
        return head
    if head.startswith(b"\0" * 16):  # no message starts so, and /dev/zero has no end
        raise DecodeError("not a protobuf message: it starts with zeros")
    data = read_up_to(file, _MAX_SIZE + 1, head)
    refuse_marked(head, data[-TAIL_SIZE:])
    _require_size(len(data))
    return data


def _read_raw(file: IO[Any], mapped: bool) -> Contents:
    descriptor = regular_descriptor(file)
    if descriptor is None:
        return _read_stream(file)
    size = (before := os.fstat(descriptor)).st_size
    if not size or file.tell():
        data = _read_stream(file)
    else:
        tail = os.pread(descriptor, TAIL_SIZE, max(0, size - TAIL_SIZE))
        refuse_marked(os.pread(descriptor, HEAD_SIZE, 0), tail, name_of(file))
        _require_size(size)
        if mapped:
            return memoryview(map_descriptor(descriptor, size))
        data = file.read()
    if stamp_of(os.fstat(descriptor)) != stamp_of(before):
        raise changed()
    return data


def read_contents(file: IO[Any], mapped: bool) -> Contents:
    if isinstance(file.read(0), str):
        try:
            return _read_stream(io.BytesIO(utf8_of(file.read())))
        except UnicodeDecodeError as error:
            raise DecodeError(f"{error}; open the file in binary mode") from None
    data = _read_raw(file, mapped)
    if data[:2] != GZIP:
        return data
    try:
        return _read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DecodeError(f"its gzip data is damaged or truncated: {error}") from None


@contextmanager
def sparse_reading(data: Contents) -> Iterator[None]:
    """Keep the kernel from reading ahead in a mapping, because a parse hops over its tensors."""
    mapping: Any = data.obj if isinstance(data, memoryview) else None
    if not isinstance(mapping, Buffer):
        yield
        return
    lib.tfn_private_read_sparsely(mapping._handle, True)
    try:
        yield
    finally:
        lib.tfn_private_read_sparsely(mapping._handle, False)
