"""Calls on a blocking channel."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import grpc

from tfnative._rpc.exchange import Call, Caller, Connect, Exchange
from tfnative._rpc.methods import Method

_FAILED = (grpc.RpcError, grpc.FutureCancelledError)


class UnparsedReplyError(grpc.RpcError):  # type: ignore[misc]
    """A reply did not parse. As gRPC's own errors do, it has the status of its call."""

    def code(self) -> Any:
        """Give the call's status, which is INTERNAL."""
        return grpc.StatusCode.INTERNAL

    def details(self) -> str:
        """Say why the reply did not parse."""
        return str(self.args[0])

    def debug_error_string(self) -> str:
        """Give an empty string, because the error is not from gRPC's core."""
        return ""

    def initial_metadata(self) -> tuple[()]:
        """Give no metadata."""
        return ()

    def trailing_metadata(self) -> tuple[()]:
        """Give no metadata."""
        return ()

    def __str__(self) -> str:
        return f"{self.code()}: {self.details()}"


grpc.Call.register(UnparsedReplyError)


class _Exchange(Exchange):
    def unparsed(self, details: str) -> Exception:
        return UnparsedReplyError(details)

    def refuse(self) -> None:
        """Cancel a stream of replies. gRPC takes None for a failure, but lets the server go on."""
        if self.method.streams_replies and isinstance(self.failure, UnparsedReplyError):
            self.cancel()


class _Future(Call):
    def result(self, timeout: float | None = None) -> Any:
        try:
            return self._call.result(timeout)
        except _FAILED:
            self._exchange.raise_failure()
            raise

    def exception(self, timeout: float | None = None) -> Any:
        try:
            error = self._call.exception(timeout)
        except grpc.FutureCancelledError:
            if self._exchange.failure is None:
                raise
            return self._exchange.failure
        return None if error is None else self._exchange.failure or error

    def traceback(self, timeout: float | None = None) -> Any:
        if self.exception(timeout) is not None and (failure := self._exchange.failure):
            return (failure.__cause__ or failure).__traceback__
        return self._call.traceback(timeout)

    def code(self) -> Any:
        code = self._call.code()
        return code if self._exchange.failure is None else grpc.StatusCode.INTERNAL

    def details(self) -> Any:
        details = self._call.details()
        return details if self._exchange.failure is None else self._exchange.details


class _Replies(_Future):
    def __init__(self, call: Any, exchange: Exchange) -> None:
        super().__init__(call, exchange)
        self._replies = iter(call)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        try:
            return next(self._replies)
        except (StopIteration, grpc.RpcError):  # the status OK can overtake the last reply
            self._exchange.raise_failure()
            raise

    next = __next__


class _BlockingCaller(Caller):
    def _sendable(self, requests: Any, options: dict[str, Any]) -> Any:
        if requests is None:
            requests = options.pop(self._method.argument, None)
        if not self._method.streams_requests:
            return self._method.request.check(requests)
        self._method.request.check_stream(requests)
        return iter(requests)

    def _start(
        self, proxy: type[Call], form: str, requests: Any, *arguments: Any, **options: Any
    ) -> Any:
        requests, exchange = self._sendable(requests, options), _Exchange(self._method)
        start = getattr(self._connect(exchange.write, exchange.read), form)
        try:
            return proxy(start(requests, *arguments, **options), exchange)
        except grpc.RpcError:
            exchange.raise_failure()
            raise


class _StreamCaller(_BlockingCaller):
    def __call__(self, requests: Any = None, /, *arguments: Any, **options: Any) -> Any:
        return self._start(_Replies, "__call__", requests, *arguments, **options)


class _UnaryCaller(_BlockingCaller):
    def __init__(self, method: Method, connect: Connect) -> None:
        super().__init__(method, connect)
        # A small call is quicker with the codecs of one that has ended.
        self._idle: list[tuple[Exchange, Any]] = []

    def __call__(self, requests: Any = None, /, *arguments: Any, **options: Any) -> Any:
        return self._finish(False, requests, arguments, options)

    def with_call(self, requests: Any = None, /, *arguments: Any, **options: Any) -> Any:
        return self._finish(True, requests, arguments, options)

    def future(self, requests: Any = None, /, *arguments: Any, **options: Any) -> Any:
        return self._start(_Future, "future", requests, *arguments, **options)

    def _finish(
        self, with_call: bool, requests: Any, arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        requests = self._sendable(requests, options)
        try:
            exchange, call = self._idle.pop()
        except IndexError:
            exchange = _Exchange(self._method)
            call = self._connect(exchange.write, exchange.read)
        try:
            reply = (call.with_call if with_call else call)(requests, *arguments, **options)
        except grpc.RpcError:
            exchange.raise_failure()
            raise
        # The thread that sends a stream of requests can outlast its call.
        if exchange.failure is None and not self._method.streams_requests:
            self._idle.append((exchange, call))
        return reply


CALLERS: dict[str, Callable[[Method, Connect], Caller]] = {
    "unary_unary": _UnaryCaller,
    "stream_unary": _UnaryCaller,
    "unary_stream": _StreamCaller,
    "stream_stream": _StreamCaller,
}
