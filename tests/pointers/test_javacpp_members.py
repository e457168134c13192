"""The members that JavaCPP has for strings, maps and files."""

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, oracle
from tfnative import BytePointer
from tfnative._schema import info as schema

pytestmark = pytest.mark.pointer_api


def test_a_byte_pointer_is_a_value_or_a_key_from_its_position_to_its_limit():
    text = BytePointer("xabcx").position(1).limit(4)
    node = tfn.NodeDef(name=text, input=[text], attr={text: {"s": text}})
    node.set_op(text)
    node.add_input(text, 2)
    node.set_device("é!", 2)
    node.mutable_input().append(text)
    node.set_input(0, text, 1)
    theirs = oracle.pb2("NodeDef")(name="abc", op="abc", device="é", input=["a", "ab", "abc"])
    theirs.attr["abc"].s = b"abc"
    assert type(theirs).FromString(tfn.serialize(node)) == theirs
    assert node.attr().get(text).s() == node.attr()[text].s() == b"abc" and text in node.attr()
    assert tfn.java.NodeDef.newBuilder().setName(text).getName() == "abc"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda n: n.set_name(BytePointer(b"\xff")), ValueError, "NodeDef.name: invalid UTF-8"),
        (lambda n: n.set_name(BytePointer("a"), 3), ValueError, "size 3 is out of range"),
        (lambda n: n.set_name("a", "b"), TypeError, "a size in bytes is an int"),
        (lambda n: n.set_name(BytePointer()), tfn.StalePointerError, "null"),
        (lambda n: n.mutable_name().put(0, -1), ValueError, "invalid UTF-8"),
        (lambda n: n.mutable_name().put(b"too long"), IndexError, "out of range"),
        (lambda n: tfn.Pointer.memcpy(n.mutable_name(), b"x", 1), tfn.ReadOnlyError, "put"),
        (lambda n: BytePointer(n.mutable_name()).put(b"x"), tfn.ReadOnlyError, "read-only"),
        (lambda n: n.mutable_input(0), IndexError, "index 0"),
        (lambda n: n.experimental_type().mutable_s(), tfn.ReadOnlyError, "const"),
        (
            lambda n: n.experimental_debug_info().add_original_node_names(),
            tfn.ReadOnlyError,
            "const",
        ),
    ],
)
def test_a_refused_call_changes_nothing(call, error, words):
    node = tfn.NodeDef(name="name")
    with pytest.raises(error, match=words):
        call(node)
    assert node == tfn.NodeDef(name="name")


def test_writes_through_a_mutable_string_reach_the_message(allocation, no_native_leaks):
    graph = allocation.new(tfn.GraphDef, node=[{"name": "abc"}])
    node = graph.mutable_node(0)
    name = node.mutable_name()
    name.put(1, ord("x"))
    assert node.name() == name.getString() == "axc"
    name.putString("a name that is much longer than before")
    node.add_input().putString("in")
    node.mutable_input(0).fill(ord("."))
    assert name.limit() == len(node.name()) == 38 and list(node.input()) == [".."]
    value = node.mutable_attr().get_or_create("v")
    for write in tfn.NodeDef(op="b").SerializeToString, tfn.NodeDef(name="a").AppendToString:
        write(value.mutable_s())
    assert value.s() == b"\x12\x01b\n\x01a"
    tfn.set_numpy(tensor := value.mutable_tensor(), np.zeros(2, np.float32))
    before = tfn.TensorProto(tensor)
    tensor.mutable_tensor_content().putFloat(4, 1.5)
    assert tfn.as_numpy(tensor).tolist() == [0, 1.5] and not tfn.as_numpy(before).any()
    tensor.Clear()  # an arena would keep its payload
    graph.Clear()
    with pytest.raises(tfn.StalePointerError, match=r"Clear\(\) ended it"):
        name.getString()


def test_every_string_field_can_be_released_and_given_back():
    count = 0
    for name in schema.type_names():
        for field in schema.type_named(name).fields.values():
            if field.value_type not in ("string", "bytes") or field.cardinality != schema.SINGULAR:
                continue
            message, count = tfn.message_class(name)(), count + 1

            def call(verb, *given, message=message, field=field):
                method = f"{verb}_{field.name.lower()}"
                return getattr(message, method if hasattr(message, method) else f"{method}_")(
                    *given
                )

            assert (call("release") is None) == field.has_presence
            call("mutable").putString("text")
            released = call("unsafe_arena_release")
            assert released.getString() == "text" and message.ByteSizeLong() == 0
            call("set_allocated", released)
            assert tfn.serialize(message).endswith(b"\4text")
            call("unsafe_arena_set_allocated", None)
            assert message.ByteSizeLong() == 0
    assert count > 200


def test_a_map_s_methods_and_iterators():
    node = tfn.NodeDef()
    attrs = node.mutable_attr()
    assert attrs.empty() and attrs.begin().equals(attrs.end())
    attrs.put("b", tfn.AttrValue(i=2)).put(BytePointer("a"), {"i": 1}).put("c", {"i": 3})
    assert (attrs.size(), attrs.count("a"), attrs.contains("z"), attrs.at("c").i()) == (
        3,
        1,
        False,
        3,
    )
    seen, position = [], attrs.begin()
    while not position.equals(attrs.end()):
        seen.append((position.first(), position.second().i()))
        attrs.erase("b")
        position.increment()
    assert seen == [("a", 1), ("c", 3)]
    assert attrs.erase(attrs.find(BytePointer("a"))) == 1 and list(node.attr()) == ["c"]
    with pytest.raises(KeyError, match="at the end"):
        attrs.find("a").second()


def test_a_repeated_field_s_methods():
    graph, numbers = tfn.GraphDef(), tfn.FloatList().mutable_value()
    graph.mutable_node().Add().set_name("a")
    graph.mutable_node().MergeFrom(graph.node())
    graph.mutable_node().Mutable(1).set_name("b")
    assert [graph.node().Get(i).name() for i in range(graph.node().size())] == ["a", "b"]
    numbers.CopyFrom([1, 2, 3])
    numbers.Add(4)
    numbers.Set(0, 9)
    numbers.Truncate(3)
    assert numbers == [9, 2, 3] and np.size(numbers) == 3 and not numbers.empty()
    with pytest.raises(IndexError, match="index -1"):
        numbers.Get(-1)


def test_tensorflow_s_functions_for_files(tmp_path):
    graph, again, env = tfn.GraphDef(node=[{}]), tfn.GraphDef(), tfn.Env.Default()
    assert tfn.ReadBinaryProto(env, BytePointer(str(DATA / "cond_graph.pb")), graph).ok()
    theirs = oracle.pb2("GraphDef").FromString((DATA / "cond_graph.pb").read_bytes())
    assert tfn.WriteBinaryProto(env, tmp_path / "a.txt", graph).ok()
    assert type(theirs).FromString((tmp_path / "a.txt").read_bytes()) == theirs
    assert tfn.WriteTextProto(env, tmp_path / "b.pb", graph).ok()
    assert tfn.ReadTextProto(env, tmp_path / "b.pb", again).ok() and again == graph
    assert (tmp_path / "b.pb").read_text().startswith("node {")
    with pytest.raises(FileNotFoundError):
        tfn.ReadBinaryProto(env, tmp_path / "missing", again)
    assert again == graph


def test_a_string_s_pointer_is_stale_while_another_member_is_set():
    pointer = (value := tfn.AttrValue(s=b"abc")).mutable_s()
    value.set_i(3)
    with pytest.raises(tfn.StalePointerError):
        pointer.putString("lost")
    assert value == tfn.AttrValue(i=3)
