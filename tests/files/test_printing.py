"""Text and JSON take Google's options, stay readable, and lose nothing."""

import io
import itertools
import json
import math
import struct
from collections import UserDict

import numpy as np
import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import oracle
from support.command import run
from tfnative import java
from tfnative._core import Buffer, abi, lib, own

URL = "type.googleapis.com/"
Any = tfn.google.protobuf.Any
UNKNOWN = b"\n\x01a\xf8\x01\x05"


def ours(theirs):
    data = theirs.SerializeToString(deterministic=True)
    return tfn.parse(data, tfn.message_class(theirs.DESCRIPTOR.full_name))


def sample():
    meta = oracle.pb2("MetaGraphDef")()
    lists = {"i": [1, -2], "b": [True], "type": [1, 99], "s": ["é".encode()], "f": [0.5, 2.5]}
    meta.graph_def.node.add(name="é 层😀\"'\\\n\x01\x7f", attr={"k": {"list": lists}})
    meta.graph_def.library.function.add(arg_attr={2: {}, 10: {}})
    meta.graph_def.versions.SetInParent()
    inner = oracle.pb2("google.protobuf.Any")()
    inner.Pack(
        oracle.pb2("NodeDef")(op="ü", attr={"a": {"i": 1}, "b": {"i": 2}}), deterministic=True
    )
    meta.meta_info_def.any_info.Pack(inner)
    return meta


def every_choice(*names):
    choices = itertools.product([False, True], repeat=len(names))
    return [dict(zip(names, choice, strict=True)) for choice in choices]


@pytest.mark.parametrize(
    "options", every_choice("as_utf8", "as_one_line", "use_short_repeated_primitives")
)
def test_text_options_are_googles(options):
    theirs = sample()
    text = tfn.to_text(ours(theirs), **options)
    assert text == text_format.MessageToString(theirs, descriptor_pool=oracle.pool(), **options)
    assert tfn.from_text(text, tfn.MetaGraphDef) == ours(theirs)


@pytest.mark.parametrize(
    "options",
    every_choice(
        "preserving_proto_field_name",
        "always_print_fields_with_no_presence",
        "use_integers_for_enums",
    ),
)
def test_json_options_are_googles(options):
    theirs, pool = sample(), oracle.pool()
    expected = json_format.MessageToDict(theirs, descriptor_pool=pool, **options)
    assert tfn.to_dict(ours(theirs), **options) == expected
    assert tfn.from_dict(expected, tfn.MetaGraphDef) == ours(theirs)
    theirs.graph_def.node[0].name = "é"
    assert tfn.to_json(ours(theirs), sort_keys=True, **options) == json_format.MessageToJson(
        theirs, sort_keys=True, ensure_ascii=False, descriptor_pool=pool, **options
    )


def test_bytes_in_a_proto2_string_are_escaped_between_its_characters():
    info = tfn.parse(b"\n\x06\xc3\xa9\xff1\xc3\xa9", tfn.GraphDebugInfo)
    assert tfn.to_text(info) == 'files: "é\\3771é"\n'


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8", "utf-16"])
def test_a_file_in_text_mode_loads_again(form, encoding, tmp_path):
    node = tfn.NodeDef(name="é😀")
    with open(tmp_path / "node", "w", encoding=encoding) as file:
        tfn.save(node, file, format=form)
    assert tfn.load(tmp_path / "node", tfn.NodeDef) == node
    assert ("é" in (tmp_path / "node").read_text(encoding)) == encoding.startswith("utf")


def tensor_with(bits):
    return Any(type_url=f"{URL}tensorflow.TensorProto", value=b"*\4" + struct.pack("<I", bits))


@pytest.mark.parametrize(
    "packed",
    [
        Any(type_url=f"{URL}no.Such", value=b"\n\1a"),
        Any(type_url="tensorflow.NodeDef", value=b"\n\1a"),
        Any(type_url="a b]/tensorflow.NodeDef", value=b"\n\1a"),
        Any(type_url=f"{URL}tensorflow.NodeDef", value=b"\n\5a"),
        Any(type_url=f"{URL}tensorflow.NodeDef", value=UNKNOWN),
        Any(type_url=f"{URL}tensorflow.NodeDef", value=b"\x12\1b\n\1a"),
        Any(type_url=f"{URL}tensorflow.NodeDef", value=b"\n\0"),
        Any(type_url=f"{URL}tensorflow.GraphDef", value=b"\n\6" + UNKNOWN),
        tensor_with(0xFFC00000),
        tensor_with(0x7FC00001),
    ],
)
def test_an_any_that_would_change_keeps_its_bytes(packed):
    assert tfn.to_text(packed).startswith("type_url: ")
    outer = Any(type_url=f"{URL}google.protobuf.Any", value=tfn.serialize(packed))
    assert tfn.to_text(outer).startswith(f"[{URL}google.protobuf.Any] {{\n  type_url: ")
    assert tfn.from_text(tfn.to_text(outer), Any) == outer


def test_a_hand_written_any_stays_expanded():
    entries = " ".join(f"attr {{ key: '{key}' value {{ f: nan }} }}" for key in "qwerty")
    text = f"[a.b/google.protobuf.Any] {{ [{URL}tensorflow.NodeDef] {{ {entries} op: 'x' }} }}"
    packed = tfn.from_text(text, Any)
    assert "type_url" not in tfn.to_text(packed)
    assert tfn.from_text(tfn.to_text(packed), Any) == packed
    assert tfn.from_json(tfn.to_json(packed), Any) == packed


def holders_of_an_unknown_field():
    node, value = tfn.parse(UNKNOWN, tfn.NodeDef), tfn.parse(UNKNOWN[3:], tfn.AttrValue)
    wrapper = tfn.parse(UNKNOWN[3:], tfn.google.protobuf.Int64Value)
    return {
        "": node,
        r"node\[1\]": tfn.GraphDef(node=[{}, node]),
        r'attr\["k"\]': tfn.NodeDef(attr={"k": value}),
        "version": tfn.message_class("tensorflow.serving.ModelSpec")(version=wrapper),
        "any_info": tfn.MetaGraphDef(meta_info_def={"any_info": tfn.parse(UNKNOWN[3:], Any)}),
    }


@pytest.mark.parametrize("write", [tfn.to_text, tfn.to_json, tfn.to_dict])
def test_an_unknown_field_is_dropped_only_on_request(write):
    for path, message in holders_of_an_unknown_field().items():
        with pytest.raises(tfn.EncodeError, match=f"field 31.*{path}.* with discard_unknown=True$"):
            write(message)
        assert "31: 5" in str(message) and repr(message)
        theirs = oracle.pb2(message._info.full_name).FromString(tfn.serialize(message))
        theirs.DiscardUnknownFields()
        assert write(message, discard_unknown=True) == write(ours(theirs))


def test_an_unknown_field_inside_an_any_stops_json():
    packed = Any(type_url=f"{URL}tensorflow.NodeDef", value=UNKNOWN)
    with pytest.raises(tfn.EncodeError, match=r"field 31 \(in value\).*discard_unknown"):
        tfn.to_json(packed)
    assert tfn.to_dict(packed, discard_unknown=True) == {"@type": packed.type_url(), "name": "a"}


def test_c_drops_an_unknown_field_only_with_a_flag():
    node = tfn.parse(UNKNOWN, tfn.NodeDef)
    for call, flags, more, expected in [
        (lib.tfn_to_text, abi.TFN_FOR_FILE, [], b'name: "a"\n'),
        (lib.tfn_to_json, 0, [-1], b'{"name": "a"}'),
    ]:
        with pytest.raises(tfn.EncodeError, match="unknown field 31"):
            own(Buffer, call, node._handle, flags, *more)
        kept = own(Buffer, call, node._handle, flags | abi.TFN_KNOWN_FIELDS, *more)
        assert bytes(kept) == expected


def test_java_and_the_command_line_name_their_own_way_past():
    node = java.NodeDef.parseFrom(UNKNOWN)
    assert "31: 5" in java.TextFormat.printer().printToString(node)
    with pytest.raises(tfn.EncodeError, match=r"to_json\(message, discard_unknown=True\)"):
        java.JsonFormat.printer().print(node)
    done = run("convert", "-", "--type", "NodeDef", stdin=UNKNOWN)
    assert done.status == 1 and done.err.endswith("drop them with --discard-unknown\n")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TensorProto", {"int64Val": [2.0**62, -(2.0**63), 2**63 - 1], "doubleVal": [1e308, 1e22]}),
        ("TensorProto", {"floatVal": [-0.0, "NaN", 1.5e30], "dtype": tfn.DT_HALF}),
        ("NodeDef", {"name": '1e+20 \\" 1e+20 😀', "attr": {"k": {"f": 1e-7}}}),
        ("FunctionDef", {"argAttr": {3: {}}, "signature": None}),
    ],
)
def test_from_dict_is_googles_parse_dict(name, value):
    expected = ours(json_format.ParseDict(value, oracle.pb2(name)()))
    assert tfn.serialize(tfn.from_dict(value, type(expected))) == tfn.serialize(expected)


def test_from_dict_takes_mappings_tuples_and_arrays():
    value = UserDict(intVal=(np.int8(1),), floatVal=np.float32([0.1]), boolVal=[np.True_])
    expected = tfn.TensorProto(int_val=[1], float_val=[0.1], bool_val=[True])
    assert tfn.from_dict(value, tfn.TensorProto) == expected


def test_from_dict_names_the_path_of_a_fault():
    cycle = {}
    cycle["node"] = [cycle]
    for value, error in [
        ({"node": [{"op": "],"}, {"input": ["a", 1]}]}, r'at \["node"\]\[1\]\["input"\]\[1\]: exp'),
        ({"node": [{"op": "a", "nam": {}}]}, r'at \["node"\]\[0\]\["nam"\]: NodeDef has no field'),
        ({"version": math.nan}, r'at \["version"\]: expected a number'),
        ('{"node": []}', "from a dict: expected an object for GraphDef, but found a string"),
        (cycle, "Circular"),
    ]:
        with pytest.raises(tfn.DecodeError, match=error):
            tfn.from_dict(value, tfn.GraphDef)
    with pytest.raises(TypeError, match="not bytes; give bytes as a str in base64"):
        tfn.from_dict({"s": b"YQ=="}, tfn.AttrValue)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("AttrValue", '{"list": {"type": ["DT_NEW", "DT_HALF", "3", 99], "x": [[], {"y": {}}]}}'),
        ("AttrValue", '{"type": "DT_NEW", "new": -1.5e3}'),
        ("google.protobuf.Any", f'{{"x": 1, "@type": "{URL}tensorflow.NodeDef", "op": "a"}}'),
    ],
)
def test_ignoring_unknown_fields_is_googles(name, text):
    theirs = json_format.Parse(text, oracle.pb2(name)(), True, oracle.pool())
    assert tfn.from_json(text, type(ours(theirs)), ignore_unknown_fields=True) == ours(theirs)


@pytest.mark.parametrize("member", ['"i": 9007199254740993.0', '"f": -0', '"i": 1.7e18'])
def test_ignoring_unknown_fields_changes_no_number(member):
    builder = java.AttrValue.newBuilder()
    java.JsonFormat.parser().ignoringUnknownFields().merge(f'{{{member}, "new": 1}}', builder)
    assert tfn.serialize(builder) == tfn.serialize(tfn.from_json(f"{{{member}}}", tfn.AttrValue))


@pytest.mark.parametrize("value", ["[1,]", "{1: 2}", "[}", "tru", "01", '{"a" 1}', "[1 2]", "[[]"])
def test_an_ignored_value_must_be_json(value):
    with pytest.raises(json.JSONDecodeError):
        json.loads(value)
    with pytest.raises(tfn.DecodeError, match="line 1, column"):
        tfn.from_json(f'{{"new": {value}}}', tfn.NodeDef, ignore_unknown_fields=True)


def test_an_ignored_value_may_nest_without_using_the_stack():
    deep = "[" * 500_000 + "]" * 500_000
    assert (
        tfn.from_json(f'{{"new": {deep}}}', tfn.NodeDef, ignore_unknown_fields=True)
        == tfn.NodeDef()
    )
    with pytest.raises(tfn.DecodeError, match="too deep"):
        tfn.load(io.StringIO(f"new: {deep}"), tfn.NodeDef, discard_unknown=True)
