"""Reading TensorFlow's first checkpoint format (V1), in which a table holds the values too.

The table's first entry lists the variables and their slices. Each slice is an entry of its own, a
TensorProto with only its values set. A sharded checkpoint is several such tables.
"""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from tfnative._core import glue, lib
from tfnative._errors import DecodeError, TensorError
from tfnative._files.weight_paths import ONE_FILE_SHARD
from tfnative._io.changes import StableFile
from tfnative._io.snappy import MOST_GROWTH
from tfnative._tensors.bits import bits_of_tensor, has_array_form, storage_of
from tfnative._tensors.dtypes import DT_STRING
from tfnative.checkpoints import _slices
from tfnative.checkpoints._aligned import aligned_array
from tfnative.checkpoints._shards import MOST_SHARDS
from tfnative.checkpoints._source import Damage, Info, WeightsReader, dimensions, key_bytes, parsed
from tfnative.checkpoints._table import Table

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import DataType
    from numpy.typing import NDArray

_VERSION = 1


class _Slice(NamedTuple):
    shard: int
    coded: bytes
    region: _slices.Region


class _Variable(NamedTuple):
    dtype: DataType
    shape: tuple[int, ...]
    slices: list[_Slice]


def is_listing(first: bytes) -> bool:
    """Whether a table's first value is this format's. Field 1 is a number in an index."""
    return first.startswith(b"\n")


def _shard_paths(path: str) -> list[str]:
    if not (numbered := ONE_FILE_SHARD.search(path)) or (count := int(numbered[1])) < 2:
        return [path]
    if count > MOST_SHARDS:
        raise Damage(f"it has {count} shards, and the limit is {MOST_SHARDS:,}")
    return [f"{path[: numbered.start()]}-{shard:05}-of-{count:05}" for shard in range(count)]


def _values(tensor: Any, dtype: int, count: int) -> NDArray[Any]:
    storage, field = storage_of(dtype), lib.tfn_private_values_field(dtype)
    stored = glue.size(tensor, field) / (2 if storage.kind == "c" else 1)
    if stored != count or glue.has(tensor, tensor._info.fields["tensor_content"].number):
        raise Damage(f"a slice of {count:,} elements has {stored:,.0f} values")
    tensor.set_dtype(dtype)
    tensor.clear_tensor_shape()
    tensor.mutable_tensor_shape().add_dim().set_size(count)
    try:
        return bits_of_tensor(tensor, sys.maxsize)
    except TensorError as error:
        raise Damage(str(error)) from None


class OneFile(WeightsReader):
    format = "one-file checkpoint"

    def __init__(self, opened: StableFile, first: bytes) -> None:
        self.path, self.files = opened.path, _shard_paths(opened.path)
        self._tables: list[Table] = []
        self._size = 0
        variables: dict[str, _Variable] = {}
        for path in self.files:
            file = opened if path == opened.path else StableFile(path)
            self._size += len(file)
            try:
                self._tables.append(Table(file))
                self._list(first if file is opened else self._tables[-1].find(b""), variables)
            except Damage as damage:
                raise DecodeError(f"{path}: {damage}") from None
        self.keys = self._variables = {key: variables[key] for key in sorted(variables)}

    def _list(self, listing: bytes | None, variables: dict[str, _Variable]) -> None:
        if listing is None or not is_listing(listing):
            raise Damage("it is not a shard of a one-file checkpoint")
        meta = parsed(listing, "SavedTensorSlices").meta()
        if (needed := meta.versions().min_consumer()) > _VERSION:
            raise Damage(f"it needs a reader of version {needed}, and this one is of {_VERSION}")
        room = MOST_GROWTH * self._size
        for tensor in meta.tensor():
            key, form = tensor.name(), (tensor.type(), dimensions(tensor.shape()))
            variable = variables.setdefault(key, _Variable(*form, []))
            if variable[:2] != form:
                raise Damage(f"{key!r:.200} is listed with two dtypes or shapes")
            if (room := room - len(key) * tensor.slice_size()) < 0:  # a slice repeats its name
                raise Damage(f"{key!r:.200} has more slices than the file can hold")
            for part in tensor.slice():
                place = _slices.key_and_region(key_bytes(key), variable.shape, part.extent())
                variable.slices.append(_Slice(len(self._tables) - 1, *place))

    def info(self, key: str) -> Info:
        """Give a variable's form.

        Its size is that of the elements, and not that of their encoding.
        """
        dtype, shape, _ = self._variables[key]
        if dtype == DT_STRING:
            return Info(dtype, shape, sum(map(len, self.read(key).flat)))
        item_size = storage_of(dtype).itemsize if has_array_form(dtype) else 0
        return Info(dtype, shape, min(math.prod(shape), 2**63) * item_size)

    def _slice(self, key: str, dtype: int, part: _Slice) -> NDArray[Any]:
        with self.reading(key, self.files[part.shard]):
            if (value := self._tables[part.shard].find(part.coded)) is None:
                raise Damage("one of its slices has no entry")
            tensor = parsed(value, "SavedTensorSlices").mutable_data().mutable_data()
            del value
            shape = _slices.shape_of(part.region)
            return _values(tensor, dtype, math.prod(shape)).reshape(shape)

    def read(self, key: str) -> NDArray[Any]:
        dtype, shape, slices = self._variables[key]
        self.require_array_form(key, dtype, shape)
        with self.reading(key):
            if math.prod(shape) > MOST_GROWTH * self._size:  # a value takes a byte at least
                raise Damage("its shape is larger than its file")
            _slices.require_cover(shape, [part.region for part in slices])
        array = aligned_array(shape, storage_of(dtype))
        for part in slices:
            region: Any = (*part.region, ...)  # for a scalar too, this takes an array's element
            array[region] = self._slice(key, dtype, part)
        return array
