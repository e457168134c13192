import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import address_of

pytestmark = pytest.mark.pointer_api

INDEX = st.integers(-7, 7)
SLICE = st.builds(slice, st.none() | INDEX, st.none() | INDEX, st.sampled_from([None, 1, 2, -1]))
ITEM = st.integers(0, 99)
ITEMS = st.lists(ITEM, max_size=4)
CALLS = st.one_of(
    st.tuples(st.sampled_from(["append", "remove"]), ITEM),
    st.tuples(st.just("extend"), ITEMS),
    st.tuples(st.sampled_from(["insert", "__setitem__"]), INDEX, ITEM),
    st.tuples(st.just("__setitem__"), SLICE, ITEMS),
    st.tuples(st.sampled_from(["__delitem__", "__getitem__"]), INDEX | SLICE),
    st.tuples(st.just("pop"), INDEX),
    st.tuples(st.sampled_from(["reverse", "clear"])),
)
KINDS = {
    "numbers": (lambda arena: tfn.TensorProto().New(arena).mutable_int64_val(), int),
    "strings": (lambda arena: tfn.NodeDef().New(arena).mutable_input(), str),
    "messages": (
        lambda arena: tfn.GraphDef().New(arena).mutable_node(),
        lambda item: tfn.NodeDef(name=str(item)),
    ),
}


def outcome(target, name, arguments):
    try:
        return getattr(target, name)(*arguments)
    except (IndexError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=60)
@given(calls=st.lists(CALLS, max_size=12), on_arena=st.booleans())
def test_a_repeated_field_behaves_as_a_list(kind, calls, on_arena):
    make, convert = KINDS[kind]
    ours, model = make(tfn.Arena() if on_arena else None), []
    for name, *arguments in [("extend", [1, 2, 3, 4, 5]), *calls]:
        if name in ("append", "remove", "extend", "insert", "__setitem__"):
            last = arguments[-1]
            arguments[-1] = list(map(convert, last)) if isinstance(last, list) else convert(last)
        assert outcome(ours, name, arguments) == outcome(model, name, arguments)
        assert ours == model


def test_sequences_and_mappings_are_live_and_const_ones_refuse_changes():
    node = tfn.NodeDef()
    inputs, attributes = node.input(), node.attr()
    node.add_input("x")
    node.set_input(0, "y")
    node.mutable_attr()["T"] = {"i": 1}
    assert (inputs, list(attributes)) == (["y"], ["T"])
    assert not hasattr(inputs, "append")
    assert not hasattr(attributes, "__setitem__")
    with pytest.raises(tfn.ReadOnlyError):
        attributes["T"].set_i(2)


def test_number_arrays_are_views():
    tensor = tfn.TensorProto(float_val=np.arange(100), int_val=range(100))
    first, second = np.asarray(tensor.float_val()), np.asarray(tensor.mutable_float_val())
    assert address_of(first) == address_of(second)
    assert (first.dtype, first.flags.writeable) == (np.float32, False)
    second[3] = -1
    assert tensor.float_val(3) == first[3] == -1
    assert np.asarray(tensor.int_val()).tolist() == list(range(100))
    assert np.asarray(tensor.double_val()).shape == (0,)


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ([1, "2"], TypeError),
        ([1, 2**31], OverflowError),
        (np.array([1, 2**31]), OverflowError),
        (np.array([1.0]), TypeError),
        (np.array([True]), TypeError),
        (np.ones((2, 2), np.int32), ValueError),
        (b"12", TypeError),
        (3, TypeError),
    ],
)
def test_a_refused_extend_adds_nothing(values, error):
    tensor = tfn.TensorProto(int_val=[7])
    with pytest.raises(error, match=r"TensorProto\.int_val"):
        tensor.mutable_int_val().extend(values)
    assert tensor.int_val() == [7]


def test_extend_takes_any_layout_of_array():
    tensor = tfn.TensorProto(int_val=np.arange(6, dtype=">i8")[::2], bool_val=np.array([1, 0]))
    assert (tensor.int_val(), tensor.bool_val()) == ([0, 2, 4], [True, False])


def test_reading_a_map_never_inserts():
    node = tfn.NodeDef()
    attributes = node.mutable_attr()
    with pytest.raises(KeyError, match=r'NodeDef\.attr has no key "T"'):
        attributes["T"]
    assert (attributes.get("T"), "T" in attributes, node.attr_size()) == (None, False, 0)
    attributes.get_or_create("T").set_i(3)
    assert attributes.get_or_create("T").i() == 3
    assert attributes.pop("T").i() == 3
    with pytest.raises(KeyError):
        del attributes["T"]


def test_a_refused_map_update_changes_nothing():
    counts = tfn.ConfigProto(device_count={"CPU": 1}).mutable_device_count()
    for entries in ({"GPU": 2, "TPU": "3"}, {"GPU": 2, 3: 3}):
        with pytest.raises(TypeError, match=r"ConfigProto\.device_count"):
            counts.update(entries)
    assert counts == {"CPU": 1}
    counts.update({"GPU": 2}, TPU=3)
    assert counts.get_or_create("XLA") == 0
    assert counts == {"CPU": 1, "GPU": 2, "TPU": 3, "XLA": 0}
