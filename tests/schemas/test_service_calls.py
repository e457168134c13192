"""Each kind of call, with protoc's generated code on either side, and on both as the reference."""

import asyncio
import contextlib
import threading
from functools import cache

import pytest

from support import needs_module
from support.counting import COUNTING, KINDS, Async, Plain, ReadsAndWrites, ours, value_of

pytestmark = [needs_module("grpc"), pytest.mark.usefixtures("without_logs")]
with contextlib.suppress(ImportError):
    import grpc

    from support.services import (
        OPTIONS,
        aio_channel,
        aio_server,
        blocking_channel,
        blocking_server,
        generated,
    )

both_sides = pytest.mark.parametrize(
    ("client", "server"), [("ours", "google"), ("google", "ours"), ("ours", "ours")]
)
either_side = pytest.mark.parametrize("name", ["ours", "google"])


@cache
def side(name):
    """The service, and its class Number."""
    if name == "ours":
        return ours()[:2]
    theirs = generated(COUNTING, "counting.Counter")
    return theirs, theirs.pb2.Number


def numbers(cls, *values):
    return (cls(value=value) for value in values)


def call_blocking(stub, number):
    assert value_of(stub.Double(number(value=4), 60)) == 8
    reply, call = stub.Double.with_call(request=number(value=5), timeout=60)
    assert value_of(reply) == 10 and dict(call.trailing_metadata()) == {"doubled": "yes"}
    assert value_of(stub.Sum(request_iterator=numbers(number, 1, 2, 3), timeout=60)) == 6
    reply, call = stub.Sum.with_call(numbers(number), timeout=60)
    assert (value_of(reply), call.code()) == (0, grpc.StatusCode.OK)
    for method, request in [(stub.Double, number(value=3)), (stub.Sum, numbers(number, 2, 4))]:
        future, called, seen = method.future(request, timeout=60), threading.Event(), []
        future.add_done_callback(lambda done, c=called, s=seen: (s.append(done), c.set()))
        assert isinstance(future, grpc.Future) and isinstance(future, grpc.Call)
        assert value_of(future.result(timeout=60)) == 6 and called.wait(60) and seen[0] is future
        assert (future.exception(), future.traceback(), future.cancelled()) == (None, None, False)
    replies = stub.Range(number(value=3), timeout=60)
    assert [value_of(reply) for reply in replies] == [0, 1, 2]
    assert (replies.code(), replies.details()) == (grpc.StatusCode.OK, "")
    totals = stub.Totals(numbers(number, 1, 2, 3), timeout=60)
    assert [value_of(next(totals)), *map(value_of, totals)] == [1, 3, 6]
    assert isinstance(stub.Totals, grpc.StreamStreamMultiCallable)
    assert not isinstance(stub.Double, grpc.UnaryStreamMultiCallable)


async def call_aio(stub, number):
    async def slowly(*values):
        for request in numbers(number, *values):
            yield request

    call = stub.Double(request=number(value=4), timeout=60)
    assert isinstance(call, grpc.aio.UnaryUnaryCall)
    assert [value_of(reply) for reply in await asyncio.gather(call)] == [8]
    assert await call.code() == grpc.StatusCode.OK
    assert (await call.trailing_metadata())["doubled"] == "yes"
    for requests in slowly(1, 2, 3), numbers(number, 1, 5), [number(value=6)]:
        assert value_of(await stub.Sum(requests, timeout=60)) == 6
    call = stub.Sum(timeout=60)
    await call.write(number(value=7))
    await call.done_writing()
    assert value_of(await call) == 7
    assert [value_of(reply) async for reply in stub.Range(number(value=3), timeout=60)] == [0, 1, 2]
    call = stub.Range(number(value=1), timeout=60)
    assert value_of(await call.read()) == 0 and await call.read() is grpc.aio.EOF
    assert [value_of(reply) async for reply in stub.Totals(slowly(1, 2), timeout=60)] == [1, 3]
    call = stub.Totals(timeout=60)
    await call.wait_for_connection()
    for value, total in (1, 1), (2, 3):
        await call.write(number(value=value))
        assert value_of(await call.read()) == total
    await call.done_writing()
    assert await call.read() is grpc.aio.EOF and await call.code() == grpc.StatusCode.OK


@both_sides
def test_blocking(client, server):
    (calling, number), (serving, served_number) = side(client), side(server)
    with blocking_channel(serving.add_to_server, Plain(served_number)) as channel:
        call_blocking(calling.Stub(channel), number)


@both_sides
@pytest.mark.parametrize("servicer", [Plain, Async, ReadsAndWrites])
def test_asyncio(client, server, servicer):
    (calling, number), (serving, served_number) = side(client), side(server)

    async def job():
        async with (
            aio_server(serving.add_to_server, servicer(served_number)) as target,
            aio_channel(target) as channel,
        ):
            await call_aio(calling.Stub(channel), number)

    asyncio.run(job())


@either_side
def test_blocking_interceptors_see_messages(name):
    (service, number), seen = side(name), set()

    def intercept(self, proceed, details, request):
        seen.add((details.method, isinstance(request, number)))
        return proceed(details, request)

    class Server(grpc.ServerInterceptor):
        def intercept_service(self, proceed, details):
            handler = proceed(details)
            seen.add((details.method, handler.request_streaming, handler.response_streaming))
            return handler

    bases = [
        getattr(grpc, f"{kind.title().replace('_', '')}ClientInterceptor")
        for kind in KINDS.values()
    ]
    client = type("Client", tuple(bases), {f"intercept_{k}": intercept for k in KINDS.values()})
    with blocking_channel(service.add_to_server, Plain(number), [Server()]) as channel:
        call_blocking(service.Stub(grpc.intercept_channel(channel, client())), number)
    for method, kind in KINDS.items():
        path, streams = f"/counting.Counter/{method}", kind.startswith("stream")
        assert {(path, not streams), (path, streams, kind.endswith("stream"))} <= seen


@either_side
def test_asyncio_interceptors_see_messages(name):
    (service, number), seen = side(name), set()

    async def intercept(self, proceed, details, request):
        seen.add(isinstance(request, number))
        return await proceed(details, request)

    def interceptor(kind):
        base = getattr(grpc.aio, f"{kind.title().replace('_', '')}ClientInterceptor")
        return type("Client", (base,), {f"intercept_{kind}": intercept})()

    async def job():
        async with (
            aio_server(service.add_to_server, Async(number)) as target,
            aio_channel(target, [*map(interceptor, KINDS.values())]) as channel,
        ):
            await call_aio(service.Stub(channel), number)

    asyncio.run(job())
    assert seen == {True, False}


@either_side
@pytest.mark.parametrize("is_aio", [False, True])
def test_a_method_that_is_not_overridden_is_unimplemented(name, is_aio):
    service, number = side(name)

    def codes(target):
        with grpc.insecure_channel(target, OPTIONS) as channel:
            for method, kind in KINDS.items():
                request = numbers(number, 1) if kind.startswith("stream") else number()
                with pytest.raises(grpc.RpcError) as caught:
                    next(getattr(service.Stub(channel), method)(request, timeout=60))
                yield caught.value.code()

    async def job():
        async with aio_server(service.add_to_server, service.Servicer()) as target:
            return await asyncio.to_thread(list, codes(target))

    if is_aio:
        found = asyncio.run(job())
    else:
        with blocking_server(service.add_to_server, service.Servicer()) as target:
            found = list(codes(target))
    assert found == [grpc.StatusCode.UNIMPLEMENTED] * 4


@either_side
def test_a_servicer_s_status_arrives(name):
    service, number = side(name)

    class Refusing(service.Servicer):
        def Double(self, request, context):
            context.set_code(grpc.StatusCode.NOT_FOUND)
            context.set_details("no such number")

        def Range(self, request, context):
            yield number()
            context.abort(grpc.StatusCode.NOT_FOUND, "no such number")

    with blocking_channel(service.add_to_server, Refusing()) as channel:
        stub = service.Stub(channel)
        with pytest.raises(grpc.RpcError) as caught:
            list(stub.Range(number(), timeout=60))
        for error in caught.value, stub.Double.future(number(), timeout=60).exception():
            assert (error.code(), error.details()) == (grpc.StatusCode.NOT_FOUND, "no such number")


@either_side
@pytest.mark.parametrize("cancels", [False, True])
def test_a_stream_that_is_cancelled_or_dropped_ends_on_the_server(name, cancels):
    (service, number), ended = side(name), threading.Event()

    class Waiting(service.Servicer):
        def Range(self, request, context):
            context.add_callback(ended.set)
            yield number()
            ended.wait(60)

    with blocking_channel(service.add_to_server, Waiting()) as channel:
        replies = service.Stub(channel).Range(number())
        next(replies)
        if cancels:
            assert replies.cancel() and replies.cancelled()
            with pytest.raises(grpc.RpcError, match="CANCELLED"):
                next(replies)
        else:
            del replies
        assert ended.wait(30)


@either_side
def test_an_asyncio_call_can_be_cancelled(name):
    service, number = side(name)

    async def job():
        async with (
            aio_server(service.add_to_server, Async(number)) as target,
            aio_channel(target) as channel,
        ):
            call = service.Stub(channel).Sum()
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(call, 0.05)
            assert call.cancelled() and await call.code() == grpc.StatusCode.CANCELLED

    asyncio.run(job())


@either_side
def test_a_closed_channel_raises(name):
    service, number = side(name)
    with blocking_channel(service.add_to_server, Plain(number)) as channel:
        stub = service.Stub(channel)
    for method in stub.Double, stub.Double.future, stub.Range:
        with pytest.raises(ValueError, match="closed"):
            method(number())

    async def job():
        async with aio_server(service.add_to_server, Async(number)) as target:
            async with aio_channel(target) as channel:
                stub = service.Stub(channel)
            with pytest.raises(grpc.aio.UsageError, match="closed"):
                stub.Double(number())

    asyncio.run(job())
