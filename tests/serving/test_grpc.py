"""The stubs and servicers on loopback, against each other and the official package's."""

import asyncio
import contextlib

import numpy as np
import pytest

import tfnative as tfn
from support import ROOT, needs_module, needs_tensorflow, run_python
from support.oracle import pool
from support.payloads import shared_offsets
from tfnative import serving

pytestmark = needs_module("grpc")
with contextlib.suppress(ImportError):
    import grpc

    from support.services import OPTIONS, blocking_channel

BIG = np.arange(3 << 19, dtype=np.float32)  # past gRPC's default limit


class Echo(serving.PredictionServiceServicer):
    def Predict(self, request, context):
        return serving.PredictResponse(outputs=request.inputs())

    def Regress(self, request, context):
        return serving.PredictResponse()


def channel_to(servicer):
    return blocking_channel(serving.add_PredictionServiceServicer_to_server, servicer)


def forget_tracebacks(caplog):
    for record in caplog.records:
        record.exc_info = None  # whose frames hold messages


def test_big_tensors_arrive_aligned_in_the_received_bytes():
    request = serving.predict_request("m", {"x": BIG, "odd": BIG[:333].astype("f8")}, alias=True)
    with channel_to(Echo()) as channel:
        predict = serving.PredictionServiceStub(channel).Predict
        calls = [predict.future(request, timeout=60) for _ in range(4)]
        replies = [call.result() for call in calls]
        raw = channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
        data = raw(tfn.serialize(request), timeout=60)
    assert [offset % 64 for offset in shared_offsets(data, "serving.PredictResponse")] == [0, 0]
    with tfn.testing.assert_no_copy():
        for reply in replies:
            arrays = [tfn.as_numpy(t, aligned=True, copy=False) for t in reply.outputs().values()]
            assert np.array_equal(arrays[0], BIG[:333]) and np.array_equal(arrays[1], BIG)


def test_failures_have_their_status(caplog):
    with channel_to(Echo()) as channel:
        stub = serving.PredictionServiceStub(channel)
        raw = channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
        for call, request, code in [
            (stub.Classify, serving.ClassificationRequest(), "UNIMPLEMENTED"),
            (stub.Regress, serving.RegressionRequest(), "INTERNAL"),
            (raw, b"\x0a\x05a", "INTERNAL"),
        ]:
            with pytest.raises(grpc.RpcError, match=code):
                call(request, timeout=60)
        with pytest.raises(TypeError, match="expected a PredictRequest, not ClassificationRequest"):
            stub.Predict(serving.ClassificationRequest(), timeout=60)
    assert "expected a RegressionResponse, not PredictResponse" in caplog.text
    forget_tracebacks(caplog)


def test_asyncio_on_both_sides(caplog):
    class AsyncEcho(serving.PredictionServiceServicer):
        async def Predict(self, request, context):
            return serving.PredictResponse(outputs=request.inputs())

    async def job():
        server = grpc.aio.server(options=serving.CHANNEL_OPTIONS)
        serving.add_PredictionServiceServicer_to_server(AsyncEcho(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            async with grpc.aio.insecure_channel(f"127.0.0.1:{port}", OPTIONS) as channel:
                stub = serving.PredictionServiceStub(channel)
                with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
                    await stub.Classify(serving.ClassificationRequest(), timeout=60)
                reply = await stub.Predict(serving.predict_request("m", {"x": BIG}), timeout=60)
                return np.array_equal(serving.predict_outputs(reply)["x"], BIG)
        finally:
            await server.stop(None)

    assert asyncio.run(job())
    forget_tracebacks(caplog)


@pytest.mark.parametrize("service", ["PredictionService", "ModelService"])
def test_the_methods_are_the_schema_s(service):
    with channel_to(Echo()) as channel:
        stub = getattr(serving, f"{service}Stub")(channel)
    methods = pool().FindServiceByName(f"tensorflow.serving.{service}").methods
    served = [name for name in dir(getattr(serving, f"{service}Servicer")) if name[0] != "_"]
    assert sorted(vars(stub)) == served == sorted(method.name for method in methods)
    assert sorted(type(stub).__annotations__) == served


def test_misuse_is_named():
    with pytest.raises(TypeError, match="takes a channel"):
        serving.PredictionServiceStub("127.0.0.1:8500")
    with pytest.raises(TypeError, match="not the class Echo"):
        serving.add_PredictionServiceServicer_to_server(Echo, None)


def test_grpcio_is_optional():
    code = """
        import sys
        sys.modules["grpc"] = None
        from tfnative import serving
        serving.predict_request("m", {"x": [1]})
        try:
            serving.add_ModelServiceServicer_to_server(serving.ModelServiceServicer(), None)
        except ImportError as error:
            print(error)
    """
    assert "optional grpcio" in run_python(code)


def test_the_example():
    output = run_python((ROOT / "examples" / "serve_and_predict.py").read_text())
    assert output == "sent DT_FLOAT; got float32 (1024, 2048), aligned: True, right: True\n"


@needs_tensorflow
@needs_module("tensorflow_serving")
def test_against_the_official_package():
    assert run_python((ROOT / "tests" / "serving" / "official.py").read_text()) == "28 calls\n"
