"""Each element of a loaded type's repeated bytes is a payload."""

import copy
import ctypes
import io
import pickle
import random
import sys
import threading

import numpy as np
import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import address_of, lies_within
from support.cpp import compile_cpp, needs_compiler
from support.schemas import both
from support.world import live_payloads
from tfnative import interop, java
from tfnative.testing import assert_no_copy

SCHEMA = """
syntax = "proto3";
message Reply {
  string name = 1; repeated bytes raw = 6; Reply inner = 7; map<string, Reply> named = 8;
  repeated bytes far = 5000; bytes one = 9; map<string, bytes> blobs = 10;
}
"""
SIZES = [0, 1, 15, 16, 511, 512, 513, 5000, 100_000]
VALUES = [random.Random(size).randbytes(size) for size in SIZES]
BIG = VALUES[-1]


@pytest.fixture(scope="module")
def Reply():
    return both(SCHEMA, "Reply")[0]


@pytest.fixture(scope="module")
def Theirs():
    return both(SCHEMA, "Reply")[1]


@pytest.fixture
def data(Theirs):
    fields = {"inner": {"raw": [BIG]}, "named": {"a": {"far": [b"x", BIG]}}}
    return Theirs(raw=[b"short", BIG, BIG], **fields).SerializeToString()


def big_views(reply):
    views = [
        tfn.view(reply, "raw", 1),
        tfn.view(reply, "raw", 2),
        tfn.view(reply.inner(), "raw", 0),
    ]
    return [*views, tfn.view(reply.named()["a"], "far", 1)]


def test_parsing_copying_and_merging_share_every_large_element(Reply, data):
    with assert_no_copy():
        parsed, merged, from_bytes = Reply.FromString(data), Reply(), Reply()
        merged.MergeFrom(parsed)
        from_bytes.MergeFromString(data)
        (swapped := tfn.parse(b"", Reply, arena=tfn.Arena())).Swap(Reply(parsed))
        others = [copy.deepcopy(parsed), Reply(inner=parsed).inner()]
        others.append(tfn.parse(data, Reply, arena=tfn.Arena()))
        views = [
            v for one in (parsed, merged, from_bytes, swapped, *others) for v in big_views(one)
        ]
    assert all(lies_within(view, data) and view == BIG for view in views)


def test_a_view_pins_nothing_and_outlives_its_message(Reply):
    reply = Reply(raw=VALUES)
    views = [tfn.view(reply, "raw", index) for index in range(len(VALUES))]
    reply.mutable_raw().reverse()
    reply.set_raw(0, b"other")
    reply.mutable_raw().extend([b"more"] * 100)
    reply.clear_raw()
    reply.close()
    assert views == VALUES and all(view.readonly for view in views)
    for index in 1, -1:
        with pytest.raises(IndexError):
            tfn.view(Reply(raw=[b""]), "raw", index)
    with pytest.raises(TypeError, match="is a repeated field"):
        tfn.view(Reply(raw=[b""]), "raw")


def test_a_short_element_does_not_keep_a_huge_input(Reply, Theirs):
    data = Theirs(raw=[b"x", bytes(600), bytes(60_000), bytes(2**23)]).SerializeToString()
    holders = sys.getrefcount(data)
    reply = Reply.FromString(data)
    assert sys.getrefcount(data) > holders
    reply.mutable_raw().pop()
    assert sys.getrefcount(data) == holders and [*map(len, reply.raw())] == [1, 600, 60_000]


@pytest.mark.parametrize("writable", [False, True])
def test_a_copy_does_not_share_what_may_be_written(Reply, data, writable):
    buffer = bytearray(data)
    aliased = tfn.parse(buffer, Reply, alias=True, writable=writable)
    assert all(lies_within(view, buffer) for view in big_views(aliased))
    assert lies_within(tfn.view(aliased, "raw", 0), buffer) == writable
    (merged := Reply()).MergeFrom(aliased)
    copies = [Reply(aliased), merged, Reply(inner=aliased).inner()]
    (builder := java.class_of(Reply).newBuilder()).mergeFrom(java.builder_of(aliased).build())
    buffer[:] = bytes(len(buffer))
    assert aliased.raw(1) == bytes(len(BIG))
    assert [tfn.serialize(one) for one in [*copies, builder]] == [data] * 4


def test_a_mapped_file_and_a_stream(Reply, data, tmp_path):
    (tmp_path / "reply.pb").write_bytes(data)
    with assert_no_copy():
        views = big_views(tfn.load(tmp_path / "reply.pb", Reply, mmap=True))
    assert address_of(views[1]) - address_of(views[0]) == len(BIG) + 4
    java.class_of(Reply).parseFrom(data).writeDelimitedTo(stream := io.BytesIO())
    stream.seek(0)
    assert java.class_of(Reply).parseDelimitedFrom(stream).toByteArray() == data


def test_chunks_and_pickles_share_them(Reply, data):
    reply, buffers = Reply.FromString(data), []
    with assert_no_copy():
        chunks = tfn.serialize_chunks(reply)
        stream = pickle.dumps(reply, 5, buffer_callback=buffers.append)
        loaded = pickle.loads(stream, buffers=buffers)
    assert b"".join(chunks) == data and sum(lies_within(chunk, data) for chunk in chunks) == 4
    assert all(lies_within(view, data) for view in big_views(loaded))
    assert pickle.loads(pickle.dumps(reply, 2)) == loaded == reply


COPYING = {
    "getter": lambda reply: reply.raw(1),
    "loop": lambda reply: list(reply.raw()),
    "slice": lambda reply: reply.raw()[1:],
    "setter": lambda reply: reply.set_raw(1, BIG),
    "append": lambda reply: reply.mutable_raw().append(BIG),
    "constructor": lambda reply: type(reply)(raw=[b"", BIG]),
    "serialize": tfn.serialize,
    "column": lambda reply: tfn.column(reply, "raw"),
}


@pytest.mark.parametrize("name", COPYING)
def test_assert_no_copy_sees_a_copy(Reply, name):
    reply = Reply(raw=[b"", BIG])
    with pytest.raises(AssertionError) as failure, assert_no_copy():
        COPYING[name](reply)
    assert f"{len(BIG)} bytes of Reply.raw[1]" in str(failure.value.__cause__)
    assert "tensor_content" not in str(failure.value.__cause__)


def random_change(choices, size):
    value, values = choices.choice(VALUES), choices.sample(VALUES, choices.randrange(4))
    index, step = choices.randrange(-size - 1, size + 2), choices.choice([None, 2, -1, -3])
    part = slice(choices.randrange(size + 1), choices.choice([None, index]), step)
    return choices.choice(
        [
            *(("append", value), ("extend", values), ("insert", index, value), ("pop", index)),
            *(("remove", value), ("reverse",), ("sort",), ("index", value), ("count", value)),
            *(("__setitem__", index, value), ("__setitem__", part, values), ("extend", values)),
            *(("__delitem__", index), ("__delitem__", part), ("__getitem__", part)),
        ]
    )


@pytest.mark.parametrize("on_arena", [False, True])
def test_the_field_acts_as_a_list(Reply, Theirs, on_arena):
    def outcome(target, name, *arguments):
        try:
            return getattr(target, name)(*arguments)
        except (IndexError, ValueError) as error:
            return type(error)

    before, choices, expected = live_payloads(), random.Random(0), []
    arena = tfn.Arena() if on_arena else None
    reply = tfn.parse(b"", Reply, arena=arena)
    for _ in range(1500):
        change = random_change(choices, len(expected))
        assert outcome(reply.mutable_raw(), *change) == outcome(expected, *change)
        assert tfn.serialize(reply) == Theirs(raw=expected).SerializeToString()
        if len(expected) > 12:
            reply.Clear(), expected.clear()
    (arena or reply).close()
    assert live_payloads() == before


def test_a_merge_with_itself_and_a_swap(Reply):
    reply, other = Reply(raw=VALUES), Reply(far=[b"far"])
    reply.MergeFrom(reply)
    reply.Swap(other)
    assert (reply, other) == (Reply(far=[b"far"]), Reply(raw=VALUES * 2))


def test_an_arena_ends_on_a_thread_that_never_used_it(Reply, data):
    before, arena = live_payloads(), tfn.Arena()
    for end in arena.Reset, arena.close:
        tfn.parse(data, Reply, arena=arena).mutable_inner().add_far(BIG)
        assert live_payloads() > before
        (thread := threading.Thread(target=end)).start()
        thread.join()
        assert live_payloads() == before


def test_a_byte_pointer_writes_one_element_and_no_copy_of_it(Reply):
    reply = Reply(raw=[b"abc", BIG])
    kept = Reply(reply)
    reply.mutable_raw(0).putString("longer than fifteen bytes")
    reply.mutable_raw(1).put(0, 7)
    reply.add_raw().putString("new")
    assert reply.raw() == [b"longer than fifteen bytes", b"\7" + BIG[1:], b"new"]
    assert kept.raw() == [b"abc", BIG]


def test_text_json_and_comparisons(Reply, Theirs):
    reply, theirs = Reply(raw=VALUES), Theirs(raw=VALUES)
    assert text_format.Parse(tfn.to_text(reply), Theirs()) == theirs
    assert json_format.Parse(tfn.to_json(reply), Theirs()) == theirs
    from_text = tfn.from_text(text_format.MessageToString(theirs), Reply)
    for parsed in from_text, tfn.from_json(json_format.MessageToJson(theirs), Reply):
        assert parsed == reply and parsed.raw() == VALUES == tfn.column(parsed, "raw")
        assert hash(java.builder_of(parsed).build()) == hash(java.builder_of(reply).build())
        assert tfn.serialize(parsed, align=64) == tfn.serialize(reply, align=64)
        assert [tfn.view(parsed, "raw", index) for index in range(len(VALUES))] == VALUES
    from_text.set_raw(8, BIG[:-1] + b"?")
    assert from_text != reply and "raw[8]" in str(tfn.diff(from_text, reply))


def test_java_shares_large_elements(Reply, data):
    built = java.class_of(Reply).parseFrom(data)
    builder = built.toBuilder()
    with assert_no_copy():
        found = [built.getRaw(1), built.getRawList()[2], builder.getRaw(1)]
    assert all(lies_within(memoryview(one), data) and one == BIG for one in found)
    builder.setRaw(1, b"set").addRaw(b"added").addAllRaw([BIG])
    assert builder.build().getRawList() == [b"short", b"set", BIG, b"added", BIG]
    assert isinstance(built.getRaw(0), bytes) and built.getRawCount() == 3


def test_a_byte_string_never_changes(Reply, data):
    buffer = bytearray(data)
    builder = java.class_of(Reply).newBuilder()
    interop.from_handle(interop.handle(builder)).Swap(tfn.parse(buffer, Reply, alias=True))
    element = builder.getRaw(1)
    buffer[:] = bytes(len(buffer))
    assert element == BIG and builder.getRaw(1) == bytes(len(BIG))


def test_arrays_go_in_and_come_out(Reply):
    image = np.arange(3000, dtype=np.float32).reshape(30, 100)
    request = Reply(raw=[image, image[1]], one=image, blobs={"a": image})
    expected, image[:] = image.tobytes(), 0
    assert (request.raw(0), request.one(), request.blobs()["a"]) == (expected,) * 3
    row = np.frombuffer(tfn.view(Reply.FromString(tfn.serialize(request)), "raw", 1), np.float32)
    assert row.tolist() == list(range(100, 200))
    with pytest.raises(TypeError, match="blobs takes bytes, not an array that is in Fortran"):
        request.mutable_blobs().update(b=image, c=image.T)
    request.mutable_blobs()["d"] = image
    java_builder = java.builder_of(request).putBlobs("e", image).putAllBlobs({"f": image})
    assert list(java_builder.getBlobsMap()) == ["a", "d", "e", "f"]


@needs_compiler
def test_c_reads_and_writes_elements(Reply, data, tmp_path):
    (tmp_path / "stage.cc").write_text("""
        #include <tfnative/tfnative.hpp>
        extern "C" const void* stage(tfn_handle reply) {
          const tfn_value index{TFN_INT, 1, 0, nullptr, 0}, added{TFN_BYTES, 0, 0, "from C", 6};
          const tfn_handle view = tfn_view(reply, 6, &index, 0);
          tfn_span span{};
          tfn_view_span(view, &span);
          tfn_splice(reply, 6, 0, 2, &added, 1);
          tfn_release(view);
          return span.data;
        }""")
    library = compile_cpp(tmp_path / "stage.cc", tmp_path / "stage.so", "-shared", "-fPIC")
    stage, reply = ctypes.CDLL(library).stage, Reply.FromString(data)
    stage.argtypes, stage.restype = [ctypes.c_int64], ctypes.c_void_p
    assert stage(interop.handle(reply)) == address_of(data) + data.index(BIG)
    assert reply.raw() == [b"from C", BIG]


@pytest.mark.parametrize(
    "array",
    [
        np.arange(600, dtype=np.float32).reshape(20, 30),
        np.arange(3, dtype=">i4"),
        np.array(2.5),
        np.zeros((0, 3)),
        np.array(["2020-01-01"], "M8[D]"),
        np.arange(12, dtype=np.uint8)[::2],
    ],
)
def test_a_constructor_takes_an_array_s_bytes_in_a_list(array):
    text = "message M { repeated bytes raw = 1; repeated string s = 2; repeated double d = 3; }"
    cls = tfn.schemas.loads(text).message_class("M")
    assert list(cls(raw=[array, b"x"]).raw()) == [array.tobytes(), b"x"]
    for fields in {"raw": [np.eye(3)[:, :2]]}, {"s": [np.eye(3)]}, {"d": [np.eye(3)]}:
        with pytest.raises(TypeError):
            cls(**fields)
