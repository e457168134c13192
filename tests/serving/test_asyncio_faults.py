"""On an asyncio channel too, a wrong request is never sent, and a bad reply raises."""

import asyncio

import pytest

import tfnative as tfn
from support import needs_module
from tfnative import serving

pytestmark = needs_module("grpc")


async def with_a_server(reply, use, interceptors=None):
    import grpc

    received = []

    async def predict(request, context):
        received.append(request)
        return reply

    server, handler = grpc.aio.server(), grpc.unary_unary_rpc_method_handler(predict)
    service = grpc.method_handlers_generic_handler(
        "tensorflow.serving.PredictionService", {"Predict": handler}
    )
    server.add_generic_rpc_handlers([service])
    target = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    options = [("grpc.enable_http_proxy", 0)]
    try:
        async with grpc.aio.insecure_channel(target, options, None, interceptors) as channel:
            await use(serving.PredictionServiceStub(channel).Predict)
    finally:
        await server.stop(None)
    return received


def test_a_wrong_or_closed_request_is_not_sent():
    async def use(predict):
        with pytest.raises(TypeError, match="expected a PredictRequest, not GraphDef"):
            predict(tfn.GraphDef(), timeout=60)
        with serving.predict_request("m", {}) as request:
            call = predict(request, timeout=60)
        with pytest.raises(tfn.StalePointerError):
            await call

    assert asyncio.run(with_a_server(b"", use)) == []


@pytest.mark.parametrize("intercepted", [False, True])
def test_a_reply_that_does_not_parse_raises(intercepted):
    import grpc

    class Renaming(grpc.aio.UnaryUnaryClientInterceptor):
        async def intercept_unary_unary(self, proceed, details, request):
            request.mutable_model_spec().set_name("new")
            return await proceed(details, request)

    async def use(predict):
        call = predict(serving.predict_request("old", {}), timeout=60)
        assert isinstance(call, grpc.aio.UnaryUnaryCall)
        with pytest.raises(grpc.aio.AioRpcError, match="cannot parse PredictResponse") as caught:
            await call
        assert caught.value.code() == grpc.StatusCode.INTERNAL

    (sent,) = asyncio.run(with_a_server(b"\x0a\x05", use, [Renaming()] if intercepted else None))
    assert sent.endswith(b"new" if intercepted else b"old")
