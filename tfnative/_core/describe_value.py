"""How an error names what it was given."""

from tfnative._core.glue import UncalledGetter


def is_pb2(value: object) -> bool:
    """Say whether a value is a message of Google's Python protobuf, or the class of one."""
    cls = value if isinstance(value, type) else type(value)
    return hasattr(cls, "SerializeToString") and hasattr(getattr(cls, "DESCRIPTOR", 0), "full_name")


def kind_of(value: object) -> str:
    """Name a value's type for an error.

    A `_pb2` class is marked, as it has the same name as ours.
    """
    if isinstance(value, UncalledGetter):
        return repr(value)  # which says how to call it
    if hasattr(type(value), "_message_class"):  # it has the same name as the pointer class
        return f"Java's {type(value).__qualname__}"
    if not is_pb2(value):
        return type(value).__name__
    if isinstance(value, type):
        return f"the _pb2 class {value.__name__}: use tfnative's class of that name"
    return f"a _pb2 {type(value).__name__}: convert it with tfnative.interop.from_pb2()"


def described(value: object) -> str:
    """Name a value for an error, by more than its type where that helps."""
    return kind_of(value) if is_pb2(value) else f"{value!r:.80}"
