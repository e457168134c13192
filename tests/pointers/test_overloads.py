"""JavaCPP's String and MessageLite forms, and the base methods whose names a field can take."""

import copy
import pickle

import pytest

import tfnative as tfn
from support import oracle
from tfnative import BytePointer, MessageLite, NodeDef, Pointer
from tfnative._messages.refusals import Refused

pytestmark = pytest.mark.pointer_api

WIRE = oracle.pb2("NodeDef")(name="é\0", op="Add").SerializeToString()
TEXT = WIRE.decode()
READERS = [
    *("ParseFromString", "ParsePartialFromString", "MergeFromString", "MergePartialFromString"),
    *("ParseFromArray", "ParsePartialFromArray"),
]
WRITERS = [
    *("SerializeToString", "SerializePartialToString", "AppendToString", "AppendPartialToString"),
    *("SerializeToArray", "SerializePartialToArray", "SerializeWithCachedSizesToArray"),
]


@pytest.mark.parametrize("name", READERS)
def test_a_str_is_parsed_as_its_utf8_bytes(name):
    node = NodeDef()
    assert getattr(node, name)(TEXT) and tfn.serialize(node) == WIRE
    with pytest.raises(UnicodeEncodeError):
        getattr(node, name)("\ud800")
    assert tfn.serialize(node) == WIRE


def test_sizes_of_a_str_count_bytes():
    assert (node := NodeDef()).ParseFromArray(TEXT, 5) and (node.name(), node.op()) == ("é\0", "")
    assert node.ParseFrom(node.kMergeWithAliasing, TEXT) and tfn.serialize(node) == WIRE
    output = tfn.CodedOutputStream(tfn.StringOutputStream(written := bytearray()))
    output.WriteString(TEXT)
    output.WriteRaw(TEXT, 5)
    assert written == WIRE + WIRE[:5]


def test_pythons_own_functions_refuse_a_str():
    for parse in NodeDef.FromString, lambda text: tfn.parse(text, NodeDef):
        with pytest.raises(TypeError, match="not str"):
            parse(TEXT)


@pytest.mark.parametrize("name", WRITERS)
def test_a_str_is_no_output(name):
    with pytest.raises(TypeError, match="a str cannot be filled"):
        getattr(NodeDef(), name)("")


def test_message_lite_points_at_the_same_message():
    node = NodeDef.FromString(WIRE)
    for lite in MessageLite(node), MessageLite(Pointer(node)), MessageLite(MessageLite(node)):
        assert lite.equals(node) and lite == node and lite.SerializeAsString() == WIRE
        assert lite.GetTypeName() == "tensorflow.NodeDef"
        assert NodeDef(lite).equals(node) and type(NodeDef(lite)) is NodeDef
        assert pickle.loads(pickle.dumps(lite)) == copy.copy(lite) == node
        assert tfn.GraphDef(node=[lite]).node(0) == node and tfn.to_text(lite) == tfn.to_text(node)
        for call in "CopyFrom", "MergeFrom", "CheckTypeAndMergeFrom", "put":
            getattr(other := NodeDef(), call)(lite)
            assert tfn.serialize(other) == WIRE
        for wrong in tfn.GraphDef, tfn.GraphDef().CopyFrom:
            with pytest.raises(TypeError):
                wrong(lite)
    with pytest.raises(tfn.ReadOnlyError):
        MessageLite(NodeDef.default_instance()).Clear()
    lite.close()
    assert node.isNull()


def test_message_lite_casts_only_a_live_message():
    for source in None, 3, WIRE, BytePointer(WIRE), tfn.Arena(), NodeDef:
        with pytest.raises(TypeError):
            MessageLite(source)
    with pytest.raises(tfn.StalePointerError):
        MessageLite(Pointer())


def test_metadata_has_the_descriptor_and_the_reflection():
    metadata = (node := NodeDef(op="Add")).GetMetadata()
    assert metadata.descriptor().full_name() == oracle.pb2("NodeDef").DESCRIPTOR.full_name
    assert [field.name() for field in metadata.reflection().ListFields(node)] == ["op"]
    assert metadata == MessageLite(node).GetMetadata() != tfn.GraphDef().GetMetadata()


def test_the_library_calls_no_method_whose_name_a_field_can_take():
    names = [name for name in dir(MessageLite) if name.islower() and not name.startswith("_")]
    cls = type("Hiding", (NodeDef,), {"__slots__": (), **dict.fromkeys(names, Refused(repr))})
    size, ended = NodeDef.sizeof(), []
    with tfn.PointerScope(), cls(3) as array:
        Pointer.limit(Pointer.position(array, 1), 2)
        assert "position=1,limit=2,capacity=3" in Pointer.toString(array)
        assert hex(Pointer.address(array)) in Pointer.__repr__(array)
        assert Pointer.equals(array, array.getPointer(0)) and array.hashCode()
        assert Pointer.sizeof(array) == Pointer.offsetof(cls, "sizeof") == size
        assert bytes(BytePointer(array)) == array.asBuffer() == bytes(BytePointer(size).put(array))
        assert Pointer.memcmp(array, array.asByteBuffer(), size) == 0
        for write in Pointer.zero, lambda p: Pointer.put(p, array), NodeDef().SerializeToArray:
            with pytest.raises(tfn.ReadOnlyError):
                write(array)
        tfn.testing.assert_same_object(array, Pointer(array))
        assert vars(MessageLite)["internal_default_instance"].__func__(cls) == NodeDef()
        array.withDeallocator(lambda pointer: ended.append(pointer.ByteSizeLong()))
        NodeDef().deallocator(other := cls()).close()
        assert other.isNull()
    assert ended == [0] and array.isNull()
