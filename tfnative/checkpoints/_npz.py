"""Reading .npz files. A variable that we wrote has its real key and dtype in its zip comment."""

from __future__ import annotations

import io
import json
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._errors import DecodeError, Error, TensorError
from tfnative._inspect.difference import key_path
from tfnative._io.changes import Cursor, StableFile
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.bits import bits_of, storage_of
from tfnative._tensors.dtypes import DT_STRING, data_types
from tfnative.checkpoints._aligned import aligned_bytes, aligned_copy
from tfnative.checkpoints._names import LENGTHS, OBJECT_GRAPH, StemOwners, names_in_graph
from tfnative.checkpoints._plain_arrays import restored
from tfnative.checkpoints._source import Damage, Info, WeightsReader, data_type

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_MOST_GROWTH = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
_PIECE = 1 << 20
_LONGEST_HEADER = 10_000  # NumPy's own limit
_LAST_CHARACTER = 0x10FFFF
_DAMAGED = (
    *(ValueError, TypeError, EOFError, RuntimeError, OverflowError, SyntaxError, struct.error),
    *(IndexError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]


def _note_of(member: zipfile.ZipInfo) -> tuple[str, int] | None:
    try:
        note = json.loads(member.comment)
        storage_of(dtype := int(note["dtype"]))
        note["key"].encode(errors="surrogateescape")
        return note["key"], dtype
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return None  # another program's comment, or none


def _header(stream: IO[bytes], member: zipfile.ZipInfo) -> _Header:
    is_first = np.lib.format.read_magic(stream) == (1, 0)
    size = stream.read(2 if is_first else 4)
    if (length := int.from_bytes(size, "little")) > _LONGEST_HEADER:
        raise Damage(f"its header has {length:,} bytes")
    read = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
    header = _Header(*read(io.BytesIO(size + stream.read(length))))
    if header.dtype.hasobject:
        raise TensorError("Object arrays need pickle, which is never run")
    if len(header.shape) > MAX_RANK or not all(0 <= size < 2**63 for size in header.shape):
        raise Damage("its shape is not one that an array can have")
    count, stored = math.prod(header.shape), member.file_size - (8 + len(size) + length)
    if count * header.dtype.itemsize != stored or (count > 1 and not stored):
        raise Damage(f"its shape does not fit its {stored:,} bytes")
    return header


class Npz(WeightsReader):
    """The variables that `export` wrote or, in any other .npz file, every array."""

    format = "npz"

    def __init__(self, file: StableFile) -> None:
        self.path, self.files, self._file = file.path, [file.path], file
        try:
            with zipfile.ZipFile(Cursor(file)) as archive:
                self.members = archive.infolist()
        except Error:
            raise
        except (*_DAMAGED, NotImplementedError, OSError) as error:
            raise DecodeError(f"{self.path}: its zip archive is damaged: {error}") from None
        arrays = [
            (one.filename.removesuffix(".npy"), one)
            for one in self.members
            if one.filename.endswith(".npy") and not one.filename.startswith("__MACOSX/")
        ]
        self._arrays = dict(arrays)
        notes = [(note, stem) for stem, one in arrays if (note := _note_of(one))]
        self._dtypes = dict(note for note, _ in notes)
        if len(self._arrays) < len(arrays) or len(self._dtypes) < len(notes):
            raise DecodeError(f"{self.path}: it has two arrays of one name")
        if sum(one.compress_size for one in self.members) > len(file):
            raise DecodeError(f"{self.path}: its zip archive is damaged: its members overlap")
        self._whole = [stem for stem in self._arrays if not self._is_lengths(stem)]
        self.keys = self.stems = {key: stem for (key, _), stem in notes} or self._unnoted()

    def _is_lengths(self, stem: str) -> bool:
        if (
            not stem.endswith(LENGTHS)
            or (strings := stem.removesuffix(LENGTHS)) not in self._arrays
        ):
            return False
        (shape, _, dtype), own = self._header(strings), self._header(stem)
        return dtype.kind == "S" and own.shape == shape and own.dtype.kind in "iu"

    def _unnoted(self) -> dict[str, str]:
        """Give the stems by key, for a file whose notes NumPy's own save has dropped.

        That save keeps the object graph, which has the keys too.
        """
        keys: Mapping[str, str] = {}
        if OBJECT_GRAPH in self._arrays:
            with suppress(Damage):
                names = names_in_graph(self._array(OBJECT_GRAPH)) | {OBJECT_GRAPH: OBJECT_GRAPH}
                if not any(key in self._arrays for key in names.keys() - {OBJECT_GRAPH}):
                    keys = StemOwners(names, self._arrays).keys
        return {keys.get(stem, stem): stem for stem in self._whole}

    @property
    def has_notes(self) -> bool:
        """Whether it has our notes. Without them, a key may be a name, and float32 a bfloat16."""
        return bool(self._dtypes)

    @contextmanager
    def open_member(self, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        """Open a member with its own cursor, so threads and forks share no position or lock."""
        name = f"{self.path}: {member.filename.removesuffix('.npy'):.200}"
        try:
            if member.flag_bits & 1 or member.compress_type not in _MOST_GROWTH:
                raise Damage("it is encrypted, or compressed in a way that NumPy does not write")
            if member.file_size > _MOST_GROWTH[member.compress_type] * member.compress_size:
                raise Damage("it claims more bytes than it can hold")
            start = max(member.header_offset, 0) + _LOCAL_HEADER.size
            magic, *sizes = _LOCAL_HEADER.unpack(self._file[start - _LOCAL_HEADER.size : start])
            if magic != b"PK\3\4":
                raise Damage("its zip header is damaged")
            cursor: Any = Cursor(self._file, start + sum(sizes))
            stream: Any = zipfile.ZipExtFile(cursor, "r", member)
            with stream:
                yield stream
        except TensorError as error:
            raise TensorError(f"{name}: {error}") from None
        except Error:
            raise
        except Damage as damage:
            raise DecodeError(f"{name}: {damage}") from None
        except _DAMAGED as error:
            raise DecodeError(f"{name}: it is damaged or cut off: {error!r:.200}") from None

    def _header(self, stem: str) -> _Header:
        with self.open_member(member := self._arrays[stem]) as stream:
            return _header(stream, member)

    def _stored(self, stem: str) -> NDArray[Any]:
        with self.open_member(member := self._arrays[stem]) as stream:
            shape, is_fortran, dtype = _header(stream, member)
            data = aligned_bytes(math.prod(shape) * dtype.itemsize)
            for start in range(0, len(data), _PIECE):
                piece = data[start : start + _PIECE]
                piece.data[:] = stream.read(len(piece))
            characters = data.view(f"{dtype.str[0]}u4") if dtype.kind == "U" else data[:0]
            if characters.max(initial=0) > _LAST_CHARACTER:
                raise Damage("its text is not Unicode")
            return np.ndarray(shape, dtype, data, order="F" if is_fortran else "C")

    def _array(self, stem: str, dtype: int | None = None) -> NDArray[Any]:
        array = self._stored(stem)
        if stem + LENGTHS in self._arrays and self._is_lengths(stem + LENGTHS):
            lengths = self._stored(stem + LENGTHS).clip(0, None)
            pairs = zip(array.flat, map(int, lengths.flat), strict=True)
            padded = (text.ljust(min(length, array.itemsize), b"\0") for text, length in pairs)
            array = np.fromiter(padded, object, array.size).reshape(array.shape)
        try:
            found, bits = bits_of(array)
            if dtype is not None and dtype != found:
                if (exact := restored(bits, dtype)) is None:
                    raise TensorError("its values are not of the dtype that its note gives")
                bits = exact
        except TensorError as error:
            raise TensorError(f"{self.path}: {stem:.200}: {error}") from None
        is_in_place = bits.dtype.hasobject or np.may_share_memory(bits, array)
        return bits if is_in_place else aligned_copy(bits, bits.dtype)

    def info(self, key: str) -> Info:
        shape, _, stored = self._header(stem := self.stems[key])
        try:
            dtype = self._dtypes.get(key) or data_types[stored]
        except TensorError as error:
            raise TensorError(f"{self.path}: {stem:.200}: {error}") from None
        item_size = (stored if dtype == DT_STRING else storage_of(dtype)).itemsize
        return Info(data_type(dtype), shape, math.prod(shape) * item_size)

    def read(self, key: str) -> NDArray[Any]:
        return self._array(self.stems[key], self._dtypes.get(key))

    def extras(self) -> Mapping[str, Callable[[], Any]]:
        others = set(self._whole) - set(self.stems.values())
        return {key_path("constants", stem): partial(self._array, stem) for stem in others}
