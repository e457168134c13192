"""Calls on an asyncio channel."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from functools import partial
from typing import Any

import grpc

from tfnative._rpc.exchange import Call, Caller, Connect, Exchange
from tfnative._rpc.methods import Method

# What gRPC raises for a call that a codec has given up. The last is from grpcio 1.60's `read`.
_FAILED = (asyncio.CancelledError, asyncio.InvalidStateError, grpc.RpcError, StopAsyncIteration)


class _Exchange(Exchange):
    def unparsed(self, details: str) -> Exception:
        empty = grpc.aio.Metadata()
        error: Exception = grpc.aio.AioRpcError(grpc.StatusCode.INTERNAL, empty, empty, details)
        return error

    def refuse(self) -> None:
        self.cancel()
        raise asyncio.CancelledError  # which gRPC lets through, as it is no Exception


class _Call(Call):
    async def _guarded(self, step: Awaitable[Any]) -> Any:
        try:
            return await step
        except _FAILED:
            self._exchange.raise_failure()
            raise

    async def wait_for_connection(self) -> None:
        await self._guarded(self._call.wait_for_connection())

    async def code(self) -> Any:
        code = await self._call.code()
        return code if self._exchange.failure is None else grpc.StatusCode.INTERNAL

    async def details(self) -> Any:
        details = await self._call.details()
        return details if self._exchange.failure is None else self._exchange.details


class _OneReply(_Call):
    def __await__(self) -> Generator[Any, None, Any]:
        return self._guarded(self._call).__await__()


class _Replies(_Call):
    async def read(self) -> Any:
        reply = await self._guarded(self._call.read())
        if reply is grpc.aio.EOF:
            self._exchange.raise_failure()
        return reply

    async def __aiter__(self) -> AsyncIterator[Any]:
        try:
            async for reply in self._call:
                yield reply
        except _FAILED:
            self._exchange.raise_failure()
            raise
        self._exchange.raise_failure()


class _Requests(_Call):
    async def write(self, request: Any) -> None:
        self._exchange.method.request.check(request)  # the stream stays open
        await self._guarded(self._call.write(request))

    async def done_writing(self) -> None:
        await self._guarded(self._call.done_writing())
        self._exchange.raise_failure()


class _RequestsAndOneReply(_Requests, _OneReply):
    pass


class _RequestsAndReplies(_Requests, _Replies):
    pass


class _AioCaller(Caller):
    def __init__(self, proxy: type[Call], method: Method, connect: Connect) -> None:
        super().__init__(method, connect)
        self._proxy = proxy

    def __call__(self, requests: Any = None, /, *arguments: Any, **options: Any) -> Any:
        method = self._method
        if requests is None:
            requests = options.pop(method.argument, None)
        if not method.streams_requests:
            method.request.check(requests)
        elif requests is not None:  # or the caller will write them
            method.request.check_stream(requests)
        exchange = _Exchange(method)
        call = self._connect(exchange.write, exchange.read)(requests, *arguments, **options)
        return self._proxy(call, exchange)


CALLERS: dict[str, Callable[[Method, Connect], Caller]] = {
    "unary_unary": partial(_AioCaller, _OneReply),
    "stream_unary": partial(_AioCaller, _RequestsAndOneReply),
    "unary_stream": partial(_AioCaller, _Replies),
    "stream_stream": partial(_AioCaller, _RequestsAndReplies),
}
