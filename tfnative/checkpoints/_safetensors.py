"""Reading .safetensors files: the size of a JSON header, that header, and the tensors' bytes."""

from __future__ import annotations

import base64
import json
import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._errors import DecodeError
from tfnative._inspect.difference import key_path
from tfnative._io.changes import StableFile
from tfnative._io.sniff import Kind, identify
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.bits import storage_of
from tfnative._tensors.dtypes import DT_STRING, dtype_name
from tfnative.checkpoints._names import OBJECT_GRAPH
from tfnative.checkpoints._shards import read_part
from tfnative.checkpoints._source import Damage, Info, WeightsReader, data_type, open_bytes

if TYPE_CHECKING:
    from numpy.typing import NDArray

CODES = {
    **{f"int{bits}": f"I{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"U{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"F{bits}" for bits in (16, 32, 64)},
    "bool": "BOOL",
    "bfloat16": "BF16",
    "complex64": "C64",
    "float8_e5m2": "F8_E5M2",
    "float8_e4m3fn": "F8_E4M3",
    "float8_e5m2fnuz": "F8_E5M2FNUZ",
    "float8_e4m3fnuz": "F8_E4M3FNUZ",
}
METADATA = "__metadata__"
# This key of the metadata lists, as JSON, the tensors whose integers TensorFlow calls quantized.
QUANTIZED = "tensorflow_dtypes"
LONGEST_HEADER = 100_000_000  # the format's own limit

_NAMES = {code: name for name, code in CODES.items()}
_NUMBERS = {dtype_name(number): number for number in range(1, 34)}
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


class TensorPlace(NamedTuple):
    info: Info
    start: int  # in the file


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise Damage("its JSON has a name twice")
    return found


def _sizes(given: Any) -> tuple[int, ...]:
    if type(given) is not list or not all(type(n) is int and 0 <= n < 2**63 for n in given):
        raise ValueError("a shape or an offset is not a list of sizes")
    return tuple(given)


def _place(key: str, given: Any, quantized: str | None, first: int) -> TensorPlace:
    if (name := _NAMES.get(given["dtype"])) is None:
        raise Damage(f"{key!r:.200}: TensorFlow has no dtype for {given['dtype']!r:.80}")
    dtype = _NUMBERS[f"q{name}" if quantized == f"q{name}" else name]
    shape, (start, end) = _sizes(given["shape"]), _sizes(given["data_offsets"])
    if len(shape) > MAX_RANK or end - start != math.prod(shape) * storage_of(dtype).itemsize:
        raise Damage(f"{key!r:.200}: its shape does not fit its {end - start} bytes")
    return TensorPlace(Info(data_type(dtype), shape, end - start), first + start)


def _require_filled(places: Mapping[str, TensorPlace], first: int, size: int) -> None:
    """Raise for an overlap or a gap, which the format forbids so that a file has one meaning."""
    end = first
    for key, (info, start) in sorted(places.items(), key=lambda p: (p[1].start, p[1].info.nbytes)):
        if start + info.nbytes > size:
            raise Damage(f"{key!r:.200} lies past the end: the file is cut off")
        if start != end:
            fault = "overlaps the tensor before it" if start < end else "comes after a gap"
            raise Damage(f"{key!r:.200} {fault}")
        end += info.nbytes
    if end != size:
        raise Damage(f"it has {size - end:,} bytes after its last tensor")


class Safetensors(WeightsReader):
    format = "safetensors"

    def __init__(self, file: StableFile, mapped: bool) -> None:
        self.path, self.files = file.path, [file.path]
        file.settle()
        try:
            self._read_header(file)
        except Damage as damage:
            raise DecodeError(f"{self.path}: {damage}") from None
        self.data = open_bytes(file.path, True) if mapped else file
        self.keys = dict.fromkeys([*self.places, *self._graph])

    def _read_header(self, file: StableFile) -> None:
        first = 8 + (size := int.from_bytes(file[:8], "little"))
        if size > LONGEST_HEADER or first > len(file):
            raise Damage(f"its header has {size} bytes, past the file's end or 100 MB")
        text = file[8:first].tobytes()
        try:
            header = json.loads(text.decode(), object_pairs_hook=_once_each)
            self._metadata = dict(header.pop(METADATA, None) or {})
            graph = self._metadata.pop(OBJECT_GRAPH, None)
            self._graph = (
                {} if graph is None else {OBJECT_GRAPH: base64.b64decode(graph, validate=True)}
            )
            quantized = json.loads(self._metadata.pop(QUANTIZED, "{}"))
            self.places = {
                key: _place(key, one, quantized.get(key), first) for key, one in header.items()
            }
        except _MALFORMED as error:
            raise Damage(f"its .safetensors header is malformed: {error!r:.200}") from None
        if self._graph and OBJECT_GRAPH in self.places:
            raise Damage(f"it has {OBJECT_GRAPH} twice")
        _require_filled(self.places, first, len(file))

    def info(self, key: str) -> Info:
        if key in self._graph:
            return Info(data_type(DT_STRING), (), len(self._graph[key]))
        return self.places[key].info

    def read(self, key: str) -> NDArray[Any]:
        if key in self._graph:
            return np.array(self._graph[key], object)
        (dtype, shape, size), start = self.places[key]
        self.require_array_form(key, dtype, shape)
        return np.ndarray(shape, storage_of(dtype), read_part(self.data, start, size, False)[0])

    def extras(self) -> Mapping[str, Callable[[], Any]]:
        """The metadata, but for "format", which names only the library that wrote the file."""
        return {
            key_path("metadata", name): partial(str, value)
            for name, value in self._metadata.items()
            if name != "format"
        }


class ShardedSafetensors(WeightsReader):
    """Several files, and a JSON index whose `weight_map` gives each key's file."""

    format = "safetensors"

    def __init__(self, index: StableFile, mapped: bool) -> None:
        self.path = index.path
        try:
            names = self._file_names(index)
            shards = {name: self._open(name, mapped) for name in dict.fromkeys(names.values())}
            held = {(key, name) for name, shard in shards.items() for key in shard.places}
            for key, name in sorted(held.symmetric_difference(names.items()))[:1]:
                fault = "has it" if (key, name) in held else "lacks it"
                raise Damage(f"it is not the index of its shards: for {key!r:.200}, {name} {fault}")
        except Damage as damage:
            raise DecodeError(f"{self.path}: {damage}") from None
        self.keys = self._shards = {key: shards[name] for key, name in names.items()}
        self._opened = list(shards.values())
        for shard in self._opened:
            self._shards |= dict.fromkeys(shard.keys - shard.places.keys(), shard)
        self.files = [self.path, *(shard.path for shard in self._opened)]

    @staticmethod
    def _file_names(index: StableFile) -> dict[str, str]:
        if len(index) > LONGEST_HEADER:
            raise Damage("it is past the 100 MB of a .safetensors index")
        text = index[:].tobytes()
        try:
            names: dict[str, str] = json.loads(text, object_pairs_hook=_once_each)["weight_map"]
            for name in set(names.values()):
                if os.path.basename(name) != name or not name.isprintable():
                    raise Damage(f"the shard {name!r:.200} is not a file beside it")
        except _MALFORMED as error:
            raise Damage(f"its .safetensors index is malformed: {error!r:.200}") from None
        return names

    def _open(self, name: str, mapped: bool) -> Safetensors:
        file = StableFile(os.path.join(os.path.dirname(self.path), name))
        if (found := identify(file[:4096].tobytes())).kind not in (Kind.SAFETENSORS, Kind.UNMARKED):
            raise DecodeError(f"{file.path}: not a .safetensors file: it is {found.text}")
        return Safetensors(file, mapped)

    def info(self, key: str) -> Info:
        return self._shards[key].info(key)

    def read(self, key: str) -> NDArray[Any]:
        return self._shards[key].read(key)

    def extras(self) -> Mapping[str, Callable[[], Any]]:
        return {path: get for shard in self._opened for path, get in shard.extras().items()}
