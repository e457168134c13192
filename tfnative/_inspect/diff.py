"""The differences between two messages, by field path."""

from __future__ import annotations

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import Owner, abi, glue, handle_of, lib, own
from tfnative._core.buffers import FROZEN
from tfnative._core.describe_value import kind_of
from tfnative._core.progress import Progress, unwatched
from tfnative._errors import DecodeError, TensorError
from tfnative._inspect.column import column
from tfnative._inspect.pairing import first_move, pair_by_name, pair_by_place
from tfnative._messages.repr import short_repr
from tfnative._schema import info as schema
from tfnative._schema.info import MAP, REPEATED, FieldInfo, TypeInfo
from tfnative._schema.registry import enum_members, message_classes
from tfnative._schema.telling_apart import names_apart
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.stored import Stored, elements

if TYPE_CHECKING:
    from numpy.typing import NDArray

    _Decode = Callable[[NDArray[Any]], NDArray[Any]]

ABSENT = "(absent)"
_NOT_COMPARED = "(not compared)"
_LONGEST_NAME = 2000  # a name is repeated in the path of everything beneath it
_LONGEST_STRING = 60
_BLOCK = 1 << 20  # elements compared at once, which bounds the memory for big tensors
# An Any's bytes can hold more of them without end, so deeper ones are compared as bytes.
_MOST_ANYS = 2


class Difference(NamedTuple):
    """One place where two things differ, with the value on each side in short."""

    path: str
    left: str
    right: str
    note: str = ""

    def __str__(self) -> str:
        if self.left == self.right == _NOT_COMPARED:
            return f"{self.path}: not compared: {self.note}"
        return f"{self.path}: {self.left} != {self.right}" + (self.note and f" ({self.note})")


Difference.__module__ = "tfnative"


def not_compared(path: str, reason: str) -> Difference:
    return Difference(path, _NOT_COMPARED, _NOT_COMPARED, reason)


class Variables(ABC):
    """Weights, which a layer above this one reads and compares."""

    @abstractmethod
    def _differences(
        self, other: Any, rtol: float, atol: float, progress: Progress
    ) -> Iterator[Difference]: ...


def clipped(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[3 - half :]}"


def join_path(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def key_path(path: str, key: object) -> str:
    if isinstance(key, bytes):
        key = key.decode(errors="backslashreplace")
    return f"{path}[{clipped(json.dumps(key, ensure_ascii=False))}]"


def _info(message: Owner) -> TypeInfo:
    return schema.type_info(lib.tfn_type_of(message._handle))


def read_value(message: Owner, field: FieldInfo, *key: object) -> Any:
    if field.value_type == "message":
        return glue.child(message, field.number, Owner, abi.TFN_CONST, *key)
    return glue.get(message, field.number, *key)


def map_entries(message: Owner, field: FieldInfo) -> dict[Any, Any]:
    keys = glue.get_all(message, field.number)
    if not any(isinstance(key, bytes) for key in keys):
        return {key: read_value(message, field, key) for key in keys}
    # proto2 lets in a key that is not UTF-8, which no lookup takes.
    values: Any = column(pointer_to(message), field.name)
    return dict(zip(keys, values if isinstance(values, list) else values.tolist(), strict=True))


def pointer_to(message: Owner) -> Any:
    """A const pointer of the message's own class."""
    cls = message_classes[lib.tfn_type_of(message._handle)]
    return own(cls, lib.tfn_share, message._handle, abi.TFN_CONST)


def _elements_of(message: Owner, field: FieldInfo) -> list[Any]:
    if field.value_type != "message":
        return glue.get_all(message, field.number)
    return [read_value(message, field, i) for i in range(glue.size(message, field.number))]


def value_text(value: Any, field: FieldInfo | None = None, start: int = 0) -> str:
    if value is None:
        return ABSENT
    if isinstance(value, Owner):
        return short_repr(value, _info(value))
    if isinstance(value, str | bytes):
        end = start + _LONGEST_STRING
        return "..." * (start > 0) + repr(value[start:end]) + "..." * (len(value) > end)
    if field and field.value_type == "enum" and value in enum_members[field.value_id]:
        return enum_members[field.value_id][value].name
    return str(np.float32(value) if field and field.value_type == "float" else value)


def value_texts(left: Any, right: Any, field: FieldInfo | None = None) -> tuple[str, str]:
    """Both values in short. Long strings are shown from just before they part."""
    start = 0
    if isinstance(left, str | bytes) and type(left) is type(right):
        while left[start : start + _LONGEST_STRING] == right[start : start + _LONGEST_STRING]:
            if start > len(left):
                break
            start += _LONGEST_STRING // 2
    return value_text(left, field, start), value_text(right, field, start)


def _name_of(message: Owner) -> str:
    field = _info(message).fields.get("name")
    if field is None or field.value_type != "string" or field.cardinality == REPEATED:
        return ""
    return str(glue.get(message, field.number))


def _unique_names(items: list[Any]) -> dict[str, int] | None:
    if items and not isinstance(items[0], Owner):
        return None
    places = {_name_of(item): index for index, item in enumerate(items)}
    return places if len(places) == len(items) else None


def _unknown_fields(message: Owner) -> Owner:
    rest = own(Owner, lib.tfn_clone, message._handle, 0, 0)
    for field in _info(message).fields_in(rest):
        lib.tfn_clear_field(rest._handle, field.number)
    return rest


def _unpacked(message: Owner, top: str) -> Owner | None:
    if (packed := schema.packed_type(glue.get(message, 1), top)) is None:
        return None
    try:
        return glue.parse(Owner, packed.id, None, glue.get(message, 2), FROZEN, 0)
    except DecodeError:
        return None


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """Floats of any width as doubles. Integers stay exact."""
    if array.dtype.kind == "c":
        return array.astype(np.complex128)
    return array.astype(np.float64) if "float" in array.dtype.name else array


class _Comparison:
    def __init__(self, rtol: float, atol: float, top: str = "") -> None:
        self._top, self._rtol, self._atol = top, rtol, atol
        self._open_anys = 0

    def messages(self, left: Owner, right: Owner, path: str) -> Iterator[Difference]:
        if lib.tfn_equal(left._handle, right._handle):
            return
        info = _info(left)
        fields = list(info.fields_in(left, right))
        if info.key == "tensorflow.TensorProto":
            found = self._tensors(left, right, path)
            if found is not None:
                yield from found
                fields = [info.fields["version_number"]]
        elif info.key == "google.protobuf.Any" and self._open_anys < _MOST_ANYS:
            first, second = _unpacked(left, self._top), _unpacked(right, self._top)
            if first is not None and second is not None and _info(first).id == _info(second).id:
                self._open_anys += 1
                yield from self.messages(first, second, join_path(path, "value"))
                self._open_anys -= 1
                fields = [info.fields["type_url"]]
        for field in fields:
            for place, a, b in self._pairs(left, right, field, join_path(path, field.name)):
                if isinstance(a, Owner) and isinstance(b, Owner):
                    for difference in self.messages(a, b, place):
                        yield self._named(difference, a) if place[-1] == "]" else difference
                elif isinstance(a, Difference):
                    yield a
                elif not self._same(a, b):
                    yield Difference(place, *value_texts(a, b, field))
        rests = _unknown_fields(left), _unknown_fields(right)
        if not lib.tfn_equal(rests[0]._handle, rests[1]._handle):
            raw = [glue.serialize(rest, 0) or None for rest in rests]
            yield Difference(join_path(path, "(unknown fields)"), *value_texts(raw[0], raw[1]))

    @staticmethod
    def _named(difference: Difference, element: Owner) -> Difference:
        """Say which node an index stands for."""
        name = _name_of(element)
        if not name or difference.path.endswith("].name"):
            return difference
        note = ", ".join(filter(None, [difference.note, f"in {value_text(name)}"]))
        return difference._replace(note=note)

    @staticmethod
    def _pairs(
        left: Owner, right: Owner, field: FieldInfo, path: str
    ) -> Iterator[tuple[str, Any, Any]]:
        """Each place in a field, with the value on either side or None; or a change of order."""

        def value(message: Owner) -> Any:
            if field.has_presence and not glue.has(message, field.number):
                return None
            return read_value(message, field)

        if field.cardinality == MAP:
            first, second = map_entries(left, field), map_entries(right, field)
            for key in sorted({*first, *second}, key=lambda key: (isinstance(key, bytes), key)):
                yield key_path(path, key), first.get(key), second.get(key)
        elif field.cardinality == REPEATED:
            a, b = _elements_of(left, field), _elements_of(right, field)
            names, other_names = _unique_names(a), _unique_names(b)
            if names is None or other_names is None:
                pairs = pair_by_place(len(a), len(b))
            else:
                pairs = pair_by_name(names, other_names)
                if move := first_move(names, other_names):
                    place = f"{path}[{names[move[0]]}]"
                    yield place, Difference(place, *value_texts(*move), "the order differs"), None
            for i, j in pairs:
                place = f"{path}[{j if i is None else i}]"
                yield place, None if i is None else a[i], None if j is None else b[j]
        else:
            yield path, value(left), value(right)

    def _same(self, left: Any, right: Any) -> bool:
        if left is None or right is None:
            return left is right
        return bool(left == right or (isinstance(left, float) and self._close(left, right)))

    def _close(self, left: Any, right: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.isclose(left, right, self._rtol, self._atol, equal_nan=True)

    def _tensors(self, left: Owner, right: Owner, path: str) -> list[Difference] | None:
        """None if either tensor cannot be decoded, which leaves only their fields to compare."""
        try:
            a, b = Stored.of(left), Stored.of(right)
            values = a.values(), b.values()
        except TensorError:
            return None
        if a.dtype != b.dtype:
            return [Difference(join_path(path, "dtype"), dtype_name(a.dtype), dtype_name(b.dtype))]
        if a.shape != b.shape:
            shapes = str(list(a.shape)), str(list(b.shape))
            return [Difference(join_path(path, "tensor_shape"), *shapes)]
        return self._arrays(*values, a.shape, path)

    def _arrays(
        self,
        left: NDArray[Any],
        right: NDArray[Any],
        shape: tuple[int, ...],
        path: str,
        decode: _Decode | None = None,
    ) -> list[Difference]:
        """Past the stored values of both, one pair of elements stands for all the rest."""
        size, stored = math.prod(shape), max(len(left), len(right))
        first, count, gap = 0, 0, 0.0
        for start in range(0, stored, _BLOCK):
            stop = min(start + _BLOCK, stored)
            a, b = elements(left, start, stop), elements(right, start, stop)
            if a.dtype != object and a.tobytes() == b.tobytes():
                continue
            a, b = (_widened(decode(side) if decode else side) for side in (a, b))
            inexact = a.dtype.kind in "fc"
            wrong = np.flatnonzero(~self._close(a, b) if inexact else a != b)
            if not wrong.size:
                continue
            first = first if count else start + int(wrong[0])
            count += wrong.size + (size - stored) * (start + int(wrong[-1]) == stored - 1)
            if inexact:
                with np.errstate(all="ignore"):
                    gap = float(np.maximum(gap, np.abs(a[wrong] - b[wrong]).max()))
            elif decode and a.dtype.kind not in "Ob":
                low, high = (pick(a, b).astype(np.uint64) for pick in (np.minimum, np.maximum))
                gap = max(gap, float((high - low).max()))
        if not count:
            return []
        index = [first // math.prod(shape[axis + 1 :]) % dim for axis, dim in enumerate(shape)]
        note = f"{count:,} of {size:,} elements differ" + (f", by up to {gap:g}" * (gap != 0))
        pair = (side[min(first, len(side) - 1) :][:1] for side in (left, right))
        texts = value_texts(*((decode(one) if decode else one)[0] for one in pair))
        return [Difference(f"{path}{index or ''}" or "value", *texts, note)]


def array_differences(
    left: NDArray[Any],
    right: NDArray[Any],
    shape: tuple[int, ...],
    path: str,
    decode: _Decode,
    *,
    rtol: float,
    atol: float,
) -> list[Difference]:
    """Compares two flat arrays of one dtype, whose bits `decode` turns into values."""
    return _Comparison(rtol, atol)._arrays(left, right, shape, path, decode)


def require_tolerance(rtol: float, atol: float) -> None:
    if not (rtol >= 0 and atol >= 0):
        raise ValueError(f"a tolerance must be zero or more, not rtol={rtol} and atol={atol}")


def differences(
    left: Owner, right: Owner, *, rtol: float = 0.0, atol: float = 0.0
) -> Iterator[Difference]:
    """Where two messages of one type differ.

    Floats agree if `|left - right| <= atol + rtol * |right|`, and NaN equals NaN. Tensors are
    compared by dtype, shape and value, however those are stored.
    """
    for side in (left, right):
        handle_of(side, "a comparison")
    if _info(left).id != _info(right).id:
        names = names_apart(_info(left).key, _info(right).key)
        raise TypeError("cannot compare a {} with a {}".format(*names))
    require_tolerance(rtol, atol)
    return _Comparison(rtol, atol, _info(left).key).messages(left, right, "")


def diff(
    left: Owner | Variables,
    right: Owner | Variables,
    *,
    rtol: float = 0.0,
    atol: float = 0.0,
    progress: Progress = unwatched,
) -> list[Difference]:
    """Where two messages of one type, or two loaded checkpoints, differ. Each has a `path`.

    Floats agree if `|left - right| <= atol + rtol * |right|`, and NaN equals NaN. Tensors are
    compared by dtype, shape and value, however those are stored. `progress` is called with the
    fraction of the variables that is done.
    """
    if isinstance(left, Owner) and isinstance(right, Owner):
        return list(differences(left, right, rtol=rtol, atol=atol))
    if isinstance(left, Variables) and isinstance(right, Variables):
        require_tolerance(rtol, atol)
        return list(left._differences(right, rtol, atol, progress))
    raise TypeError(
        "diff() takes two messages, or two results of checkpoints.load(), "
        f"not {kind_of(left)} and {kind_of(right)}"
    )
