"""A Hypothesis strategy for any message type. Hypothesis is imported on first use."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._core import Owner, type_id_of
from tfnative._core.importing import import_late
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._messages.message import MessageLite
from tfnative._schema import info as schema
from tfnative._schema.info import MAP, REPEATED, FieldInfo
from tfnative._schema.registry import message_classes
from tfnative._wire.codec import parse, serialize

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

M = TypeVar("M", bound=Owner)
# The parts of one strategy, by field and depth. They go with it, as a loaded schema may.
_Made = dict[tuple[FieldInfo, int], Any]

_MOST_ELEMENTS = 3
_MOST_REQUIRED_LEVELS = 10  # past max_depth


def _hypothesis() -> Any:
    try:
        return import_late("hypothesis.strategies")
    except ImportError as error:
        raise ImportError("messages() needs Hypothesis: pip install hypothesis") from error


@cache
def _texts() -> Any:
    """Give a strategy for text.

    A bare `text()` would try to encode every character, for seconds.
    """
    st = _hypothesis()
    texts = st.text(st.characters(exclude_categories=["Cs"]))
    texts.validate()  # builds Hypothesis's table of characters
    return texts


def _scalars(proto_type: str) -> Any:
    st = _hypothesis()
    if proto_type in ("string", "bytes"):
        return _texts() if proto_type == "string" else st.binary()
    dtype = NUMBER_DTYPES[proto_type]
    bits = dtype.itemsize * 8
    if dtype.kind in "fb":
        return st.floats(width=bits) if dtype.kind == "f" else st.booleans()
    least = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return st.integers(least, least + 2**bits - 1)


def _entries(field: FieldInfo, depth: int, made: _Made) -> Any:
    """Pairs of the field's name and a value for it."""
    if (field, depth) in made:
        return made[field, depth]
    st = _hypothesis()
    if field.value_type == "message":
        values = st.deferred(
            lambda: _dicts(schema.type_info(field.value_id).all_fields().values(), depth - 1, made)
        )
    elif field.value_type == "enum":
        values = st.sampled_from(list(schema.enum_values(field.value_id).values()))
    else:
        values = _scalars(field.value_type)
    if field.cardinality == MAP:
        values = st.dictionaries(_scalars(field.key_type), values, max_size=_MOST_ELEMENTS)
    elif field.cardinality == REPEATED:
        values = st.lists(values, max_size=_MOST_ELEMENTS)
    return made.setdefault((field, depth), st.tuples(st.just(field.name), values))


def _dicts(fields: Collection[FieldInfo], depth: int, made: _Made) -> Any:
    """Constructor arguments for some of the fields, and for one member of a oneof at most."""
    st = _hypothesis()
    required = [field for field in fields if field.is_required]
    usable = [
        field
        for field in fields
        if not field.is_required and (depth > 0 or field.value_type != "message")
    ]
    if not usable and not required:
        return st.builds(dict)
    if depth < -_MOST_REQUIRED_LEVELS:  # a type that requires itself has no whole message
        return st.nothing()
    chosen = st.just([])
    if usable:
        chosen = st.lists(st.sampled_from(usable), unique_by=lambda one: one.oneof or one.name)
    return chosen.flatmap(
        lambda some: st.tuples(*(_entries(field, depth, made) for field in required + some))
    ).map(dict)


def messages(
    cls: type[M], /, *, max_depth: int = 3, **fields: SearchStrategy[Any]
) -> SearchStrategy[M]:
    """Give a Hypothesis strategy for messages of `cls`, a pointer class or an immutable Java class.

    Any field may be set, to any value of its type, down to `max_depth` levels of child messages.
    Each keyword in `fields` gives the strategy for one field, which is then always drawn, as a
    required one is. A name that is no field raises TypeError.
    """
    st = _hypothesis()
    type_id = type_id_of(cls, "messages()")
    if max_depth < 0:
        raise ValueError(f"max_depth cannot be negative: {max_depth}")
    _texts()  # now, because the time of a draw counts toward Hypothesis's check for slowness
    info = schema.type_info(type_id)
    taken = set()
    for name in fields:
        field = info.field_for(name)
        if field is None:
            raise TypeError(f"{info.name} has no field named {name!r}")
        taken.add(field.oneof or field.name)
    free = [
        field for field in info.all_fields().values() if (field.oneof or field.name) not in taken
    ]

    def build(drawn: dict[str, Any], given: dict[str, Any]) -> Any:
        if issubclass(cls, MessageLite):
            return cls(**drawn, **given)
        return parse(serialize(message_classes[info.id](**drawn, **given)), cls)

    built: SearchStrategy[M] = st.builds(
        build, _dicts(free, max_depth, {}), st.fixed_dictionaries(fields)
    )
    return built
