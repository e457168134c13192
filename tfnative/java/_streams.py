"""Where Java takes bytes or a stream: buffers, binary files and the coded streams."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tfnative._core.buffers import bytes_view, wire_source
from tfnative._errors import DecodeError
from tfnative._wire import input as _input_streams
from tfnative._wire import output as _output_streams
from tfnative._wire.input import Readable
from tfnative._wire.output import Writable
from tfnative._wire.stream import MAX_SIZE, has_bytes

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

# A size prefix may lie, so memory is asked for only as the bytes arrive.
_FIRST_READ = 1 << 20


Stream: TypeAlias = "Readable | _input_streams.CodedInputStream"
Input: TypeAlias = "BytesLike | Stream"
Output: TypeAlias = "Writable | _output_streams.CodedOutputStream"
T = TypeVar("T")


class CodedInputStream(_input_streams.CodedInputStream):
    """tfnative.CodedInputStream, made as in Java."""

    __slots__ = ()

    @classmethod
    def newInstance(cls, source: BytesLike | Readable) -> Self:
        return cls(source)

    def isAtEnd(self) -> bool:
        return self.ExpectAtEnd()


class CodedOutputStream(_output_streams.CodedOutputStream):
    """tfnative.CodedOutputStream, made as in Java."""

    __slots__ = ()

    @classmethod
    def newInstance(cls, target: BytesLike | Writable) -> Self:
        return cls(target)

    def useDeterministicSerialization(self) -> None:
        self.SetSerializationDeterministic(True)

    def flush(self) -> None:
        self.Trim()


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
    """That many bytes, or fewer at the end. Unlike FileInputStream, this never reads ahead."""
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


def consume_all(
    source: Any, more: tuple[Any, ...], type_id: int, consume: Callable[[Any, int], T]
) -> T:
    """Hand over Java's (input[, registry]) or (bytes, offset, size[, registry]), with its mode."""
    _require_registry(more[2:] if len(more) >= 2 else more)
    if len(more) >= 2:
        (offset, size), view = more[:2], bytes_view(source)
        require_range(offset, size, view.nbytes)
        source = view.cast("B")[offset : offset + size] if size else b""
    elif isinstance(source, _input_streams.CodedInputStream):
        return source._read_message(type_id, consume)
    elif hasattr(source, "read") and not has_bytes(source):
        source = _read(source, MAX_SIZE + 1)  # one too many, so the parser refuses an endless file
    return consume(*wire_source(source))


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
    if isinstance(source, _input_streams.CodedInputStream):
        return None if source.ExpectAtEnd() else source.ReadRaw(source.ReadVarintSizeAsInt())
    if not hasattr(source, "read"):
        raise TypeError(
            f"expected a binary file or a CodedInputStream, not {type(source).__name__}"
        )
    size = _read_size(source)
    if size is None:
        return None
    if size > MAX_SIZE:
        raise DecodeError(f"a message of {size} bytes is past the 2 GiB limit")
    data = _read(source, size)
    if len(data) < size:
        raise DecodeError(f"the stream ends after {len(data)} of a message's {size} bytes")
    return data


def write_all(output: Output, chunks: Iterable[BytesLike]) -> None:
    if not isinstance(output, _output_streams.CodedOutputStream):
        output = CodedOutputStream(_output_streams.FileOutputStream(output))
    for chunk in chunks:
        output.WriteRaw(chunk)
