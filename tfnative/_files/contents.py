"""Getting a message's bytes out of a folder, a file or a gzip stream."""

from __future__ import annotations

import errno
import gzip
import io
import mmap
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from tfnative._errors import DecodeError
from tfnative._io.read import Readable, read_up_to
from tfnative._io.sniff import refuse_checkpoint, refuse_foreign
from tfnative._text.encoding import utf8_of

Contents = bytes | mmap.mmap

HEAD_SIZE = 1 << 16
SAVED_MODEL_NAMES = ("saved_model.pb", "saved_model.pbtxt")
_MAX_SIZE = 2**31 - 1
_GZIP = b"\x1f\x8b"


def saved_model_in(folder: Path) -> Path:
    for name in SAVED_MODEL_NAMES:
        if (folder / name).exists():
            return folder / name
    reason = f"a folder with no {' or '.join(SAVED_MODEL_NAMES)}"
    if below := sorted(folder.glob("*/saved_model.pb*")):
        reason += f" (there is one in {below[-1].parent.name})"
    raise IsADirectoryError(errno.EISDIR, reason, str(folder))


def _require_size(size: int) -> None:
    if size > _MAX_SIZE:
        raise DecodeError("it is past the 2 GiB limit of a message")


def _read_stream(file: Readable) -> bytes:
    refuse_foreign(head := read_up_to(file, HEAD_SIZE))
    data = read_up_to(file, _MAX_SIZE + 1, head) if len(head) == HEAD_SIZE else head
    refuse_checkpoint(None, data[-8:])
    _require_size(len(data))
    return data


def _regular_size(file: IO[Any]) -> int:
    """The size of a regular file that is open at its start, else 0.

    A wrapper such as GzipFile has a descriptor too, but not of the bytes that it gives.
    """
    raw = file.raw if isinstance(file, io.BufferedReader) else file
    if not isinstance(raw, io.FileIO):
        return 0
    status = os.fstat(raw.fileno())
    return status.st_size if stat.S_ISREG(status.st_mode) and file.tell() == 0 else 0


def _read_raw(file: IO[Any], mapped: bool) -> Contents:
    size = _regular_size(file)
    if not size:
        return _read_stream(file)
    refuse_checkpoint(getattr(file, "name", None), os.pread(file.fileno(), 8, max(0, size - 8)))
    refuse_foreign(os.pread(file.fileno(), HEAD_SIZE, 0))
    _require_size(size)
    if mapped:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    data: bytes = file.read()
    return data


def read_contents(file: IO[Any], mapped: bool) -> Contents:
    if isinstance(file.read(0), str):
        try:
            return _read_stream(io.BytesIO(utf8_of(file.read())))
        except UnicodeDecodeError as error:
            raise DecodeError(f"{error}; open the file in binary mode") from None
    data = _read_raw(file, mapped)
    if data[:2] != _GZIP:
        return data
    try:
        return _read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DecodeError(f"its gzip data is damaged or truncated: {error}") from None


def _advise_huge_pages(data: mmap.mmap, advice: int) -> None:
    with suppress(OSError):  # the kernel may have none
        data.madvise(advice)


@contextmanager
def sparse_reading(data: Contents) -> Iterator[None]:
    """A parse hops over a mapped file's tensors, which the kernel must not read ahead into."""
    if isinstance(data, bytes):
        yield
        return
    data.madvise(mmap.MADV_RANDOM)
    _advise_huge_pages(data, mmap.MADV_NOHUGEPAGE)  # or each hop would map 2 MiB
    try:
        yield
    finally:
        data.madvise(mmap.MADV_DONTNEED)  # what was read is in the message now
        data.madvise(mmap.MADV_NORMAL)
        _advise_huge_pages(data, mmap.MADV_HUGEPAGE)
