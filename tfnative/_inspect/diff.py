"""The differences between two messages, by field path."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from tfnative._core import Owner, glue, handle_of, lib, own
from tfnative._core.buffers import FROZEN
from tfnative._core.describe_value import kind_of
from tfnative._core.progress import Progress, unwatched
from tfnative._errors import DecodeError, TensorError
from tfnative._inspect.array_diff import are_close, array_differences
from tfnative._inspect.difference import Difference, join_path, key_path, require_tolerance
from tfnative._inspect.pairing import first_move, pair_by_name, pair_by_place
from tfnative._inspect.values import info_of, map_entries, read_value, value_text, value_texts
from tfnative._schema import info as schema
from tfnative._schema.info import MAP, REPEATED, FieldInfo
from tfnative._schema.telling_apart import names_apart
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.stored import Stored

__all__ = ["Difference", "Variables", "diff", "differences"]

# An Any's bytes can hold more of them without end, so deeper ones are compared as bytes.
_MOST_ANYS = 2


class Variables(ABC):
    """The base of `Checkpoint`, by which `diff` compares weights without importing them."""

    @abstractmethod
    def _differences(
        self, other: Any, rtol: float, atol: float, progress: Progress
    ) -> Iterator[Difference]: ...


def _elements_of(message: Owner, field: FieldInfo) -> list[Any]:
    if field.value_type != "message":
        return glue.get_all(message, field.number)
    return [read_value(message, field, i) for i in range(glue.size(message, field.number))]


def _name_of(message: Owner) -> str:
    field = info_of(message).fields.get("name")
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
    for field in info_of(message).fields_in(rest):
        lib.tfn_clear_field(rest._handle, field.number)
    return rest


def _unpacked(message: Owner, top: str) -> Owner | None:
    if (packed := schema.packed_type(glue.get(message, 1), top)) is None:
        return None
    try:
        return glue.parse(Owner, packed.id, None, glue.get(message, 2), FROZEN, 0)
    except DecodeError:
        return None


class _Comparison:
    def __init__(self, rtol: float, atol: float, top: str) -> None:
        self._top, self._rtol, self._atol = top, rtol, atol
        self._open_anys = 0

    def messages(self, left: Owner, right: Owner, path: str) -> Iterator[Difference]:
        if lib.tfn_equal(left._handle, right._handle):
            return
        info = info_of(left)
        fields = list(info.fields_in(left, right))
        if info.key == "tensorflow.TensorProto":
            found = self._tensors(left, right, path)
            if found is not None:
                yield from found
                fields = [info.fields["version_number"]]
        elif info.key == "google.protobuf.Any" and self._open_anys < _MOST_ANYS:
            first, second = _unpacked(left, self._top), _unpacked(right, self._top)
            if first is not None and second is not None and info_of(first).id == info_of(second).id:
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
        """Add the element's name to a difference whose path has only its index."""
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
        is_float = isinstance(left, float)
        return bool(left == right or (is_float and are_close(left, right, self._rtol, self._atol)))

    def _tensors(self, left: Owner, right: Owner, path: str) -> list[Difference] | None:
        """Compare two tensors by value. This gives None if either of them cannot be decoded."""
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
        return array_differences(*values, a.shape, path, rtol=self._rtol, atol=self._atol)


def differences(
    left: Owner, right: Owner, *, rtol: float = 0.0, atol: float = 0.0
) -> Iterator[Difference]:
    """Iterate over the differences between two messages of one type, by the rules of `diff`."""
    for side in (left, right):
        handle_of(side, "a comparison")
    if info_of(left).id != info_of(right).id:
        names = names_apart(info_of(left).key, info_of(right).key)
        raise TypeError("cannot compare a {} with a {}".format(*names))
    require_tolerance(rtol, atol)
    return _Comparison(rtol, atol, info_of(left).key).messages(left, right, "")


def diff(
    left: Owner | Variables,
    right: Owner | Variables,
    *,
    rtol: float = 0.0,
    atol: float = 0.0,
    progress: Progress = unwatched,
) -> list[Difference]:
    """List each Difference between `left` and `right`. The list is empty if they agree.

    They are two messages of one type, or two results of `checkpoints.load`. Anything else raises
    TypeError. Floats agree if `|left - right| <= atol + rtol * |right|`, and NaN equals NaN.
    Tensors are compared by dtype, shape and value, however those are stored. For checkpoints,
    `progress` is called with the fraction of the variables that is done.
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
