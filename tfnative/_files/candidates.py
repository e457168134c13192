"""The types that a file is tried as, and the errors that name them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from tfnative._errors import DecodeError, UnknownTypeError
from tfnative._schema import info as schema

_MOST_NAMED = 8
_HOW_TO_CHOOSE = "give the type as `cls`, or with --type on the command line"


def type_ids(*names: str) -> tuple[int, ...]:
    known = schema.type_names()
    return tuple(known.index(full) for name in names if (full := f"tensorflow.{name}") in known)


RECOGNIZED = type_ids(
    *("GraphDef", "SavedModel", "MetaGraphDef", "RunCallableResponse"),
    *("RunMetadata", "TensorProto", "Example"),
)
# Text shows these types by their fields' names. In binary they are only strings, as many types are.
CONFIGS = type_ids("serving.ModelServerConfig", "CheckpointState")
KNOWN_BY_NAMES = CONFIGS + type_ids("profiler.XSpace")
IN_RECORDS = type_ids(
    "Example", "Event", "SequenceExample", "serving.PredictionLog", "serving.ExampleListWithContext"
)
EVERY_TYPE = range(len(schema.type_names()))
_own_types: ContextVar[Callable[[], Sequence[int]]] = ContextVar("own_types", default=tuple)


@contextmanager
def suggesting(types: Callable[[], Sequence[int]]) -> Iterator[None]:
    """Make an error about a wrong type, within the block, name these types before built-in ones."""
    token = _own_types.set(types)
    try:
        yield
    finally:
        _own_types.reset(token)


def own_types(but: int) -> list[int]:
    return [type_id for type_id in _own_types.get()() if type_id != but]


def type_name(type_id: int) -> str:
    return schema.plain(schema.type_key(type_id)).removeprefix("tensorflow.")


def _either(types: Iterable[int]) -> str:
    *names, last = map(type_name, types)
    if len(names) >= _MOST_NAMED:
        names, last = names[:_MOST_NAMED], "others"
    return f"{', '.join(names)} or {last}" if names else last


def empty() -> DecodeError:
    return DecodeError(f"it is empty, which any type can be; {_HOW_TO_CHOOSE}")


def ambiguous(types: Sequence[int]) -> DecodeError:
    return UnknownTypeError(f"its type is ambiguous: it fits {_either(types)}; {_HOW_TO_CHOOSE}")


def unrecognized(others: Sequence[int], detail: str = "") -> DecodeError:
    if others:
        return UnknownTypeError(
            f"its type is not one that is recognized, but it fits {_either(others)}; "
            f"{_HOW_TO_CHOOSE}"
        )
    return DecodeError(f"it is not a {_either(RECOGNIZED)}" + (detail and f"; {detail}"))


def too_unlike(error: DecodeError) -> DecodeError:
    """Give the error for text that would lose so many fields that its type is in doubt."""
    return DecodeError(f"{error}, if you {_HOW_TO_CHOOSE}")


def wrong_type(asked: int, others: Sequence[int]) -> DecodeError:
    reason = f"it fits {_either(others)}" if others else "its fields are of some other type"
    return DecodeError(f"it does not hold the type asked for, {type_name(asked)}: {reason}")
