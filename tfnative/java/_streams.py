"""Where Java takes bytes or a stream: buffers, binary files and the coded streams."""

from __future__ import annotations

import io
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from tfnative._core.buffers import bytes_view
from tfnative._errors import DecodeError

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

_MAX_SIZE = 2**31 - 1
# A size prefix may lie, so memory is asked for only as the bytes arrive.
_FIRST_READ = 1 << 20


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes | None: ...


class Writable(Protocol):
    def write(self, data: Any, /) -> int | None: ...


Stream: TypeAlias = "Readable"
Input: TypeAlias = "BytesLike | Stream"
Output: TypeAlias = "Writable"


class ExtensionRegistryLite:
    """The schema has no extensions, so every registry is empty."""

    @classmethod
    def getEmptyRegistry(cls) -> ExtensionRegistryLite:
        return cls()

    newInstance = getEmptyRegistry


ExtensionRegistry = ExtensionRegistryLite


def varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F | 0x80 for shift in range(0, value.bit_length() or 1, 7)]
    groups[-1] &= 0x7F
    return bytes(groups)


def require_range(offset: int, size: int, length: int) -> None:
    if operator.index(offset) < 0 or not 0 <= operator.index(size) <= length - offset:
        raise IndexError(f"{size} bytes at offset {offset} are out of range for {length} bytes")


def _require_registry(arguments: tuple[object, ...]) -> None:
    if len(arguments) > 1 or not all(isinstance(one, ExtensionRegistryLite) for one in arguments):
        given = ", ".join(type(one).__name__ for one in arguments)
        raise TypeError(f"only an ExtensionRegistryLite may follow the input, not {given}")


def _read(file: Readable, size: int) -> bytes:
    """That many bytes, or fewer at the end of the file."""
    parts, total = [], 0
    while total < size:
        part = file.read(min(size - total, max(_FIRST_READ, 4 * total)))
        if part is None:
            raise BlockingIOError("the file is non-blocking, and has no bytes ready")
        if isinstance(part, str):
            raise TypeError("the file must be opened in binary mode")
        if not part:
            break
        parts.append(part)
        total += len(part)
    return b"".join(parts)


def read_all(source: Any, *more: Any) -> BytesLike:
    """The bytes of Java's (input[, registry]) or (bytes, offset, size[, registry])."""
    if len(more) >= 2:
        offset, size, *registry = more
        _require_registry(tuple(registry))
        view = bytes_view(source)
        require_range(offset, size, view.nbytes)
        return view.cast("B")[offset : offset + size] if size else b""
    if more:
        _require_registry(more)
    if hasattr(source, "ReadRaw"):
        return source._read_message(0, lambda data, mode: data)  # type: ignore[no-any-return]
    # One byte too many is enough for the parser to refuse an endless file.
    return _read(source, _MAX_SIZE + 1) if hasattr(source, "read") else source


def _read_size(file: Readable) -> int | None:
    size = 0
    for shift in range(0, 70, 7):
        byte = _read(file, 1)
        if not byte and shift == 0:
            return None
        if not byte:
            raise DecodeError("the stream ends inside a message's size")
        size |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return size
    raise DecodeError("a message's size is not a valid varint")


def read_delimited(source: Any, *registry: object) -> BytesLike | None:
    """The bytes after the next size prefix, and not one more; or None at the end of the stream."""
    _require_registry(registry)
    if hasattr(source, "ReadRaw"):
        return None if source.ExpectAtEnd() else source.ReadRaw(source.ReadVarint64())
    if not hasattr(source, "read"):
        raise TypeError(
            f"expected a binary file or a CodedInputStream, not {type(source).__name__}"
        )
    size = _read_size(source)
    if size is None:
        return None
    if size > _MAX_SIZE:
        raise DecodeError(f"a message of {size} bytes is past the 2 GiB limit")
    data = _read(source, size)
    if len(data) < size:
        raise DecodeError(f"the stream ends after {len(data)} of a message's {size} bytes")
    return data


def write_all(output: Any, chunks: Iterable[BytesLike]) -> None:
    if hasattr(output, "WriteRaw"):
        for chunk in chunks:
            output.WriteRaw(chunk)
        return
    if not hasattr(output, "write"):
        raise TypeError(
            f"expected a binary file or a CodedOutputStream, not {type(output).__name__}"
        )
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            written = output.write(rest)
            if written == 0 or (written is None and isinstance(output, io.RawIOBase)):
                raise BlockingIOError("the file takes no more bytes")
            rest = rest[len(rest) if written is None else written :]
