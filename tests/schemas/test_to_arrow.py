"""`tfn.to_arrow`: its types, its paths and its refusals, beside Google's protobuf and ptars."""

import datetime
import gc
import io
import mmap
import pickle
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, repeat

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, in_a_fork, needs_module, oracle
from support.faults import Interruption
from support.random_schemas import expected_row, odd_wire, plain_rows, same
from support.records import field, varint
from support.schemas import both
from tfnative._columns.arrow import ArrowBuilder

pytestmark = needs_module("pyarrow")
GRAPH = (DATA / "graph.pb").read_bytes()
TRIP = """
syntax = "proto3";
import "google/protobuf/duration.proto";
import "google/protobuf/timestamp.proto";
enum Mode { WALK = 0; RIDE = 1; SAIL = 2; BACK = -1; }
message Stop { double x = 1; float y = 2; optional sint32 floor = 3; repeated string tags = 4; }
message Trip {
  string name = 1; bytes photo = 2; Mode mode = 3; bool paid = 4; uint64 id = 5;
  repeated Stop stops = 6; map<string, Stop> named = 7; map<sint64, fixed32> counts = 8;
  google.protobuf.Timestamp start = 9; google.protobuf.Duration took = 10; Stop home = 11;
  oneof fare { int64 cents = 12; string voucher = 13; }
  repeated sfixed64 marks = 14; repeated bool flags = 300;
}
message Tree { int32 id = 1; repeated Tree children = 2; Tree first = 3; }
"""


@pytest.fixture(scope="module")
def trip():
    return both(TRIP, "Trip")[0]


def rows(*arguments, **options):
    batch = tfn.to_arrow(*arguments, **options)
    batch.validate(full=True)
    return batch.to_pylist()


@needs_module("ptars")
@pytest.mark.upb
@pytest.mark.parametrize("syntax", ["proto2", "proto3"])
def test_the_schema_and_the_rows_are_those_of_ptars(syntax):
    import ptars

    text = TRIP
    if syntax == "proto2":
        text = text.replace("proto3", "proto2").replace("optional ", "")
        for start in (
            "double x",
            "float y",
            "sint32",
            "string name",
            "bytes",
            "Mode mode",
            "bool paid",
            "uint64",
            "google.protobuf.",
            "Stop home",
            "int32 id",
            "Tree first",
        ):
            text = text.replace(f" {start}", f" optional {start}")
    ours, theirs = both(text, "Trip")
    choices = random.Random(0)
    drawn = (theirs.FromString(odd_wire(choices, theirs.DESCRIPTOR, 3, 0)) for _ in range(1000))
    records = [message.SerializeToString() for message in drawn]
    config = ptars.PtarsConfig(use_large_string=True, use_large_binary=True, use_large_list=True)
    handler = ptars.HandlerPool([theirs.DESCRIPTOR.file], config).get_for_message(theirs.DESCRIPTOR)
    found, wanted = tfn.to_arrow(records, ours), handler.list_to_record_batch(records)
    assert found.schema == wanted.schema
    in_key_order = [
        row | {name: sorted(row[name], key=lambda entry: entry[0]) for name in ("named", "counts")}
        for row in plain_rows(wanted)
    ]
    assert same(plain_rows(found), in_key_order)


def test_every_built_in_type_has_a_schema():
    names = oracle.message_names()
    assert [len(rows([b"", b""], tfn.message_class(name))) for name in names] == [2] * len(names)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("graph.pb", "GraphDef"),
        ("saved_model.pb", "SavedModel"),
        ("run_callable_response.pb", "RunCallableResponse"),
    ],
)
def test_tensorflow_s_files_give_google_s_values(file, name):
    data = (DATA / file).read_bytes()
    found = plain_rows(tfn.to_arrow([data], getattr(tfn, name)))
    assert same(found, [expected_row(oracle.pb2(name).FromString(data))])


def test_aligned_bytes_give_the_same_row():
    response = tfn.RunCallableResponse(fetch=[np.arange(size) for size in (999, 3, 5000)])
    padded = tfn.serialize(response, align=64)
    assert len(padded) > response.ByteSizeLong()
    assert rows([padded], type(response)) == rows([response], type(response))


def test_paths_keep_their_nesting_and_their_order(trip):
    one = trip(name="a", stops=[{"x": 1, "y": 2}], named={"k": {"x": 3}, "b": {"floor": -1}})
    assert rows([one], trip, columns=["stops.y", "name", "stops.x", "home.x", "name"]) == [
        {"stops": [{"y": 2, "x": 1}], "name": "a", "home": None}
    ]
    assert rows([one], trip, columns=["named.key"]) == [{"named": ["b", "k"]}]
    for columns in ["named.x"], ["named.value.x"], ["named.key", "named.x"]:
        assert rows([one], trip, columns=columns) == [{"named": [("b", {"x": 0}), ("k", {"x": 3})]}]
    assert rows([one], trip, columns=["stops.y", "stops"]) == rows([one], trip, columns=["stops"])


def test_a_type_in_itself_is_wire_bytes_until_a_path_reaches_in():
    ours, theirs = both(TRIP, "Tree")
    tree = theirs(id=1, children=[{"id": 2, "children": [{"id": 3}]}])
    child, grandchild = (one.SerializeToString() for one in (tree.children[0], theirs(id=3)))
    assert rows([tree], ours) == [{"id": 1, "children": [child], "first": None}]
    assert rows([tree], ours, columns=["children.id", "children.children"]) == [
        {"children": [{"id": 2, "children": [grandchild]}]}
    ]
    with pytest.raises(ValueError, match="as deep as Arrow nests"):
        tfn.to_arrow([], ours, columns=["children." * 30 + "id"])
    assert rows([tree], ours, columns=["first." * 59 + "id"]) == [{"first": None}]


def test_a_long_chain_of_types_ends_in_wire_bytes():
    links = [f"message M{n} {{ map<int32, M{n + 1}> next = 1; }}" for n in range(45)]
    cls = tfn.schemas.loads(f'syntax = "proto3"; {" ".join(links)} message M45 {{}}').message_class(
        "M0"
    )
    data = b""
    for _ in range(45):
        data = field(1, field(2, data))
    (row,) = rows([data], cls)
    while isinstance(row, dict):
        ((_, row),) = row["next"]
    assert row and data.endswith(row)


def test_too_many_columns_are_refused_quickly():
    links = [f"message M{n} {{ M{n + 1} a = 1; M{n + 1} b = 2; }}" for n in range(40)]
    text = f'syntax = "proto3"; {" ".join(links)} message M40 {{}}'
    cls = tfn.schemas.loads(text).message_class("M0")
    with pytest.raises(ValueError, match="over 100000 columns; name the ones"):
        tfn.to_arrow([], cls)
    assert rows([b""], cls, columns=["a." * 39 + "b"]) == [{"a": None}]


def test_times_are_arrow_s(trip):
    one = trip(start={"seconds": -1, "nanos": 5000}, took={"seconds": -2, "nanos": -1000})
    (row,) = rows([one], trip, columns=["start", "took"])
    assert row["start"] == datetime.datetime(1969, 12, 31, 23, 59, 59, 5, datetime.timezone.utc)
    assert row["took"] == -datetime.timedelta(seconds=2, microseconds=1)


@pytest.mark.parametrize(
    ("name", "seconds", "nanos", "words"),
    [
        ("start", -62135596800, 0, "past the 292 years"),
        ("start", 9223372036, 854775808, "past the 292 years"),
        ("start", 1, -1, "not a valid Timestamp"),
        ("took", -1, 1, "not a valid Duration"),
        ("took", 0, 10**9, "not a valid Duration"),
    ],
)
def test_a_time_that_arrow_cannot_hold_is_refused(trip, name, seconds, nanos, words):
    parts = {"seconds": seconds, "nanos": nanos}
    with pytest.raises(tfn.EncodeError, match=f"record 1: Trip.{name} has {seconds} .*{words}"):
        tfn.to_arrow([trip(), trip(**{name: parts})], trip)
    columns = [f"{name}.seconds", f"{name}.nanos"]
    assert rows([trip(**{name: parts})], trip, columns=columns) == [{name: parts}]


def test_a_proto2_string_that_is_not_utf8_is_refused_only_in_a_column():
    ours, _ = both(
        'syntax = "proto2"; message M { optional string a = 1; optional int32 b = 2; }', "M"
    )
    with pytest.raises(tfn.EncodeError, match=r"record 0: M\.a is not UTF-8"):
        tfn.to_arrow([field(1, b"\xff")], ours)
    assert rows([field(1, b"\xff") + b"\x10\x07"], ours, columns=["b"]) == [{"b": 7}]


def test_damage_and_unknown_fields_count_outside_the_columns_too(trip):
    good = [field(1, b"a")] * 5000
    with pytest.raises(tfn.DecodeError, match=r"^record 5000: cannot parse Trip: .*tags"):
        tfn.to_arrow([*good, field(6, field(4, b"\xff"))], trip, columns=["name"])
    newer = [*good, field(6, field(99, b""))]
    with pytest.raises(tfn.EncodeError, match=r"^record 5000: .* field 99 .*discard_unknown=True"):
        tfn.to_arrow(newer, trip, columns=["name"])
    assert rows(newer, trip, columns=["stops.x"], discard_unknown=True)[-1] == {"stops": [{"x": 0}]}


def test_the_items_of_a_message_set_are_columns():
    text = """syntax = "proto2";
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    message A { extend Set { optional A a = 4; optional B b = 536870916; } optional int32 n = 1; }
    message B { optional string s = 1; }"""
    cls = tfn.schemas.loads(text).message_class("Set")
    item = b"\x0b" + field(3, field(1, b"x")) + b"\x10" + varint(2**29 + 4) + b"\x0c"
    assert rows([item, b""], cls) == [
        {"[A.a]": None, "[A.b]": {"s": "x"}},
        {"[A.a]": None, "[A.b]": None},
    ]
    assert rows([item], cls, columns=["[A.a].n"]) == [{"[A.a]": None}]


def test_an_extension_that_is_loaded_meanwhile_is_not_lost(tmp_path):
    (tmp_path / "open_ended.proto").write_text('syntax = "proto2"; message Open { extensions 5; }')
    cls = tfn.schemas.load(tmp_path / "open_ended.proto").message_class("Open")
    kept = []

    def records():
        text = (
            'syntax = "proto2"; import "open_ended.proto"; extend Open { optional int32 late = 5; }'
        )
        kept.append(tfn.schemas.loads(text, include=[tmp_path]))
        yield b"\x28\x01"

    with pytest.raises(tfn.EncodeError, match="unknown field 5"):
        tfn.to_arrow(records(), cls)
    assert rows([b"\x28\x01"], cls) == [{"[late]": 1}]


def test_every_form_of_a_message(tmp_path):
    import pyarrow as pa

    node = tfn.NodeDef(name="a")
    data = tfn.serialize(node)
    (file := tmp_path / "node.pb").write_bytes(data)
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        forms = [
            node,
            data,
            bytearray(data),
            memoryview(data),
            np.frombuffer(data, np.uint8),
            mapped,
        ]
        forms += [tfn.java.NodeDef.parseFrom(data), oracle.pb2("NodeDef")(name="a")]
        forms += [tfn.java.NodeDef.parseFrom(data).toBuilder()]
        for given in forms, forms[::-1], *([form] for form in forms):
            assert rows(given, tfn.NodeDef, columns=["name"]) == [{"name": "a"}] * len(given)
    for given in (
        iter([data] * 3),
        np.array([data] * 3, object),
        pa.array([data] * 3),
        tfn.GraphDef(node=[node] * 3).node(),
    ):
        assert rows(given, tfn.java.NodeDef, columns=("name",)) == [{"name": "a"}] * 3
    assert tfn.to_arrow([], tfn.NodeDef).schema == tfn.to_arrow([data], tfn.NodeDef).schema


def test_small_and_large_messages_mix():
    sizes = [0, 1, 5, 3 << 20, *[9] * 6000, 5 << 20, 1 << 17, 2]
    batch = tfn.to_arrow((field(1, b"a" * size) for size in sizes), tfn.NodeDef, columns=["name"])
    assert [len(name) for name in batch["name"].to_pylist()] == sizes


@pytest.mark.parametrize(
    ("messages", "options", "error", "words"),
    [
        (lambda: GRAPH, {}, TypeError, "not one bytes"),
        (lambda: "graph.tfrecord", {}, TypeError, r"use records\.to_arrow"),
        (lambda: DATA / "graph.pb", {}, TypeError, r"use records\.to_arrow"),
        (lambda: io.BytesIO(GRAPH), {}, TypeError, r"use records\.to_arrow"),
        (tfn.GraphDef, {}, TypeError, "not one GraphDef"),
        (lambda: tfn.GraphDef, {}, TypeError, "the messages first"),
        (lambda: [b"", "text"], {}, TypeError, "record 1: expected wire bytes or a message"),
        (lambda: [b"", b"", None], {}, TypeError, "record 2: .* not None"),
        (lambda: np.arange(3), {}, TypeError, "record 0: expected wire bytes"),
        (lambda: np.array([b"\x18\x00"]), {}, TypeError, "trailing zeros"),
        (lambda: [tfn.NodeDef()], {}, TypeError, "a tensorflow.GraphDef, not a tensorflow.NodeDef"),
        (lambda: [oracle.pb2("NodeDef")()], {}, TypeError, "not a tensorflow.NodeDef"),
        (list, {"columns": "node.op"}, TypeError, "a list of paths, not one str"),
        (list, {"columns": {"node.op"}}, TypeError, "not a set"),
        (list, {"columns": []}, ValueError, "names no field"),
        (list, {"columns": [1]}, TypeError, "path is a str"),
        (list, {"columns": ["node.opp"]}, ValueError, "no field named 'opp'"),
        (list, {"columns": ["node[0].op"]}, ValueError, "no index or key"),
    ],
)
def test_bad_arguments(messages, options, error, words):
    with pytest.raises(error, match=words):
        tfn.to_arrow(messages(), tfn.GraphDef, **options)


def test_a_batch_outlives_its_schema_and_one_column_its_batch():
    cls = tfn.schemas.loads(
        'syntax = "proto3"; message Gone { string a = 1; int32 b = 2; }'
    ).message_class("Gone")
    column = tfn.to_arrow([cls(a="kept", b=1)], cls)["a"]
    del cls
    gc.collect()
    assert column.to_pylist() == ["kept"]


def test_a_builder_starts_again_after_each_batch(trip):
    builder, data = ArrowBuilder(trip), tfn.serialize(trip(voucher="v", stops=[{"tags": ["a"]}]))
    for size in 3, 0, 2000, 1:
        assert builder.append(data, np.tile([0, len(data)], (size, 1))) == (size, None)
        assert builder.rows == size and builder.nbytes >= 50 * size
        assert builder.finish().to_pylist() == rows([data], trip) * size
    with pytest.raises(IndexError, match="outside the buffer"):
        builder.append(data, np.array([1, len(data)]))


@pytest.mark.no_asan("needs 2 GiB, and several times that under the sanitizer")
def test_a_column_over_2_gib(trip):
    import pyarrow.compute as pc

    data, last = field(2, bytes(32 << 20)), field(2, b"last")
    photos = tfn.to_arrow([*[data] * 65, last], trip, columns=["photo"])["photo"]
    assert pc.sum(pc.binary_length(photos)).as_py() == 65 * (32 << 20) + 4
    assert photos[65].as_py() == b"last"


def test_threads_and_forks_give_the_same_batch():
    def convert(_=None):
        return tfn.to_arrow([GRAPH] * 3, tfn.GraphDef, columns=["node.name", "node.attr.shape"])

    wanted = convert()
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(convert, range(40))
        assert in_a_fork(lambda: convert().equals(wanted)) == "True"
        assert all(batch.equals(wanted) for batch in found)
    assert pickle.loads(pickle.dumps(tfn.to_arrow)) is tfn.to_arrow


def test_ctrl_c_stops_an_endless_conversion():
    def convert():
        tfn.to_arrow([], tfn.GraphDef)
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        tfn.to_arrow(repeat(GRAPH), tfn.GraphDef, columns=["version"])

    assert in_a_fork(convert) == "KeyboardInterrupt: "


def test_an_interrupt_at_any_point_leaves_nothing(trip):
    messages = [trip(name="a"), b"", b""]
    wanted, before = tfn.to_arrow(messages, trip), tfn.live_objects()
    for point in count():
        fault = Interruption(point)
        with suppress(fault.error):
            assert fault.during(lambda: tfn.to_arrow(messages, trip)).equals(wanted)
        assert tfn.live_objects() == before
        if not fault.struck:
            break
    assert point > 10


def test_a_builder_outlives_a_pointer_scope(trip):
    with tfn.PointerScope():
        builder = ArrowBuilder(trip)
    assert builder.append(b"", np.array([0, 0])) == (1, None)
