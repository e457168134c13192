"""What blocking and asyncio calls share.

gRPC only logs what a client's codec raises. `grpc.aio` then sends an empty request or gives None
as the reply, and a blocking stream may seem to end. So each call has codecs of its own, which keep
their failure, and the caller gets gRPC's call behind a proxy that raises it.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

from tfnative._rpc.methods import Method

# Given a serializer and a deserializer, it gives gRPC's callable for one method.
Connect = Callable[[Any, Any], Any]


class Exchange:
    """The codecs of one call, and their failure."""

    failure: Exception | None = None
    details = ""  # of the call's status, after a failure
    # The call holds these codecs, and gRPC cancels a call as soon as nothing holds it.
    _call: weakref.ref[Any] | None = None

    def __init__(self, method: Method) -> None:
        self.method = method

    def write(self, request: Any) -> Any:
        if not self.method.streams_requests:
            self.failure = None  # an interceptor may be trying again
        try:
            return self.method.request.write(request)
        except Exception as error:
            self.failure, self.details = error, f"Exception serializing request! {error}"
        return self.refuse()

    def read(self, data: bytes) -> Any:
        try:
            return self.method.reply.read(data)
        except Exception as error:
            self.details = f"Exception deserializing response! {error}"
            self.failure = self.unparsed(self.details)
            self.failure.__cause__ = error
        return self.refuse()

    def unparsed(self, details: str) -> Exception:
        """The RpcError for a reply that does not parse."""
        raise NotImplementedError

    def refuse(self) -> None:
        """Make gRPC give up the call, from inside a codec."""
        raise NotImplementedError

    def watch(self, call: Any) -> None:
        if hasattr(call, "cancel"):  # an interceptor may give a bare iterator
            self._call = weakref.ref(call)

    def cancel(self) -> None:
        if self._call is not None and (call := self._call()) is not None:
            call.cancel()

    def raise_failure(self) -> None:
        if self.failure is not None:
            raise self.failure from self.failure.__cause__


class Call:
    """gRPC's own call, but for the methods that must tell of a codec's failure."""

    def __init__(self, call: Any, exchange: Exchange) -> None:
        self._call, self._exchange = call, exchange
        exchange.watch(call)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_call"), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The class of gRPC's own call, so that `isinstance` works with gRPC's abstract classes."""
        return type(self._call)

    def __repr__(self) -> str:
        return repr(self._call)

    def cancelled(self) -> bool:
        return self._exchange.failure is None and self._call.cancelled()

    def add_done_callback(self, callback: Callable[[Any], object]) -> None:
        self._call.add_done_callback(lambda _: callback(self))


class Caller:
    """A stub's method."""

    def __init__(self, method: Method, connect: Connect) -> None:
        self._method, self._connect = method, connect
        # The channel registers the method now, and so not after it has been closed.
        self._callable_class: type = type(connect(None, None))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The class of gRPC's own callable, by which a library tells a method's kind."""
        return self._callable_class

    def __repr__(self) -> str:
        return f"<{self._method.kind} method {self._method.path}>"
