"""How an error names what it was given."""

from typing import Any


def is_pb2(value: object) -> bool:
    """Whether it is a message of Google's Python protobuf, or the class of one."""
    cls = value if isinstance(value, type) else type(value)
    return hasattr(cls, "SerializeToString") and hasattr(getattr(cls, "DESCRIPTOR", 0), "full_name")


def kind_of(value: object) -> str:
    """The name of its type. A `_pb2` class has the same name as ours, so that says more."""
    if not is_pb2(value):
        return type(value).__name__
    if isinstance(value, type):
        return f"the _pb2 class {value.__name__}: use tfnative's class of that name"
    return f"a _pb2 {type(value).__name__}: convert it with tfnative.interop.from_pb2()"


def described(value: object) -> str:
    """The same where the value says more than its type."""
    return kind_of(value) if is_pb2(value) else f"{value!r:.80}"


def names_apart(first: Any, second: Any) -> tuple[str, str]:
    """The shortest names that tell two types apart, given the TypeInfo of each."""

    def name(of: Any, other: Any) -> str:
        if of.name != other.name or of.key == other.key:
            return str(of.name)
        if of.package and of.package != other.package:
            return str(of.full_name)
        if of.key == of.full_name:
            return f"{of.full_name} (built in)"
        return f"{of.full_name} (from {of.file}, in loaded schema {of.key[1:].partition('.')[0]})"

    return name(first, second), name(second, first)


def kind_beside(cls: type, value: object) -> tuple[str, str]:
    """The names of a message class and of the type of a value that is not one of its instances."""
    wanted, found = getattr(cls, "_info", None), getattr(type(value), "_info", None)
    if wanted is None or not hasattr(type(value), "_type_id"):
        return cls.__qualname__, kind_of(value)
    if wanted is not found:
        return names_apart(wanted, found)
    return (
        f"{cls.__module__}.{cls.__qualname__}",
        f"{type(value).__module__}.{type(value).__qualname__}",
    )
