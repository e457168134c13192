"""The tensors that are written: a message's constants, a checkpoint's variables or plain arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from tfnative._core import Owner
from tfnative._core.describe_value import kind_of
from tfnative._errors import ChangedError, DecodeError, TensorError
from tfnative._tensors.arrays import is_tensor
from tfnative._tensors.bits import bits_of, bits_of_tensor
from tfnative._tensors.dtypes import dtype_name
from tfnative.checkpoints._names import OBJECT_GRAPH, names_in_graph
from tfnative.checkpoints._reader import Checkpoint
from tfnative.checkpoints._source import Damage

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Item(NamedTuple):
    """One entry of a mapping, which is read each time that it is asked for."""

    arrays: Mapping[str, Any]
    key: str
    name: str  # a variable's readable one

    @property
    def constant(self) -> Owner | None:
        """The value, if it is a TensorProto, whose few stored values may fill a huge shape."""
        value = self.arrays[self.key] if type(self.arrays) is dict else None
        return value if is_tensor(value) else None

    def read(self) -> tuple[int, NDArray[Any]]:
        """Give the DataType, and the elements in a dtype that needs no ml_dtypes."""
        if isinstance(self.arrays, Checkpoint):
            return bits_of(self.arrays._source.read(self.key))
        value = self.arrays[self.key]
        return bits_of(bits_of_tensor(value) if is_tensor(value) else value)

    def form(self) -> tuple[int, tuple[int, ...]]:
        if isinstance(self.arrays, Checkpoint):
            return self.arrays.info(self.key)[:2]
        dtype, bits = self.read()
        return dtype, bits.shape


def require_mapping(arrays: object, user: str) -> None:
    if not isinstance(arrays, Mapping):
        raise TypeError(f"{user} takes a mapping from keys to arrays, not {kind_of(arrays)}")
    for key in arrays:
        if not isinstance(key, str):
            raise TypeError(f"a checkpoint's key is a str, not {kind_of(key)}")
    if isinstance(arrays, Checkpoint):
        arrays._source.require_no_overlap()


def names_of(arrays: Mapping[str, Any]) -> dict[str, str]:
    """Each key's readable name, if the arrays have an object graph, or else the key."""
    if isinstance(arrays, Checkpoint):
        return arrays.names()
    keys, listed = list(arrays), {}
    if OBJECT_GRAPH in keys:
        with suppress(Damage, TensorError):
            listed = names_in_graph(Item(arrays, OBJECT_GRAPH, "").read()[1])
    return {key: listed.get(key, key) for key in keys}


def items_of(arrays: Mapping[str, Any]) -> list[Item]:
    return [Item(arrays, key, name) for key, name in names_of(arrays).items()]


@contextmanager
def naming(key: str) -> Iterator[None]:
    try:
        yield
    except TensorError as error:
        raise TensorError(f"{key!r:.200}: {error}") from None


class Written(NamedTuple):
    """One tensor that `export` wrote: its `key` in the file, `name`, `dtype` and `shape`."""

    key: str  # in the file
    name: str  # in the mapping that was given
    dtype: str
    shape: tuple[int, ...]


@dataclass
class Exported:
    """What `export` wrote, and what it left out.

    `tensors` lists each written tensor's `key` in the file, its `name` in the mapping that was
    given, its `dtype` and its `shape`. `skipped` maps each name that was left out to the reason.
    """

    tensors: list[Written] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def _add(self, key: str, item: Item, dtype: int, shape: tuple[int, ...]) -> None:
        self.tensors.append(Written(key, item.key, dtype_name(dtype), shape))

    @contextmanager
    def _skipping(self, item: Item, errors: tuple[type[Exception], ...]) -> Iterator[None]:
        try:
            yield
        except (TensorError, DecodeError, OSError) as error:
            if isinstance(error, errors) and not isinstance(error, ChangedError):
                is_about_a_file = isinstance(error, OSError) and error.filename
                reason = f"{error.filename}: {error.strerror}" if is_about_a_file else str(error)  # type: ignore[union-attr]
                self.skipped[item.key] = reason
            else:
                with naming(item.key):
                    raise
