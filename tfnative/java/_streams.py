"""Where Java takes bytes or a stream: buffers, binary files and the coded streams."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tfnative._core.buffers import bytes_view, wire_source
from tfnative._errors import DecodeError
from tfnative._io.read import Readable, read_up_to
from tfnative._io.write import Writable
from tfnative._wire import input as _input_streams
from tfnative._wire import output as _output_streams
from tfnative._wire import varint
from tfnative._wire.stream import MAX_SIZE, has_bytes

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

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


def require_range(offset: int, size: int, length: int) -> None:
    if operator.index(offset) < 0 or not 0 <= operator.index(size) <= length - offset:
        raise IndexError(f"{size} bytes at offset {offset} are out of range for {length} bytes")


def _require_registry(arguments: tuple[object, ...]) -> None:
    if len(arguments) > 1 or not all(isinstance(one, ExtensionRegistryLite) for one in arguments):
        given = ", ".join(type(one).__name__ for one in arguments)
        raise TypeError(f"only an ExtensionRegistryLite may follow the input, not {given}")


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
        source = read_up_to(
            source, MAX_SIZE + 1
        )  # one too many, so the parser refuses an endless file
    return consume(*wire_source(source))


def _read_size(file: Readable) -> int | None:
    if not (first := read_up_to(file, 1)):
        return None
    rest = itertools.chain.from_iterable(iter(partial(read_up_to, file, 1), b""))
    if (found := varint.decode(itertools.chain(first, rest))) is None:
        raise DecodeError("the stream ends inside a message's size, or that is not a valid varint")
    return found[0]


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
    data = read_up_to(source, size)
    if len(data) < size:
        raise DecodeError(f"the stream ends after {len(data)} of a message's {size} bytes")
    return data


def write_all(output: Output, chunks: Iterable[BytesLike]) -> None:
    if not isinstance(output, _output_streams.CodedOutputStream):
        output = CodedOutputStream(_output_streams.FileOutputStream(output))
    output._write_parts([memoryview(chunk) for chunk in chunks])
