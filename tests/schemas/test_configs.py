"""Configs of a user's own schema, in text and JSON, from Python and from the command line."""

import io

import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support.command import run
from support.schemas import both, load_text

TRAIN = """
syntax = "proto2";
package configs;
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
enum Mode { SLOW = 0; FAST = 1; }
message Train {
  required string strategy = 1 [default = "fixed"];
  optional int32 steps = 2;
  optional google.protobuf.Any options = 3;
  map<bool, Mode> modes = 4;
  optional google.protobuf.NullValue nothing = 5;
  optional google.protobuf.Value free = 6;
  repeated Mode order = 7;
}
message Heat { optional float celsius = 1; optional string room = 2; }
message Door { optional string name = 1; optional bool open = 2; }
message Rate { optional double rate = 6; optional string name = 1; optional Door door = 2; }
"""
RENAMED = """
syntax = "proto2";
message Item {
  optional int32 price = 1 [json_name = "legacyPrice"];
  optional int64 price_cents = 2 [json_name = "price"];
}
"""


@pytest.fixture
def schema(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.proto").write_text(TRAIN)
    return ["--schema", "own.proto", "--type"]


def test_a_lenient_config_is_converted_in_place(schema, tmp_path):
    (path := tmp_path / "train.config").write_text("steps: 100\nsteps: 300\n")
    refused = run("convert", path, *schema, "Train")
    assert "line 2, column 6" in refused.err and "; --lenient allows" in refused.err
    assert run("convert", path, path, *schema, "Train", "--lenient").status == 0
    assert path.read_text() == "steps: 300\n"
    refused = run("show", path, *schema, "Train")
    assert "missing required fields: strategy; --lenient allows" in refused.err
    assert run("show", path, *schema, "Train", "--lenient").status == 0
    assert run("convert", path, "a.json", *schema, "Train", "--lenient").status == 0
    assert run("diff", path, "a.json", *schema, "Train", "--lenient").status == 0


def test_a_message_that_lacks_a_required_field_is_still_not_serialized():
    cls, theirs = both(TRAIN, "configs.Train")
    train = tfn.load(io.StringIO("steps: 3"), cls, lenient=True)
    assert train.strategy() == text_format.Merge("steps: 3", theirs()).strategy == "fixed"
    assert not train.has_strategy()
    with pytest.raises(tfn.EncodeError, match="missing required fields: strategy"):
        tfn.serialize(train)


def test_a_saved_config_stays_readable(tmp_path):
    cls, theirs = both(TRAIN, "configs.Train")
    text = 'strategy: "gâteau"\noptions {\n  [a.b/configs.Door] {\n    name: "门"\n  }\n}\n'
    (path := tmp_path / "train.pbtxt").write_text(text, "utf-8")
    tfn.save(train := tfn.load(path, cls), path)
    assert path.read_text("utf-8") == text
    read = text_format.Parse(text, theirs(), descriptor_pool=theirs.DESCRIPTOR.file.pool)
    assert read.SerializeToString() == tfn.serialize(train)
    train.mutable_options().set_type_url("a.b/configs.Train")
    train.mutable_options().set_value(b"\x10\1")
    assert "type_url" in tfn.to_text(train)  # Google would refuse it expanded, with no strategy


@pytest.mark.parametrize("numbers", [False, True])
def test_enums_and_nulls_in_json(numbers):
    cls, theirs = both(TRAIN, "configs.Train")
    text = """{"strategy": "", "modes": {"true": "FAST", "false": "NEW"}, "nothing": null,
               "free": [null], "order": ["NEW", "SLOW"]}"""
    expected = json_format.Parse(text, theirs(), ignore_unknown_fields=True)
    options = {"use_integers_for_enums": numbers, "always_print_fields_with_no_presence": True}
    found = tfn.to_dict(tfn.from_json(text, cls, ignore_unknown_fields=True), **options)
    assert found == json_format.MessageToDict(expected, **options)


def test_a_json_name_counts_before_a_proto_name():
    cls = load_text(RENAMED).message_class("Item")
    item = cls(price=2, price_cents=250)
    assert tfn.to_dict(item) == {"legacyPrice": 2, "price": "250"}
    assert tfn.from_json(tfn.to_json(item), cls) == item
    builder = tfn.java.class_of(cls).newBuilder().setPrice(2)
    tfn.java.JsonFormat.parser().merge('{"price": 250}', builder)
    assert tfn.java.pointer_of(builder) == item
    with pytest.raises(tfn.EncodeError, match=r'"price" of Item.price .* of Item.price_cents'):
        tfn.to_json(item, preserving_proto_field_name=True)


def test_two_fields_with_one_json_name_need_their_proto_names():
    text = 'syntax = "proto2"; message Twins { optional int32 a_b = 1; optional int32 a__b = 2; }'
    cls = load_text(text).message_class("Twins")
    twins = tfn.parse(b"\x08\1\x10\2", cls)
    with pytest.raises(tfn.EncodeError, match="preserving_proto_field_name"):
        tfn.to_dict(twins)
    assert tfn.from_dict(tfn.to_dict(twins, preserving_proto_field_name=True), cls) == twins
    with pytest.raises(tfn.DecodeError, match=r'"aB" may mean Twins.a_b or Twins.a__b'):
        tfn.from_json('{"aB": 1}', cls, ignore_unknown_fields=True)


@pytest.mark.parametrize("fields", [{"rate": 0.1}, {"name": "h1"}, {"name": ""}, {"door": {}}])
@pytest.mark.parametrize("count", [2, 50])
def test_joined_messages_load(fields, count):
    cls, theirs = both(TRAIN, "configs.Rate")
    data = theirs(**fields).SerializeToString() * count
    assert (
        tfn.serialize(tfn.load(io.BytesIO(data), cls))
        == theirs.FromString(data).SerializeToString()
    )


def test_a_graph_is_not_taken_for_joined_messages():
    graph = tfn.GraphDef(node=[{"name": "a", "op": "Abs"}] * 3)
    cls = load_text('syntax = "proto3"; message Blob { bytes data = 1; }').message_class("Blob")
    with pytest.raises(tfn.DecodeError, match="it fits GraphDef"):
        tfn.load(io.BytesIO(tfn.serialize(graph)), cls)


@pytest.mark.parametrize("data", [b"\n\5front\x10\1", b"name: 'a' open: true", b'{"open": true}'])
def test_a_wrong_type_gets_the_schemas_own_as_a_hint(data, schema):
    done = run("show", "-", *schema, "Heat", stdin=data)
    assert done.status == 1 and "configs.Heat: it fits configs.Door" in done.err


def test_so_does_a_record_file(schema):
    with tfn.records.Writer("doors") as writer:
        writer.write(b"\n\5front\x10\1")
    assert "it fits configs.Door" in run("show", "doors", *schema, "Heat").err
