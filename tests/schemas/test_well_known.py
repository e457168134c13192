"""JSON's own forms for Google's types, beside Google's Python."""

import json

import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support.schemas import both, load_text
from tfnative import java

FILES = ["any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers"]
TEXT = (
    'syntax = "proto3"; package google.protobuf.own;'
    + "".join(f'import "google/protobuf/{name}.proto";' for name in FILES)
    + """message M {
      Timestamp time = 1; Duration span = 2; FieldMask mask = 3; Struct object = 4; Value value = 5;
      ListValue list = 6; Empty empty = 7; Any any = 8; Int64Value wrapped = 9;
      optional NullValue null = 10; repeated Value values = 11; map<bool, Value> by_flag = 12;
    }"""
)
URL = "type.googleapis.com/google.protobuf."


def classes():
    return both(TEXT, "google.protobuf.own.M")


def assert_read_as_google_does(tree):
    Ours, Theirs = classes()
    pool = {"descriptor_pool": Theirs.DESCRIPTOR.file.pool}
    ours, theirs = (
        tfn.from_json(json.dumps(tree), Ours),
        json_format.ParseDict(tree, Theirs(), **pool),
    )
    expected = json_format.MessageToDict(theirs, **pool)
    assert json_format.MessageToDict(Theirs.FromString(tfn.serialize(ours)), **pool) == expected
    assert tfn.to_dict(ours) == expected
    assert json.loads(java.JsonFormat.printer().print(ours)) == expected


@pytest.mark.parametrize(
    "tree",
    [
        {"time": "1970-01-01T00:00:00Z", "span": "0s", "mask": "", "empty": {}},
        {"time": "0001-01-01T00:00:00.1Z", "span": "-0.000001s", "mask": "a.bC,d"},
        {"time": "9999-12-31T23:59:59.999999999Z", "span": "315576000000.5s"},
        {"time": "2024-02-29T01:02:03-07:30", "wrapped": "5", "null": None},
        {"value": None, "values": [None, 1], "byFlag": {"true": None, "false": []}},
        {"time": None, "object": {"@type": {"": [True]}}, "list": [[], {}]},
        {"any": {"@type": f"{URL}Duration", "value": "1s"}},
        {"any": {"@type": f"{URL}Struct", "value": {"a": None}}},
        {"any": {"@type": f"{URL}Empty"}},
        {"any": {"@type": f"{URL}own.M", "any": {"@type": f"{URL}Value", "value": None}}},
    ],
    ids=str,
)
def test_json_forms(tree):
    assert_read_as_google_does(tree)


LEAVES = st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
TREES = st.recursive(LEAVES, lambda t: st.lists(t) | st.dictionaries(st.text(), t), max_leaves=8)


@settings(max_examples=50)
@given(TREES, st.datetimes(), st.integers(-(10**20), 10**20))
def test_random_values_and_times(tree, time, nanos):
    span = f"{'-' * (nanos < 0)}{abs(nanos) // 10**9}.{abs(nanos) % 10**9 // 10**6:03}s"
    assert_read_as_google_does({"value": tree, "time": f"{time.isoformat()}Z", "span": span})


@pytest.mark.parametrize(
    "tree",
    [
        *({"time": text} for text in ("2023-02-29T00:00:00Z", "2023-01-01T24:00:00Z", "now", 5)),
        *({"time": f"0001-01-01T00:00:00{end}"} for end in ("", "+00:01", ".1234567890Z", "Z ")),
        *({"span": text} for text in ("1", "s", "315576000001s", "1.s ", "--1s")),
        {"mask": "a_b"},
        {"object": []},
        {"list": {}},
        {"byFlag": {"1": 1}},
    ],
    ids=str,
)
def test_json_that_is_refused(tree):
    with pytest.raises(tfn.DecodeError, match="line 1, column"):
        tfn.from_json(json.dumps(tree), classes()[0])


@pytest.mark.parametrize(
    "fields",
    [
        {"time": {"seconds": 2**40}},
        {"time": {"nanos": -1}},
        {"span": {"seconds": 1, "nanos": -1}},
        {"span": {"seconds": -(2**63)}},
        *({"mask": {"paths": [path]}} for path in ("aB", "a_", "a__b", "a_1")),
        {"value": {"number_value": float("nan")}},
    ],
    ids=str,
)
def test_values_that_json_cannot_hold(fields):
    with pytest.raises(tfn.EncodeError):
        tfn.to_json(classes()[0](**fields))


def test_every_schema_has_the_same_classes_for_google_s_types():
    other = load_text('syntax = "proto3"; import "google/protobuf/struct.proto";')
    Struct = other.message_class("google.protobuf.Struct")
    struct = tfn.from_json('{"a": [1]}', Struct)
    message = classes()[0](object=struct, values=[{"struct_value": struct}])
    message.mutable_value().set_allocated_struct_value(message.release_object())
    message.mutable_object().Swap(struct)
    assert message.object() == message.value().struct_value() == message.values(0).struct_value()
    assert type(message.object()) is Struct and tfn.to_dict(message.object()) == {"a": [1]}


def test_a_deep_value_is_refused():
    with pytest.raises(tfn.DecodeError, match="depth limit"):
        tfn.from_json('{"value": ' + "[" * 100_000, classes()[0])
