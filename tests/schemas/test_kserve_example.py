"""The KServe example's client and server, each against Google's classes and generated code."""

import contextlib
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from support import ROOT, needs_module, run_python
from tfnative.testing import assert_no_copy

pytestmark = needs_module("grpc")
with contextlib.suppress(ImportError):
    import grpc

    from support.services import blocking_channel, generated

SCRIPT = ROOT / "examples" / "kserve" / "serve_and_infer.py"
BIG = np.arange(3 << 19, dtype=np.float32).reshape(3, -1)  # past gRPC's default limit


@pytest.fixture(scope="module")
def example():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.fixture(scope="module")
def google():
    text = SCRIPT.with_name("inference.proto").read_text()
    return generated(text, "inference.GRPCInferenceService")


@contextlib.contextmanager
def google_s_stub(example, google):
    with blocking_channel(example.service.add_to_server, example.Doubler()) as channel:
        yield google.Stub(channel)


def test_it_runs():
    output = run_python(f"import runpy; runpy.run_path({str(SCRIPT)!r}, run_name='__main__')")
    assert output == "ready: True; got float32 (1024, 2048), right: True\n"


def test_its_server_answers_google_s_client(example, google):
    with google_s_stub(example, google) as stub:
        ask_about_the_server(stub, google.pb2)
        run_the_model(stub, google.pb2)


def ask_about_the_server(stub, pb2):
    assert stub.ServerLive(pb2.ServerLiveRequest(), timeout=60).live
    assert stub.ServerReady(pb2.ServerReadyRequest(), timeout=60).ready
    assert stub.ServerMetadata(pb2.ServerMetadataRequest(), timeout=60).name == "example"
    assert stub.ModelReady(pb2.ModelReadyRequest(name="doubler"), timeout=60).ready
    assert not stub.ModelReady(pb2.ModelReadyRequest(name="other"), timeout=60).ready
    metadata = stub.ModelMetadata(pb2.ModelMetadataRequest(name="doubler"), timeout=60)
    assert [(x.name, x.datatype, x.shape) for x in metadata.inputs] == [("x", "FP32", [-1, -1])]


def run_the_model(stub, pb2):
    for array, is_raw in (BIG, True), (BIG[:, :2], False), (BIG[:0], True):
        x = {"name": "x", "datatype": "FP32", "shape": array.shape}
        request = pb2.ModelInferRequest(model_name="doubler", id="7", inputs=[x])
        if is_raw:
            request.raw_input_contents.append(array.tobytes())
        else:
            request.inputs[0].contents.fp32_contents.extend(array.flat)
        reply = stub.ModelInfer(request, timeout=60)
        expected = pb2.ModelInferResponse(
            model_name="doubler",
            id="7",
            outputs=[x | {"name": "y"}],
            raw_output_contents=[(array * 2).tobytes()],
        )
        assert reply.SerializeToString() == expected.SerializeToString()


@pytest.mark.parametrize(
    ("model", "tensor", "raw", "code"),
    [
        ("other", {}, [bytes(8)], "NOT_FOUND"),
        ("doubler", {}, [bytes(4)], "INVALID_ARGUMENT"),
        ("doubler", {}, [bytes(8)] * 2, "INVALID_ARGUMENT"),
        ("doubler", {}, [], "INVALID_ARGUMENT"),
        ("doubler", {"shape": [-1]}, [bytes(8)], "INVALID_ARGUMENT"),
        ("doubler", {"datatype": "BYTES"}, [bytes(8)], "INVALID_ARGUMENT"),
        ("doubler", {"datatype": "INT32"}, [bytes(8)], "INVALID_ARGUMENT"),
    ],
)
def test_its_server_refuses_a_bad_request(example, google, model, tensor, raw, code):
    x = {"name": "x", "datatype": "FP32", "shape": [1, 2]} | tensor
    request = google.pb2.ModelInferRequest(model_name=model, inputs=[x], raw_input_contents=raw)
    with google_s_stub(example, google) as stub, pytest.raises(grpc.RpcError, match=code):
        stub.ModelInfer(request, timeout=60)


def test_its_client_calls_google_s_server(example, google):
    arrays = {"big": BIG, "strided": BIG[:, :9:2].T, "scalar": np.array(3), "flags": np.eye(2) > 0}
    datatypes = ["FP32", "FP32", "INT64", "BOOL"]
    expected = google.pb2.ModelInferRequest(model_name="echo")
    for (name, array), datatype in zip(arrays.items(), datatypes, strict=True):
        expected.inputs.add(name=name, datatype=datatype, shape=array.shape)
        expected.raw_input_contents.append(array.tobytes())

    class Echo(google.Servicer):
        def ModelInfer(self, request, context):
            assert request.SerializeToString() == expected.SerializeToString()
            reply = google.pb2.ModelInferResponse(raw_output_contents=request.raw_input_contents)
            for tensor in request.inputs:
                reply.outputs.add(name=tensor.name, datatype=tensor.datatype, shape=tensor.shape)
            return reply

    with blocking_channel(google.add_to_server, Echo()) as channel:
        outputs = example.infer(example.service.Stub(channel), "echo", arrays)
    assert list(outputs) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(outputs[name], array, strict=True)


def test_a_reply_becomes_an_array_with_no_copy(example, google):
    y = {"name": "y", "datatype": "FP32", "shape": BIG.shape}
    sent = google.pb2.ModelInferResponse(outputs=[y], raw_output_contents=[BIG.tobytes()])
    data = sent.SerializeToString()
    with assert_no_copy():
        reply = example.message("ModelInferResponse").FromString(data)
        array = example.arrays_in(reply, reply.outputs(), "raw_output_contents")["y"]
    assert np.shares_memory(array, np.frombuffer(data, np.uint8)) and (array == BIG).all()
