"""Accessors and constructors run in C, and behave as Python's own methods would."""

import copy
import random
from collections import OrderedDict, UserList

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfnative as tfn
from support import oracle
from support.random_messages import assert_same_fields, draw_fields
from tfnative._core import glue

pytestmark = pytest.mark.pointer_api


def test_arguments_have_names():
    node = tfn.NodeDef(input=["a", "b"])
    node.set_name(value="n")
    node.set_input(value="c", index=1)
    node.set_input(0, value="d")
    assert (node.name(), node.input(index=1), node.input()) == ("n", "c", ["d", "c"])
    builder = tfn.java.ConfigProto.newBuilder().putDeviceCount(value=2, key="CPU")
    assert builder.getDeviceCountOrThrow(key="CPU") == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda node: node.name(0),
        lambda node: node.name(index=0),
        lambda node: node.set_name(),
        lambda node: node.set_name("a", value="b"),
        lambda node: node.set_input(value="a"),
        lambda node: node.input(0, 1),
        lambda node: node.attr("T"),
    ],
)
def test_wrong_arguments_name_the_method(call):
    with pytest.raises(TypeError, match=r"NodeDef\.\w+\(\) takes"):
        call(tfn.NodeDef(input=["a"]))


def test_an_accessor_takes_only_its_own_class():
    for other in None, "node", tfn.GraphDef():
        with pytest.raises(TypeError):
            tfn.NodeDef.name(other)


def test_a_java_getter_takes_a_message_or_a_builder():
    builder = tfn.java.builder_of(tfn.GraphDef(node=[{"name": "a"}], version=3))
    for either in builder, builder.build():
        assert tfn.java.GraphDef.getVersion(either) == 3
        assert tfn.java.GraphDef.Builder.getNode(either, index=0).getName() == "a"


def test_a_subclass_inherits_and_overrides():
    class Shouting(tfn.NodeDef):
        def name(self):
            return super().name().upper()

    assert (Shouting(name="a", op="b").name(), Shouting(op="b").op()) == ("A", "b")


def test_a_reused_node_is_no_other_pointer_s():
    graph = tfn.GraphDef(node=[{"name": name, "attr": {"a": {"i": 1}}} for name in "abcd"])
    count, other = tfn.Pointer.totalCount(), tfn.GraphDef(node=[{"name": "other"}])
    held = [node for node in graph.mutable_node() if node.name() in "bd"]
    inner = [node.attr()["a"] for node in graph.node()]
    assert [node.name() for node in other.node()] == ["other"]
    del graph.mutable_node()[1], other
    assert [node.isNull() for node in held] == [True, False]
    assert [attr.isNull() for attr in inner] == [False, True, False, False]
    size = graph.ByteSizeLong()
    for node in graph.mutable_node():
        node.set_op(node.name() * node.ByteSizeLong())
    assert tfn.serialized_size(graph) == len(tfn.serialize(tfn.GraphDef(graph))) > size
    del held, inner, node
    assert tfn.Pointer.totalCount() == count


def test_a_bytes_field_takes_a_str_as_in_javacpp():
    attr, tensor = tfn.AttrValue(), tfn.TensorProto()
    attr.set_s("é")
    tensor.add_string_val("é")
    tensor.set_allocated_tensor_content("é")
    assert attr.s() == tensor.string_val(0) == tensor.tensor_content() == b"\xc3\xa9"


def test_iterating_follows_the_field_and_then_stays_ended():
    graph = tfn.GraphDef(node=[{"name": "a"}])
    nodes = iter(copy.copy(graph.node()))
    graph.add_node().set_name("b")
    assert [node.name() for node in nodes] == ["a", "b"]
    graph.add_node()
    assert list(nodes) == []
    with pytest.raises(TypeError, match="accessor"):
        type(graph.node())()


@given(st.data(), st.sampled_from(["NodeDef", "TensorProto", "ConfigProto", "Example", "Event"]))
def test_one_call_makes_what_google_s_constructor_makes(data, name):
    theirs, cls = oracle.pb2(name), getattr(tfn, name)
    values = draw_fields(data, theirs.DESCRIPTOR)
    assert_same_fields(glue.construct(cls, cls._type_id, values), theirs(**values))


def test_other_containers_take_the_slow_way_to_the_same_message():
    plain = tfn.NodeDef(name=None, input=("a", "b"), attr={"T": tfn.AttrValue(i=1), b"U": {}})
    attr = OrderedDict([("T", OrderedDict(i=1)), ("U", {"i": 5}), (b"U", {})])
    assert plain == tfn.NodeDef(input=UserList("ab"), attr=attr)
    assert plain == tfn.NodeDef(input=iter("ab"), attr=dict(attr))


def test_a_dict_that_holds_itself_is_refused():
    endless = {}
    endless["args"] = [endless]
    with pytest.raises(RecursionError):
        tfn.FullTypeDef(**endless)


def test_a_large_map_keeps_its_order_through_every_change():
    choices, config, model = random.Random(0), tfn.ConfigProto(), {}
    counts, builder = config.mutable_device_count(), tfn.java.builder_of(config)
    field = builder.getDescriptor().findFieldByName("device_count")
    for step in range(3000):
        key = f"k{choices.randrange(100)}"
        entry = tfn.ConfigProto(device_count={key: step})
        match choices.randrange(9) if step % 500 else "swap":
            case 0 | 1:
                counts[key] = model[key] = step
            case 2:
                assert counts.pop(key, None) == model.pop(key, None)
            case 3 if model:
                assert counts.popitem() == (least := min(model), model.pop(least))
            case 4:
                counts.update({key: step, f"{key}x": 0})
                model |= {key: step, f"{key}x": 0}
            case 5:
                config.MergeFrom(entry) if step % 2 else config.MergeFromString(
                    tfn.serialize(entry)
                )
                model[key] = step
            case 6:
                assert counts.get_or_create(key) == model.setdefault(key, 0)
            case "swap":
                model = {f"s{n}": step for n in range(step % 1000 // 20)}
                config.Swap(tfn.ConfigProto(device_count=model))
        if model:
            index = choices.randrange(len(model))
            assert builder.getRepeatedField(field, index).getKey() == sorted(model)[index]


@pytest.mark.parametrize("text", ["", "b", "b" * 40, "b" * 41, "b" * 500])
def test_setting_a_string_changes_no_other_message(text):
    node, view_of = tfn.NodeDef(name="a" * 40), tfn.NodeDef(name="a" * 40)
    copied, view = tfn.NodeDef(node), tfn.view(view_of, "name")
    node.set_name(text)
    assert tfn.serialize(node) == oracle.pb2("NodeDef")(name=text).SerializeToString()
    with pytest.raises(BufferError):
        view_of.set_name(text)
    assert (copied.name(), tfn.NodeDef().name(), bytes(view)) == ("a" * 40, "", b"a" * 40)


def test_appending_to_a_byte_pointer_moves_it_seldom():
    output, node, addresses = tfn.BytePointer(), tfn.NodeDef(name="a" * 100), []
    for _ in range(1000):
        node.AppendToString(output)
        addresses.append(output.address())
    assert output.asBuffer() == tfn.serialize(node) * 1000
    assert len(set(addresses)) < 15
