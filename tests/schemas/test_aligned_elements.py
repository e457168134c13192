"""`align=` for the elements of repeated bytes, by padding that adds no element."""

import copy
import itertools
import os
import pickle
import random
import subprocess
import sys

import pytest

import tfnative as tfn
from support import address_of
from support.protobuf_java import needs_java, reparse
from support.schemas import both, compiled
from tfnative import java
from tfnative.testing import assert_no_copy

PROTO3 = """
syntax = "proto3";
package three;
option java_multiple_files = true;
enum Mode { FAST = 0; EXACT = 1; }
message Parameter { oneof choice { bool flag = 1; string text = 3; } }
message Tensor { string name = 1; repeated int64 shape = 3; }
message ModelInferResponse {
  string model_name = 1; string model_version = 2; string id = 3;
  map<string, Parameter> parameters = 4; repeated Tensor outputs = 5;
  repeated bytes raw_output_contents = 6;
}
message ModelInferRequest {
  string model_name = 1; string model_version = 2; string id = 3;
  map<string, Parameter> parameters = 4; repeated Tensor inputs = 5; repeated Tensor outputs = 6;
  repeated bytes raw_input_contents = 7;
}
message BesidePayload { bytes one = 1; repeated bytes raw = 6; }
message BeforeString { repeated bytes raw = 1; string name = 2; repeated bytes more = 3; }
message BesideNumbers { repeated bytes raw = 1; repeated double numbers = 2; }
message BesideBool { bool flag = 1; repeated bytes raw = 2; }
message BesideEnum { Mode mode = 1; repeated bytes raw = 2; }
message BesideFloat { float scale = 1; repeated bytes raw = 2; }
message BesideDouble { repeated bytes raw = 2; double scale = 20; }
message WideTags { sint64 count = 500000000; repeated bytes raw = 500000001; }
message Nested {
  string name = 1; Nested child = 2; repeated bytes raw = 3; map<string, BesidePayload> named = 4;
  repeated ModelInferResponse replies = 5;
}
message Alone { repeated bytes raw = 1; }
message AroundAlone { int32 id = 1; repeated Alone parts = 2; map<int32, Alone> numbered = 3; }
message Chosen { oneof choice { string text = 1; Tensor tensor = 2; } repeated bytes raw = 3; }
"""
PROTO2 = """
syntax = "proto2";
package two;
option java_multiple_files = true;
enum Level { LOW = 1; HIGH = 2; }
message Whole { required int32 id = 1; }
message Required { required int32 id = 1 [default = 7]; repeated bytes raw = 2; }
message Unpacked { repeated Level levels = 1; repeated bytes raw = 2; }
message Optionals {
  optional string name = 1 [default = "x"]; optional Level level = 2; optional Whole whole = 3;
  repeated bytes raw = 4; optional bytes after = 5;
}
message Grouped {
  required string name = 1;
  repeated group Part = 2 { required bytes one = 3; repeated bytes raw = 4; }
  optional group Bare = 5 { repeated bytes raw = 6; }
}
"""
SCHEMAS = {"three": PROTO3, "two": PROTO2}
ALWAYS_ALIGNED = [
    "three.BesideNumbers",
    "two.Required",
    "two.Unpacked",
]
# The field by which each is aligned, if that is set.
PADDED_BY = {
    "three.ModelInferResponse": {"model_name": "m"},
    "three.ModelInferRequest": {"id": "i"},
    "three.BesidePayload": {"one": b"1"},
    "three.BesideBool": {"flag": True},
    "three.BesideEnum": {"mode": 1},
    "three.BesideFloat": {"scale": 1},
    "three.BesideDouble": {"scale": 1},
    "three.BeforeString": {"name": "n"},
    "three.WideTags": {"count": 1},
}
EVERY_SHAPE = [
    *ALWAYS_ALIGNED,
    *PADDED_BY,
    "three.Nested",
    *("three.Alone", "three.AroundAlone", "three.Chosen", "two.Optionals", "two.Grouped"),
]
BIG = bytes(range(256)) * 4


def classes(name):
    return both(SCHEMAS[name.partition(".")[0]], name)


def random_value(choices, field, depth):
    if field.message_type:
        return random_fields(choices, field.message_type, depth - 1)
    if field.type == field.TYPE_BYTES:
        size = choices.choice([0, 1, 470, 513, 600, 5400, 16300]) + choices.randrange(90)
        return choices.randbytes(size * (choices.randrange(9) > 0))
    if field.type == field.TYPE_STRING:
        return "s" * choices.choice([0, 1, 7, 130, 700])
    if field.enum_type:
        return choices.choice(field.enum_type.values).number
    return bool(choices.randrange(2)) if field.type == field.TYPE_BOOL else choices.randrange(300)


def random_fields(choices, descriptor, depth=3):
    fields, oneofs = {}, set()
    for field in descriptor.fields:
        is_left_out = choices.randrange(3) == 0 or (field.message_type and depth <= 0)
        if (is_left_out and not field.is_required) or field.containing_oneof in oneofs:
            continue
        oneofs |= {field.containing_oneof} - {None}
        if field.message_type and field.message_type.GetOptions().map_entry:
            key, value = field.message_type.fields
            fields[field.name] = {
                random_value(choices, key, 0): random_value(choices, value, depth)
            }
        elif field.is_repeated:
            count = choices.randrange(5)
            fields[field.name] = [random_value(choices, field, depth) for _ in range(count)]
        else:
            fields[field.name] = random_value(choices, field, depth)
    return fields


def random_messages(name, count, /, **given):
    """Pairs of ours and Google's."""
    choices, (ours, theirs) = random.Random(name), classes(name)
    for _ in range(count):
        fields = random_fields(choices, theirs.DESCRIPTOR) | given
        yield ours(**fields), theirs(**fields)


def large_values(message):
    for field, value in message.ListFields():
        items = (
            value.values() if hasattr(value, "values") else value if field.is_repeated else [value]
        )
        for item in items:
            if field.message_type:
                yield from large_values(item)
            elif field.type == field.TYPE_BYTES and len(item) > 512:
                yield item


def offsets(data, theirs):
    """Random bytes stand in only one place."""
    return [data.index(value) for value in large_values(theirs)]


def check(ours, theirs, align):
    plain, data = theirs.SerializeToString(), tfn.serialize(ours, align=align)
    assert type(theirs).FromString(data).SerializeToString() == plain  # so nothing is unknown
    assert tfn.serialize(tfn.parse(data, type(ours))) == tfn.serialize(ours)
    assert tfn.parse(bytearray(data), type(ours), alias=True, writable=True) == ours
    assert b"".join(tfn.serialize_chunks(ours, align=align)) == data
    assert tfn.serialized_size(ours, align=align) == len(data)
    found = offsets(data, theirs)
    boundaries = 11 if "Float" in str(type(ours)) or "Double" in str(type(ours)) else 1
    assert len(plain) <= len(data) <= len(plain) + len(found) * (boundaries * align + 16)
    return [offset % align for offset in found]


@pytest.mark.parametrize("align", [2, 8, 64, 4096])
@pytest.mark.parametrize("name", EVERY_SHAPE)
def test_upb_reads_the_same_message(name, align):
    gaps = [gap for pair in random_messages(name, 60) for gap in check(*pair, align)]
    assert len(gaps) > 20
    assert not any(gaps) or name not in ALWAYS_ALIGNED


@pytest.mark.parametrize("align", [8, 4096])
@pytest.mark.parametrize("name", PADDED_BY)
def test_a_field_that_is_set_aligns_every_element(name, align):
    pairs = random_messages(name, 60, **PADDED_BY[name])
    gaps = [gap for pair in pairs for gap in check(*pair, align)]
    assert len(gaps) > 20 and not any(gaps)


@pytest.mark.parametrize("name", EVERY_SHAPE)
def test_upb_merges_the_padded_bytes_as_it_does_the_plain_ones(name):
    for (_, target), (ours, theirs) in itertools.pairwise(random_messages(name, 40)):
        padded, plain = copy.copy(target), copy.copy(target)
        padded.MergeFromString(tfn.serialize(ours, align=64))
        plain.MergeFromString(theirs.SerializeToString())
        assert padded == plain


def gaps_of(name, align=64, /, **fields):
    ours, theirs = classes(name)
    return check(ours(**fields), theirs(**fields), align)


def distinct(count, size=1000):
    choices = random.Random(size)
    return [choices.randbytes(size + index) for index in range(count)]


@pytest.mark.parametrize(
    "strings",
    [{"model_name": "m"}, {"id": "7"}, {"model_name": "m", "model_version": "1", "id": "i" * 900}],
)
def test_kserve_at_every_gap(strings):
    raw = distinct(300)
    assert gaps_of("three.ModelInferResponse", 256, raw_output_contents=raw, **strings) == [0] * 300
    assert gaps_of("three.ModelInferRequest", 256, raw_input_contents=raw, **strings) == [0] * 300


@pytest.mark.parametrize("boundary", [2**14, 2**21])
def test_lengths_that_padding_pushes_into_a_wider_varint(boundary):
    first, filling = distinct(1)[0], random.Random(0).randbytes(boundary)
    for size in range(boundary - 1250, boundary - 990, 1 if boundary == 2**14 else 19):
        fields = {"child": {"child": {"name": "n", "raw": [first, filling[:size]]}}}
        assert gaps_of("three.Nested", **fields) == [0, 0]


def test_a_field_that_is_set_can_pad_though_it_has_presence():
    raw = distinct(3)
    for fields in {"text": ""}, {"text": "kept"}, {"tensor": {}}, {"tensor": {"name": "kept"}}:
        assert gaps_of("three.Chosen", raw=raw, **fields) == [0] * 3
    for fields in {"name": "x"}, {"after": b""}:
        assert gaps_of("two.Optionals", raw=raw, **fields) == [0] * 3


def test_a_message_around_it_pads_the_first_element():
    parts = [{"raw": [value]} for value in distinct(5)]
    assert gaps_of("three.AroundAlone", id=1, parts=parts[:4], numbered={3: parts[4]}) == [0] * 5
    one, *raw = distinct(4)
    fields = {"part": [{"one": one, "raw": raw[:2]}], "bare": {"raw": raw[2:]}}
    assert gaps_of("two.Grouped", name="n", **fields) == [0] * 4


def test_with_no_field_to_pad_only_a_length_grows():
    assert gaps_of("three.Alone", 4, raw=distinct(9)) == [0] * 9
    for name, fields in ("three.Alone", {}), ("two.Optionals", {"level": 1, "whole": {"id": 1}}):
        message = classes(name)[0](raw=[BIG], **fields)
        assert tfn.serialize(message, align=64) == tfn.serialize(message)
    first, second, third = distinct(3)
    gaps = gaps_of("three.AroundAlone", id=1, parts=[{"raw": [first, second]}, {"raw": [third]}])
    assert gaps == [0, (1000 + 3) % 64, 0]


EXTENDED = """
syntax = "proto2";
message Set { option message_set_wire_format = true; extensions 4 to max; }
message Item {
  extend Set { optional Item item = 100; }
  extend Top { optional Item extra = 100; }
  repeated int32 shape = 1; repeated bytes raw = 2; optional bytes one = 3;
}
message Top { optional Set set = 1; extensions 100 to 200; }
"""


def test_payloads_in_an_extension_and_in_a_message_set():
    ours, theirs = both(EXTENDED, "Top")
    item, extra = map(theirs.DESCRIPTOR.file.pool.FindExtensionByName, ["Item.item", "Item.extra"])
    values, message = distinct(6), theirs()
    for held, at in (message.set.Extensions[item], 0), (message.Extensions[extra], 3):
        held.raw.extend(values[at : at + 2])
        held.one = values[at + 2]
    parsed = ours.FromString(message.SerializeToString())
    data = tfn.serialize(parsed, align=64)
    assert theirs.FromString(data) == message
    assert [data.index(value) % 64 for value in values] == [0] * 6
    number_after_value = b"\x0a\x0b\x0b\x1a\x05\x12\x03abc\x10\x64\x0c"
    for given in data, number_after_value:
        in_place = tfn.parse(bytearray(given), ours, alias=True, writable=True)
        assert theirs.FromString(tfn.serialize(in_place)) == theirs.FromString(given)


def test_an_unknown_field_with_a_known_number_still_wins():
    ours, theirs = classes("three.Chosen")
    builder = java.builder_of(ours(text="first", raw=[BIG, BIG]))
    for unknown in b"\x0a\x01x", b"\x12\x00", b"\x08\x01":
        builder.setUnknownFields(java.UnknownFieldSet.parseFrom(unknown))
        plain, data = tfn.serialize(builder), tfn.serialize(builder, align=64)
        assert theirs.FromString(data) == theirs.FromString(plain) and data.index(BIG) == 64


def test_chunks_share_the_elements_and_a_moved_payload():
    one, *raw = distinct(4)
    message = classes("three.BesidePayload")[0](one=one, raw=raw)
    with assert_no_copy():
        chunks = tfn.serialize_chunks(message, align=64)
        views = [*(tfn.view(message, "raw", index) for index in range(3)), tfn.view(message, "one")]
    assert [address_of(chunk) for chunk in chunks if len(chunk) > 512] == [*map(address_of, views)]


def test_an_aligned_file_is_mapped_and_scanned(tmp_path):
    cls, raw = classes("three.ModelInferResponse")[0], distinct(3, 70_000)
    for name in "r", "resnet":
        message = cls(model_name=name, raw_output_contents=raw)
        tfn.save(message, path := tmp_path / f"reply{name}.pb", align=4096)
        mapped = tfn.load(path, cls, mmap=True)
        assert mapped == message
        assert all(
            address_of(tfn.view(mapped, "raw_output_contents", i)) % 4096 == 0 for i in range(3)
        )
        assert tfn.column(path.read_bytes(), "raw_output_contents", cls) == raw
        assert tfn.column(path.read_bytes(), "model_name", cls) == [name]


def padded_and_plain(count):
    return [
        (name, tfn.serialize(ours, align=align), theirs.SerializeToString())
        for name in EVERY_SHAPE
        for ours, theirs in random_messages(name, count)
        for align in (8, 256)
    ]


@needs_java
def test_protobuf_java_reads_the_same_message():
    cases = padded_and_plain(12)
    files = {f"{package}.proto": text for package, text in SCHEMAS.items()}
    # Java writes any unknown field back.
    written = reparse(files, [(name, data) for name, *forms in cases for data in forms])
    assert len(written) == 2 * len(cases) and written[::2] == written[1::2]


def test_google_s_pure_python_parser_reads_the_same_message():
    code = """if True:
        import pickle, sys
        from google.protobuf import descriptor_pb2, message_factory
        from google.protobuf.internal import api_implementation

        sets, cases = pickle.load(sys.stdin.buffer)
        files = [descriptor_pb2.FileDescriptorSet.FromString(data).file[0] for data in sets]
        for file in files:
            file.name = file.package
        classes = message_factory.GetMessages(files)
        for name, *forms in cases:
            padded, plain = (classes[name].FromString(data).SerializeToString() for data in forms)
            assert padded == plain, name
        print(api_implementation.Type())
    """
    given = pickle.dumps(([*map(compiled, SCHEMAS.values())], padded_and_plain(6)))
    variables = {**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    printed = subprocess.check_output([sys.executable, "-c", code], input=given, env=variables)
    assert printed == b"python\n"


@pytest.mark.parametrize("name", ["three.Nested", "three.AroundAlone", "two.Grouped"])
def test_damaged_bytes_are_refused_or_laid_out_again(name):
    choices, parsed = random.Random(0), 0
    for ours, _ in random_messages(name, 60):
        chunks = [bytearray(chunk) for chunk in tfn.serialize_chunks(ours, align=16)]
        for chunk in [chunk for chunk in chunks if len(chunk) < 512][:20]:
            at = choices.randrange(len(chunk))
            kept, chunk[at] = chunk[at], choices.choice([0, 8, 10, 18, 19, 20, 26, 128, 255])
            data, chunk[at] = b"".join(chunks), kept
            try:
                damaged = tfn.parse(data, type(ours))
            except tfn.DecodeError:
                with pytest.raises(tfn.DecodeError):
                    tfn.parse(bytearray(data), type(ours), alias=True, writable=True)
                continue
            parsed += 1
            assert tfn.parse(bytearray(data), type(ours), alias=True, writable=True) == damaged
            assert tfn.parse(tfn.serialize(damaged, align=64), type(ours)) == damaged
    assert parsed > 10
