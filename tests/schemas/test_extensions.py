"""Extensions as fields, in both APIs. Expected values are those of Google's protobuf."""

import copy
import gc
import itertools
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from google.protobuf import json_format, text_format
from hypothesis import find, given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import ROOT, run_python
from support.command import run
from support.schemas import compiled, google_classes, load_text
from tfnative import interop, java, schemas, testing

TEXT = """
syntax = "proto2";
package net;
import "tensorflow/core/framework/tensor.proto";
import "google/protobuf/duration.proto";
enum Mode { FAST = 1; EXACT = 4; }
message Layer { optional string name = 1; extensions 100 to 199; optional int32 last = 200; }
message Net { repeated Layer layers = 1; }
message Dropout {
  optional int32 percent = 1;
  optional bytes mask = 2;
  oneof source { Layer inner = 3; int32 seed = 4; }
  extend Layer { optional Dropout dropout = 100; }
}
message Limit { required int32 most = 1; }
extend Layer {
  optional sint64 rank = 101 [default = -3];
  optional string note = 102 [default = "none"];
  optional bytes blob = 103;
  optional Mode mode = 104;
  repeated float scales = 105 [packed = true];
  repeated string tags = 106;
  repeated Dropout stack = 107;
  optional group Part = 108 { optional int32 size = 1; }
  optional tensorflow.TensorProto weights = 109;
  optional Limit limit = 110;
  repeated Mode modes = 111;
  optional google.protobuf.Duration wait = 112;
}
message Set { option message_set_wire_format = true; extensions 4 to max; }
message Item { optional Dropout held = 1; extend Set { optional Item item = 7; } }
"""
FILLED = """
name: "a" last: 2
[net.Dropout.dropout] { percent: 50 inner { [net.rank]: 4 } }
[net.rank]: -9 [net.note]: "größe" [net.blob]: "\\001\\377" [net.mode]: EXACT
[net.scales]: [0.5, 2] [net.tags]: "x" [net.tags]: "y" [net.stack] { seed: 1 } [net.stack] {}
[net.part] { size: 3 } [net.weights] { dtype: DT_FLOAT float_val: 1.5 }
[net.limit] { most: 1 } [net.modes]: [FAST, EXACT] [net.wait] { seconds: 3 }
"""
SCHEMA = load_text(TEXT)
Layer, Net, Dropout, Set = (
    SCHEMA.message_class(f"net.{n}") for n in ("Layer", "Net", "Dropout", "Set")
)
DROPOUT, ITEM = SCHEMA.extension("net.Dropout.dropout"), SCHEMA.extension("net.Item.item")
RANK, NOTE, BLOB, MODE, SCALES, TAGS, STACK, PART, WEIGHTS, LIMIT, MODES = (
    SCHEMA.extension(f"net.{name}")
    for name in "rank note blob mode scales tags stack part weights limit modes".split()  # noqa: SIM905
)
BIG = bytes(range(256)) * 40


@pytest.fixture(scope="module")
def google():
    return google_classes(compiled(TEXT))


@pytest.fixture
def theirs(google):
    return text_format.Parse(FILLED, google("net.Layer")())


@pytest.fixture
def layer(theirs):
    return tfn.parse(theirs.SerializeToString(), Layer)


def test_reading(layer):
    assert (layer.GetExtension(RANK), layer.GetExtension(NOTE)) == (-9, "größe")
    assert (layer.GetExtension(BLOB), layer.GetExtension(MODE).name) == (b"\1\xff", "EXACT")
    assert np.asarray(layer.GetExtension(SCALES)).tolist() == [0.5, 2]
    assert (layer.ExtensionSize(TAGS), layer.GetExtension(TAGS, 1)) == (2, "y")
    assert [one.seed() for one in layer.GetRepeatedExtension(STACK)] == [1, 0]
    assert layer.GetExtension(DROPOUT).inner().GetExtension(RANK) == 4
    assert layer.GetExtension(PART).size() == 3
    assert tfn.as_numpy(layer.GetExtension(WEIGHTS)) == 1.5
    with pytest.raises(tfn.ReadOnlyError):
        layer.GetExtension(DROPOUT).set_percent(1)


def test_what_is_not_set_gives_its_default():
    empty = Layer()
    assert (empty.GetExtension(RANK), empty.GetExtension(NOTE)) == (-3, "none")
    assert (empty.GetExtension(MODE), empty.GetExtension(DROPOUT)) == (1, Dropout())
    assert (empty.HasExtension(RANK), empty.ExtensionSize(STACK)) == (False, 0)
    assert list(empty.GetExtension(SCALES)) == [] and tfn.serialize(empty) == b""


def test_writing(theirs):
    layer = Layer(name="a", last=2)
    layer.MutableExtension(DROPOUT).set_percent(50)
    layer.MutableExtension(DROPOUT).mutable_inner().SetExtension(RANK, 4)
    layer.SetExtension(RANK, -9)
    layer.MutableExtension(NOTE).putString("größe")
    layer.SetExtension(BLOB, b"\1\xff")
    layer.SetExtension(MODE, 4)
    layer.MutableExtension(SCALES).extend(np.array([0.5, 1]))
    layer.SetExtension(SCALES, 1, 2)
    layer.AddExtension(TAGS, "x")
    layer.MutableRepeatedExtension(TAGS).append("y")
    layer.AddExtension(STACK, {"seed": 1})
    layer.AddExtension(STACK)
    layer.SetExtension(PART, {"size": 3})
    layer.SetAllocatedExtension(WEIGHTS, tfn.TensorProto(dtype=1, float_val=[1.5]))
    layer.MergeFrom(Layer(**{"[net.limit]": {"most": 1}, "[net.modes]": [1, 4]}))
    layer.MutableExtension(SCHEMA.extension("net.wait")).set_seconds(3)
    assert type(theirs).FromString(tfn.serialize(layer)) == theirs
    for name in SCHEMA.extension_names():
        if name != "net.Item.item":
            layer.ClearExtension(SCHEMA.extension(name))
    assert layer == Layer(name="a", last=2) and tfn.serialize(layer) == b"\n\1a\xc0\x0c\2"


def test_java_s_forms(theirs, layer):
    JavaLayer, JavaDropout = java.class_of(Layer), java.class_of(Dropout)
    (registry := java.ExtensionRegistry.newInstance()).add(RANK)
    built = JavaLayer.parseFrom(theirs.SerializeToString(), registry)
    assert (built.hasExtension(RANK), built.getExtension(RANK)) == (True, -9)
    assert built.getExtension(BLOB) == java.ByteString.copyFrom(b"\1\xff")
    assert built.getExtension(MODE).getNumber() == 4
    assert (built.getExtensionCount(TAGS), list(built.getExtension(TAGS))) == (2, ["x", "y"])
    assert built.getExtension(STACK, 0) == JavaDropout.newBuilder().setSeed(1).build()
    names = [field.getFullName() for field in built.getAllFields()]
    assert names == [field.full_name for field, _ in theirs.ListFields()]
    assert names == [field.full_name() for field in layer.GetReflection().ListFields(layer)]
    assert built.getUnknownFields().asMap() == {}

    builder = built.toBuilder().setExtension(RANK, 7).clearExtension(DROPOUT)
    builder.setExtension(TAGS, ["p", "q"]).setExtension(TAGS, 0, "r").addExtension(TAGS, "s")
    builder.addExtension(STACK, JavaDropout.getDefaultInstance())
    find = theirs.DESCRIPTOR.file.pool.FindExtensionByName
    theirs.Extensions[find("net.rank")] = 7
    theirs.ClearExtension(find("net.Dropout.dropout"))
    theirs.Extensions[find("net.tags")][:] = ["r", "q", "s"]
    theirs.Extensions[find("net.stack")].add()
    assert type(theirs).FromString(builder.build().toByteArray()) == theirs
    assert builder.build() != built and len({built, built.toBuilder().build()}) == 1
    assert not hasattr(built, "setExtension") and not hasattr(Net(), "GetExtension")


def test_descriptors(layer):
    field, reflection = RANK.descriptor(), layer.GetReflection()
    assert (field.full_name(), field.name(), field.number()) == ("net.rank", "rank", 101)
    assert field.is_extension() and field.containing_type() is Layer.descriptor()
    assert reflection.FindKnownExtensionByNumber(101) is field
    assert reflection.FindKnownExtensionByName("net.rank") is field
    assert reflection.GetInt64(layer, field) == -9 and Layer.descriptor().field_count() == 2
    assert RANK.getDescriptor().isExtension() and RANK.getDescriptor().getDefaultValue() == -3
    assert java.builder_of(layer).getField(RANK.getDescriptor()) == -9


def test_a_field_that_is_named_extension_keeps_its_java_accessors():
    schema = schemas.loads(
        "message F { optional string extension = 1; extensions 2; }"
        "extend F { optional int32 n = 2; }"
    )
    builder, n = java.class_of(schema.message_class("F")).newBuilder(), schema.extension("n")
    built = builder.setExtension(".png").setExtension(n, 3).build()
    assert (built.getExtension(), built.getExtension(n)) == (".png", 3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda m: m.GetExtension("net.rank"), TypeError, r"schema\.extension\(\) gives, not str"),
        (lambda m: m.GetExtension(ITEM), TypeError, "net.Item.item extends Set, not Layer"),
        (lambda m: m.GetExtension(RANK, 0), TypeError, "takes no index"),
        (lambda m: m.GetExtension(TAGS, 0), IndexError, r"Layer\.\[net\.tags\]"),
        (lambda m: m.HasExtension(TAGS), TypeError, "ExtensionSize"),
        (lambda m: m.ExtensionSize(RANK), TypeError, "HasExtension"),
        (lambda m: m.SetExtension(TAGS, "x"), TypeError, "AddExtension"),
        (lambda m: m.SetExtension(RANK, "x"), TypeError, r"\[net\.rank\]"),
        (lambda m: m.SetExtension(RANK, 2**63), OverflowError, r"\[net\.rank\]"),
        (lambda m: m.SetExtension(MODE, 2), ValueError, "Mode"),
        (lambda m: m.SetExtension(DROPOUT, Layer()), TypeError, "takes Dropout"),
        (lambda m: m.AddExtension(RANK, 1), TypeError, "SetExtension"),
        (lambda m: m.AddExtension(SCALES, "x"), TypeError, r"\[net\.scales\]"),
        (lambda m: m.MutableExtension(RANK), TypeError, "SetExtension"),
        (lambda m: m.ReleaseExtension(NOTE), TypeError, "no message to move"),
        (lambda m: java.builder_of(m).hasExtension(TAGS), TypeError, "getExtensionCount"),
        (lambda m: java.builder_of(m).addExtension(RANK, 1), TypeError, "setExtension"),
        (lambda m: SCHEMA.extension("rank"), KeyError, r"did you mean net\.rank\?"),
        (lambda m: SCHEMA.extension("net.Layer"), KeyError, "no extension named"),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(call, error, words):
    with pytest.raises(error, match=words):
        call(layer := Layer())
    assert tfn.serialize(layer) == b"" and layer == Layer() and str(layer) == ""


def test_pointers_and_views_follow_the_ownership_rules(layer):
    dropout, scales = layer.MutableExtension(DROPOUT), np.asarray(layer.GetExtension(SCALES))
    with pytest.raises(BufferError, match=r"Layer\.ClearExtension\(net\.scales\) is refused"):
        layer.ClearExtension(SCALES)
    assert layer.ReleaseExtension(DROPOUT).address() == dropout.address()
    assert not layer.HasExtension(DROPOUT) and layer.ReleaseExtension(DROPOUT) is None
    layer.SetAllocatedExtension(DROPOUT, dropout)
    layer.ClearExtension(DROPOUT)
    with pytest.raises(tfn.StalePointerError, match=r"ClearExtension\(net\.Dropout\.dropout\)"):
        dropout.percent()
    assert scales.tolist() == [0.5, 2] and bytes(tfn.view(layer, "[net.blob]")) == b"\1\xff"


def test_a_view_stays_while_hundreds_of_other_extensions_are_set():
    fields = "".join(f"repeated int64 e{n} = {n};" for n in range(1, 401))
    schema = schemas.loads(f"message M {{ extensions 1 to 400; }} extend M {{ {fields} }}")
    message, last = schema.message_class("M")(), schema.extension("e400")
    message.AddExtension(last, 5)
    view = np.asarray(message.GetExtension(last))
    for n in range(1, 400):
        message.AddExtension(schema.extension(f"e{n}"), n)
    assert view.tolist() == [5] and copy.copy(message) == type(message).FromString(
        tfn.serialize(message)
    )


def test_payloads_inside_an_extension_are_shared_aligned_and_frozen_in_a_copy():
    values = np.arange(1000, dtype=np.float32)
    layer = Layer(name="odd", **{"[net.Dropout.dropout]": {"mask": BIG}})
    tfn.set_numpy(layer.MutableExtension(WEIGHTS), values, alias=True)
    copied, data = copy.copy(layer), tfn.serialize(layer, align=64)
    values[:] = 0
    start = np.frombuffer(data, np.uint8).ctypes.data
    with testing.assert_no_copy():
        parsed = tfn.parse(data, Layer)
        array = tfn.as_numpy(parsed.GetExtension(WEIGHTS))
    assert parsed == copied and array[999] == 999 and (array.ctypes.data - start) % 64 == 0
    assert list(tfn.tensors(parsed)) == ["[net.weights]"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\xa2\x06\x02\x08", r"truncated.* in \[net\.Dropout\.dropout\]"),
        (b"\xca\x06\x03abc", r"not whole float values.* in \[net\.scales\]"),
        (b"\xf2\x06\x00", r"missing required fields: \[net\.limit\]\.most"),
    ],
)
def test_parsing_checks_an_extension(data, words):
    for parse in (
        lambda: tfn.parse(data, Layer),
        lambda: tfn.column(b"\n%c%b" % (len(data), data), "layers.name", Net),
    ):
        with pytest.raises(tfn.DecodeError, match=words.replace(r" \[", r" (layers\[0\]\.)?\[")):
            parse()


def test_a_closed_enum_s_unknown_number_stays_an_unknown_field():
    layer = tfn.parse(b"\xc0\x06\x02", Layer)
    assert not layer.HasExtension(MODE) and tfn.serialize(layer) == b"\xc0\x06\x02"


def test_nesting_stops_at_the_depth_limit():
    top = inner = Layer()
    for _ in range(50):
        inner = inner.MutableExtension(DROPOUT).mutable_inner()
    with pytest.raises(ValueError, match="depth limit"):
        inner.MutableExtension(DROPOUT)
    assert tfn.parse(tfn.serialize(top), Layer) == top


def test_text_and_json_agree_with_google_s(layer, theirs, google):
    pool = theirs.DESCRIPTOR.file.pool
    assert tfn.from_text(FILLED, Layer) == layer
    assert text_format.Parse(tfn.to_text(layer), google("net.Layer")()) == theirs
    assert tfn.to_dict(layer) == json_format.MessageToDict(theirs, descriptor_pool=pool)
    assert tfn.from_json(json_format.MessageToJson(theirs, descriptor_pool=pool), Layer) == layer
    built = java.builder_of(layer).build()
    assert text_format.Parse(str(built), google("net.Layer")()) == theirs
    assert tfn.from_json(java.JsonFormat.printer().print(built), Layer) == layer
    everything = tfn.to_dict(Layer(), always_print_fields_with_no_presence=True)
    assert everything == json_format.MessageToDict(
        google("net.Layer")(), always_print_fields_with_no_presence=True
    )


def test_text_and_json_refuse_what_an_extension_would_lose():
    layer = tfn.parse(b"\xa2\x06\x02\x48\x01", Layer)
    for write in tfn.to_text, tfn.to_json:
        with pytest.raises(tfn.EncodeError, match=r"\[net\.Dropout\.dropout\]"):
            write(layer)
    for read, source in (tfn.from_text, "[net.other]: 1"), (tfn.from_json, '{"[net.other]": 1}'):
        with pytest.raises(tfn.DecodeError, match=r"line 1, column \d+.*net\.other"):
            read(source, Layer)
    with pytest.raises(tfn.DecodeError, match="twice"):
        tfn.from_json('{"[net.rank]": 1, "[net.rank]": 2}', Layer)


def test_a_message_set(google):
    theirs = text_format.Parse("[net.Item] { held { percent: 5 } }", google("net.Set")())
    theirs.Extensions[
        theirs.DESCRIPTOR.file.pool.FindExtensionByName("net.Item.item")
    ].held.mask = BIG
    data = theirs.SerializeToString()
    items = tfn.parse(data, Set)
    assert items.GetExtension(ITEM).held().percent() == 5 and tfn.serialize(items) == data
    assert tfn.from_text(text_format.MessageToString(theirs), Set) == items
    assert text_format.Parse(tfn.to_text(items), google("net.Set")()) == theirs
    assert tfn.from_json(tfn.to_json(items), Set) == items
    aligned = bytearray(tfn.serialize(items, align=64))
    assert google("net.Set").FromString(bytes(aligned)) == theirs
    assert tfn.parse(aligned, Set, alias=True, writable=True) == items


def test_a_message_set_keeps_what_is_no_item():
    data = b"\x08\x01\x2d\x01\x02\x03\x04\x33\x08\x02\x34"
    assert tfn.serialize(tfn.parse(data, Set)) == data


def test_a_file_of_only_items_or_of_an_extension_that_is_not_loaded_opens(tmp_path):
    items = Set(**{"[net.Item.item]": {"held": {"percent": 1}}})
    for message in items, tfn.parse(b"\xb8\x0c\x01", Layer):
        tfn.save(message, path := tmp_path / f"{type(message).__name__}.pb")
        assert tfn.load(path, type(message)) == message


def test_to_pb2_compares_the_extensions(layer, theirs):
    assert interop.to_pb2(layer, type(theirs)) == theirs
    other = google_classes(compiled(TEXT.replace("sint64 rank", "int64 rank")))("net.Layer")
    with pytest.raises(TypeError, match=r"\[net\.rank\]: it has another type there"):
        interop.to_pb2(layer, other)


def test_a_strategy_draws_extensions():
    assert (
        find(testing.messages(Layer, max_depth=0), lambda one: one.HasExtension(RANK)).name() == ""
    )


def test_diff_and_column_and_repr(layer):
    other = copy.copy(layer)
    other.MutableExtension(DROPOUT).set_percent(51)
    other.ClearExtension(RANK)
    assert [one.path for one in tfn.diff(layer, other)] == [
        "[net.Dropout.dropout].percent",
        "[net.rank]",
    ]
    net = Net(layers=[layer, other, {}])
    for source in (net, None), (tfn.serialize(net), Net):
        percents = tfn.column(source[0], "layers.[net.Dropout.dropout].percent", source[1])
        assert percents.tolist() == [50, 51, 0]
        assert tfn.column(source[0], "layers.[net.rank]", source[1]).tolist() == [-9, -3, -3]
        assert tfn.column(source[0], "layers[0].[net.tags][1]", source[1]) == ["y"]
    assert repr(Layer(**{"[net.rank]": 2})) == "<Layer [net.rank]=2>"


@settings(max_examples=60)
@given(st.lists(st.sampled_from(FILLED.replace("} [", "}\n[").splitlines()), max_size=4), st.data())
def test_merging_agrees_with_google_s(google, lines, data):
    ours, theirs = Layer(), google("net.Layer")()
    for line in lines:
        part = text_format.Parse(line, google("net.Layer")()).SerializeToString()
        theirs.MergeFromString(part)
        if data.draw(st.booleans()):
            ours.MergeFromString(part)
        else:
            ours.MergeFrom(Layer.FromString(part))
    assert type(theirs).FromString(tfn.serialize(ours)) == theirs


@pytest.fixture
def plugins(tmp_path):
    """A type that is new in each test, and files that extend it."""
    package = f"package {tmp_path.name.replace('-', '_')};"
    files = {
        "base": "message Base { optional Base next = 1; extensions 10 to 99; }",
        "blur": 'import "base.proto"; message Blur { optional int32 radius = 1; }'
        "extend Base { optional Blur blur = 10; }",
        "crop": 'import "base.proto"; extend Base { repeated int32 box = 11; }',
        "rival": 'import "base.proto"; extend Base { optional string word = 10; }',
    }
    for name, text in files.items():
        (tmp_path / f"{name}.proto").write_text(package + text)

    def load(*names):
        schema = schemas.load([tmp_path / f"{name}.proto" for name in names])
        found = [schema.extension(name) for name in schema.extension_names()]
        return schema.message_class(f"{package[8:-1]}.Base"), *found

    return load


BOTH = b"\x0a\x04\x52\x02\x08\x07\x58\x01\x58\x02"


def test_files_that_extend_one_type_may_be_loaded_apart(plugins):
    (Base, blur), (Same, box) = plugins("blur"), plugins("crop")
    message = tfn.parse(BOTH, Base)
    assert Same is Base and message.next().GetExtension(blur).radius() == 7
    assert list(message.GetExtension(box)) == [1, 2]


def test_an_extension_lasts_as_long_as_its_type(plugins):
    Base = plugins("base", "blur", "crop")[0]
    gc.collect()
    assert "radius: 7" in tfn.to_text(tfn.parse(BOTH, Base))


@pytest.mark.parametrize(
    "use",
    [
        lambda early, child, late, blur: child.GetExtension(blur).radius() == 7,
        lambda early, child, late, blur: early.next().HasExtension(blur),
        lambda early, child, late, blur: early == late,
        lambda early, child, late, blur: tfn.to_json(early) == tfn.to_json(late),
        lambda early, child, late, blur: type(early)(next=early).next() == late,
        lambda early, child, late, blur: (
            child.SetExtension(blur, {"radius": 8})
            or tfn.serialize(early) == BOTH.replace(b"\7", b"\x08")
        ),
    ],
)
def test_a_message_from_before_the_load_has_the_extension(plugins, use):
    (Base,) = plugins("base")
    early = tfn.parse(BOTH, Base)
    child = early.mutable_next()
    assert early.ByteSizeLong() == len(BOTH)
    _, blur, _ = plugins("blur", "crop")
    assert use(early, child, tfn.parse(BOTH, Base), blur)


def test_a_load_changes_no_hash_and_no_message_that_is_lent_or_not_valid(plugins):
    (Base,) = plugins("base")
    Java, lent = java.class_of(Base), tfn.parse(BOTH, Base)
    kept, damaged = {Java.parseFrom(BOTH): 1}, tfn.parse(b"\x52\x01\x08", Base)
    assert lent.ByteSizeLong() == len(BOTH)
    with interop.lend(lent, const=True) as address:
        borrowed = interop.borrow(address, Base, owner=lent, const=True)
        _, blur, _ = plugins("blur", "crop")
        assert tfn.serialize(borrowed) == tfn.serialize(lent) == BOTH
        borrowed.close()
    assert lent.next().HasExtension(blur) and tfn.serialize(lent) == BOTH
    assert kept[Java.parseFrom(BOTH)] == 1 and tfn.serialize(damaged) == b"\x52\x01\x08"


@pytest.mark.parametrize("how", ["new", "into", "merge", "writable"])
def test_a_load_during_a_parse_loses_no_value(how, tmp_path):
    (tmp_path / "base.proto").write_text(f"message Raced{how} {{ extensions 1 to 9; }}")
    Base = schemas.load(tmp_path / "base.proto").message_class(f"Raced{how}")
    text = f'import "base.proto"; extend Raced{how} {{ repeated Part%d parts%d = %d; }}'
    text += "message Part%d { optional bytes data = 1; }"
    parsed, done, count = [], threading.Event(), 20_000
    data = b"".join(bytes([n << 3 | 2]) + b"\x0b\x0a\x09123456789" for n in range(1, 10)) * count

    def parse():
        while not done.is_set() or not parsed:
            if how in ("into", "merge"):
                message = Base()
                (message.ParseFromString if how == "into" else message.MergeFromString)(data)
            else:
                options = {"alias": True, "writable": True} if how == "writable" else {}
                message = tfn.parse(bytearray(data), Base, **options)
            parsed.append(message)

    (thread := threading.Thread(target=parse)).start()
    try:
        loaded = [schemas.loads(text % ((n,) * 4), include=tmp_path) for n in range(1, 10)]
    finally:
        done.set()
        thread.join()
    for message, n in itertools.product(parsed[:4], range(1, 10)):
        assert tfn.column(message, f"[parts{n}].data") == [b"123456789"] * count
    assert len(loaded) == 9


def test_threads_read_a_message_while_its_extensions_are_loaded(plugins):
    (Base,) = plugins("base")
    message, done, seen = tfn.parse(BOTH * 5000, Base), threading.Event(), set()

    def read():
        while not done.is_set():
            seen.add(len(tfn.parse(tfn.serialize(message), Base).DebugString()) > 0)

    threads = [threading.Thread(target=read) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        plugins("blur")
        _, box = plugins("crop")
        assert message.ExtensionSize(box) == 10_000
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert seen <= {True} and message == tfn.parse(BOTH * 5000, Base)


def test_two_extensions_with_one_number_get_two_types(plugins):
    (Base, blur), (Other, word) = plugins("blur"), plugins("rival")
    assert tfn.parse(b"\x52\x02\x08\x07", Base).GetExtension(blur).radius() == 7
    assert tfn.parse(b"\x52\x02\x08\x07", Other).GetExtension(word) == "\x08\x07"
    assert plugins("rival")[0] is Other is not Base is plugins("blur")[0]
    assert type(pickle.loads(pickle.dumps(Other()))) is Other
    with pytest.raises(TypeError, match=r"word extends .*Base .*from base\.proto"):
        Base().GetExtension(word)
    with pytest.raises(
        tfn.DecodeError, match=r"rival\.proto:1:\d+: .*has the number 10, as .*blur"
    ):
        plugins("blur", "rival")


def test_a_pickle_carries_the_extensions(plugins, tmp_path):
    (Base, blur), _ = plugins("blur"), plugins("crop")
    built = java.class_of(Base).parseFrom(BOTH)
    (path := tmp_path / "m.pickle").write_bytes(pickle.dumps((tfn.parse(BOTH, Base), built, blur)))
    code = """
        import gc, pickle, sys
        message, built, blur = pickle.loads(open(sys.argv[1], "rb").read())
        gc.collect()
        print(message.next().GetExtension(blur).radius(), built.getNext().hasExtension(blur))
        print(str(message).count("box]"))
    """
    assert run_python(code, path) == "7 True\n2\n"
    assert pickle.loads(pickle.dumps(blur)) is blur


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("package p; enum A { NONE = 0; }", "package p; enum B { NONE = 0; }"),
        ("package q; message v1 {}", "package q.v1;"),
    ],
)
def test_a_pickle_opens_though_two_extending_files_clash(first, second, tmp_path):
    name = f"Clash{len(first)}"
    (tmp_path / "base.proto").write_text(f"message {name} {{ extensions 1 to 9; }}")
    for n, head in enumerate([first, second], 1):
        text = f'import "base.proto"; {head} extend .{name} {{ optional int32 e{n} = {n}; }}'
        Base = schemas.loads(text, include=tmp_path).message_class(name)
    code = "import pickle, sys; print(pickle.loads(bytes.fromhex(sys.argv[1])))"
    printed = run_python(code, pickle.dumps(tfn.parse(b"\x08\x01\x10\x02", Base)).hex())
    assert "e1]: 1" in printed and "e2]: 2" in printed


def test_a_pickle_of_version_1_opens_as_the_class_that_has_the_extensions(plugins, tmp_path):
    """Such a pickle has its files with no extension and no range."""
    name = plugins("blur")[0].GetTypeName()
    text = f"package {name[:-5]}; message Base {{ optional Base next = 1; }}"
    data = load_text(text, "base.proto")._loaded.descriptor_set()
    code = """
        import sys, tfnative as tfn
        from tfnative._pickling import restore_class
        cls = tfn.schemas.load(sys.argv[1]).message_class(sys.argv[2])
        print(restore_class("tfnative", bytes.fromhex(sys.argv[3]), sys.argv[2]) is cls)
    """
    assert run_python(code, tmp_path / "blur.proto", name, data.hex()) == "True\n"


def test_custom_options_are_not_extensions():
    text = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions {%s}'
    for field in "optional int32 unit = 50000;", "optional string owner = 50000;":
        assert schemas.loads(text % field).extension_names() == []
    with pytest.raises(KeyError, match="Google's options are not loaded"):
        schemas.loads(text % field).extension("owner")


@pytest.mark.no_asan("only mypy runs")
def test_stubs_are_checked_and_run(tmp_path):
    (tmp_path / "net.proto").write_text(TEXT)
    assert run("stubs", tmp_path / "net.proto", tmp_path / "nets.py").status == 0
    (tmp_path / "use.py").write_text(
        "import nets\n"
        "layer = nets.Layer()\n"
        "layer.MutableExtension(nets.Dropout_dropout).set_percent(3)\n"
        "layer.AddExtension(nets.tags, 'a')\n"
        "percent: int = layer.GetExtension(nets.Dropout_dropout).percent()\n"
        "wrong: int = layer.GetExtension(nets.tags, 0)\n"
        "print(percent, wrong, layer.GetExtension(nets.wait).seconds())\n"
        "def never() -> None:\n"
        "    layer.HasExtension(nets.tags)\n"
        "    layer.SetExtension(nets.rank, 'x')\n"
        "    layer.GetExtension(nets.Item_item)\n"
    )
    assert run_python("import sys; sys.path.append(sys.argv[1]); import use", tmp_path) == "3 a 0\n"
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    mypy += [f"--cache-dir={tmp_path}/cache", tmp_path / "use.py", tmp_path / "nets.pyi"]
    report = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    faults = [line.split(":")[:2] for line in report.splitlines() if ": error:" in line]
    assert [int(line) for _, line in faults] == [6, 9, 10, 11], report
