"""Input that could pass for something else raises, and names the cause."""

import io

import pytest
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

import tfnative as tfn
from support import oracle
from support.records import example, field, file_of
from tfnative import records


@pytest.mark.parametrize(
    "text",
    [
        *(f'{{"i": "{number}"}}' for number in ["0x10", "-0X1", "1e-1", "9007199254740993.5"]),
        *(f'{{"f": "{number}"}}' for number in ["0x1p4", "0x10", "nan(1)"]),
        '{"type": "0x1"}',
        '{"list": {"i": ["0x1"]}}',
    ],
)
def test_json_numbers_are_decimal(text):
    with pytest.raises(tfn.DecodeError, match=r"line 1, column \d+.*AttrValue"):
        tfn.from_json(text, tfn.AttrValue)
    if ".5" not in text:  # Google's rounds that one through a double
        with pytest.raises(json_format.ParseError):
            json_format.Parse(text, oracle.pb2("AttrValue")())


@pytest.mark.parametrize("name", ["s", "placeholder"])
@pytest.mark.parametrize("escape", [r"\U00110000", r"\ud800", r"\U0000dc00", r"\ud800x", r"\400"])
def test_impossible_escapes(name, escape):
    text = f'{name}: "{escape}"'
    with pytest.raises(tfn.DecodeError, match=r"line 1.*escape"):
        tfn.from_text(text, tfn.AttrValue)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_carriage_return_in_quotes_is_data(ending):
    text = f"name: \"a\rb\" # it's \"c{ending}op: 'd\re'{ending}"
    expected = text_format.Parse(text, oracle.pb2("NodeDef")()).SerializeToString()
    assert tfn.serialize(tfn.from_text(text, tfn.NodeDef)) == expected
    assert tfn.serialize(tfn.from_text(text.replace(ending, "\r"), tfn.NodeDef)) == expected


ONNX_GRAPH = field(1, field(1, b"in"), field(2, b"out"), field(4, b"Relu")) + field(2, b"main")
SNAPPY = bytes.fromhex("0000001d26040300090128b099490e6f6e65014055082e13001874776f8990c909")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *(
            (
                bytes([8, version])
                + field(2, b"tool")
                + field(7, ONNX_GRAPH)
                + field(8, b"\x10\x0d"),
                "ONNX",
            )
            for version in (3, 7, 10)
        ),
        (b'{"format": "graph-model", "modelTopology": {}}', "TensorFlow.js"),
        (b'\xef\xbb\xbf{\r\n "modelTopology": {}}', "TensorFlow.js"),
        (SNAPPY, "record file"),  # by TensorFlow 2.22's DatasetToTFRecord
        (field(4, b"abcd") + field(5, b"efgh"), "type"),  # a tensor's fields, but no dtype
    ],
)
def test_other_formats_are_named(data, cause):
    with pytest.raises(tfn.DecodeError, match=cause):
        tfn.load(io.BytesIO(data))


def test_snappy_records_are_not_called_damaged():
    assert list(records.read(io.BytesIO(SNAPPY))) == [b"one", b"two"]


@pytest.mark.upb
@pytest.mark.parametrize("features", [None, {"x": records.Ragged("float32")}])
@pytest.mark.parametrize(
    "record",
    [
        field(1, example(x=[-0.3] * 40)) * 2,  # a list of Examples
        field(1, field(1, field(1, b"y"), field(2, field(2, field(1, b"abc"))))),
        field(1, field(1, field(1, b"y"), field(2, field(3, field(1, b"\x80"))))),
    ],
)
def test_a_record_that_is_no_example(record, features):
    with pytest.raises(DecodeError):
        oracle.pb2("Example").FromString(record)
    with pytest.raises(tfn.RecordError, match="Example"):
        list(records.batches(file_of(record), features, batch_size=1))


def test_a_large_text_of_another_type_is_named():
    text = b'op { name: "Op" input_arg { name: "x" type: DT_FLOAT } }\n' * 40_000
    with pytest.raises(tfn.DecodeError, match="OpList"):
        tfn.load(io.BytesIO(text))
