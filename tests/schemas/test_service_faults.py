"""A message of the wrong type is never sent, and one that does not parse always raises."""

import asyncio
import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tfnative as tfn
from support import needs_module
from support.counting import KINDS, Async, Plain, ours, value_of

pytestmark = [needs_module("grpc"), pytest.mark.usefixtures("without_logs")]
with contextlib.suppress(ImportError):
    import grpc

    from support.services import (
        OPTIONS,
        Raw,
        aio_channel,
        aio_server,
        blocking_channel,
        blocking_server,
    )

GOOD, DAMAGED = b"\x08\x07", b"\x0a\x05"
WRONG = "expected a Number, not Word, as the request of"
UNPARSED = "cannot parse Number"


def raw_server(replies, received):
    """It keeps its requests' bytes. A unary method gives the last of the replies."""

    def behavior(kind):
        def answer(request, context):
            for data in request if kind.startswith("stream") else [request]:
                received.append(data)
            return replies[-1]

        def stream(request, context):
            answer(request, context)
            yield from replies

        return kind, stream if kind.endswith("stream") else answer

    return Raw.add, Raw("counting.Counter", **{name: behavior(k) for name, k in KINDS.items()})


def passing_on(library):
    """An interceptor for each kind of call. One of asyncio's reads each reply."""

    def intercept(self, proceed, details, request):
        return proceed(details, request)

    async def one(self, proceed, details, request):
        await (call := await proceed(details, request))
        return call

    async def many(self, proceed, details, request):
        return (reply async for reply in await proceed(details, request))

    async def untouched(self, proceed, details, request):
        return await proceed(details, request)

    for kind, method in zip(KINDS.values(), [one, untouched, many, many], strict=True):
        base = getattr(library, f"{kind.title().replace('_', '')}ClientInterceptor")
        members = {f"intercept_{kind}": intercept if library is grpc else method}
        yield type("Interceptor", (base,), members)()


@contextlib.contextmanager
def blocking_stub(replies, received, intercepted=False):
    with blocking_channel(*raw_server(replies, received)) as channel:
        interceptors = passing_on(grpc) if intercepted else ()
        yield ours()[0].Stub(grpc.intercept_channel(channel, *interceptors))


def with_aio_stub(use, replies, received, intercepted=False):
    async def job(target):
        interceptors = list(passing_on(grpc.aio)) if intercepted else None
        async with aio_channel(target, interceptors) as channel:
            await use(ours()[0].Stub(channel))

    with blocking_server(*raw_server(replies, received)) as target:
        asyncio.run(job(target))


async def drained(replies):
    return [value_of(reply) async for reply in replies]


def closed(cls):
    with cls() as message:
        return message


intercepted_or_not = pytest.mark.parametrize("intercepted", [False, True])


@intercepted_or_not
def test_a_blocking_stub_sends_no_wrong_request(intercepted):
    (_, number, word), received = ours(), []
    with blocking_stub([GOOD], received, intercepted) as stub:
        for bad, error, text in [
            (word(text="a"), TypeError, WRONG),
            (closed(number), tfn.StalePointerError, None),
        ]:
            for call in stub.Double, stub.Double.with_call:
                with pytest.raises(error, match=text):
                    call(bad, timeout=60)
            with pytest.raises(error, match=text):
                stub.Double.future(bad, timeout=60).result()
            with pytest.raises(error, match=text):
                next(stub.Range(bad, timeout=60))
            for call in stub.Sum, stub.Sum.with_call:
                with pytest.raises(error, match=text):
                    call([number(value=7), bad], timeout=60)
            future = stub.Sum.future([number(value=7), bad], timeout=60)
            with pytest.raises(error, match=text) as caught:
                future.result()
            assert future.exception() is caught.value and future.traceback() is not None
            assert (future.code(), future.cancelled()) == (grpc.StatusCode.INTERNAL, False)
            with pytest.raises(error, match=text):
                list(stub.Totals([number(value=7), bad], timeout=60))
        assert value_of(stub.Double(number(value=7), timeout=60)) == 7
    assert set(received) == {GOOD}


@intercepted_or_not
def test_an_asyncio_stub_sends_no_wrong_request(intercepted):
    (_, number, word), received = ours(), []

    async def use(stub):
        for bad, error, text in [
            (word(text="a"), TypeError, WRONG),
            (closed(number), tfn.StalePointerError, None),
        ]:
            with pytest.raises(error, match=text):
                await stub.Double(bad, timeout=60)
            with pytest.raises(error, match=text):
                await drained(stub.Range(bad, timeout=60))
            with pytest.raises(error, match=text):
                await stub.Sum([number(value=7), bad], timeout=60)
            with pytest.raises(error, match=text):
                await drained(stub.Totals([number(value=7), bad], timeout=60))
            with pytest.raises(error, match=text):
                await stub.Totals([bad], timeout=60).read()
        assert await stub.Double(closed(number), timeout=60).code() == grpc.StatusCode.INTERNAL
        call = stub.Sum(timeout=60)
        with pytest.raises(tfn.StalePointerError):
            await call.write(closed(number))
            await call
        call = stub.Sum(timeout=60)
        with pytest.raises(TypeError, match=WRONG):
            await call.write(word(text="a"))
        await call.write(number(value=7))
        await call.done_writing()
        assert value_of(await call) == 7

    with_aio_stub(use, [GOOD], received, intercepted)
    assert set(received) == {GOOD}


def test_near_misses_are_named():
    from google.protobuf.empty_pb2 import Empty

    _, number, _ = ours()
    with blocking_stub([GOOD], received := []) as stub:
        for method, request, text in [
            (stub.Double, number, "not the class itself"),
            (stub.Double, {"value": 1}, "not dict"),
            (stub.Double, GOOD, "not bytes"),
            (stub.Double, None, "not NoneType"),
            (stub.Double, Empty(), "from_pb2"),
            (stub.Double, iter([number()]), "not list_iterator"),
            (stub.Sum, number(), "expected an iterator of Number, not Number"),
            (stub.Totals, None, "expected an iterator of Number, not NoneType"),
        ]:
            with pytest.raises(TypeError, match=text):
                method(request, timeout=60)
        assert received == []
        stub.Double(tfn.java.class_of(number).newBuilder().setValue(7).build(), timeout=60)
    assert received == [GOOD]


@intercepted_or_not
def test_a_blocking_stub_raises_for_a_reply_that_does_not_parse(intercepted):
    _, number, _ = ours()
    with blocking_stub([GOOD, DAMAGED], [], intercepted) as stub:
        for method, request in (stub.Double, number()), (stub.Sum, [number()]):
            for call in method, method.with_call, lambda *a, m=method: m.future(*a).result():
                with pytest.raises(grpc.RpcError, match=UNPARSED) as caught:
                    call(request, 60)
                assert caught.value.code() == grpc.StatusCode.INTERNAL
                assert isinstance(caught.value.__cause__, tfn.DecodeError)
        for method, request in [(stub.Range, number()), (stub.Totals, [number()])] * 20:
            replies = method(request, timeout=60)
            assert value_of(next(replies)) == 7
            for _ in range(2):
                with pytest.raises(grpc.RpcError, match=UNPARSED):
                    next(replies)
            assert replies.code() == grpc.StatusCode.INTERNAL and UNPARSED in replies.details()
            assert not replies.cancelled() and UNPARSED in str(replies.exception())


@intercepted_or_not
def test_an_asyncio_stub_raises_for_a_reply_that_does_not_parse(intercepted):
    _, number, _ = ours()

    async def use(stub):
        for call in stub.Double(number(), timeout=60), stub.Sum([number()], timeout=60):
            with pytest.raises(grpc.aio.AioRpcError, match=UNPARSED) as caught:
                await call
            assert caught.value.code() == await call.code() == grpc.StatusCode.INTERNAL
            assert UNPARSED in await call.details() and not call.cancelled()
        for method, request in (stub.Range, number()), (stub.Totals, [number()]):
            read, iterated = method(request, timeout=60), method(request, timeout=60)
            assert value_of(await read.read()) == 7
            for _ in range(2):
                with pytest.raises(grpc.aio.AioRpcError, match=UNPARSED):
                    await read.read()
                with pytest.raises(grpc.aio.AioRpcError, match=UNPARSED):
                    await drained(iterated)

    with_aio_stub(use, [GOOD, DAMAGED], [], intercepted)


def test_a_wrapped_asyncio_channel_is_not_taken_for_a_blocking_one():
    service, number, _ = ours()

    async def job(target):
        async with aio_channel(target) as channel:
            wrapper = type("Wrapper", (), {"__getattr__": lambda _, name: getattr(channel, name)})
            with pytest.raises(grpc.aio.AioRpcError, match=UNPARSED):
                await service.Stub(wrapper()).Double(number(), timeout=60)

    with blocking_server(*raw_server([DAMAGED], [])) as target:
        asyncio.run(job(target))


def test_a_reply_that_does_not_parse_stops_the_server_s_stream():
    (service, number, _), ended = ours(), threading.Event()

    def endless(request, context):
        context.add_callback(ended.set)
        return itertools.repeat(DAMAGED)

    raw = Raw("counting.Counter", Range=("unary_stream", endless))
    with blocking_channel(Raw.add, raw) as channel:
        replies = service.Stub(channel).Range(number())
        with pytest.raises(grpc.RpcError, match=UNPARSED):
            next(replies)
        assert ended.wait(30)


def test_threads_that_share_a_stub_get_only_their_own_failures():
    service, number, _ = ours()

    def outcome(value):
        try:
            return value_of(stub.Double(number(value=value), timeout=60))
        except grpc.RpcError as error:
            return UNPARSED in error.details() and "failed"

    def odd_ones_fail(data, context):
        return DAMAGED if data[-1] % 2 else data

    raw = Raw("counting.Counter", Double=("unary_unary", odd_ones_fail))
    with blocking_channel(Raw.add, raw) as channel, ThreadPoolExecutor(4) as threads:
        stub = service.Stub(channel)
        outcomes = list(threads.map(outcome, range(1, 101)))
    assert outcomes == ["failed" if value % 2 else value for value in range(1, 101)]


def test_an_interceptor_may_try_again():
    (service, number, _), replies = ours(), [GOOD, DAMAGED]

    class Retry(grpc.UnaryUnaryClientInterceptor):
        def intercept_unary_unary(self, proceed, details, request):
            assert proceed(details, request).code() == grpc.StatusCode.INTERNAL
            return proceed(details, request)

    raw = Raw("counting.Counter", Double=("unary_unary", lambda *_: replies.pop()))
    with blocking_channel(Raw.add, raw) as channel:
        stub = service.Stub(grpc.intercept_channel(channel, Retry()))
        assert value_of(stub.Double(number(), timeout=60)) == 7


def with_raw_client(use, servicer, is_aio):
    """`use` gets a function that calls a method with bytes, and yields its replies."""

    def on(channel):
        def call(name, *requests):
            method = getattr(channel, kind := KINDS[name])(f"/counting.Counter/{name}")
            result = method(iter(requests) if kind.startswith("stream") else requests[-1], 60)
            yield from result if kind.endswith("stream") else [result]

        use(call)

    async def job():
        async with aio_server(ours()[0].add_to_server, servicer) as target:
            with grpc.insecure_channel(target, OPTIONS) as channel:
                await asyncio.to_thread(on, channel)

    if is_aio:
        return asyncio.run(job())
    with blocking_channel(ours()[0].add_to_server, servicer) as channel:
        return on(channel)


each_server = pytest.mark.parametrize(
    ("servicer", "is_aio"), [(Plain, False), (Plain, True), (Async, True)]
)


@each_server
@pytest.mark.parametrize("wrong", ["Word", "NoneType"])
def test_a_servicer_s_wrong_reply_is_not_sent(servicer, is_aio, wrong):
    _, number, word = ours()

    def reply(value):
        return number(value=value) if value < 2 else word(text="a") if wrong == "Word" else None

    def use(call):
        for name, sent in ("Double", []), ("Sum", []), ("Range", [0, 1]), ("Totals", [1]):
            received, text = [], f"expected a Number, not {wrong}, as the reply of {name}"
            with pytest.raises(grpc.RpcError, match=text):
                for data in call(name, b"\x08\x01", GOOD):
                    received.append(value_of(tfn.parse(data, number)))
            assert received == sent

    with_raw_client(use, servicer(reply), is_aio)


@pytest.mark.parametrize("is_aio", [False, True])
def test_one_reply_for_a_stream_is_named(is_aio):
    service, number, _ = ours()

    class Returning(service.Servicer):
        def Range(self, request, context):
            return number()

    def use(call):
        with pytest.raises(grpc.RpcError, match="expected an iterator of Number, not Number"):
            next(call("Range", GOOD))

    with_raw_client(use, Returning(), is_aio)


@pytest.mark.parametrize("is_aio", [False, True])
def test_a_def_may_read_all_of_its_requests_and_return_a_list(is_aio):
    service = ours()[0]

    class Reversing(service.Servicer):
        def Totals(self, requests, context):
            return list(requests)[::-1]

    def use(call):
        assert list(call("Totals", b"\x08\x01", GOOD)) == [GOOD, b"\x08\x01"]

    with_raw_client(use, Reversing(), is_aio)


@each_server
def test_a_request_that_does_not_parse_is_not_the_end_of_its_stream(servicer, is_aio):
    (_, number, _), made = ours(), []

    def reply(value):
        made.append(value)
        return number(value=value)

    def use(call):
        for name in KINDS:
            with pytest.raises(grpc.RpcError, match=f"{UNPARSED}|deserializing request"):
                list(call(name, GOOD, DAMAGED))

    with_raw_client(use, servicer(reply), is_aio)
    assert made == [7]  # the first of Totals; Sum never took its stream for whole
