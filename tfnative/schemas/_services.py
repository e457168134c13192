"""A schema's gRPC services."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn, Protocol

from tfnative._rpc.built_in import BUILT_IN_SERVICES
from tfnative._rpc.client import bind
from tfnative._rpc.methods import Declaration, Method, methods_of
from tfnative._rpc.server import add_servicer, unimplemented
from tfnative._wire.codec import parse


class _Schema(Protocol):
    def message_class(self, full_name: str) -> Any: ...
    def service(self, full_name: str) -> Service: ...


def _default(method: Method) -> Callable[..., NoReturn]:
    def answer(self: object, request: object, context: Any) -> NoReturn:
        unimplemented(method.name, request, context)

    request, reply = (
        f"{'a stream of' if streams else 'one'} {codec.cls.__qualname__}"
        for codec, streams in [
            (method.request, method.streams_requests),
            (method.reply, method.streams_replies),
        ]
    )
    answer.__name__ = answer.__qualname__ = method.attribute
    answer.__doc__ = f"Takes {request}, and gives {reply}."
    return answer


class Service:
    """A gRPC service, from `Schema.service`.

    `Stub(channel)` makes a client, on a channel of `grpc` or `grpc.aio`. `Servicer` is the base
    class of a server's side, whose methods answer UNIMPLEMENTED until they are overridden.
    """

    Stub: Any
    Servicer: Any

    def __init__(self, _schema: _Schema, _name: str, _declared: Sequence[Declaration]) -> None:
        self._schema, self._name = _schema, _name
        self._methods = methods_of(_name, _declared, _schema.message_class)

        def connect(stub: object, channel: Any) -> None:
            bind(stub, self._methods, channel)

        defaults = {method.attribute: _default(method) for method in self._methods}
        self.Stub = self._class("Stub", f"Calls {_name} on a channel.", {"__init__": connect})
        self.Servicer = self._class("Servicer", f"The base of a server of {_name}.", defaults)

    def _class(self, suffix: str, doc: str, members: dict[str, Any]) -> type:
        # The class keeps the schema alive, under a name that no method can have.
        special = {"__doc__": doc, "__module__": "tfnative.schemas", "__service__": self}
        return type(self._name.rpartition(".")[2] + suffix, (), members | special)

    def add_to_server(self, servicer: object, server: Any) -> None:
        """Serve `servicer` on `server`, which is a `grpc.server` or a `grpc.aio.server`.

        The servicer is any object that has some of the service's methods. One with none raises
        TypeError.
        """
        add_servicer(self._name, self._methods, servicer, server)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._schema.service, (self._name,)

    def __repr__(self) -> str:
        return f"<Service {self._name} with {[method.name for method in self._methods]}>"


def _declarations(schema: _Schema, descriptor_set: bytes) -> dict[str, list[Declaration]]:
    files = parse(descriptor_set, schema.message_class("google.protobuf.FileDescriptorSet"))
    return {
        f"{file.package()}.{service.name()}".removeprefix("."): [
            Declaration(
                method.name(),
                method.input_type().removeprefix("."),
                method.output_type().removeprefix("."),
                method.client_streaming(),
                method.server_streaming(),
            )
            for method in service.method()
        ]
        for file in files.file()
        for service in file.service()
    }


def _hint(full_name: str, own: Collection[str]) -> str:
    names = [*own, *BUILT_IN_SERVICES]
    near = [name for name in names if name.rpartition(".")[2] == full_name.rpartition(".")[2]]
    near += difflib.get_close_matches(full_name, own, 1) or difflib.get_close_matches(
        full_name, names, 1, 0.8
    )
    return f"did you mean {near[0]}?" if near else f"it has {', '.join(own) or 'none':.400}"


def find_service(
    schema: _Schema, descriptor_set: bytes, full_name: str, made: dict[str, Service]
) -> Service:
    """The schema's service of that name. `made` is where the schema keeps its services."""
    if not isinstance(full_name, str):
        raise TypeError(f"a service's name is a str, not {type(full_name).__name__}")
    if full_name not in made:
        own = _declarations(schema, descriptor_set)
        if (declared := (BUILT_IN_SERVICES | own).get(full_name)) is None:
            raise KeyError(f"the schema has no service named {full_name}; {_hint(full_name, own)}")
        made.setdefault(full_name, Service(schema, full_name, declared))
    return made[full_name]
