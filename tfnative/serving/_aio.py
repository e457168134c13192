"""Calls on an asyncio channel.

`grpc.aio` swallows what a codec raises. It then sends an empty request, or gives None as the reply.
"""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

from tfnative.serving._services import Codec


class _Call:
    """gRPC's own call, but awaiting it raises what a codec raised."""

    def __init__(self, call: Any, failures: list[Exception]) -> None:
        self._call, self._failures = call, failures

    def __getattr__(self, name: str) -> Any:
        return getattr(self._call, name)

    def __await__(self) -> Generator[Any, None, Any]:
        try:
            return (yield from self._call.__await__())
        finally:
            if self._failures:
                raise self._failures[-1]


def _unparsed(error: Exception) -> Exception:
    """The error that the blocking channel gives."""
    grpc = sys.modules["grpc"]
    details = f"Exception deserializing response! {error}"
    empty = grpc.aio.Metadata()
    failure: Exception = grpc.aio.AioRpcError(grpc.StatusCode.INTERNAL, empty, empty, details)
    return failure


class CheckedMethod:
    def __init__(self, channel: Any, path: str, request: Codec, response: Codec) -> None:
        self._channel, self._path, self._request, self._response = channel, path, request, response
        sys.modules["grpc.aio"].UnaryUnaryCall.register(_Call)

    def __call__(self, request: Any, **options: Any) -> Any:
        self._request.check(request)
        failures: list[Exception] = []

        def write(message: Any) -> bytes:
            """It runs later, when an interceptor may have given another message."""
            failures.clear()
            try:
                return self._request.write(message)
            except Exception as error:
                failures.append(error)
                raise sys.modules["asyncio"].CancelledError from error  # which gRPC lets through

        def read(reply: bytes) -> Any:
            try:
                return self._response.read(reply)
            except Exception as error:
                failures.append(_unparsed(error))
                return None

        method = self._channel.unary_unary(self._path, write, read)
        return _Call(method(request, **options), failures)
