"""Finding a schema's services, and what they are made of."""

import contextlib
import gc
import pickle
import re
import weakref

import numpy as np
import pytest

import tfnative as tfn
from support import ROOT, needs_module, run_python
from support.counting import COUNTING, Async, Plain, ours
from support.oracle import pool
from support.schemas import compiled, load_text
from tfnative import serving

with contextlib.suppress(ImportError):
    import grpc

    from support.services import blocking_channel

needs_grpc = needs_module("grpc")
PROTO3 = 'syntax = "proto3";'


def test_an_unknown_name_is_answered_with_a_near_one():
    schema = load_text(COUNTING)
    for name in "Counter", "counting.Countr", "/counting.Counter", "other.Counter":
        with pytest.raises(KeyError, match=r"did you mean counting\.Counter\?"):
            schema.service(name)
    with pytest.raises(KeyError, match=r"did you mean tensorflow\.serving\.ModelService\?"):
        schema.service("ModelService")
    with pytest.raises(KeyError, match=r"no service named x; it has counting\.Counter"):
        schema.service("x")
    with pytest.raises(KeyError, match="it has none"):
        load_text(PROTO3).service("x")
    with pytest.raises(TypeError, match="is a str, not bytes"):
        schema.service(b"counting.Counter")
    with pytest.raises(KeyError, match="no message type"):
        schema.message_class("counting.Counter")


def test_a_method_s_unknown_type_is_a_fault_of_the_file():
    with pytest.raises(tfn.DecodeError, match=r'own\.proto:2:21: "Gone" is not defined'):
        load_text(PROTO3 + "message M {}\nservice S { rpc Get(Gone) returns (M); }")


def test_protoc_s_descriptor_set_and_a_pickle_give_the_same_service():
    service = ours()[0]
    assert tfn.schemas.load(compiled(COUNTING)).service("counting.Counter") is service
    assert pickle.loads(pickle.dumps(service)) is service
    assert repr(service) == "<Service counting.Counter with ['Double', 'Sum', 'Range', 'Totals']>"
    assert service.Servicer.Sum.__doc__ == "Takes a stream of Number, and gives one Number."


@needs_grpc
@pytest.mark.parametrize("part", ["Stub", "Servicer"])
def test_a_service_s_classes_hold_their_schema_and_nothing_holds_them(part):
    from tfnative.schemas._services import find_service

    class Holder:
        message_class = load_text(COUNTING).message_class

    service = find_service(holder := Holder(), compiled(COUNTING), "counting.Counter", {})
    with blocking_channel(service.add_to_server, Plain(number := ours()[1])) as channel:
        assert service.Stub(channel).Double(number(value=1), timeout=60).value() == 2
    kept, held = getattr(service, part), weakref.ref(holder)
    del service, holder
    gc.collect()
    assert held() is not None
    del kept
    gc.collect()
    assert held() is None


@needs_grpc
def test_google_s_tensorflow_s_nested_and_imported_types(tmp_path):
    (tmp_path / "store.proto").write_text(
        PROTO3
        + """import "google/protobuf/empty.proto"; import "tensorflow/core/framework/tensor.proto";
        message Shelf { message Size { int64 count = 1; } }
        service Store {
          rpc Get(google.protobuf.Empty) returns (tensorflow.TensorProto) {
            option idempotency_level = NO_SIDE_EFFECTS;
          }
          rpc Put(tensorflow.TensorProto) returns (google.protobuf.Empty);
          rpc Count(google.protobuf.Empty) returns (Shelf.Size);
        }"""
    )
    (tmp_path / "main.proto").write_text(PROTO3 + 'package main; import "store.proto";')
    schema = tfn.schemas.load(tmp_path / "main.proto")
    service, empty = schema.service("Store"), schema.message_class("google.protobuf.Empty")
    stored = []

    class Store(service.Servicer):
        def Get(self, request, context):
            return stored.pop()

        def Put(self, request, context):
            stored.append(request)
            return empty()

        def Count(self, request, context):
            return schema.message_class("Shelf.Size")(count=len(stored))

    with blocking_channel(service.add_to_server, Store()) as channel:
        stub, tensor = service.Stub(channel), tfn.TensorProto()
        tfn.set_numpy(tensor, np.arange(1000.0))
        assert type(stub.Put(tensor, timeout=60)) is empty
        assert stub.Count(empty(), timeout=60).count() == 1
        array = tfn.as_numpy(stub.Get(empty(), timeout=60), aligned=True, copy=False)
    assert np.array_equal(array, np.arange(1000.0))


@needs_grpc
def test_names_that_python_keeps_for_itself():
    attributes = {"import": "import__", "import_": "import_", "None": "None_", "mro": "mro"}
    attributes |= {"__init__": "rpc__init__", "__class__": "rpc__class__", "_methods": "_methods"}
    lines = "".join(f"rpc {name}(M) returns (M);" for name in attributes)
    schema = load_text(PROTO3 + f"message M {{ string s = 1; }} service S {{ {lines} }}")
    service, cls = schema.service("S"), schema.message_class("M")
    assert set(attributes.values()) <= set(vars(service.Servicer))
    members = {attribute: lambda *_, n=name: cls(s=n) for name, attribute in attributes.items()}
    servicer = type("Naming", (service.Servicer,), members)()
    with blocking_channel(service.add_to_server, servicer) as channel:
        stub = service.Stub(channel)
        for name, attribute in attributes.items():
            assert getattr(stub, attribute)(cls(), timeout=60).s() == name
            assert channel.unary_unary(f"/S/{name}")(b"", timeout=60).endswith(name.encode())
        assert getattr(stub, "import") is stub.import__


@needs_grpc
def test_a_missing_required_field_is_named():
    schema = load_text(
        """syntax = "proto2"; message M { required int32 a = 1; }
        service S { rpc Get(M) returns (M); }"""
    )
    service = schema.service("S")
    with (
        blocking_channel(service.add_to_server, service.Servicer()) as channel,
        pytest.raises(tfn.EncodeError, match=r"required.*\ba\b"),
    ):
        service.Stub(channel).Get(schema.message_class("M")(), timeout=60)


@needs_grpc
@pytest.mark.parametrize("name", ["PredictionService", "ModelService", "SessionService"])
def test_every_schema_has_the_built_in_services(name):
    name, registered = f"tensorflow.serving.{name}", {}

    class Server:
        def add_generic_rpc_handlers(self, handlers):
            pass

        def add_registered_method_handlers(self, service, handlers):
            registered.update(handlers)

    service, methods = load_text(PROTO3).service(name), pool().FindServiceByName(name).methods
    service.add_to_server(service.Servicer(), Server())
    assert list(registered) == [method.name for method in methods]
    for method in methods:
        handler = registered[method.name]
        assert handler.request_deserializer(b"").GetTypeName() == method.input_type.full_name
        assert handler.response_serializer(tfn.message_class(method.output_type.full_name)()) == b""


@needs_grpc
def test_misuse_is_named():
    (service, number, _), server = ours(), grpc.server(None)
    with pytest.raises(TypeError, match=r"CounterStub\(\) takes a channel"):
        service.Stub("127.0.0.1:8001")
    for arguments, text in [
        ((service.Servicer, server), "not the class CounterServicer"),
        ((server, Plain(number)), "a servicer and then a server"),
        ((serving.ModelServiceServicer(), server), r"has no method of counting\.Counter"),
        ((Async(number), server), r"Double is an `async def`, which needs a grpc\.aio\.server"),
    ]:
        with pytest.raises(TypeError, match=text):
            service.add_to_server(*arguments)


def test_grpcio_is_optional():
    code = f"""
        import sys
        sys.modules["grpc"] = None
        import tfnative as tfn
        service = tfn.schemas.load({compiled(COUNTING)!r}).service("counting.Counter")
        class Mine(service.Servicer): ...
        try:
            service.add_to_server(Mine(), None)
        except ImportError as error:
            print(error)
    """
    assert "optional grpcio" in run_python(code)


@needs_grpc
def test_the_manual_s_example(tmp_path):
    page = (ROOT / "docs" / "services.md").read_text()
    code = re.findall(r"```py\n(.*?)```", page, re.DOTALL)[0]
    before = f"import os; os.chdir({str(tmp_path)!r}); os.environ['no_grpc_proxy'] = '127.0.0.1'\n"
    assert run_python(f"{before}{code}print('done')") == "done\n"
