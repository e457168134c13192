"""Calls at and past each limit. Run as a script, it tries each in a fork with capped resources."""

import json
import mmap
import resource
import sys
from functools import partial
from pathlib import Path

import numpy as np

import tfnative as tfn
from support import UNDER_ASAN, in_a_fork
from tfnative._core import Owner, ffi, lib, own

SPARE_BYTES, CPU_SECONDS = 32 << 20, 10
# name: (a function that prepares and returns the call, the error, words in its message)
CASES = {}


def case(error, words):
    def register(prepare):
        CASES[prepare.__name__] = prepare, error, words
        return prepare

    return register


def add_case(name, error, words, call):
    CASES[name] = lambda: call, error, words


def tensor(dtype, dims, **values):
    return tfn.TensorProto(dtype=dtype, tensor_shape={"dim": [{"size": n} for n in dims]}, **values)


def decoding(name, words, *arguments, **values):
    add_case(name, "TensorError", words, lambda: tfn.as_numpy(tensor(*arguments, **values)))


def parsing(name, words, data, cls=tfn.TensorProto):
    add_case(name, "DecodeError", words, lambda: tfn.parse(data, cls))


decoding("one_float_for_terabytes", "max_bytes", 1, [2**20, 2**20], float_val=[1])
decoding("one_float_past_int64_bytes", "max_bytes", 1, [2**62], float_val=[1])
decoding("one_string_for_terabytes", "max_bytes", 7, [2**40], string_val=[b"a"])
decoding("no_values_past_2_gib", "2 GiB", 4, [2**31 + 1])
decoding("count_past_int64", "overflows", 1, [2**40, 2**40])
decoding("rank_past_numpy_s", "rank 65", 1, [1] * 65)
decoding("rank_of_thousands", "rank 9999", 1, [1] * 9999)
decoding("empty_with_huge_dimensions", "NumPy cannot hold", 1, [0, 2**62, 2**62])
decoding("content_far_too_short", "needs", 1, [2**40], tensor_content=b"abcd")
decoding("billions_of_strings_in_a_byte", "too short", 7, [2**32], tensor_content=b"\0")
decoding("a_string_of_4_gib", "too short", 7, [1], tensor_content=b"\xff\xff\xff\xff\x0f")

parsing("claimed_payload", "tensor_content", b"\x22\xf0\xff\xff\xff\x03" + bytes(600))
parsing("claimed_floats", "float_val", b"\x2a\xf0\xff\xff\xff\x03" + bytes(600))
parsing("claimed_varints", "int64_val", b"\x52\xf0\xff\xff\xff\x03" + bytes(600))
parsing("claimed_string", "string_val", b"\x42\xf0\xff\xff\xff\x03" + bytes(600))
parsing("a_million_nested_groups", "100", b"\x7b" * 10**6, tfn.NodeDef)

for name, read, text in [
    ("text", "from_text", "args {" * 10**5),
    ("json", "from_json", '{"args":[' * 10**5),
]:
    add_case(
        f"deep_{name}",
        "DecodeError",
        "dep|deep",
        lambda read=read, text=text: getattr(tfn, read)(text, tfn.FullTypeDef),
    )
add_case("array_past_int32", "MemoryError", "limited", lambda: tfn.NodeDef(2**40))
add_case("array_past_memory", "MemoryError", "memory", lambda: tfn.NodeDef(2**30))
add_case("raw_memory_past_memory", "MemoryError", "allocate", lambda: tfn.Pointer.malloc(2**40))


@case("DecodeError", "100")
def deep_wire():
    data = b""
    for _ in range(4000):
        data = bytes([0x12, len(data) & 0x7F | 0x80, len(data) >> 7]) + data
    return lambda: tfn.parse(data, tfn.FullTypeDef)


@case("ValueError", "depth limit")
def deep_building():
    def call():
        node = tfn.FullTypeDef()
        while True:
            node = node.add_args()

    return call


@case("DecodeError", "2 GiB")
def parsing_2_gib():
    huge = mmap.mmap(-1, 2**31)
    return lambda: tfn.parse(huge, tfn.TensorProto)


def past_2_gib():
    shared = tfn.TensorProto(tensor_content=bytes(2**20))
    return tfn.RunCallableResponse(fetch=[shared] * 2049)


@case("EncodeError", "2 GiB")
def serializing_2_gib():
    return past_2_gib().SerializeAsString


@case("EncodeError", "2 GiB")
def chunking_2_gib():
    return lambda: tfn.serialize_chunks(past_2_gib())


@case("MemoryError", "allocate")
def expansion_within_max_bytes_but_past_memory():
    return lambda: tfn.as_numpy(tensor(1, [2**28], float_val=[1]))


@case("MemoryError", "")
def rows_past_memory():
    column = np.zeros(2**21, np.int8)
    return lambda: tfn.records.Writer("/dev/null").write_batch({"a name" * 1000: column})


@case("MemoryError", "")
def columns_past_memory():
    """Each empty node takes two bytes on the wire, and over a hundred in the columns."""
    data, type_id = b"\n\0" * 2**21, tfn.GraphDef._type_id
    builder = own(Owner, lib.tfn_private_arrow_builder, type_id, ffi.NULL, ffi.NULL, 0, False)
    return lambda: lib.tfn_private_arrow_append(builder._handle, data, len(data), [0, len(data)], 1)


@case("EncodeError", "2 GiB")
def a_row_past_2_gib():
    column = np.zeros((1, 2**28), np.float32)
    return lambda: tfn.records.Writer("/dev/null").write_batch(dict.fromkeys("abc", column))


@case("MemoryError", "maxBytes")
def max_bytes():
    tfn.Pointer.maxBytes(1 << 20)
    return lambda: tfn.set_numpy(tfn.TensorProto(), np.zeros(2**21, np.uint8))


def exhausting(name, make, change, may_be_lost):
    """Memory really runs out inside libprotobuf. The message is then usable, or else stale."""

    def prepare():
        message = make()

        def call():
            try:
                while True:
                    change(message)
            finally:
                if not (may_be_lost and message.isNull()):
                    assert message.ByteSizeLong() > 0
                    message.Clear()
                message.close()

        return call

    CASES[name] = prepare, "MemoryError", ""


NODES, INPUTS = b"\x0a\x00" * 10_000, b"\x1a\x01a" * 10_000
MAPS = tfn.GraphDef(node=[{"attr": {key: {"i": 1} for key in "abcdefgh"}}] * 100)
ONEOFS = tfn.ListValue(values=[{"list_value": {"values": [{"string_value": "a"}]}}] * 1000)
for place, arena in [("heap", lambda: None), ("arena", tfn.Arena)]:
    for name, cls, change in [
        ("numbers", tfn.TensorProto, lambda t: t.mutable_double_val().extend(np.zeros(2**18))),
        ("children", tfn.GraphDef, tfn.GraphDef.add_node),
        ("long_strings", tfn.TensorProto, lambda t: t.add_string_val(bytes(2**20))),
        ("short_strings", tfn.NodeDef, lambda node: node.mutable_input().extend(["a"] * 1000)),
        ("parsed_children", tfn.GraphDef, lambda graph: graph.MergeFromString(NODES)),
        ("parsed_strings", tfn.NodeDef, lambda node: node.MergeFromString(INPUTS)),
        ("merged_oneofs", tfn.ListValue, lambda values: values.MergeFrom(ONEOFS)),
        ("copied_maps", tfn.GraphDef, lambda graph: graph.MergeFrom(MAPS)),
        ("doubling", tfn.GraphDef, lambda graph: (graph.add_node(), graph.MergeFrom(graph))),
    ]:
        exhausting(
            f"out_of_memory_{name}_{place}",
            lambda cls=cls, arena=arena: cls.default_instance().New(arena()),
            change,
            may_be_lost=name.startswith(("parsed", "merged", "copied", "doubling")),
        )
    add_case(
        f"out_of_memory_parsing_{place}",
        "MemoryError",
        "",
        lambda arena=arena: tfn.parse(NODES * 100, tfn.GraphDef, arena=arena()),
    )
exhausting(
    "out_of_memory_in_an_array",
    lambda: tfn.GraphDef(3),
    lambda graph: graph.MergeFromString(NODES),
    may_be_lost=True,
)
for name, text in [("text", 'input:"a"' * 10**6), ("json", '{"input":[' + '"a",' * 10**6 + '""]}')]:
    add_case(
        f"out_of_memory_{name}",
        "MemoryError",
        "",
        lambda name=name, text=text: getattr(tfn, f"from_{name}")(text, tfn.NodeDef),
    )


def needs_the_memory_cap(name):
    return CASES[name][1] == "MemoryError"


def attempt(prepare):
    call = prepare()
    if not UNDER_ASAN:  # it hangs when its own memory is refused
        held = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (held + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    call()
    return "no error"


if __name__ == "__main__":
    names = [name for name in CASES if not (UNDER_ASAN and needs_the_memory_cap(name))]
    json.dump(
        {name: in_a_fork(partial(attempt, CASES[name][0])) for name in names}, sys.stdout, indent=1
    )
