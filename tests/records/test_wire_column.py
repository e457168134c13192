"""A column from wire bytes is the column of the parsed message, or the same error."""

import mmap
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import DATA, oracle
from support.random_wire import damaged, outcome, random_path, random_wire
from support.records import field
from tfnative._core import glue

GRAPH = (DATA / "graph.pb").read_bytes()
RICH_TYPES = [
    f"tensorflow.{name}"
    for name in (
        "AttrValue",
        "Example",
        "GraphDef",
        "TensorProto",
        "ConfigProto",
        "StructuredValue",
        "GraphDebugInfo",
        "DeviceStepStats",
    )
]


def check(data, path, cls):
    found = outcome(lambda: tfn.column(data, path, cls))
    assert found == outcome(lambda: tfn.column(tfn.parse(data, cls), path)), (cls, path, data)
    return found


def draw_case(choices, name):
    descriptor = oracle.pb2(name).DESCRIPTOR
    if (drawn := random_path(choices, descriptor)) is None:
        return None
    return random_wire(choices, descriptor, drawn[1]), drawn[0], tfn.message_class(name)


@pytest.fixture
def parses(monkeypatch):
    """How many times the scan has left its input to the parser."""
    count, parse = Counter(), glue.parse

    def counting(cls, *arguments):
        count["fallbacks"] += cls is glue.Owner
        return parse(cls, *arguments)

    monkeypatch.setattr(glue, "parse", counting)
    return count


@settings(max_examples=500)
@given(st.sampled_from(RICH_TYPES), st.randoms(use_true_random=False), st.booleans())
def test_any_bytes_and_path(name, choices, damage):
    assume(case := draw_case(choices, name))
    data, path, cls = case
    check(damaged(choices, data) if damage else data, path, cls)


def test_every_type_is_scanned_and_agrees(parses):
    choices, filled = random.Random(0), 0
    names = [*oracle.message_names(), *RICH_TYPES * 30] * 20
    for case in filter(None, (draw_case(choices, name) for name in names)):
        filled += bool(check(*case)[1])
    assert filled > len(names) / 2 and parses["fallbacks"] < len(names) / 5


def test_damage_is_refused_as_the_parser_refuses_it():
    choices, kinds = random.Random(1), Counter()
    for data, path, cls in filter(None, (draw_case(choices, name) for name in RICH_TYPES * 1500)):
        kinds[check(damaged(choices, data), path, cls)[0]] += 1
    assert kinds[tfn.DecodeError] > 1000 and kinds[list] > 300


def test_the_graph_agrees_with_google(parses):
    nodes = oracle.pb2("GraphDef").FromString(GRAPH).node
    assert tfn.column(GRAPH, "node.op", tfn.GraphDef) == [node.op for node in nodes]
    types = tfn.column(GRAPH, "node.attr[T].type", tfn.java.GraphDef)
    assert types.tolist() == [node.attr["T"].type for node in nodes]
    assert not parses["fallbacks"]


def test_repeated_occurrences_agree_with_google():
    shapes = field(7, field(2, b"\x08\x02")) + field(7, field(2, b"\x08\x03"))
    entries = [
        (b"merged", shapes),
        (b"ended", shapes + b"\x18\x01"),
        (b"twice", shapes),
        (b"twice", field(7, field(2, b"\x08\x09"))),
    ]
    data = b"".join(field(5, field(2, value), field(1, key)) for key, value in entries)
    attr = oracle.pb2("NodeDef").FromString(data).attr
    for key, sizes in {"merged": [2, 3], "ended": [], "twice": [9]}.items():
        assert [dim.size for dim in attr[key].shape.dim] == sizes
        assert tfn.column(data, f"attr[{key}].shape.dim.size", tfn.NodeDef).tolist() == sizes


@pytest.mark.parametrize("depth", [99, 100, 101, 5000])
def test_the_depth_limit_is_the_parser_s(depth):
    data = b""
    for _ in range(depth):
        data = field(2, data)
    assert (check(data, "type_id", tfn.FullTypeDef)[0] is tfn.DecodeError) == (depth > 100)


def test_any_buffer():
    expected = tfn.column(GRAPH, "node.name", tfn.GraphDef)
    spaced = np.repeat(np.frombuffer(GRAPH, np.uint8), 2)[::2]
    for data in bytearray(GRAPH), memoryview(b"?" + GRAPH)[1:], spaced:
        assert tfn.column(data, "node.name", tfn.GraphDef) == expected
    assert tfn.column(b"", "node.name", tfn.GraphDef) == []


@pytest.mark.parametrize("tail", [b"", b"\x7b\x7c", b"\xff"], ids=["plain", "a group", "damaged"])
@pytest.mark.parametrize("path", ["fetch.dtype", "fetch"])
def test_a_mapped_file_is_not_copied_and_can_be_closed(tail, path, tmp_path):
    data = tfn.serialize(tfn.RunCallableResponse(fetch=[np.ones(10_000, np.int8)])) + tail
    (file := tmp_path / "response.pb").write_bytes(data)
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        if path == "fetch":  # messages must outlive the mapping
            found = outcome(lambda: tfn.column(mapped, path, tfn.RunCallableResponse))
        else:
            with tfn.testing.assert_no_copy():
                found = outcome(lambda: tfn.column(mapped, path, tfn.RunCallableResponse))
    assert found == check(data, path, tfn.RunCallableResponse)


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ((GRAPH, "node.op"), TypeError, "wire bytes with their class"),
        ((GRAPH, "node.op", dict), TypeError, "takes a message class"),
        (("graph.pb", "node.op", tfn.GraphDef), TypeError, "another buffer, not str"),
        ((GRAPH, "node.opp", tfn.GraphDef), ValueError, "no field named 'opp'"),
        ((GRAPH[:-1], "node[0].op", tfn.GraphDef), tfn.DecodeError, "cannot parse GraphDef"),
    ],
    ids=range(5),
)
def test_bad_arguments(arguments, error, text):
    with pytest.raises(error, match=text):
        tfn.column(*arguments)
