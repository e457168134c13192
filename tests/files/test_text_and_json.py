"""Text and JSON agree with Google's text_format and json_format."""

import json
import math
import re

import pytest
from google.protobuf import json_format, text_format
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import DATA, oracle
from support.random_messages import draw_fields

SAMPLES = {
    "graph.pb": "GraphDef",
    "saved_model.pb": "SavedModel",
    "run_callable_response.pb": "RunCallableResponse",
    "api_def.pb": "ApiDef",
    "values_def.pb": "ValuesDef",
}
URL = "type.googleapis.com/"


def ours(theirs):
    return tfn.parse(theirs.SerializeToString(), tfn.message_class(theirs.DESCRIPTOR.full_name))


def check_text(theirs):
    message = ours(theirs)
    assert tfn.from_text(text_format.MessageToString(theirs), type(message)) == message
    assert ours(text_format.Parse(tfn.to_text(message), type(theirs)())) == message
    assert tfn.from_text(tfn.to_text(message), type(message)) == message


def check_json(theirs, **options):
    message = ours(theirs)
    their_json = json_format.MessageToJson(theirs, descriptor_pool=oracle.pool(), **options)
    assert tfn.from_json(their_json, type(message)) == message
    assert tfn.from_json(tfn.to_json(message, **options), type(message)) == message
    # Dumping tells 1 from 1.0 and 0.0 from -0.0. Google rounds the largest float past its range.
    expected = json.dumps(json.loads(their_json), sort_keys=True)
    found = json.dumps(tfn.to_dict(message, **options), sort_keys=True)
    assert found.replace("3.4028234663852886e+38", "3.4028235e+38") == expected.replace(
        "3.4028234663852886e+38", "3.4028235e+38"
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    theirs = oracle.pb2(SAMPLES[name]).FromString((DATA / name).read_bytes())
    check_text(theirs)
    check_json(theirs, preserving_proto_field_name=name == "saved_model.pb")


@settings(max_examples=2)  # the first is all defaults
@given(st.data())
@pytest.mark.parametrize("part", range(30))
def test_every_type(part, data):
    for name in oracle.message_names()[part::30]:
        check_random_message(name, data)


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["TensorProto", "AttrValue", "Feature", "GraphDebugInfo"]))
def test_every_kind_of_value(data, name):
    check_random_message(name, data)


def check_random_message(name, data):
    cls = oracle.pb2(name)
    theirs = cls(**draw_fields(data, cls.DESCRIPTOR, depth=1))
    check_text(theirs)
    try:
        json_format.MessageToDict(theirs, descriptor_pool=oracle.pool())
    except (TypeError, json_format.Error):  # an Any of no known type
        with pytest.raises(tfn.EncodeError, match="Any holds the unknown type"):
            tfn.to_json(ours(theirs))
    else:
        check_json(theirs)


def test_floats_have_googles_digits():
    floats = [0.1, 1 / 3, 1e-45, 1.17549435e-38, 16777216.0, 1e10, -0.0, math.inf, -math.inf]
    check_json(oracle.pb2("TensorProto")(float_val=floats, double_val=[*floats, 1e22, 5e-324]))


def test_json_is_laid_out_as_googles_with_sorted_keys():
    theirs = oracle.pb2("NodeDef")(name='a"\\\n\1', input=["x", "y"], attr={"k": {"list": {}}})
    for indent in (None, 0, 2, 4):
        assert tfn.to_json(ours(theirs), indent=indent) == json_format.MessageToJson(
            theirs, indent=indent
        )
    node = tfn.NodeDef(attr={key: {"i": 1} for key in "qwertyuiop"})
    assert list(tfn.to_dict(node)["attr"]) == sorted("qwertyuiop")


def test_a_map_value_changed_through_a_held_pointer_is_printed():
    node = tfn.from_text('attr { key: "k" value { i: 1 } }', tfn.NodeDef)
    value = node.mutable_attr()["k"]
    assert tfn.to_dict(node) == {"attr": {"k": {"i": "1"}}}
    node.ByteSizeLong()
    value.set_i(2)
    assert tfn.to_dict(node) == {"attr": {"k": {"i": "2"}}}
    assert "i: 2" in tfn.to_text(node)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("TensorProto", '{"int64Val": [1, "2", 3.0, "4e2", -9223372036854775808, "-0"]}'),
        ("TensorProto", '{"uint64_val": [18446744073709551615, "1e19"]}'),
        ("TensorProto", '{"floatVal": [1, "2.5", "NaN", "-Infinity", 1e-60, -0.0, 1E+2]}'),
        ("TensorProto", '{"dtype": 3, "tensorShape": null, "intVal": null}'),
        ("TensorProto", '{"dtype": "77", "stringVal": ["-_8", "+/8=", "YQ", ""]}'),
        ("NodeDef", r'{"name": "\u00e9\ud83d\ude00\u0000\/\b", "\u006fp": "é"}'),
        ("AttrValue", '{"i": null, "s": ""}'),
        ("serving.ModelSpec", '{"version": "7"}'),
        ("MetaGraphDef", '{"metaInfoDef": {"anyInfo": {}}}'),
        ("google.protobuf.Any", f'{{"input": ["}}"], "@type": "{URL}tensorflow.NodeDef"}}'),
        ("google.protobuf.Any", f'{{"@type": "{URL}google.protobuf.BoolValue", "value": true}}'),
    ],
)
def test_json_spellings(name, text):
    theirs = json_format.Parse(text, oracle.pb2(name)(), descriptor_pool=oracle.pool())
    assert tfn.from_json(text, type(ours(theirs))) == ours(theirs)
    check_json(theirs)


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("NodeDef", '{"nam": "a"}', 'column 2: NodeDef has no field named "nam"'),
        ("NodeDef", '{"name": "a", "name": "b"}', "column 15: NodeDef.name is given twice"),
        ("NodeDef", '{"name": 1}', "expected a string for NodeDef.name"),
        ("NodeDef", '{"input": "a"}', "expected an array for NodeDef.input"),
        ("NodeDef", '{"input": [null]}', 'found "null"'),
        ("NodeDef", '{"input": ["a",]}', "column 15: JSON allows no comma after the last item"),
        ("NodeDef", "{'name': 'a'}", "JSON has only double quotes"),
        ("NodeDef", '{"name": "a"} {}', "after one message"),
        ("NodeDef", '{"name": "a', "no closing quote"),
        ("NodeDef", '{"name": "a"', "found the end of the text"),
        ("NodeDef", r'{"name": "C:\users"}', "four hexadecimal digits"),
        ("NodeDef", r'{"name": "\ud800"}', "invalid UTF-8"),
        ("NodeDef", '{"attr": {"k": {}, "k": {}}}', 'has the key "k" twice'),
        ("AttrValue", '{"i": 1, "f": 2}', "in one oneof"),
        ("AttrValue", '{"i": 1.5}', "takes an integer"),
        ("AttrValue", '{"i": "9223372036854775808"}', "out of range"),
        ("AttrValue", '{"i": -9223372036854775809}', "out of range"),
        ("AttrValue", '{"f": 1e39}', "that a float can hold"),
        ("AttrValue", '{"f": NaN}', "put it in double quotes"),
        ("AttrValue", '{"b": "true"}', "expected true or false"),
        ("AttrValue", '{"type": "FLOAT"}', 'no value named "FLOAT"'),
        ("AttrValue", '{"s": "a"}', "base64"),
        ("FunctionDef", '{"argAttr": {"-1": {}}}', "out of range"),
        ("google.protobuf.Any", '{"name": "a"}', 'no "@type"'),
        ("google.protobuf.Any", '{"@type": "x/no.Such"}', "unknown"),
    ],
)
def test_json_that_google_refuses(name, text, error):
    cls = oracle.pb2(name)
    with pytest.raises(json_format.ParseError):
        json_format.Parse(text, cls(), descriptor_pool=oracle.pool())
    with pytest.raises(tfn.DecodeError, match=r"line 1, .*" + re.escape(error)):
        tfn.from_json(text, type(ours(cls())))


@pytest.mark.parametrize(
    ("parse", "text", "error"),
    [
        (tfn.from_text, 'name: "a"\nop: \u201cAdd\u201d', "line 2, column 5: \u201c is a curly"),
        (tfn.from_text, 'name: "é" op: "Add\u201d\n', "line 1, column 19: \u201d is a curly"),
        (tfn.from_text, 'name: "a//b"\n\top: "b" // c', "line 2, column 10: // does not .* use #"),
        (tfn.from_text, "```json\n{}\n```", "line 1, column 1: this is a Markdown code fence"),
        (tfn.from_text, "/* c */", r"line 1, column 1: /\* does not .* use #"),
        (tfn.from_text, 'name:\xa0"a"', "line 1, column 6: a no-break space"),
        (tfn.from_text, "# \u201c //\n\t\tname: 1 // c", "line 2, column 9: Expected string"),
        (tfn.from_text, b'\nname: "\xe9"', "line 2, column 8: .*0xe9.* save the text as UTF-8"),
        (tfn.from_text, 'name: "\ud800"', "line 1, column 8: .* invalid UTF-8"),
        (tfn.from_json, '{\n "op": \u201cAdd\u201d}', "line 2, column 8: \u201c is a curly"),
        (tfn.from_json, '{\n "op": "Add\u201d\n}', "line 2, column 12: \u201d is a curly"),
        (tfn.from_json, '{"op": "a//b" // c\n}', "line 1, column 15: JSON has no comments"),
        (tfn.from_json, "# c\n{}", "line 1, column 1: JSON has no comments"),
        (tfn.from_json, "{}".encode("utf-16")[:-1], "not valid UTF-16-LE"),
    ],
)
def test_slips_get_a_place_and_a_fix(parse, text, error):
    with pytest.raises(tfn.DecodeError, match=error):
        parse(text, tfn.NodeDef)


def test_curly_quotes_and_slashes_inside_strings_are_kept():
    name = "\u201ca\u201d // b"
    assert tfn.from_text(f'name: "{name}"', tfn.NodeDef).name() == name
    assert tfn.from_json(f'{{"name": "{name}"}}', tfn.NodeDef).name() == name


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (r'graph_def { node {} node { op: "\377" } }', r"NodeDef.op .*in graph_def.node\[1\]"),
        (r'graph_def { node { input: ["a", "\xc0\x80"] } }', "NodeDef.input has invalid UTF-8"),
        (r'signature_def { key: "\377" }', "signature_def has invalid UTF-8"),
        (r'meta_info_def { function_aliases { key: "k" value: "\377" } }', "invalid UTF-8"),
        (
            rf'meta_info_def {{ any_info {{ [{URL}tensorflow.NodeDef] {{ op: "\377" }} }} }}',
            "UTF-8",
        ),
    ],
)
def test_text_that_could_not_be_parsed_again_is_refused(text, error):
    with pytest.raises(tfn.DecodeError, match=error):
        tfn.from_text(text, tfn.MetaGraphDef)


def test_a_proto2_string_that_is_not_utf8_fits_text_but_not_json():
    info = tfn.parse(b"\n\x01\xff", tfn.GraphDebugInfo)
    assert tfn.from_text(tfn.to_text(info), tfn.GraphDebugInfo) == info
    with pytest.raises(tfn.EncodeError, match=r"GraphDebugInfo\.files has invalid UTF-8"):
        tfn.to_json(info)


def test_an_expanded_any_in_text():
    theirs = oracle.pb2("MetaGraphDef")()
    theirs.meta_info_def.any_info.Pack(oracle.pb2("NodeDef")(name="n"))
    text = text_format.MessageToString(theirs, descriptor_pool=oracle.pool())
    assert f"[{URL}tensorflow.NodeDef]" in text
    assert tfn.from_text(text, tfn.MetaGraphDef) == ours(theirs)


def test_a_damaged_any_is_not_printed_as_json():
    damaged = tfn.google.protobuf.Any(type_url=f"{URL}tensorflow.NodeDef", value=b"\n\x05a")
    with pytest.raises(tfn.EncodeError, match=r"Any is damaged: .*truncated"):
        tfn.to_json(damaged)


def test_wrong_arguments():
    for function in (tfn.to_text, tfn.to_json, tfn.to_dict):
        with pytest.raises(TypeError, match=rf"{function.__name__}\(\) takes a message"):
            function("name")
    for function in (tfn.from_text, tfn.from_json):
        for cls in (dict, tfn.MessageLite, tfn.NodeDef()):
            with pytest.raises(TypeError, match="takes a message class"):
                function("", cls)
        with pytest.raises(TypeError, match="str or bytes, not dict"):
            function({}, tfn.NodeDef)
    with pytest.raises(ValueError, match="indent"):
        tfn.to_json(tfn.NodeDef(), indent=-1)


def test_json_sorts_unsigned_keys_as_unsigned():
    info = tfn.GraphDebugInfo(frames_by_id={2**63: {}, 1: {}})
    assert list(tfn.to_dict(info)["framesById"]) == ["1", str(2**63)]
