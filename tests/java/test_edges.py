"""The edges of the builders. Each expected value is what protobuf-java 3.21 gives."""

import io

import pytest

import tfnative as tfn
from tfnative.java import (
    ApiDef,
    AttrValue,
    DataType,
    FullTypeDef,
    NodeDef,
    OptimizerOptions,
    RunCallableResponse,
    RunMetadata,
    StepSequence,
    TensorProto,
    ValuesDef,
)


def tensor(version):
    return TensorProto.newBuilder().setVersionNumber(version).build()


def versions(response):
    return [fetched.getVersionNumber() for fetched in response.getFetchList()]


def field(cls, name):
    return cls.getDescriptor().findFieldByName(name)


def test_insertion_at_an_index():
    b = RunCallableResponse.newBuilder()
    assert versions(b.addFetch(tensor(1)).addFetch(0, tensor(2)).addFetch(2, tensor(3))) == [
        2,
        1,
        3,
    ]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda b: b.addFetch(2, tensor(2)), IndexError),
        (lambda b: b.addFetch(-1, tensor(2)), IndexError),
        (lambda b: b.addFetch(2**70, tensor(2)), IndexError),
        (lambda b: b.addFetch(tensor(2), 0), TypeError),
        (lambda b: b.addFetchBuilder(-1), IndexError),
        (lambda b: b.getFetch(-1), IndexError),
        (lambda b: b.getFetchBuilder(1), IndexError),
        (lambda b: b.removeFetch(-1), IndexError),
        (lambda b: b.removeFetch(1), IndexError),
        (lambda b: b.addFetch(None), TypeError),
        (lambda b: b.addFetch(0, None), TypeError),
        (lambda b: b.addAllFetch([tensor(2), None]), TypeError),
        (lambda b: b.addAllFetch(None), TypeError),
        (lambda b: b.setFetch(0, RunMetadata.getDefaultInstance()), TypeError),
        (lambda b: b.mergeMetadata(tensor(2)), TypeError),
        (lambda b: b.mergeMetadata(None), TypeError),
        (lambda b: b.mergeFrom(tensor(2)), TypeError),
        (lambda b: b.mergeFrom(None), TypeError),
        (lambda b: b.mergeFrom(b"\x12\x00", None), TypeError),
        (lambda b: b.mergeFrom(b"\x12\x00", 1, 2), IndexError),
        (lambda b: b.mergeFrom(b"\x12\x00\x0a\x05"), tfn.DecodeError),
        (lambda b: b.setField(field(StepSequence, "graph_key"), 1), ValueError),
        (lambda b: b.setField("fetch", []), TypeError),
        (lambda b: b.setField(field(RunCallableResponse, "fetch"), [tensor(2), 3]), TypeError),
        (lambda b: b.hasField(field(RunCallableResponse, "fetch")), TypeError),
        (lambda b: b.setUnknownFields(b"\x18\x05"), TypeError),
        (lambda b: b.getFetchList().add(tensor(2)), tfn.ReadOnlyError),
    ],
)
def test_a_refused_call_changes_nothing(call, error):
    b = RunCallableResponse.newBuilder().addFetch(tensor(1))
    child = b.getFetchBuilder(0)
    with pytest.raises(error):
        call(b)
    child.setVersionNumber(7)
    assert b.build().toByteArray() == bytes.fromhex("0a021807")


def test_built_messages_and_copied_builders_do_not_follow_later_edits():
    loose = TensorProto.newBuilder().setVersionNumber(2)
    b = RunCallableResponse.newBuilder().addFetch(tensor(1)).addFetch(loose)
    message, first = b.build(), b.getFetch(0)
    b.getFetchBuilder(0).setVersionNumber(5)
    loose.setVersionNumber(6)
    assert (versions(message), first, versions(b.build())) == ([1, 2], tensor(1), [5, 2])


def test_a_child_builder_follows_its_element():
    b = RunCallableResponse.newBuilder()
    child = b.addFetchBuilder()
    b.addFetch(0, tensor(1))
    child.setVersionNumber(2)
    assert versions(b) == [1, 2]
    assert b.getFetchBuilder(1) is b.getFetchOrBuilder(1) is b.getFetchBuilderList()[-1] is child
    assert isinstance(b.getFetchOrBuilder(0), TensorProto)


@pytest.mark.parametrize(
    ("remove", "left"),
    [
        (lambda b: b.removeFetch(0), []),
        (lambda b: b.setFetch(0, tensor(3)), [3]),
        (lambda b: b.clearFetch(), []),
        (lambda b: b.clear().addFetchBuilder(), [0]),
        (lambda b: tfn.java.pointer_of(b).ParseFromString(b"\x0a\x00"), [0]),
    ],
)
def test_a_removed_child_builder_lives_on_with_its_own_children(remove, left):
    b = RunCallableResponse.newBuilder()
    child = b.addFetchBuilder().setVersionNumber(1)
    grandchild = child.getTensorShapeBuilder()
    remove(b)
    assert child.getVersionNumber() == 1
    child.setVersionNumber(2)
    grandchild.setUnknownRank(True)
    assert child.build().toByteArray() == bytes.fromhex("120218011802")
    assert child.getTensorShapeBuilder() is grandchild
    assert versions(b) == left


def merge_message(builder, data):
    builder.mergeFrom(builder.getDefaultInstanceForType().parseFrom(data))


def merge_bytes(builder, data):
    builder.mergeFrom(data)


@pytest.mark.parametrize("merge", [merge_message, merge_bytes])
def test_a_merge_keeps_the_builders_whose_messages_it_keeps(merge):
    b = AttrValue.newBuilder()
    shape = b.getShapeBuilder()
    dim = shape.addDimBuilder()
    pointers = [tfn.java.pointer_of(shape), tfn.java.pointer_of(dim)]
    merge(b, bytes.fromhex("3a021801"))
    assert [tfn.ownership(pointer) for pointer in pointers] == ["stale", "stale"]
    dim.setSize(3)
    assert shape.getUnknownRank()
    assert b.getShapeBuilder() is shape
    assert b.build().toByteArray() == bytes.fromhex("3a06120208031801")
    merge(b, bytes.fromhex("1805"))
    dim.setSize(4)
    assert (b.getI(), shape.getDim(0).getSize()) == (5, 4)


@pytest.mark.parametrize("merge", [merge_message, merge_bytes])
def test_a_merge_detaches_the_builder_of_a_map_value_that_it_replaces(merge):
    node = tfn.NodeDef(attr={"a": {"i": 1}, "b": {"i": 2}})
    a, b = (tfn.java.builder_of(node.mutable_attr()[key]) for key in "ab")
    merge(tfn.java.builder_of(node), tfn.serialize(tfn.NodeDef(attr={"a": {"i": 3}})))
    assert a.getI() == 1
    a.setI(4)
    b.setI(5)
    assert node == tfn.NodeDef(attr={"a": {"i": 3}, "b": {"i": 5}})


def test_bytes_that_leave_a_oneof_member_and_come_back_detach_its_builder():
    node = tfn.Event()
    value = node.mutable_summary().add_value()
    kept, replaced = map(tfn.java.builder_of, [value, node.mutable_summary()])
    # summary {}, file_version: "", summary {}
    node.MergeFromString(bytes.fromhex("2a001a002a00"))
    kept.setTag("t")
    assert (replaced.getValue(0).getTag(), node.summary().value_size()) == ("t", 0)


def test_only_the_builder_getter_sets_a_message_field():
    b = RunCallableResponse.newBuilder()
    assert b.getMetadata() == b.getMetadataOrBuilder() == RunMetadata.getDefaultInstance()
    assert not b.hasMetadata()
    b.getMetadataBuilder()
    assert b.hasMetadata()
    assert b.build().toByteArray() == b"\x12\x00"


def test_maps():
    b = ValuesDef.newBuilder()
    with pytest.raises(TypeError):
        b.getExternalValuesMap()["a"] = "b"
    with pytest.raises(tfn.ReadOnlyError):
        b.getExternalValuesMap().put("a", "b")
    with pytest.raises(KeyError, match="external_values"):
        b.getExternalValuesOrThrow("a")
    with pytest.raises(TypeError):
        b.putAllExternalValues({"a": "b", "c": None})
    assert b.removeExternalValues("a").getExternalValuesOrDefault("a", None) is None
    assert b.getExternalValuesCount() == 0
    b.getMutableExternalValues()["a"] = "b"
    [entry] = b.getField(field(ValuesDef, "external_values"))
    assert (entry.getKey(), entry.getValue()) == ("a", "b")
    assert [(e.getKey(), e.getValue()) for e in b.getExternalValuesMap().entrySet()] == [("a", "b")]


def test_put_all_is_refused_whole_at_the_depth_limit():
    root = value = AttrValue.newBuilder()
    for _ in range(32):
        pointer = tfn.java.pointer_of(value).mutable_func().mutable_attr().get_or_create("k")
        value = tfn.java.builder_of(pointer)
    deep = AttrValue.newBuilder()
    deep.getListBuilder().addShapeBuilder()
    with pytest.raises(ValueError, match="depth limit"):
        value.getFuncBuilder().putAllAttr({"a": AttrValue.getDefaultInstance(), "b": deep})
    assert value.getFuncBuilder().getAttrCount() == 0
    assert AttrValue.parseFrom(root.build().toByteArray()) == root.build()


def test_a_list_or_map_keeps_its_values_when_the_builder_clears_them():
    b = ValuesDef.newBuilder().addAllValues(["a", "b"]).putExternalValues("k", "v")
    values, external = b.getValuesList(), b.getExternalValuesMap()
    b.addValues("c").clearValues().addAllValues(reversed(values))
    assert (values, b.getValuesList()) == (["a", "b", "c"], ["c", "b", "a"])
    b.clear()
    assert external == {"k": "v"}


def test_a_builder_can_be_added_to_itself():
    b = FullTypeDef.newBuilder().setI(1)
    assert b.addArgs(b).mergeFrom(b).build().toByteArray().hex() == "12022001120220012001"


def test_strings_and_their_bytes():
    b = ApiDef.Arg.newBuilder().setName("é")
    with pytest.raises(ValueError, match="UTF-8"):
        b.setNameBytes(b"\xff")
    with pytest.raises(TypeError):
        b.setNameBytes("text")
    assert b.toString() == 'name: "\\303\\251"\n'
    assert b.getNameBytes() == b.build().getNameBytes() == b"\xc3\xa9"


def test_merging_skips_defaults_and_keeps_unknown_fields():
    b = StepSequence.newBuilder().setNextStepId(4)
    assert b.mergeFrom(StepSequence.newBuilder().setNextStepId(0).build()).getNextStepId() == 4
    assert b.hasField(field(StepSequence, "next_step_id"))
    assert not b.hasField(field(StepSequence, "graph_key"))
    assert b.clear().mergeFrom(bytes.fromhex("18050801")).build().toByteArray().hex() == "08011805"
    assert b.mergeDelimitedFrom(io.BytesIO()) is False


def test_enums():
    b = TensorProto.newBuilder().setDtypeValue(99)
    assert (b.getDtype(), b.getDtypeValue()) == (DataType.UNRECOGNIZED, 99)
    for refused in DataType.UNRECOGNIZED, 98:
        with pytest.raises(ValueError, match="ends in Value"):
            b.setDtype(refused)
    with pytest.raises(TypeError, match="DataType"):
        b.setDtype(OptimizerOptions.Level.L1)
    assert b.setDtype(tfn.DT_INT32).getDtype() is DataType.valueOf("DT_INT32")
    assert (DataType.forNumber(1), DataType.forNumber(99)) == (DataType.DT_FLOAT, None)
    assert (f"{DataType.DT_FLOAT}", DataType.DT_FLOAT.getNumber()) == ("DT_FLOAT", 1)
    # Java gives UNRECOGNIZED the number -1 internally, which L0 has too.
    level = OptimizerOptions.newBuilder().setOptLevelValue(-1).getOptLevel()
    assert (level.name, level.ordinal()) == ("L0", 1)


def test_unsigned_numbers_have_their_own_range():
    assert TensorProto.newBuilder().addUint32Val(2**32 - 1).getUint32Val(0) == 4294967295


def test_oneofs():
    b = AttrValue.newBuilder()
    assert b.getValueCase() is AttrValue.ValueCase.VALUE_NOT_SET
    assert b.setI(1).setS(b"").getValueCase() is AttrValue.ValueCase.S
    assert not b.clearValue().hasS()


def test_messages_have_no_constructor_and_no_attributes():
    with pytest.raises(TypeError, match="newBuilder"):
        NodeDef()
    with pytest.raises(AttributeError):
        NodeDef.getDefaultInstance().name = "x"
    with pytest.raises(TypeError, match="NodeDef"):
        NodeDef.newBuilder(tensor(1))
