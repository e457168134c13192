"""Putting a servicer on a server.

`grpc.aio` gives a client what a codec raised. A blocking server only logs it, ends a stream of
replies with OK at a None, and ends a stream of requests as if it were whole at one that does not
parse. So a `def` method's messages are checked here, before gRPC sees them.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from typing import Any, NoReturn

from tfnative._rpc.methods import Codec, Method, import_grpc

Behavior = Callable[[Any, Any], Any]


def unimplemented(method: str, request: object, context: Any) -> NoReturn:
    reason = f"this server does not implement {method}"
    context.set_code(import_grpc().StatusCode.UNIMPLEMENTED)
    context.set_details(reason)
    raise NotImplementedError(reason)


def _blame(context: Any, error: Exception) -> None:
    """Give the call the status that gRPC gives for a codec's failure, unless it has another."""
    status = import_grpc().StatusCode
    if hasattr(context, "code") and context.code() in (None, status.OK):  # grpc.aio's has none
        context.set_code(status.INTERNAL)
        context.set_details(str(error))


def _checked(check: Callable[[Any], Any], context: Any, value: Any) -> Any:
    try:
        return check(value)
    except Exception as error:
        _blame(context, error)
        raise


def _with_checked_reply(behavior: Behavior, codec: Codec) -> Behavior:
    @wraps(behavior)
    def checked(request: Any, context: Any) -> Any:
        reply = behavior(request, context)
        if type(reply) is codec.cls or (reply is None and context.code() is not None):
            return reply  # a method may set an error's code, and return nothing
        return _checked(codec.check, context, reply)

    return checked


def _with_checked_replies(behavior: Behavior, codec: Codec) -> Behavior:
    @wraps(behavior)
    def checked(request: Any, context: Any) -> Iterator[Any]:
        replies = behavior(request, context)
        _checked(codec.check_stream, context, replies)
        for reply in replies:
            yield _checked(codec.check, context, reply)

    return checked


def _request_or_error(codec: Codec, data: bytes) -> Any:
    try:
        return codec.read(data)
    except Exception as error:
        return error


def _raise_if_error(request: Any) -> Any:
    if isinstance(request, Exception):
        raise request
    return request


def _with_checked_requests(behavior: Behavior) -> Behavior:
    @wraps(behavior)
    def checked(requests: Any, context: Any) -> Any:
        return behavior(map(partial(_checked, _raise_if_error, context), requests), context)

    return checked


def _handler(method: Method, behavior: Behavior, is_aio: bool) -> Any:
    read: Callable[[bytes], Any] = method.request.read
    if inspect.iscoroutinefunction(behavior) or inspect.isasyncgenfunction(behavior):
        if not is_aio:
            raise TypeError(f"{method.attribute} is an `async def`, which needs a grpc.aio.server")
    elif not getattr(behavior, "experimental_non_blocking", False):  # which sends by a callback
        if method.streams_replies:  # at a wrong one, grpc.aio would leave its thread waiting
            behavior = _with_checked_replies(behavior, method.reply)
        elif not is_aio:
            behavior = _with_checked_reply(behavior, method.reply)
        if method.streams_requests and not is_aio:
            behavior = _with_checked_requests(behavior)
            read = partial(_request_or_error, method.request)
    make = getattr(import_grpc(), f"{method.kind}_rpc_method_handler")
    return make(behavior, request_deserializer=read, response_serializer=method.reply.write)


def add_servicer(service: str, methods: Sequence[Method], servicer: object, server: Any) -> None:
    """Serve any object that has some of the methods, on a server of `grpc` or `grpc.aio`."""
    if isinstance(servicer, type):
        raise TypeError(f"expected a servicer, not the class {servicer.__name__}: call it first")
    grpc = import_grpc()
    if not hasattr(server, "add_generic_rpc_handlers"):
        raise TypeError(
            "expected a servicer and then a server, such as grpc.server(workers), not "
            f"{type(servicer).__name__} and {type(server).__name__}"
        )
    if methods and not any(hasattr(servicer, method.attribute) for method in methods):
        raise TypeError(f"{type(servicer).__name__} has no method of {service}")
    is_aio, handlers = inspect.iscoroutinefunction(getattr(server, "start", None)), {}
    for method in methods:
        behavior = getattr(servicer, method.attribute, partial(unimplemented, method.name))
        handlers[method.name] = _handler(method, behavior, is_aio)
    server.add_generic_rpc_handlers((grpc.method_handlers_generic_handler(service, handlers),))
    if hasattr(server, "add_registered_method_handlers"):  # since grpcio 1.64
        server.add_registered_method_handlers(service, handlers)
