"""The forms of a column."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import abi
from tfnative._errors import TensorError
from tfnative._tensors.casts import cast
from tfnative._tensors.conversion import as_array

if TYPE_CHECKING:
    from numpy.typing import NDArray

KIND_NAMES = {
    abi.TFN_BYTES_LIST: "bytes",
    abi.TFN_FLOAT_LIST: "float32",
    abi.TFN_INT64_LIST: "int64",
}
_KINDS = {
    np.dtype(object): abi.TFN_BYTES_LIST,
    np.dtype(np.float32): abi.TFN_FLOAT_LIST,
    np.dtype(np.int64): abi.TFN_INT64_LIST,
}
_ALIASES = {
    **dict.fromkeys([bytes, str, "bytes", "string", "DT_STRING"], "object"),
    **dict.fromkeys([float, "float", "DT_FLOAT"], "float32"),
    **dict.fromkeys([int, "int", "DT_INT64"], "int64"),
}


def _checked_dtype(given: Any) -> np.dtype[Any]:
    name = getattr(given, "name", given)  # of a DataType, or of TensorFlow's or NumPy's dtype
    try:
        dtype = np.dtype(_ALIASES.get(name, name))
        if dtype.kind == "S" and not dtype.itemsize:
            return np.dtype(object)
        if dtype in _KINDS:
            return dtype
    except TypeError:
        pass
    raise TypeError(f'an Example holds "float32", "int64" or "bytes", not {given!r}')


def _checked_default(default: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "O":
        given = np.array(default, object)
        items = [item.encode() if isinstance(item, str) else item for item in given.flat]
        if all(isinstance(item, bytes) for item in items):
            return np.fromiter(items, object, len(items)).reshape(given.shape)
    else:
        with suppress(TensorError):
            if (given := as_array(default, will_be_cast=True)).dtype.kind in "biufO":
                return np.array(cast(given, dtype))
    raise TypeError(f"the default {default!r:.80} is not {KIND_NAMES[_KINDS[dtype]]}")


class Form:
    """The base of the forms, which is what mypy infers for a dict that mixes them."""

    dtype: np.dtype[Any]


def kind_of(feature: Form) -> int:
    return _KINDS[feature.dtype]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Dense(Form):
    """A feature with as many values in each record as `shape` holds.

    `dtype` is "float32", "int64" or "bytes". The column is an array of shape `(batch, *shape)`. A
    record that lacks the feature gets `default`, which is one value or a whole row. With no
    default, it raises RecordError.
    """

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    default: NDArray[Any] | None

    def __init__(self, dtype: Any, shape: int | Iterable[int] = (), default: object = None) -> None:
        dtype = _checked_dtype(dtype)
        dims = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        if any(dim is None or operator.index(dim) < 0 for dim in dims):
            raise ValueError(f"the shape {dims} is not fixed; use Ragged where the length varies")
        dims = tuple(map(operator.index, dims))
        if math.prod(dims) > abi.TFN_RECORD_MAX_SIZE:
            raise ValueError(f"the shape {dims} is past the 2 GiB limit of a record")
        row = None if default is None else _checked_default(default, dtype)
        if row is not None:
            if row.ndim and row.size != math.prod(dims):
                raise ValueError(f"a default of shape {row.shape} does not fill the shape {dims}")
            row = row.reshape(dims) if row.ndim else row
            row.flags.writeable = False
        self.__dict__.update(dtype=dtype, shape=dims, default=row)

    def __repr__(self) -> str:
        shape = f", {self.shape}" if self.shape else ""
        default = "" if self.default is None else f", default={self.default.tolist()!r}"
        return f'Dense("{KIND_NAMES[kind_of(self)]}"{shape}{default})'

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other) if isinstance(other, Dense) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))


@dataclass(frozen=True, init=False, repr=False)
class Ragged(Form):
    """A feature with any number of values in each record, whose column is a RaggedArray.

    `dtype` is "float32", "int64" or "bytes". A record that lacks the feature gets an empty row.
    """

    dtype: np.dtype[Any]

    def __init__(self, dtype: Any) -> None:
        self.__dict__.update(dtype=_checked_dtype(dtype))

    def __repr__(self) -> str:
        return f'Ragged("{KIND_NAMES[kind_of(self)]}")'


@dataclass(frozen=True, repr=False)
class FeatureList(Form):
    """One of a SequenceExample's feature lists: any number of steps, each with the form `step`.

    `step` is a Dense or a Ragged, and the column is a FeatureListArray. A record that lacks the
    feature list has no steps.
    """

    step: Dense | Ragged

    def __post_init__(self) -> None:
        if not isinstance(self.step, Dense | Ragged):
            raise TypeError(f"a FeatureList's step is Dense or Ragged, not {self.step!r:.80}")
        self.__dict__.update(dtype=self.step.dtype)

    def __repr__(self) -> str:
        return f"FeatureList({self.step!r})"


Feature = Dense | Ragged | FeatureList
Features = dict[str, Feature]


def list_form(feature: Feature) -> Dense | Ragged:
    """The form of each list of values: a record's, or a step's."""
    return feature.step if isinstance(feature, FeatureList) else feature


def checked_features(features: Mapping[str, Form] | None) -> Features | None:
    if features is None:
        return None
    wanted = "features must map names to Dense or Ragged (or FeatureList)"
    if not isinstance(features, Mapping):
        raise TypeError(f"{wanted}, not be {features!r:.80}")
    checked: Features = {}
    for name, feature in features.items():
        if not isinstance(name, str) or not isinstance(feature, Feature):
            raise TypeError(f"{wanted}, not {name!r} to {feature!r:.80}")
        checked[name] = feature
    return checked
