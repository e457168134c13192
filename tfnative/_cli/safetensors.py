"""Tensors in a .safetensors file: the size of a JSON header, that header, and then their bytes."""

from __future__ import annotations

import base64
import json
import math
import operator
import os
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

import numpy as np

import tfnative as tfn
from tfnative._cli.inputs import CommandError
from tfnative._cli.items import Item
from tfnative._cli.terminal import Summary
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.dtypes import dtype_name
from tfnative.checkpoints._bytes import storage_of
from tfnative.checkpoints._reader import OBJECT_GRAPH

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CODES = {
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
_DATA_TYPES = {dtype_name(dtype): dtype for dtype in tfn.DataType}
_METADATA = "__metadata__"
# In the metadata, JSON for the tensors whose integers TensorFlow calls quantized.
_QUANTIZED = "tensorflow_dtypes"
_LONGEST_HEADER = 100_000_000  # the format's own limit


def is_safetensors(head: bytes) -> bool:
    return head[4:9] == b"\0\0\0\0{"


def _obstacle(item: Item, taken: Mapping[str, object]) -> str | None:
    if dtype_name(item.dtype).removeprefix("q") not in _CODES:
        return f"a .safetensors file cannot hold {dtype_name(item.dtype)}"
    if item.name in taken or item.name == _METADATA:
        return "its name is taken"
    if item.name != item.name.encode(errors="replace").decode():
        return "its name is not UTF-8"
    try:
        item.constant and item.bits()  # the header comes first, so this must be known now
    except ValueError as error:
        return str(error)
    return None


def write(items: list[Item], report: Summary, is_stream: bool, file: IO[bytes]) -> None:
    metadata, held = {"format": "tf"}, dict[str, Item]()
    for item in items:
        if (item.name, item.dtype, item.shape) == (OBJECT_GRAPH, tfn.DT_STRING, ()):
            metadata[OBJECT_GRAPH] = base64.b64encode(item.bits().item()).decode()
        elif reason := _obstacle(item, held):
            report["skipped"].append({"name": item.name, "reason": reason})
        else:
            held[item.name] = item
    names = {name: dtype_name(item.dtype) for name, item in held.items()}
    if quantized := {name: dtype for name, dtype in names.items() if dtype.startswith("q")}:
        metadata[_QUANTIZED] = json.dumps(quantized)
    # The format allows no gaps, so the widest elements come first, and then all are aligned.
    ordered = sorted(held.values(), key=lambda item: -storage_of(item.dtype).itemsize)
    header: dict[str, Any] = {_METADATA: metadata}
    end = 0
    for item in ordered:
        start, end = end, end + math.prod(item.shape) * storage_of(item.dtype).itemsize
        code = _CODES[names[item.name].removeprefix("q")]
        header[item.name] = {"dtype": code, "shape": item.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > _LONGEST_HEADER:
        raise CommandError(
            "the names and the object graph are past the 100 MB of a .safetensors header"
        )
    file.write(len(text).to_bytes(8, "little") + text)
    for item in ordered:
        file.write(item.bits().reshape(-1).view(np.uint8).data)
        described = {"dtype": names[item.name], "shape": list(item.shape)}
        report["tensors"].append({"key": item.name, "name": item.name, **described})


class Archive(Mapping[str, "NDArray[Any]"]):
    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        size, header_size = file.seek(0, 2), int.from_bytes(os.pread(file.fileno(), 8, 0), "little")
        self._start = 8 + header_size
        if header_size > _LONGEST_HEADER or self._start > size:
            raise CommandError(
                f"{name}: its header has {header_size} bytes, past the file's end or 100 MB"
            )
        try:
            header = json.loads(os.pread(file.fileno(), header_size, 8))
            metadata = header.pop(_METADATA, None) or {}
            graph = metadata.get(OBJECT_GRAPH)
            self._graph = (
                {} if graph is None else {OBJECT_GRAPH: base64.b64decode(graph, validate=True)}
            )
            quantized = json.loads(metadata.get(_QUANTIZED, "{}"))
            self._places = {
                key: self._place(key, one, quantized.get(key), size - self._start)
                for key, one in header.items()
            }
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise CommandError(
                f"{name}: its .safetensors header is malformed: {error!r:.200}"
            ) from None
        if (
            sum(math.prod(shape) * dtype.itemsize for dtype, shape, _ in self._places.values())
            > size
        ):
            raise CommandError(f"{name}: its tensors overlap")

    def _place(
        self, key: str, given: Any, quantized: str | None, room: int
    ) -> tuple[np.dtype[Any], tuple[int, ...], int]:
        name = next((name for name, code in _CODES.items() if code == given["dtype"]), None)
        if name is None:
            raise CommandError(
                f"{self._name}: {key}: TensorFlow has no dtype for {given['dtype']!r:.80}"
            )
        name = f"q{name}" if quantized == f"q{name}" else name
        storage = storage_of(_DATA_TYPES[name])
        shape, (start, end) = (
            tuple(map(operator.index, given["shape"])),
            map(operator.index, given["data_offsets"]),
        )
        if (
            len(shape) > MAX_RANK
            or min(shape, default=0) < 0
            or end - start != math.prod(shape) * storage.itemsize
        ):
            raise CommandError(
                f"{self._name}: {key}: its shape does not fit its {end - start} bytes"
            )
        if start < 0 or end > room:
            raise CommandError(f"{self._name}: {key} lies past the end: the file is cut off")
        return storage, shape, start

    def __len__(self) -> int:
        return len(self._places | self._graph)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places | self._graph)

    def __getitem__(self, key: str) -> NDArray[Any]:
        if key in self._graph:
            return np.array(self._graph[key], object)
        storage, shape, start = self._places[key]
        self._file.seek(self._start + start)
        try:
            return np.fromfile(self._file, storage, math.prod(shape)).reshape(shape)
        except ValueError as error:
            raise CommandError(f"{self._name}: {key}: {error}") from None
