"""Lists and maps do what Python's do, in one step, and change nothing if they raise."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import delitem, getitem, setitem

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from tfnative import java

pytestmark = pytest.mark.pointer_api

THREADS = 4
BOUNDS = st.none() | st.integers(-7, 7) | st.sampled_from([-(2**70), 2**70])
SLICES = st.builds(slice, BOUNDS, BOUNDS, BOUNDS)
INDEXES = st.integers(-7, 7)
ITEMS = st.sampled_from("abc")
STEPS = st.one_of(
    st.tuples(st.sampled_from([getitem, delitem]), INDEXES | SLICES),
    st.tuples(st.just(setitem), INDEXES, ITEMS),
    st.tuples(st.just(setitem), SLICES, st.lists(ITEMS, max_size=3)),
    st.tuples(st.just("insert"), INDEXES, ITEMS),
    st.tuples(st.just("pop"), INDEXES),
    st.tuples(st.sampled_from(["remove", "count", "index", "__contains__"]), ITEMS),
    st.tuples(st.just("index"), ITEMS, INDEXES, INDEXES),
    st.tuples(st.just("reverse")),
)
LISTS = {
    "strings": (lambda: tfn.NodeDef().mutable_input(), str),
    "numbers": (lambda: tfn.TensorProto().mutable_int_val(), ord),
    "messages": (lambda: tfn.GraphDef().mutable_node(), lambda name: tfn.NodeDef(name=name)),
}


def outcome(sequence, method, arguments):
    try:
        if isinstance(method, str):
            return getattr(sequence, method)(*arguments)
        return method(sequence, *arguments)
    except (IndexError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("kind", LISTS)
@settings(max_examples=300)
@given(start=st.lists(ITEMS, max_size=6), steps=st.lists(STEPS, max_size=5))
def test_a_list_agrees_with_python_s(kind, start, steps):
    make, item = LISTS[kind]

    def converted(value):
        if isinstance(value, list):
            return list(map(item, value))
        return item(value) if isinstance(value, str) else value

    ours, model = make(), converted(start)
    ours.extend(model)
    for method, *arguments in steps:
        arguments = list(map(converted, arguments))
        assert outcome(ours, method, arguments) == outcome(model, method, arguments)
        assert list(ours) == model and list(reversed(ours)) == model[::-1]


@pytest.fixture(params=["heap", "arena"])
def graph(request):
    graph = tfn.GraphDef.default_instance().New(tfn.Arena() if request.param == "arena" else None)
    attrs = {"x": {"i": 1}, "y": {"tensor": np.arange(300.0)}}
    graph.mutable_node().extend({"name": name, "attr": attrs} for name in "abcdef")
    return graph


def names(graph):
    return "".join(node.name() for node in graph.node())


def test_items_swap(graph):
    nodes = graph.mutable_node()
    nodes[0], nodes[1], nodes[-1] = nodes[1], nodes[-1], nodes[0]
    nodes[2], nodes[2] = nodes[2], nodes[2]
    assert names(graph) == "bfcdea"
    nodes[:2], nodes[4:] = nodes[4:], nodes[:2]
    assert names(graph) == "eacdbf"
    attrs = nodes[0].mutable_attr()
    attrs["x"], attrs["y"] = attrs["y"], attrs["x"]
    assert attrs["y"].i() == 1 and tfn.as_numpy(attrs["x"].tensor())[299] == 299


def test_shuffling_gives_a_list_s_order(graph):
    expected = list(names(graph))
    random.Random(1).shuffle(expected)
    random.Random(1).shuffle(graph.mutable_node())
    assert names(graph) == "".join(expected) != "abcdef"


def test_assignment_copies_and_a_replaced_pointer_can_only_be_assigned(graph):
    nodes = graph.mutable_node()
    replaced, child = nodes[0], nodes[0].mutable_attr()["x"]
    nodes[0] = nodes[1]
    nodes[1].set_name("B")
    for use in replaced.name, child.i, lambda: nodes.append(replaced):
        with pytest.raises(tfn.StalePointerError):
            use()
    nodes[5] = replaced
    assert names(graph) == "bBcdea"
    replaced.close()
    with pytest.raises(tfn.StalePointerError):
        nodes[2] = replaced


@pytest.mark.parametrize(
    "change",
    [
        lambda nodes: nodes.extend([{"name": "x"}, 3]),
        lambda nodes: setitem(nodes, slice(1, 3), [nodes[0], tfn.TensorProto()]),
        lambda nodes: setitem(nodes, slice(None, None, 2), [nodes[0], nodes[1], "c"]),
        lambda nodes: setitem(nodes, slice(None, None, 2), [nodes[0]]),
        lambda nodes: delitem(nodes, slice(None, None, 2)),
        lambda nodes: nodes.pop(4),
        lambda nodes: nodes.remove(nodes[4]),
        lambda nodes: nodes[0].mutable_input().extend(["a", "\ud800"]),
        lambda nodes: nodes[0].mutable_attr().update(x={"i": 2}, new={"i": 3}, bad=1),
        lambda nodes: nodes[4].mutable_attr().update(x={"i": 2}, y={"i": 3}),
        lambda nodes: nodes[4].mutable_attr().pop("y"),
    ],
)
def test_a_method_that_raises_changes_nothing(graph, change):
    nodes = graph.mutable_node()
    held, before = list(nodes), tfn.serialize(graph, deterministic=True)
    pin = tfn.as_numpy(held[4].mutable_attr()["y"].mutable_tensor(), writable=True)
    with pytest.raises((TypeError, ValueError, BufferError)):
        change(nodes)
    assert tfn.serialize(graph, deterministic=True) == before and pin.size == 300
    assert "".join(node.name() for node in held) == "abcdef"


@pytest.fixture
def race():
    def run(work):
        with ThreadPoolExecutor(THREADS) as pool:
            return [item for items in pool.map(work, range(THREADS)) for item in items]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("index", [0, -1])
def test_threads_pop_different_elements(race, index):
    numbers = tfn.TensorProto(int_val=range(2000)).mutable_int_val()
    assert sorted(race(lambda _: [numbers.pop(index) for _ in range(500)])) == list(range(2000))
    nodes = tfn.GraphDef(node=[{"name": str(n)} for n in range(2000)]).mutable_node()
    popped = race(lambda _: [int(nodes.pop(index).name()) for _ in range(500)])
    assert sorted(popped) == list(range(2000))


def test_threads_remove_only_what_they_name(race):
    numbers = tfn.TensorProto(int_val=range(1600)).mutable_int_val()
    race(lambda first: [numbers.remove(n) for n in range(first, 1600, 2 * THREADS)])
    assert list(numbers) == [n for n in range(1600) if n % (2 * THREADS) >= THREADS]


def test_no_thread_sees_a_list_half_changed(race):
    numbers = tfn.TensorProto(int_val=range(50)).mutable_int_val()
    forward = list(range(50))

    def work(_):
        for _ in range(1000):
            numbers.reverse()
            yield numbers[:] in (forward, forward[::-1]) and numbers[-1] in (0, 49)

    assert all(race(lambda thread: list(work(thread))))


@pytest.mark.parametrize("api", ["pointer", "java"])
def test_threads_share_a_map(race, api):
    node = tfn.NodeDef()
    attrs = node.mutable_attr() if api == "pointer" else java.builder_of(node).getMutableAttr()
    keys = [str(n) for n in range(400)]

    def value(number):
        return (
            tfn.AttrValue(i=number)
            if api == "pointer"
            else java.AttrValue.newBuilder().setI(number).build()
        )

    winners = race(
        lambda n: [(key, tfn.serialize(attrs.setdefault(key, value(n)))) for key in keys]
    )
    assert len(set(winners)) == len(keys)
    taken = race(lambda _: [key for key in keys[:200] if attrs.pop(key, None) is not None])
    taken += race(lambda _: [attrs.popitem()[0] for _ in range(50) if list(attrs.items())])
    assert sorted(taken) == sorted(keys)
