"""The tensors that `extract` writes: a message's constants and a checkpoint's variables alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import tfnative as tfn
from tfnative._cli import weights
from tfnative._cli.named_tensors import named_tensors
from tfnative._cli.plain_arrays import plain_arrays, plain_variable
from tfnative._core import glue
from tfnative._tensors.arrays import MAX_RANK
from tfnative.checkpoints import Checkpoint
from tfnative.checkpoints._bytes import storage_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Item(NamedTuple):
    name: str
    other_name: str  # a variable's readable one
    dtype: int
    shape: tuple[int, ...]
    bits: Callable[[], NDArray[Any]]
    plain: Callable[[], dict[str, NDArray[Any]]]  # what NumPy alone can load, by a key's suffix
    constant: tfn.TensorProto | None


def _bits_of(tensor: tfn.TensorProto) -> NDArray[Any]:
    if tensor.dtype() == tfn.DT_STRING:
        return tfn.as_numpy(tensor)
    dtype, shape, _, buffer = glue.tensor_get(tensor, 0, 2**31, MAX_RANK)
    return np.ndarray(shape, storage_of(dtype), buffer)


def constants(message: tfn.MessageLite) -> Iterator[Item]:
    for name, tensor in named_tensors(message):
        shape = tuple(dim.size() for dim in tensor.tensor_shape().dim())
        yield Item(
            name,
            name,
            tensor.dtype(),
            shape,
            partial(_bits_of, tensor),
            partial(plain_arrays, tensor),
            tensor,
        )


def variables(checkpoint: Checkpoint) -> Iterator[Item]:
    def plain(key: str, dtype: int) -> dict[str, NDArray[Any]]:
        return plain_variable(weights.numbers_of(dtype, checkpoint._next(key)))

    for key, name in weights.names_in(checkpoint).items():
        dtype, shape, _ = checkpoint.info(key)
        yield Item(
            key,
            name,
            dtype,
            shape,
            partial(checkpoint._next, key),
            partial(plain, key, dtype),
            None,
        )
