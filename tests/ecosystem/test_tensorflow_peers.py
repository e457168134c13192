"""TensorFlow's, TensorBoard's and Serving's own classes, and a live server."""

import socket
import subprocess
import sys

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, ROOT, needs_module, needs_tensorflow, run_python
from support.oracle import pb2
from tfnative.interop import from_pb2, to_pb2


def test_pb2_conversion_checks_types():
    theirs = pb2("NodeDef")(name="n")
    assert from_pb2(theirs) == tfn.NodeDef(name="n")
    assert to_pb2(tfn.NodeDef(name="n"), pb2("NodeDef")) == theirs
    with pytest.raises(TypeError, match=r"tensorflow\.NodeDef from a tensorflow\.GraphDef"):
        to_pb2(tfn.GraphDef(), pb2("NodeDef"))
    with pytest.raises(TypeError, match="Google's protobuf"):
        from_pb2(b"")


TAKE_A_MESSAGE = {
    "CopyFrom": lambda theirs: tfn.TensorProto().CopyFrom(theirs),
    "constructor": tfn.TensorProto,
    "field": lambda theirs: tfn.AttrValue(tensor=theirs),
    "element": lambda theirs: tfn.RunCallableResponse().mutable_fetch().append(theirs),
    "list": lambda theirs: tfn.RunCallableResponse(fetch=theirs),
    "map": lambda theirs: tfn.serving.PredictRequest(inputs={"x": theirs}),
    "set_allocated": lambda theirs: tfn.AttrValue().set_allocated_tensor(theirs),
    "serialize": tfn.serialize,
    "to_text": tfn.to_text,
    "as_numpy": tfn.as_numpy,
    "set_numpy": lambda theirs: tfn.set_numpy(tfn.TensorProto(), theirs),
    "parse": lambda theirs: tfn.parse(theirs, tfn.TensorProto),
    "java": lambda theirs: tfn.java.AttrValue.newBuilder().setTensor(theirs),
    "java_merge": lambda theirs: tfn.java.TensorProto.newBuilder().mergeFrom(theirs),
    "predict_request": lambda theirs: tfn.serving.predict_request("m", {"x": theirs}),
    "signature": lambda theirs: tfn.serving.predict_request("m", {}, signature=theirs),
    "predict_outputs": tfn.serving.predict_outputs,
    "assert_equal": lambda theirs: tfn.testing.assert_equal(tfn.TensorProto(), theirs),
    "reflection": lambda theirs: tfn.TensorProto.GetReflection().ListFields(theirs),
}


@pytest.mark.parametrize("call", TAKE_A_MESSAGE)
def test_a_pb2_message_is_refused_with_the_way_to_convert_it(call):
    with pytest.raises((TypeError, tfn.TensorError), match=r"_pb2 TensorProto.*from_pb2"):
        TAKE_A_MESSAGE[call](pb2("TensorProto")(dtype=1))


def test_a_pb2_class_is_refused_as_one():
    for call in tfn.parse, tfn.from_text, tfn.load:
        with pytest.raises(TypeError, match="the _pb2 class NodeDef"):
            call(b"", pb2("NodeDef"))


@needs_module("tensorboard")
def test_every_type_that_tensorboard_copies_converts():
    code = """
        import importlib, pkgutil, tensorboard.compat.proto as package, tfnative as tfn
        from tfnative.interop import from_pb2, to_pb2

        def classes(holder, descriptors):
            for name, descriptor in descriptors.items():
                if not descriptor.GetOptions().map_entry:
                    yield (cls := getattr(holder, name))
                    yield from classes(cls, descriptor.nested_types_by_name)

        for found in pkgutil.iter_modules(package.__path__):
            module = importlib.import_module(f"{package.__name__}.{found.name}")
            for cls in classes(module, module.DESCRIPTOR.message_types_by_name):
                try:
                    assert to_pb2(from_pb2(cls()), cls) == cls()
                except TypeError:
                    print(found.name)
    """
    assert set(run_python(code).split()) == {"tfprof_log_pb2"}  # which the schema does not have


def test_serving_helpers_name_what_they_refuse():
    with pytest.raises(tfn.TensorError, match="input 'when'"):
        tfn.serving.predict_request("m", {"when": np.array(["2020"], "datetime64[Y]")})
    with pytest.raises(tfn.TensorError, match="output 'y'"):
        tfn.serving.predict_outputs(tfn.serving.PredictResponse(outputs={"y": {}}))
    with pytest.raises(TypeError, match="PredictResponse"):
        tfn.serving.predict_outputs(tfn.serving.PredictRequest())


@needs_tensorflow
@needs_module("tensorboard")
@needs_module("tensorflow_serving")
def test_the_real_classes():
    code = """
        import sys, numpy as np, tensorflow as tf, tfnative as tfn
        from tensorboard.compat.proto import graph_pb2
        from tensorflow_serving.apis import predict_pb2
        from tfnative.interop import from_pb2, to_pb2

        data = open(sys.argv[1], "rb").read()
        graph = tfn.GraphDef.FromString(data)
        for cls in (tf.compat.v1.GraphDef, graph_pb2.GraphDef):
            assert to_pb2(graph, cls) == cls.FromString(data)
            assert from_pb2(cls.FromString(data)) == graph

        arrays = {"image": np.arange(600, dtype=np.float32).reshape(20, 30),
                  "text": np.array([b"a", b"b\\0"], object)}
        protos = {name: tf.make_tensor_proto(array) for name, array in arrays.items()}
        for version, spec in ((3, {"version": {"value": 3}}), ("new", {"version_label": "new"})):
            ours = tfn.serving.predict_request(
                "m", arrays, signature_name="s", version=version, outputs=["y"])
            theirs = predict_pb2.PredictRequest(
                model_spec={"name": "m", "signature_name": "s", **spec}, inputs=protos,
                output_filter=["y"])
            assert predict_pb2.PredictRequest.FromString(tfn.serialize(ours)) == theirs
            del ours.mutable_inputs()["text"], theirs.inputs["text"]  # maps have no fixed order
            assert tfn.serialize(ours) == theirs.SerializeToString()
        reply = predict_pb2.PredictResponse(outputs=protos).SerializeToString()
        outputs = tfn.serving.predict_outputs(tfn.serving.PredictResponse.FromString(reply))
        print([name for name in outputs if np.array_equal(outputs[name], arrays[name])])
    """
    assert run_python(code, DATA / "graph.pb") == "['image', 'text']\n"


@needs_tensorflow
def test_the_grpc_example_drives_a_live_server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        target = f"127.0.0.1:{probe.getsockname()[1]}"
    serve = f"""if True:
        import sys, tensorflow as tf
        server = tf.distribute.Server({{"local": ["{target}"]}})
        print("ready", flush=True)
        sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", serve], **pipes) as server:
        try:
            assert server.stdout.readline() == "ready\n"
            output = run_python((ROOT / "examples" / "run_callable.py").read_text(), target)
        finally:
            server.kill()
    assert output == "the server's x @ x equals NumPy's: True\nTensorFlow imported: False\n"
