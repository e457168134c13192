"""A service's methods, and how their messages cross the wire."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tfnative._core import Owner, glue
from tfnative._core.buffers import FROZEN
from tfnative._core.importing import import_late
from tfnative._schema.clashes import safe_name
from tfnative._schema.telling_apart import kind_beside

_ALIGN = 64


def import_grpc() -> Any:
    try:
        return import_late("grpc")
    except ImportError as error:
        raise ImportError(
            "a stub or a server needs the optional grpcio package (pip install grpcio)"
        ) from error


class Codec:
    """The requests or the replies of one method."""

    def __init__(self, cls: Any, role: str) -> None:
        self.cls, self.role = cls, role

    def check(self, message: Any) -> Any:
        """Give the message back, or raise for another type, which the peer would misread."""
        cls = self.cls
        if type(message) is cls or (
            isinstance(message, Owner) and getattr(message, "_type_id", None) == cls._type_id
        ):
            return message
        wanted, found = kind_beside(cls, message)
        if message is cls:
            found = "the class itself"
        raise TypeError(f"expected a {wanted}, not {found}, as {self.role}")

    def check_stream(self, messages: Any) -> None:
        """Raise unless this may be a stream. Each of its messages is checked when it is sent."""
        is_iterable = hasattr(messages, "__iter__") or hasattr(messages, "__aiter__")
        if not is_iterable or isinstance(messages, Owner):
            wanted, found = self.cls.__qualname__, type(messages).__qualname__
            raise TypeError(f"expected an iterator of {wanted}, not {found}, as {self.role}")

    def write(self, message: Any) -> bytes:
        if type(message) is not self.cls:
            self.check(message)
        return glue.serialize_aligned(message, 0, _ALIGN)

    def read(self, data: bytes) -> Any:
        return glue.parse(self.cls, self.cls._type_id, None, bytes(data), FROZEN, 0)


class Declaration(NamedTuple):
    """An `rpc` line of a .proto file."""

    name: str
    request_type: str
    reply_type: str
    streams_requests: bool = False
    streams_replies: bool = False


class Method:
    def __init__(
        self, service: str, declared: Declaration, attribute: str, classes: Callable[[str], Any]
    ) -> None:
        self.name = name = declared.name
        self.attribute = attribute  # of a stub and of a servicer
        self.path = f"/{service}/{name}"
        self.request = Codec(classes(declared.request_type), f"the request of {name}")
        self.reply = Codec(classes(declared.reply_type), f"the reply of {name}")
        self.streams_requests = declared.streams_requests
        self.streams_replies = declared.streams_replies
        self.argument = "request_iterator" if self.streams_requests else "request"  # gRPC's name
        sides = self.streams_requests, self.streams_replies
        self.kind = "_".join("stream" if streams else "unary" for streams in sides)


def methods_of(
    service: str, declarations: Sequence[Declaration], classes: Callable[[str], Any]
) -> list[Method]:
    """The methods, with the message classes that `classes` gives for their types' full names."""
    taken = {declared.name for declared in declarations}
    methods = []
    for declared in declarations:
        taken.discard(name := declared.name)
        # In a class, Python changes a name that starts with two underscores, or gives it a meaning.
        attribute = safe_name(f"rpc{name}" if name.startswith("__") else name, taken)
        taken.add(attribute)
        methods.append(Method(service, declared, attribute, classes))
    return methods
