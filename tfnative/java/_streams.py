"""Where Java takes bytes or a stream: buffers, binary files and the coded streams."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tfnative._core import Owner, glue, lib, own
from tfnative._core.buffers import bytes_view, wire_source
from tfnative._core.describe_value import kind_of
from tfnative._errors import DecodeError
from tfnative._io.read import Readable, read_up_to
from tfnative._io.write import Writable
from tfnative._schema.extensions import Extension
from tfnative._wire import input as _input_streams
from tfnative._wire import output as _output_streams
from tfnative._wire import varint
from tfnative._wire.stream import MAX_SIZE, has_bytes
from tfnative.java._coded_input import CodedInputStream as CodedInputStream  # pickles name it here
from tfnative.java._coded_input import merge_coded, parse_coded
from tfnative.java._registry import BUILT

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

InputStream: TypeAlias = "Readable | _input_streams.CodedInputStream"
Input: TypeAlias = "BytesLike | InputStream"
Output: TypeAlias = "Writable | _output_streams.CodedOutputStream"
M = TypeVar("M", bound=Owner)


class CodedOutputStream(_output_streams.CodedOutputStream):
    """A `tfnative.CodedOutputStream` with Java's methods, for `writeTo`."""

    __slots__ = ()

    @classmethod
    def newInstance(cls, target: BytesLike | Writable) -> Self:
        """Make a stream into a writable buffer or a binary file."""
        return cls(target)

    def useDeterministicSerialization(self) -> None:
        """Sort map entries by their keys in the messages that follow."""
        self.SetSerializationDeterministic(True)

    def flush(self) -> None:
        """Check that the stream is open. Each write has already reached the buffer or the file."""
        self.Trim()


class ExtensionRegistryLite:
    """Java's registry of extensions. It changes nothing: parsing knows every loaded one."""

    @classmethod
    def getEmptyRegistry(cls) -> ExtensionRegistryLite:
        """Make a registry."""
        return cls()

    newInstance = getEmptyRegistry

    def add(self, extension: Extension[Any, Any, Any]) -> None:
        """Check that this is an extension, which parsing knows already."""
        if not isinstance(extension, Extension):
            raise TypeError(f"add() takes what schema.extension() gives, not {kind_of(extension)}")


ExtensionRegistry = ExtensionRegistryLite


def require_range(offset: int, size: int, length: int) -> None:
    if operator.index(offset) < 0 or not 0 <= operator.index(size) <= length - offset:
        raise IndexError(f"{size} bytes at offset {offset} are out of range for {length} bytes")


def _require_registry(arguments: tuple[object, ...]) -> None:
    if len(arguments) > 1 or not all(isinstance(one, ExtensionRegistryLite) for one in arguments):
        given = ", ".join(type(one).__name__ for one in arguments)
        raise TypeError(f"only an ExtensionRegistryLite may follow the input, not {given}")


def _input_of(source: Any, more: tuple[Any, ...]) -> Any:
    """A buffer or a coded stream, from (input[, registry]) or (bytes, offset, size[, registry])."""
    _require_registry(more[2:] if len(more) >= 2 else more)
    if len(more) >= 2:
        (offset, size), view = more[:2], bytes_view(source)
        require_range(offset, size, view.nbytes)
        return view.cast("B")[offset : offset + size] if size else b""
    if hasattr(source, "read") and not has_bytes(source):
        return read_up_to(source, MAX_SIZE + 1)  # so that the parser refuses an endless file
    return source


def merge_input(builder: Owner, source: Any, more: tuple[Any, ...]) -> None:
    if isinstance(source := _input_of(source, more), _input_streams.CodedInputStream):
        merge_coded(source, builder)
    else:
        glue.merge_bytes(builder, *wire_source(source))


def parse_input(cls: type[M], type_id: int, source: Any, more: tuple[Any, ...]) -> M:
    if not isinstance(source := _input_of(source, more), _input_streams.CodedInputStream):
        return glue.parse(cls, type_id, None, *wire_source(source), BUILT)
    filled = own(Owner, lib.tfn_new, type_id, 0)
    message = own(cls, lib.tfn_share, filled._handle, BUILT)
    parse_coded(source, filled)
    return message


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
    output._write(tuple(map(memoryview, chunks)))
