"""Required fields, defaults, closed enums, groups and extensions."""

import copy
import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings

import tfnative as tfn
from support.schemas import both, load_text
from tfnative import java, testing

TEXT = """
syntax = "proto2";
enum Size { SMALL = 1; LARGE = 5; }
message Item { required int32 id = 1; }
message Order {
  required string name = 1;
  repeated Item items = 2;
  map<string, Item> by_name = 3;
  optional Size size = 4 [default = LARGE];
  repeated Size sizes = 5;
  optional bytes note = 6 [default = "longer than a Cord holds inline"];
  optional group Part = 7 { oneof kind { Item item = 1; int32 count = 2; } }
  enum Level { LOW = 0; }
  map<int32, Level> levels = 8;
  extensions 100 to 199;
}
extend Order { optional Item gift = 100; repeated int32 tags = 101; }
"""


@pytest.fixture(scope="module")
def Order():
    return both(TEXT, "Order")[0]


@pytest.fixture(scope="module")
def Theirs():
    return both(TEXT, "Order")[1]


def test_missing_fields_are_named(Order, Theirs):
    fields = {"items": [{"id": 1}, {}], "by_name": {"a, b": {}}}
    order = Order(**fields)
    assert not order.IsInitialized() and Order(name="").IsInitialized()
    missing = Theirs(**fields).FindInitializationErrors()
    assert order.InitializationErrorString() == 'name, items[1].id, by_name["a, b"].id'
    found = java.builder_of(order).findInitializationErrors()
    assert [path.replace('"', "") for path in found] == [path.replace('"', "") for path in missing]


def test_only_the_partial_calls_take_a_message_with_fields_missing(Order, Theirs, tmp_path):
    order, data = Order(items=[{}]), Theirs(items=[{}]).SerializePartialToString()
    target = Order(name="kept")
    for write in (
        order.SerializeAsString,
        lambda: tfn.serialize(order, align=64),
        lambda: tfn.serialize_chunks(order),
        lambda: tfn.save(order, tmp_path / "order.pb"),
        lambda: order.SerializeToZeroCopyStream(tfn.FileOutputStream(io.BytesIO())),
    ):
        with pytest.raises(tfn.EncodeError, match=r"required fields: name, items\[0\]\.id"):
            write()
    for read in (
        lambda: Order.FromString(data),
        lambda: tfn.parse(bytearray(data), Order, alias=True, writable=True, arena=tfn.Arena()),
        lambda: target.ParseFromString(data),
        lambda: target.ParseFromString(data.decode()),
        lambda: target.ParseFromCodedStream(tfn.CodedInputStream(data)),
        lambda: tfn.from_text("items {}", Order),
        lambda: tfn.from_json('{"items": [{}]}', Order),
        lambda: tfn.column(data, "name", Order),
    ):
        with pytest.raises(tfn.DecodeError, match=r"required fields: name, items\[0\]\.id"):
            read()
    assert target == Order(name="kept") and order.SerializePartialAsString() == data
    for read in (
        target.ParsePartialFromString,
        lambda data: target.ParsePartialFromString(data.decode()),
        lambda data: tfn.MessageLite(target).ParsePartialFromArray(data.decode(), len(data)),
        lambda data: target.ParseFrom(Order.kParsePartial, data),
        lambda data: target.ParsePartialFromCodedStream(tfn.CodedInputStream(data)),
    ):
        target.set_name("replaced")
        assert read(data) and target == order
    assert pickle.loads(pickle.dumps(order)) == order == copy.deepcopy(order)


def test_a_builder_checks_as_java_s_does(Order):
    JavaOrder = java.class_of(Order)
    builder = JavaOrder.newBuilder().setSize(5)
    with pytest.raises(java.UninitializedMessageException, match="missing required fields: name"):
        builder.build()
    data = builder.buildPartial().toByteArray()
    with pytest.raises(java.InvalidProtocolBufferException):
        JavaOrder.parseFrom(data)
    assert JavaOrder.parser().parsePartialFrom(data) == builder.buildPartial()
    java.JsonFormat.parser().merge('{"items": [{}]}', builder)
    assert pickle.loads(pickle.dumps(builder)).getItemsCount() == 1


def test_the_test_kit_draws_required_fields(Order):
    @settings(max_examples=20)
    @given(testing.messages(Order, max_depth=1))
    def check(order):
        testing.assert_equal(Order.FromString(tfn.serialize(order)), order)

    check()


def test_defaults(Order, Theirs):
    order = Order(note=b"x", size="SMALL")
    order.Clear()
    assert (order.note(), order.size(), order.has_size()) == (Theirs().note, Theirs().size, False)
    fields = java.class_of(Order).getDescriptor().findFieldByName
    assert fields("size").getDefaultValue().getName() == "LARGE"
    assert bytes(fields("note").getDefaultValue()) == Theirs().note


def test_a_closed_enum_takes_only_its_values(Order):
    order = Order(name="")
    for change in (
        lambda: order.set_size(2),
        lambda: order.add_sizes(0),
        lambda: order.mutable_sizes().extend(np.array([1, 2], np.int32)),
        lambda: order.mutable_levels().update({1: 1}),
    ):
        with pytest.raises(ValueError, match="has no value"):
            change()
    assert order == Order(name="")


@pytest.mark.upb
def test_upb_also_keeps_a_closed_enum_s_other_values_as_unknown_fields(Order, Theirs):
    data = b"\n\x00" + b"\x20\x02" + b"\x28\x05\x28\x03" + b"\x42\x04\x08\x01\x10\x09"
    order, theirs = Order.FromString(data), Theirs.FromString(data)
    assert (order.has_size(), list(order.sizes()), order.levels_size()) == (False, [5], 0)
    assert tfn.serialize(order) == theirs.SerializeToString()


def test_extensions_survive_a_round_trip(Order, Theirs):
    theirs = Theirs(name="")
    extension = Theirs.DESCRIPTOR.file.extensions_by_name
    theirs.Extensions[extension["gift"]].id = 3
    theirs.Extensions[extension["tags"]].extend([1, 2])
    order = Order(Order.FromString(theirs.SerializeToString()))
    assert Theirs.FromString(tfn.serialize(order)) == theirs


def test_a_fault_in_a_group_is_named_by_its_path(Order):
    with pytest.raises(tfn.DecodeError, match=r"truncated.* in part\.item"):
        Order.FromString(b"\x3b\x0a\x05\x08")


def test_a_builder_in_a_group_outlives_a_merge_that_passes_through_another_member(Order):
    builder = java.class_of(Order).newBuilder()
    item = builder.getPartBuilder().getItemBuilder().setId(7)
    builder.mergeFrom(b"\x3b\x10\x01\x0a\x02\x08\x09\x3c")
    assert (item.getId(), builder.getPart().getItem().getId()) == (7, 9)


def test_an_edition_can_require_a_field():
    text = (
        'edition = "2023"; message M { int32 a = 1 [features.field_presence = LEGACY_REQUIRED]; }'
    )
    assert load_text(text).message_class("M")().InitializationErrorString() == "a"
