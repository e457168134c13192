"""What plain libprotobuf leaves undefined or surprising, and what happens here instead.

The 2 GiB limit, invalid UTF-8 and bad indexes are in tests/pointers.
"""

import threading

import numpy as np
import pytest

import tfnative as tfn
from support.oracle import pb2

pytestmark = pytest.mark.pointer_api


def chain(depth, top=None):
    """A FullTypeDef with `depth` levels beneath it, and its innermost message."""
    top = leaf = tfn.FullTypeDef() if top is None else top
    for _ in range(depth):
        leaf = leaf.add_args()
    return top, leaf


def test_a_reused_child_is_not_reachable_through_an_old_pointer(new):
    graph = new(tfn.GraphDef)
    old = graph.add_node()
    graph.Clear()
    fresh = graph.add_node()
    with pytest.raises(tfn.StalePointerError):
        old.set_name("ghost")
    assert fresh.name() == ""


def test_bytes_under_a_view_are_never_overwritten(new):
    value = new(tfn.AttrValue, s=b"a" * 100)
    view = tfn.view(value, "s")
    other = tfn.AttrValue(s=b"b" * 100)
    for call, argument in [
        (value.set_s, b"b"),
        (value.MergeFrom, other),
        (value.ParseFromString, other.SerializeAsString()),
    ]:
        with pytest.raises(BufferError, match=r"AttrValue\.s"):
            call(argument)
    assert view == b"a" * 100


def test_a_nested_merge_that_switches_a_oneof_ends_the_old_member(new):
    definition = new(tfn.OpDef.AttrDef, default_value={"list": {"i": [1]}})
    member = definition.default_value().list()
    definition.MergeFrom(tfn.OpDef.AttrDef(default_value={"i": 2}))
    assert (tfn.ownership(member), definition.default_value().i()) == ("stale", 2)


def test_erasing_or_overwriting_a_map_entry_ends_only_that_value(new):
    attributes = new(tfn.NodeDef, attr={key: {"i": 1} for key in "abc"}).mutable_attr()
    held = list(attributes.values())
    del attributes["a"]
    attributes["b"] = {"i": 2}
    assert [tfn.ownership(value) for value in held] == ["stale", "stale", "borrowed"]


def test_a_number_field_cannot_grow_under_its_view(new):
    tensor = new(tfn.TensorProto, int64_val=range(4))
    view = np.asarray(tensor.int64_val())
    with pytest.raises(BufferError):
        tensor.mutable_int64_val().extend(np.arange(1000))
    assert view.tolist() == [0, 1, 2, 3]


def test_a_sequence_held_across_clear_still_serializes(new):
    tensor = new(tfn.TensorProto, float_val=[1])
    values = tensor.mutable_float_val()
    tensor.Clear()
    values.append(2)
    assert pb2("TensorProto").FromString(tensor.SerializeAsString()).float_val == [2]


def test_a_held_map_value_stays_attached_through_printing_and_sizing(new):
    node = new(tfn.NodeDef, attr={"a": {"i": 1}})
    value = node.mutable_attr()["a"]
    for number in (2, 300):
        value.set_i(number)
        assert f"i: {number}" in node.DebugString()
        assert tfn.to_dict(node)["attr"]["a"] == {"i": str(number)}
        assert node.ByteSizeLong() == pb2("NodeDef")(attr={"a": {"i": number}}).ByteSize()
    assert node.attr()["a"].equals(value)


def test_floats_stored_inline_cannot_be_swapped_from_under_their_view(new):
    first, second = new(tfn.TensorProto, float_val=[1]), new(tfn.TensorProto, float_val=[2])
    view = np.asarray(first.float_val())
    with pytest.raises(BufferError):
        second.Swap(first)
    assert view.tolist() == [1]


def test_swaps_that_would_free_twice_or_make_a_cycle_are_refused(new):
    top, leaf = chain(3, new(tfn.FullTypeDef))
    for call, other in [(top.Swap, leaf), (leaf.Swap, top), (top.UnsafeArenaSwap, leaf)]:
        with pytest.raises(tfn.OwnershipError, match="contains"):
            call(other)
    with pytest.raises(tfn.OwnershipError, match="one arena"):
        top.UnsafeArenaSwap(top.New(tfn.Arena()))
    with pytest.raises(TypeError, match="takes FullTypeDef, not NodeDef"):
        top.Swap(tfn.NodeDef())
    top.Swap(top)
    assert top == chain(3)[0]


@pytest.mark.parametrize("call", ["CopyFrom", "MergeFrom"])
@pytest.mark.parametrize(("target", "source"), [(0, 0), (0, 1), (0, 2), (1, 0), (2, 0)])
def test_copying_from_a_relative_reads_its_value_before_the_call(new, call, target, source):
    fields = {"s": "a", "args": [{"s": "b", "args": [{"s": "c", "args": [{}]}]}]}
    ours, theirs = [new(tfn.FullTypeDef, **fields)], [pb2("FullTypeDef")(**fields)]
    for _ in range(2):
        ours.append(ours[-1].mutable_args(0))
        theirs.append(theirs[-1].args[0])
    getattr(ours[target], call)(ours[source])
    snapshot = pb2("FullTypeDef").FromString(theirs[source].SerializeToString())
    getattr(theirs[target], call)(snapshot)
    assert ours[0].SerializeAsString() == theirs[0].SerializeToString()


def test_parsing_or_extending_from_the_messages_own_memory(new):
    inner = tfn.TensorProto(tensor_content=b"x" * 5000)
    tensor = new(tfn.TensorProto, tensor_content=inner.SerializeAsString())
    if not tfn.view(tensor, "tensor_content").obj._pins:  # as it does in a host build
        tensor.ParseFromString(tfn.view(tensor, "tensor_content"))
        assert tensor == inner
    tensor.mutable_int_val().extend([1, 2])
    tensor.mutable_int_val().extend(tensor.int_val())
    with pytest.raises(BufferError):
        tensor.mutable_int_val().extend(np.asarray(tensor.int_val()))
    assert tensor.int_val() == [1, 2, 1, 2]


def test_unsafe_set_allocated_across_owners_is_refused(new):
    response, metadata = new(tfn.RunCallableResponse), tfn.RunMetadata().New(tfn.Arena())
    with pytest.raises(tfn.OwnershipError, match="one arena"):
        response.unsafe_arena_set_allocated_metadata(metadata)
    assert (response.has_metadata(), tfn.ownership(metadata)) == (False, "arena")


def test_only_a_detached_top_message_of_the_right_type_can_be_given_away(new):
    shape = new(tfn.TensorProto, tensor_shape={})
    for given, words in [
        (shape.mutable_tensor_shape(), "TensorProto.tensor_shape owns"),
        (tfn.TensorShapeProto(2), "native array"),
        (tfn.TensorShapeProto.default_instance(), "default instance"),
        (tfn.NodeDef(), "a NodeDef"),
    ]:
        with pytest.raises(tfn.OwnershipError, match=words):
            new(tfn.TensorProto).set_allocated_tensor_shape(given)
    ancestor = new(tfn.NameAttrList)
    with pytest.raises(tfn.OwnershipError, match="contains it"):
        ancestor.mutable_attr().get_or_create("a").set_allocated_func(ancestor)


def test_release_after_clear_is_null(new):
    response = new(tfn.RunCallableResponse, metadata={})
    response.clear_metadata()
    assert response.release_metadata() is response.unsafe_arena_release_metadata() is None


def test_what_libprotobuf_would_abort_on_or_not_check_raises(new):
    node = new(tfn.NodeDef)
    for call, error in [
        (lambda: tfn.view(node, "nothing"), ValueError),
        (lambda: tfn.view(node, "attr"), TypeError),
        (lambda: tfn.view(node, "input"), TypeError),
        (lambda: tfn.view(node, "name", 0), TypeError),
        (lambda: node.MergeFrom(tfn.GraphDef()), TypeError),
        (lambda: node.attr()["missing"], KeyError),
        (lambda: node.input(0), IndexError),
        (lambda: node.mutable_input().RemoveLast(), IndexError),
        (lambda: node.mutable_input().SwapElements(0, 1), IndexError),
        (lambda: node.default_instance().set_name("x"), tfn.ReadOnlyError),
        (lambda: node.experimental_type().mutable_args(), tfn.ReadOnlyError),
        (lambda: tfn.NodeDef(tfn.Pointer(node.default_instance())).Clear(), tfn.ReadOnlyError),
    ]:
        with pytest.raises(error):
            call()
    assert node == tfn.NodeDef.default_instance() == tfn.NodeDef()


def test_cached_sizes_are_never_out_of_date(new):
    graph = new(tfn.GraphDef, node=[{}])
    node = graph.mutable_node(0)
    assert graph.ByteSizeLong() == 2
    node.set_name("n" * 1000)
    assert pb2("GraphDef").FromString(graph.SerializeAsString()).node[0].name == "n" * 1000


def test_views_of_varints_can_never_be_written(new):
    tensor = new(tfn.TensorProto, int64_val=[1], bool_val=[True])
    for values in (tensor.mutable_int64_val(), tensor.mutable_bool_val()):
        view = np.asarray(values)
        assert not view.flags.writeable
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True


def test_depth_is_capped_however_it_is_reached(new):
    top, leaf = chain(100, new(tfn.FullTypeDef))
    one_level = chain(1, new(tfn.FullTypeDef))[0]
    for call in (leaf.CopyFrom, leaf.MergeFrom, leaf.Swap, one_level.mutable_args().append):
        with pytest.raises(ValueError, match="depth limit is 100"):
            call(top if call.__name__ == "append" else one_level)
    for call in (leaf.ParseFromString, leaf.MergeFromString):
        with pytest.raises(tfn.DecodeError, match="depth limit is 100"):
            call(one_level.SerializeAsString())
    with pytest.raises(ValueError, match=r"FullTypeDef\.args"):
        leaf.add_args()
    with pytest.raises(ValueError, match="depth limit is 100"):
        new(tfn.NodeDef).set_allocated_experimental_type(top)
    assert tfn.FullTypeDef.FromString(top.SerializeAsString()) == top


def test_a_map_entry_counts_as_a_level():
    top = leaf = tfn.NameAttrList()
    for _ in range(33):
        leaf = leaf.mutable_attr().get_or_create("a").mutable_func()
    with pytest.raises(ValueError, match="101 deep"):
        leaf.mutable_attr().get_or_create("a")
    assert tfn.NameAttrList.FromString(top.SerializeAsString()) == top


@pytest.mark.no_asan("its frames are too large for a small stack")
def test_the_deepest_message_fits_a_small_stack():
    top, copies = chain(100)[0], []

    def work():
        assert top.DebugString().count("args") == 100
        copies.append(tfn.FullTypeDef.FromString(tfn.FullTypeDef(top).SerializeAsString()))

    before = threading.stack_size(512 << 10)
    try:
        (thread := threading.Thread(target=work)).start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert copies == [top]


def test_repeated_parses_let_go_of_each_input(new):
    response, alive = new(tfn.RunCallableResponse), set()
    wire = tfn.RunCallableResponse(fetch=[np.zeros(2**18, np.float32)]).SerializeAsString()

    class Input(np.ndarray):
        def __del__(self):
            alive.discard(id(self))

    for _ in range(200):
        data = np.frombuffer(wire, np.uint8).view(Input)
        alive.add(id(data))
        response.ParseFromString(data)
    assert len(alive) == 1
