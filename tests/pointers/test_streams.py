import gc
import gzip
import io
import os
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from google.protobuf import proto as pb
from google.protobuf.internal.encoder import _VarintBytes as varint
from hypothesis import given
from hypothesis import strategies as st

import tfnative as tfn
from support import DATA, lies_within, oracle, run_python

pytestmark = pytest.mark.pointer_api

NODE = oracle.pb2("NodeDef")(name="n", input=["a"]).SerializeToString()


class Trickle(io.RawIOBase):
    """Gives and takes three bytes at a time."""

    def __init__(self, data=b""):
        self.file = io.BytesIO(data)

    def read(self, size):
        return self.file.read(min(size, 3))

    def write(self, data):
        return self.file.write(data[:3])


INPUTS = {
    "array": tfn.ArrayInputStream,
    "blocks": lambda data: tfn.ArrayInputStream(bytearray(data), block_size=2),
    "file": lambda data: tfn.FileInputStream(io.BytesIO(data)),
    "trickle": lambda data: tfn.FileInputStream(Trickle(data), 2),
    "gzip": lambda data: tfn.FileInputStream(
        gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(data)))
    ),
}


@pytest.fixture(params=INPUTS)
def open_input(request):
    return INPUTS[request.param]


@pytest.fixture(params=["array", "blocks", "string", "file", "trickle"])
def open_output(request):
    """Makes a stream, and a function that gives what has reached its destination."""

    def open_output(room=1000):
        if request.param == "string":
            return tfn.StringOutputStream(target := bytearray()), lambda: target
        if request.param == "file":
            return tfn.FileOutputStream(file := io.BytesIO()), file.getvalue
        if request.param == "trickle":
            return tfn.FileOutputStream(file := Trickle()), file.file.getvalue
        target = bytearray(room)
        stream = tfn.ArrayOutputStream(target, block_size=3 if request.param == "blocks" else -1)
        return stream, lambda: target[: stream.ByteCount()]

    return open_output


@given(numbers=st.lists(st.integers(0, 2**64 - 1), max_size=5))
def test_numbers_match_googles_encoding(open_output, numbers):
    def encoded(n):
        return varint(n) + varint(n % 2**32) + struct.pack("<QI", n, n % 2**32)

    expected = b"".join(map(encoded, numbers))
    raw, written = open_output(len(expected))
    output = tfn.CodedOutputStream(raw)
    for number in numbers:
        output.WriteVarint64(number)
        output.WriteVarint32(number % 2**32)
        output.WriteLittleEndian64(number)
        output.WriteLittleEndian32(number % 2**32)
        assert output.VarintSize64(number) == len(varint(number))
    assert (written(), output.ByteCount(), output.HadError()) == (expected, len(expected), False)
    for open_input in INPUTS.values():
        s = tfn.CodedInputStream(open_input(expected))
        for n in numbers:
            assert (s.ReadVarint64(), s.ReadVarint32()) == (n, n % 2**32)
            assert (s.ReadLittleEndian64(), s.ReadLittleEndian32()) == (n, n % 2**32)
        assert s.ExpectAtEnd() and s.CurrentPosition() == len(expected)


def test_a_message_written_by_hand_parses(open_output):
    raw, written = open_output()
    output = tfn.CodedOutputStream(raw)
    output.WriteTag(1 << 3)
    output.WriteVarint32SignExtended(-5)
    assert oracle.pb2("VersionDef").FromString(bytes(written())).producer == -5
    assert output.ByteCount() == 11
    output.WriteString("é")
    output.WriteRaw(np.arange(6, dtype=np.uint8)[::2], 2)
    assert written()[11:] == b"\xc3\xa9\0\2"
    for write in output.WriteVarint32, output.WriteLittleEndian32:
        with pytest.raises(OverflowError):
            write(2**32)


def test_delimited_messages_cross_with_googles(open_input, open_output):
    nodes = oracle.pb2("GraphDef").FromString((DATA / "cond_graph.pb").read_bytes()).node
    file = io.BytesIO()
    for node in nodes:
        pb.serialize_length_prefixed(node, file)
    stream, (raw, written) = tfn.CodedInputStream(open_input(file.getvalue())), open_output(10**5)
    output, message = tfn.CodedOutputStream(raw), tfn.NodeDef()
    while not stream.ExpectAtEnd():
        limit = stream.ReadLengthAndPushLimit()
        assert message.ParseFromCodedStream(stream)
        assert stream.CheckEntireMessageConsumedAndPopLimit(limit)
        output.WriteVarint32(message.ByteSizeLong())
        message.SerializeWithCachedSizes(output)
    file = io.BytesIO(written())
    assert [pb.parse_length_prefixed(type(node), file) for node in nodes] == list(nodes)
    assert file.read() == b""


@pytest.mark.parametrize(
    "method", [name for name in dir(tfn.MessageLite) if "From" in name and name.endswith("Stream")]
)
def test_every_reading_form(open_input, method):
    def read(message, data):
        if "Bounded" in method:
            stream = open_input(data + b"\xff")
            return getattr(message, method)(stream, len(data)) and stream.Next() == b"\xff"
        stream = open_input(data)
        return getattr(message, method)(
            tfn.CodedInputStream(stream) if "Coded" in method else stream
        )

    expected = oracle.pb2("NodeDef")(op="op", input=["z"])
    node = tfn.NodeDef.FromString(expected.SerializeToString())
    getattr(expected, f"{method[:5]}FromString")(NODE)
    assert read(node, NODE) is True
    with pytest.raises(tfn.DecodeError):
        read(node, NODE[:-1])
    assert node.SerializeAsString() == expected.SerializeToString()


@pytest.mark.parametrize("size", [10, 70_000])
@pytest.mark.parametrize("partial", ["", "Partial"])
def test_every_writing_form(open_output, partial, size):
    data = oracle.pb2("TensorProto")(dtype=4, tensor_content=b"x" * size).SerializeToString()
    tensor, (raw, written) = tfn.TensorProto.FromString(data), open_output(2 * len(data))
    assert getattr(tensor, f"Serialize{partial}ToZeroCopyStream")(raw)
    assert getattr(tensor, f"Serialize{partial}ToCodedStream")(tfn.CodedOutputStream(raw))
    assert (written(), raw.ByteCount()) == (data * 2, 2 * len(data))
    assert getattr(tensor, f"Append{partial}ToString")(string := bytearray(b"!"))
    assert string == b"!" + data


def test_deterministic_output_sorts_maps(open_output):
    keys = [f"{index:02}" for index in range(30)]
    raw, written = open_output()
    output = tfn.CodedOutputStream(raw)
    output.SetSerializationDeterministic(True)
    tfn.NodeDef(attr={key: {} for key in keys}).SerializeToCodedStream(output)
    entries = (oracle.pb2("NodeDef")(attr={key: {}}).SerializeToString() for key in keys)
    assert written() == b"".join(entries)


@pytest.mark.cords
def test_flags_choose_merging_and_aliasing():
    data = bytearray(oracle.pb2("TensorProto")(tensor_content=bytes(999)).SerializeToString())
    for name in "kMerge", "kParse", "kMergePartial", "kParsePartial":
        for aliasing in "", "WithAliasing":
            tensor = tfn.TensorProto(version_number=3)
            assert tensor.ParseFrom(getattr(tensor, name + aliasing), data)
            assert tensor.version_number() == (3 if "Merge" in name else 0)
            assert lies_within(tfn.view(tensor, "tensor_content"), data) == bool(aliasing)
    frozen = bytes(data)
    for stream in tfn.ArrayInputStream(frozen), tfn.CodedInputStream(frozen):
        tensor.ParseFrom(tensor.kParse, stream)
        assert lies_within(tfn.view(tensor, "tensor_content"), frozen)
    with pytest.raises(ValueError, match="flags"):
        tensor.ParseFrom(8, data)


def test_stale_cached_sizes_are_not_trusted():
    node = tfn.NodeDef(name="a", attr={"k": {"s": b"x"}})
    assert node.GetCachedSize() == 0
    size = node.ByteSizeLong()
    node.mutable_attr()["k"].set_s(b"x" * 500)
    assert node.GetCachedSize() == size
    with pytest.raises(tfn.EncodeError):
        node.SerializeWithCachedSizesToArray(bytearray(size))
    rest = node.SerializeWithCachedSizesToArray(target := bytearray(600))
    assert oracle.pb2("NodeDef").FromString(bytes(target[: -len(rest)])).attr["k"].s == b"x" * 500
    assert node.GetCachedSize() == 600 - len(rest)


@pytest.mark.parametrize("tag", [0, 7 << 3 | 4])
def test_a_zero_or_end_group_tag_ends_a_message(open_input, tag):
    unknown_group = varint(99 << 3 | 3) + varint(99 << 3 | 4)
    stream = tfn.CodedInputStream(open_input(NODE + unknown_group + bytes([tag]) + b"\xffmore"))
    assert (node := tfn.NodeDef()).MergePartialFromCodedStream(stream) and node.name() == "n"
    assert stream.LastTagWas(tag) and not stream.ConsumedEntireMessage()
    assert stream.ReadRaw(5) == b"\xffmore"


def test_a_failed_read_leaves_the_stream_where_it_was(open_input):
    stream = tfn.CodedInputStream(open_input(b"\x80\x80\x80"))
    for read in (
        *(stream.ReadTag, stream.ReadVarint64, stream.ReadLittleEndian32),
        *(lambda: stream.ReadRaw(2**31 - 2), lambda: stream.Skip(4)),
        lambda: tfn.NodeDef().ParseFromCodedStream(stream),
    ):
        with pytest.raises(tfn.DecodeError):
            read()
    assert stream.ReadString(3) == b"\x80\x80\x80"
    stream = tfn.CodedInputStream(open_input(NODE))
    with pytest.raises(tfn.ReadOnlyError):
        tfn.NodeDef.default_instance().ParseFromCodedStream(stream)
    assert not stream.ExpectTag(11) and stream.ExpectTag(10) and stream.CurrentPosition() == 1
    with pytest.raises(tfn.DecodeError, match="longer than 10"):
        tfn.CodedInputStream(open_input(b"\x80" * 11)).ReadVarint64()


def test_limits(open_input, capfd):
    stream = tfn.CodedInputStream(open_input(NODE))
    outer = stream.PushLimit(len(NODE) + 1)
    with pytest.raises(tfn.DecodeError, match="ends after"):
        tfn.NodeDef().ParseFromCodedStream(stream)
    inner = stream.PushLimit(2)
    for past in stream.PushLimit, stream.Skip, stream.ReadRaw:
        with pytest.raises(tfn.DecodeError):
            past(3)
    for wrong in outer, 0, -7:
        with pytest.raises(ValueError, match="PushLimit"):
            stream.PopLimit(wrong)
    assert stream.GetDirectBufferPointer() == NODE[:2]
    assert stream.Skip(2) and (stream.BytesUntilLimit(), stream.ReadTag()) == (0, 0)
    stream.PopLimit(inner)
    stream.PopLimit(outer)
    stream.SetTotalBytesLimit(3)
    assert (stream.BytesUntilLimit(), stream.BytesUntilTotalBytesLimit()) == (-1, 1)
    assert stream.ReadRaw(1) == NODE[2:3]
    for read in stream.ReadTag, lambda: tfn.NodeDef().MergeFromCodedStream(stream):
        with pytest.raises(tfn.DecodeError, match="total limit of 3"):
            read()
    assert capfd.readouterr().err == ""


def test_recursion_limit():
    data = oracle.pb2("FullTypeDef")(args=[{"args": [{}]}]).SerializeToString()
    stream, message = tfn.CodedInputStream(data), tfn.FullTypeDef()
    stream.SetRecursionLimit(2)
    assert stream.IncrementRecursionDepth() and stream.RecursionBudget() == 1
    with pytest.raises(tfn.DecodeError, match="recursion limit"):
        message.ParseFromCodedStream(stream)
    stream.DecrementRecursionDepth()
    assert message.ParseFromCodedStream(stream) and message.SerializeAsString() == data


def test_input_blocks(open_input):
    stream = open_input(b"abcdefgh")
    with pytest.raises(ValueError, match="follow Next"):
        stream.BackUp(0)
    block = stream.Next()
    with pytest.raises(ValueError, match="cannot back up"):
        stream.BackUp(len(block) + 1)
    stream.BackUp(len(block) - 1)
    assert stream.Skip(1) and stream.ByteCount() == 2
    with tfn.CodedInputStream(stream) as coded:
        assert coded.ReadRaw(1) == b"c"
        for use in stream.Next, lambda: tfn.CodedInputStream(stream):
            with pytest.raises(tfn.OwnershipError, match="close that first"):
                use()
    assert tfn.CodedInputStream(stream).ReadRaw(1) == b"d"
    assert b"".join(iter(stream.Next, None)) == b"efgh"
    stream.close()
    assert block[:1] == b"a" and block.readonly


def test_output_blocks(open_output):
    stream, written = open_output()
    block = stream.Next()
    block[:2] = b"ab"
    assert stream.ByteCount() == len(block)
    with pytest.raises(ValueError, match="cannot back up"):
        stream.BackUp(len(block) + 1)
    stream.BackUp(len(block) - 2)
    tfn.CodedOutputStream(stream).WriteTag(99)
    with pytest.raises(ValueError, match="follow Next"):
        stream.BackUp(1)
    assert written() == b"abc"


@pytest.mark.parametrize("end", ["close", "Flush", None])
def test_the_last_block_is_not_lost(end):
    stream = tfn.FileOutputStream(file := io.BytesIO(), 2)
    stream.Next()[:] = b"ab"
    if end:
        getattr(stream, end)()
        assert file.getvalue() == b"ab"
    del stream
    assert file.getvalue() == b"ab"


def test_a_write_that_does_not_fit_writes_nothing():
    output = tfn.CodedOutputStream(target := bytearray(3))
    for write, value in (
        (output.WriteRaw, b"abcd"),
        (output.WriteVarint32, 2**21),
        (output.WriteLittleEndian32, 1),
        (tfn.NodeDef(name="ab").SerializeToCodedStream, output),
    ):
        with pytest.raises(tfn.EncodeError):
            write(value)
    assert output.HadError() and target == bytes(3)
    output.WriteRaw(b"abc")
    output.close()
    target += b"d"
    assert target == b"abcd"


def test_a_failing_file_loses_no_bytes():
    class Flaky:
        def __init__(self):
            self.parts = [NODE[:2], OSError("later"), None, "text", NODE[2:], b""]

        def read(self, size):
            if isinstance(part := self.parts.pop(0), OSError):
                raise part
            return part

    stream, node = tfn.FileInputStream(Flaky()), tfn.NodeDef()
    for error in OSError, BlockingIOError, TypeError:
        with pytest.raises(error):
            node.ParseFromZeroCopyStream(stream)
    assert node.ParseFromZeroCopyStream(stream) and node.SerializeAsString() == NODE


def test_a_pipe_is_read_no_further_than_needed():
    reader, writer = os.pipe()
    with open(reader, "rb") as source, open(writer, "wb", buffering=0) as sink:
        os.set_blocking(reader, False)  # so that reading too far fails, and does not hang
        sink.write(varint(len(NODE)) + NODE)
        stream = tfn.CodedInputStream(source)
        stream.ReadLengthAndPushLimit()
        assert (node := tfn.NodeDef()).ParseFromCodedStream(stream) and node.name() == "n"


def test_wrong_arguments_raise():
    node = tfn.NodeDef()
    for call in (
        lambda: tfn.CodedInputStream(io.StringIO()),
        lambda: tfn.CodedInputStream("path"),
        lambda: tfn.CodedInputStream(node),
        lambda: tfn.CodedOutputStream(b"frozen"),
        lambda: tfn.CodedOutputStream(tfn.ArrayInputStream(b"")),
        lambda: node.ParseFromCodedStream(b""),
        lambda: node.ParseFromZeroCopyStream(tfn.CodedInputStream(b"")),
        lambda: node.ParseFromBoundedZeroCopyStream(tfn.ArrayInputStream(b""), None),
        lambda: tfn.NodeDef(tfn.CodedInputStream(b"").getPointer()),
        lambda: tfn.BytePointer(tfn.CodedInputStream(b"")),
        tfn.ZeroCopyInputStream,
    ):
        with pytest.raises(TypeError):
            call()


@pytest.mark.parametrize("closed", [0, 1])
@pytest.mark.parametrize("close", [lambda s: s.close(), lambda s: tfn.Pointer(s).close()])
def test_closed_streams_raise(open_input, open_output, closed, close):
    inputs = [raw := open_input(NODE), tfn.CodedInputStream(raw)]
    outputs = [raw := open_output()[0], tfn.CodedOutputStream(raw)]
    close(inputs[closed])
    close(outputs[closed])
    for use in inputs[1].ReadTag, lambda: outputs[1].WriteTag(1), lambda: outputs[1].WriteRaw(b""):
        with pytest.raises(tfn.StalePointerError, match="closed"):
            use()


def test_a_file_may_close_but_not_use_its_own_stream():
    class Meddler:
        def read(self, size):
            self.meddle()
            return NODE

    stream = tfn.CodedInputStream(file := Meddler())
    for file.meddle, error in (stream.ReadTag, RuntimeError), (stream.close, tfn.StalePointerError):
        with pytest.raises(error):
            stream.ReadTag()
    del stream
    before = tfn.live_objects()
    file.meddle = tfn.CodedInputStream(file)
    del file
    gc.collect()
    assert tfn.live_objects() <= before


def test_threads_take_turns(open_output):
    raw, written = open_output(8000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tfn.CodedOutputStream(raw).WriteLittleEndian64, range(1000)))
        stream = tfn.CodedInputStream(Trickle(bytes(written())))
        assert sorted(pool.map(lambda _: stream.ReadLittleEndian64(), range(1000))) == [
            *range(1000)
        ]


def test_closing_under_another_thread_raises_there(open_input, open_output):
    def use(stream, output, started):
        with pytest.raises(tfn.StalePointerError):
            while True:
                started.set()
                with suppress(tfn.DecodeError, tfn.EncodeError):
                    output.WriteVarint64(stream.ReadVarint64())

    with ThreadPoolExecutor(1) as pool:
        for _ in range(5):
            raws = open_input(bytes(2000)), open_output()[0]
            coded = tfn.CodedInputStream(raws[0]), tfn.CodedOutputStream(raws[1])
            job = pool.submit(use, *coded, started := threading.Event())
            started.wait()
            for raw in raws:
                raw.close()
            job.result(timeout=60)


def test_fork_and_exit_while_a_thread_waits_on_a_file():
    output = run_python("""
        import os, threading, tfnative as tfn

        waiting = threading.Event()
        class Stuck:
            def read(self, size):
                waiting.set()
                threading.Event().wait()

        stream = tfn.CodedInputStream(Stuck())
        threading.Thread(target=stream.ReadTag, daemon=True).start()
        waiting.wait()
        if os.fork() == 0:
            try:
                stream.ReadTag()
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        stream.close()
    """)
    assert "when the process forked" in output


CALLS = [
    *("ReadTag", "ReadVarint32", "ReadLittleEndian32", "ExpectAtEnd", "GetDirectBufferPointer"),
    *("ReadRaw", "Skip", "PushLimit", "SetTotalBytesLimit", "ExpectTag", "pop", "parse", "reopen"),
]


@given(
    data=st.lists(st.sampled_from([0, 1, 8, 10, 12, 128, 255]), max_size=40).map(bytes),
    calls=st.lists(
        st.tuples(st.sampled_from(CALLS), st.integers(-1, 12)), min_size=15, max_size=30
    ),
)
def test_any_calls_give_the_same_over_every_source(data, calls):
    def run(raw):
        stream, limits = tfn.CodedInputStream(raw), [0]
        for name, argument in calls:
            try:
                if name == "reopen":
                    stream.close()
                    stream = tfn.CodedInputStream(raw)
                elif name == "parse":
                    yield tfn.NodeDef().MergeFromCodedStream(stream)
                elif name == "pop":
                    stream.PopLimit(limits.pop() if limits else 0)
                elif name == "PushLimit":
                    limits.append(stream.PushLimit(argument))
                elif name == "GetDirectBufferPointer":
                    yield bytes(stream.GetDirectBufferPointer() or b"")[:1]
                else:
                    yield getattr(stream, name)(*[argument] * (CALLS.index(name) >= 5))
            except ValueError as error:
                yield type(error)
            yield raw.ByteCount()

    first, *others = (list(run(open_input(data))) for open_input in INPUTS.values())
    assert others == [first] * len(others)
