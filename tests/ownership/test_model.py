"""The ownership table: what each operation does to held pointers, and which pins refuse it."""

import numpy as np
import pytest

import tfnative as tfn

pytestmark = pytest.mark.pointer_api

TENSOR = {"float_val": [1, 2, 3], "float8_val": b"bytes", "tensor_shape": {"dim": [{"size": 3}]}}
NESTED = {"fetch": [TENSOR, TENSOR], "metadata": {"step_stats": {"dev_stats": [{"device": "d"}]}}}


def states(*pointers):
    return [tfn.ownership(pointer) for pointer in pointers]


def refused(message, call, *arguments):
    before = message.SerializeAsString()
    with pytest.raises(BufferError, match="a view of"):
        call(*arguments)
    return message.SerializeAsString() == before


def test_a_child_keeps_its_owner_alive(new):
    dim = new(tfn.RunCallableResponse, **NESTED).fetch(0).tensor_shape().dim(0)
    assert (dim.size(), tfn.ownership(dim)) == (3, "borrowed")


def test_a_message_keeps_its_arena_alive():
    node = tfn.NodeDef().New(tfn.Arena())
    node.set_name("x" * 100)
    assert (tfn.ownership(node), node.GetArena().SpaceUsed() > 0) == ("arena", True)


def test_live_objects_counts_what_is_held():
    before = tfn.live_objects()
    tensor = tfn.TensorProto(**TENSOR)
    held = [tensor.tensor_shape(), tensor.tensor_shape(), tfn.TensorProto.default_instance()]
    assert tfn.live_objects() == before + 2
    tensor.close()
    assert tfn.live_objects() == before
    assert states(*held) == ["stale", "stale", "borrowed"]


def test_reading_adding_reordering_and_map_inserts_keep_everything(new):
    response = new(tfn.RunCallableResponse, **NESTED)
    first = response.mutable_fetch(0)
    view, address = np.asarray(first.float_val()), first.address()
    for _ in range(100):
        response.add_fetch()
    response.mutable_fetch().SwapElements(0, 50)
    response.mutable_fetch().insert(0, {})
    assert response.fetch(51).address() == first.address() == address
    assert view.tolist() == [1, 2, 3]

    node = new(tfn.NodeDef, attr={"a": {"s": b"bytes"}})
    value = node.mutable_attr()["a"]
    text = tfn.view(value, "s")
    node.mutable_attr().update({str(key): {} for key in range(200)})
    assert node.attr()["a"].equals(value)
    assert text == b"bytes"


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda r: r.clear_fetch(), r"RunCallableResponse\.clear_fetch\(\)"),
        (lambda r: r.mutable_fetch().RemoveLast(), r"mutable_fetch\(\)\.erase"),
        (lambda r: r.mutable_fetch().DeleteSubrange(1, 1), r"mutable_fetch\(\)\.erase"),
        (lambda r: r.mutable_fetch().__setitem__(1, {}), r"set_fetch\(\)"),
    ],
)
def test_setting_or_clearing_a_field_ends_what_is_beneath_it(new, call, named):
    response = new(tfn.RunCallableResponse, **NESTED)
    tensor, metadata = response.mutable_fetch(1), response.metadata()
    shape, view = tensor.tensor_shape(), tfn.view(tensor, "float8_val")
    assert refused(response, call, response)
    del view
    call(response)
    assert states(tensor, shape, metadata) == ["stale", "stale", "borrowed"]
    with pytest.raises(tfn.StalePointerError, match=named):
        shape.dim_size()


def test_a_view_pins_only_its_own_field(new):
    tensor = new(tfn.TensorProto, **TENSOR)
    view = np.asarray(tensor.float_val())
    assert refused(tensor, tensor.add_float_val, 4)
    assert refused(tensor, tensor.set_float_val, 0, 4)
    assert refused(tensor, tensor.clear_float_val)
    assert refused(tensor, tensor.mutable_float_val().RemoveLast)
    assert refused(tensor, tensor.mutable_float_val().__delitem__, slice(None, None, 2))
    tensor.add_int_val(1)
    tensor.set_float8_val(b"other")
    tensor.clear_tensor_shape()
    assert view.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "select", [lambda v: v.set_i(1), lambda v: v.mutable_list(), lambda v: v.clear_value()]
)
def test_selecting_a_oneof_member_ends_the_others(new, select):
    value = new(tfn.AttrValue, tensor=TENSOR)
    tensor = value.tensor()
    view = np.asarray(tensor.float_val())
    assert refused(value, select, value)
    del view
    assert value.mutable_tensor().equals(tensor)
    select(value)
    assert states(tensor) == ["stale"]
    value.set_s(b"bytes")
    with tfn.view(value, "s"):
        assert refused(value, select, value)


@pytest.mark.parametrize(
    "replace",
    [
        lambda r: r.Clear(),
        lambda r: r.CopyFrom(tfn.RunCallableResponse(**NESTED)),
        lambda r: r.ParseFromString(r.SerializeAsString()),
    ],
)
def test_clear_copy_and_parse_end_all_children(new, replace):
    response = new(tfn.RunCallableResponse, **NESTED)
    tensor, device = response.fetch(0), response.metadata().step_stats().dev_stats(0)
    with tfn.view(device, "device"):
        assert refused(response, replace, response)
    replace(response)
    assert states(tensor, device, response) == ["stale", "stale", "arena" if new.arena else "owned"]


def test_arena_reset_ends_every_message():
    arena = tfn.Arena()
    tensor = tfn.parse(tfn.TensorProto(**TENSOR).SerializeAsString(), tfn.TensorProto, arena=arena)
    shape = tensor.tensor_shape()
    with tfn.view(tensor, "float8_val") as view:
        assert refused(tensor, arena.Reset)
        tensor.close()
        with pytest.raises(BufferError):  # the view still needs the arena's memory
            arena.Reset()
        assert view == b"bytes"
    other = tfn.NodeDef().New(arena)
    arena.Reset()
    assert states(shape, arena) == ["stale", "owned"]
    with pytest.raises(tfn.StalePointerError, match=r"Arena\.Reset\(\)"):
        other.name()


@pytest.mark.parametrize(
    "merge", [lambda m, s: m.MergeFrom(s), lambda m, s: m.MergeFromString(s.SerializeAsString())]
)
def test_a_merge_keeps_repeated_elements_and_ends_oneofs_and_maps(new, merge):
    fields = {"signature": {"attr": [{"name": "a"}]}, "node_def": [{"name": "n"}]}
    function = new(tfn.FunctionDef, attr={"k": {"i": 1}}, **fields)
    source = tfn.FunctionDef(function, signature={"name": "f"})
    element, singular, entry = function.node_def(0), function.signature(), function.attr()["k"]
    with tfn.view(singular, "name"):
        assert refused(function, merge, function, source)
    with tfn.view(element, "name") as view:
        merge(function, source)
        assert view == b"n"
    assert states(element, singular, entry) == ["borrowed", "borrowed", "stale"]
    assert singular.name() == "f"


@pytest.mark.parametrize("swap", ["Swap", "UnsafeArenaSwap"])
def test_children_follow_a_swap_under_one_owner(new, swap):
    first, second = new(tfn.RunCallableResponse, **NESTED), new(tfn.RunCallableResponse)
    tensor = first.mutable_fetch(0)
    view = np.asarray(tensor.float_val())
    getattr(first, swap)(second)
    first.close()
    assert second.fetch(0).equals(tensor)
    assert view.tolist() == [1, 2, 3]
    assert refused(tensor, getattr(new(tfn.TensorProto), swap), tensor)


@pytest.mark.parametrize("other_on_arena", [False, True])
def test_a_swap_across_arenas_ends_both_sides(other_on_arena):
    first = tfn.RunCallableResponse().New(tfn.Arena())
    second = first.New(tfn.Arena() if other_on_arena else None)
    first.CopyFrom(tfn.RunCallableResponse(**NESTED))
    mine, theirs = first.fetch(0), second.add_fetch()
    with tfn.view(mine, "float8_val"):
        assert refused(first, second.Swap, first)
    first.Swap(second)
    assert states(mine, theirs) == ["stale", "stale"]
    assert (first.fetch_size(), second) == (1, tfn.RunCallableResponse(**NESTED))


def test_heap_and_unsafe_release_keep_the_address(new):
    value = new(tfn.AttrValue, tensor=TENSOR)
    held = value.mutable_tensor()
    shape, view = held.tensor_shape(), np.asarray(held.float_val())
    released = value.unsafe_arena_release_tensor() if new.arena else value.release_tensor()
    assert not value.has_tensor()
    value.close()
    assert released.equals(held)
    assert states(released, shape) == ["arena" if new.arena else "owned", "borrowed"]
    assert view.tolist() == [1, 2, 3]


def test_arena_release_gives_a_heap_copy():
    value = tfn.AttrValue().New(tfn.Arena())
    held = value.mutable_tensor().put(tfn.TensorProto(**TENSOR))
    with tfn.view(held, "float8_val"):
        assert refused(value, value.release_tensor)
    released = value.release_tensor()
    assert states(released, held) == ["owned", "stale"]
    assert (released, released.GetArena()) == (tfn.TensorProto(**TENSOR), None)


@pytest.mark.parametrize("call", ["set_allocated_tensor", "unsafe_arena_set_allocated_tensor"])
def test_set_allocated_under_one_owner_reparents(new, call):
    value, given = new(tfn.AttrValue, tensor=TENSOR), new(tfn.TensorProto, **TENSOR)
    old, address, view = value.tensor(), given.address(), np.asarray(given.float_val())
    with tfn.view(old, "float8_val"):
        assert refused(value, getattr(value, call), given)
    getattr(value, call)(given)
    assert value.tensor().address() == given.address() == address
    assert (states(old, given), view.tolist()) == (["stale", "borrowed"], [1, 2, 3])
    del view
    getattr(value, call)(None)
    assert (states(given), value.has_tensor()) == (["stale"], False)


@pytest.mark.parametrize(("parent_arena", "child_arena"), [(0, 1), (1, 0), (1, 1)])
def test_set_allocated_across_owners_copies_and_rebinds(parent_arena, child_arena):
    value = tfn.AttrValue().New(tfn.Arena() if parent_arena else None)
    given = tfn.TensorProto().New(tfn.Arena() if child_arena else None)
    shape = given.put(tfn.TensorProto(**TENSOR)).tensor_shape()
    with tfn.view(given, "float8_val"):
        assert refused(value, value.set_allocated_tensor, given)
    value.set_allocated_tensor(given)
    assert value.tensor().equals(given)
    assert given.GetArena() == value.GetArena()
    assert (states(given, shape), given) == (["borrowed", "stale"], tfn.TensorProto(**TENSOR))


def test_closing_never_raises_and_pinned_memory_goes_with_its_last_view(new):
    before = tfn.live_objects()
    with new(tfn.RunCallableResponse, **NESTED) as response:
        tensor = response.mutable_fetch(0)
        view = np.asarray(tensor.mutable_float_val())
    response.close()
    churn = [new(tfn.TensorProto, float_val=[9, 9, 9]) for _ in range(50)]
    view += 1
    assert (states(response, tensor), view.tolist()) == (["stale", "stale"], [2, 3, 4])
    del view, churn
    assert tfn.live_objects() == before


def test_closing_a_borrowed_pointer_ends_only_itself(new):
    response = new(tfn.RunCallableResponse, **NESTED)
    with response.mutable_fetch(0) as tensor:
        other = response.fetch(0)
    assert (states(tensor, other), other.float_val_size()) == (["stale", "borrowed"], 3)


def test_every_call_on_a_stale_pointer_raises():
    tensor = tfn.TensorProto(**TENSOR)
    values = tensor.float_val()
    tensor.close()
    calls = [tensor.dtype, tensor.Clear, tensor.address, tensor.ByteSizeLong, tensor.DebugString]
    calls += [tensor.mutable_tensor_shape, tensor.SerializeAsString, tensor.float_val, tensor.New]
    calls += [values.__len__, lambda: tfn.as_numpy(tensor), lambda: tfn.TensorProto(tensor)]
    for call in calls:
        with pytest.raises(tfn.StalePointerError, match=r"close\(\)"):
            call()
