import mmap

import numpy as np
import pytest
from google.protobuf.message import DecodeError as UpbDecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import DATA
from support.oracle import pb2
from support.random_messages import assert_same_fields

pytestmark = pytest.mark.pointer_api

SAMPLES = {
    "run_callable_response.pb": "RunCallableResponse",
    "graph.pb": "GraphDef",
    "saved_model.pb": "SavedModel",
    "api_def.pb": "ApiDef",
    "values_def.pb": "ValuesDef",
}
NODE = pb2("NodeDef")(name="n", input=["x"]).SerializeToString()


@pytest.mark.parametrize(("file", "name"), SAMPLES.items())
def test_real_files_agree_with_upb(file, name):
    data = (DATA / file).read_bytes()
    ours, theirs = getattr(tfn, name).FromString(data), pb2(name).FromString(data)
    assert_same_fields(ours, theirs)
    assert pb2(name).FromString(ours.SerializeToString()) == theirs


def test_unknown_fields_survive():
    unknown = bytes.fromhex("f80705 f907" + "11" * 8 + "fa07026869 fb070801fc07 fd07" + "22" * 4)
    wire = b"\x0a" + bytes([len(NODE + unknown)]) + NODE + unknown + unknown
    graph = tfn.GraphDef.FromString(wire)
    moved = graph.New(tfn.Arena())
    moved.Swap(tfn.GraphDef(graph))
    assert graph.SerializeAsString() == moved.SerializeAsString() == wire
    assert graph != tfn.GraphDef.FromString(wire[: -len(unknown)])


@pytest.mark.parametrize(
    "wrap",
    [bytearray, memoryview, lambda data: np.frombuffer(data, np.uint8).repeat(2)[::2]],
)
@pytest.mark.parametrize("alias", [None, True, False])
def test_any_buffer_parses(wrap, alias):
    assert tfn.parse(wrap(NODE), tfn.NodeDef, alias=alias).name() == "n"


def test_buffer_methods():
    node = tfn.NodeDef()
    assert node.ParseFromArray(NODE + b"\xff", len(NODE)) is True
    output, array = bytearray(b"old"), np.zeros(len(NODE), np.uint8)
    assert node.SerializeToString(output) is node.AppendToString(output) is True
    assert node.SerializeToArray(array) is True
    assert (output, array.tobytes()) == (NODE + NODE, NODE)
    with pytest.raises(tfn.EncodeError, match="needs 6 bytes"):
        node.SerializeToArray(array, 5)
    with pytest.raises(TypeError, match="writable"):
        node.SerializeToArray(bytes(10))
    with pytest.raises(ValueError, match="size 7"):
        node.ParseFromArray(NODE, 7)
    with pytest.raises(TypeError, match="not str"):
        node.FromString("text")
    with pytest.raises(TypeError, match="message class"):
        tfn.parse(NODE, dict)


def test_a_zero_on_the_wire_overwrites_in_a_merge():
    ours, theirs = tfn.TensorProto(version_number=3), pb2("TensorProto")(version_number=3)
    ours.MergeFromString(b"\x18\x00")
    theirs.MergeFromString(b"\x18\x00")
    assert ours.version_number() == theirs.version_number == 0


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("0a00 0a05 0a03 61", r"truncated: 3 bytes are needed and 1 remain .*node\[1\]\.name"),
        ("0a04 1a02 61ff", r"invalid UTF-8 \(at byte 5 in node\[0\]\.input\[0\]\)"),
        ("18 80", "truncated inside a number .* in version"),
        ("00", "0 is not a valid field number"),
        ("0f", "7 is not a valid wire type"),
        ("0c", "a group ends that never began"),
        ("18" + "ff" * 10 + "01", "longer than 10 bytes"),
        ("7b" * 101 + "7c" * 101, "depth limit of 100"),
    ],
)
@pytest.mark.parametrize("call", ["ParseFromString", "MergeFromString"])
def test_bad_bytes_name_the_place_and_change_nothing(wire, words, call, capfd):
    graph = tfn.GraphDef(node=[{"name": "kept"}])
    held = graph.node(0)
    with pytest.raises(tfn.DecodeError, match=words):
        getattr(graph, call)(bytes.fromhex(wire))
    assert (graph.node_size(), held.name()) == (1, "kept")
    assert capfd.readouterr().err == "" or tfn.interop.uses_host_protobuf()  # its log is its own


@pytest.mark.upb
@settings(max_examples=200)
@given(st.data())
def test_damaged_bytes_are_refused_exactly_when_upb_refuses_them(data):
    wire = bytearray((DATA / "cond_graph.pb").read_bytes())
    position = data.draw(st.integers(0, len(wire) - 1))
    wire[position:] = data.draw(st.just(b"") | st.just(b"\xff" + wire[position + 1 :]))
    try:
        theirs = pb2("GraphDef").FromString(wire)
    except UpbDecodeError:
        with pytest.raises(tfn.DecodeError, match="at byte"):
            tfn.GraphDef.FromString(wire)
    else:
        ours = tfn.serialize(tfn.GraphDef.FromString(wire))
        assert pb2("GraphDef").FromString(ours) == theirs


def test_two_gib_is_refused_both_ways():
    with mmap.mmap(-1, 2**31) as huge, pytest.raises(tfn.DecodeError, match="2 GiB"):
        tfn.parse(huge, tfn.TensorProto)
    response = tfn.RunCallableResponse(fetch=[np.zeros(2**25, np.uint8)])
    for _ in range(6):
        response.MergeFrom(response)
    assert response.ByteSizeLong() > 2**31
    for write in (tfn.serialize, tfn.serialize_chunks):
        with pytest.raises(tfn.EncodeError, match="2 GiB"):
            write(response)
