"""A message that is laid out once, and whose tensors are then written and read in place."""

import copy
import mmap
import multiprocessing
import pickle
import random
from functools import partial
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
from google.protobuf.message import DecodeError

import tfnative as tfn
from support import address_of, in_a_fork, lies_within
from support.oracle import pb2
from support.payloads import random_attr
from support.random_wire import random_wire
from tfnative import java
from tfnative.testing import assert_no_copy

Response = tfn.RunCallableResponse
FRAME, LABEL = np.zeros((40, 50), np.float32), np.int64(0)


def laid_out(*arrays):
    return bytearray(tfn.serialize(Response(fetch=arrays or [FRAME, LABEL]), align=64))


def in_place(buffer, cls=Response, **options):
    return tfn.parse(buffer, cls, alias=True, writable=True, **options)


def views_of(response):
    return [tfn.as_numpy(tensor, writable=True) for tensor in response.mutable_fetch()]


def stored_in(buffer):
    tensors = pb2("RunCallableResponse").FromString(bytes(buffer)).fetch
    return [tensor.tensor_content for tensor in tensors]


@pytest.mark.parametrize("on_arena", [False, True])
def test_writes_reach_the_buffer_and_its_other_readers(on_arena):
    buffer = laid_out()
    with assert_no_copy():
        writer, reader = in_place(buffer, arena=tfn.Arena() if on_arena else None), in_place(buffer)
        seen = [tfn.as_numpy(tensor) for tensor in reader.fetch()]
        frame, label = views_of(writer)
        frame[:], label[()] = 3, 7
    assert stored_in(buffer) == [(FRAME + 3).tobytes(), np.int64(7).tobytes()]
    assert (seen[0] == 3).all() and seen[1] == 7
    with pytest.raises(BufferError):
        writer.Clear()


def test_only_the_writable_parse_writes():
    buffer = laid_out()
    writer, other = in_place(buffer), tfn.parse(buffer, Response, alias=True)
    aliasing = Response(fetch=[{}])
    tfn.set_numpy(aliasing.mutable_fetch(0), tfn.as_numpy(writer.fetch(0)), alias=True)
    copies = [copy.copy(writer), Response(fetch=writer.fetch()), pickle.loads(pickle.dumps(writer))]
    for message in [other, aliasing, *copies]:
        views_of(message)[0][:] = 5
    assert buffer == laid_out()
    with pytest.raises(tfn.ReadOnlyError):
        tfn.as_numpy(writer.fetch(0), writable=True)


def test_a_tensor_that_moves_still_writes_to_the_buffer():
    buffer, moved = laid_out(), Response().New(tfn.Arena())
    moved.Swap(in_place(buffer))
    views_of(moved)[0][:] = 1
    assert stored_in(buffer)[0] == (FRAME + 1).tobytes()


def test_a_view_that_would_have_to_be_a_copy_is_refused():
    buffer = bytearray(tfn.serialize(Response(fetch=[FRAME])))
    tensor = in_place(buffer).mutable_fetch(0)
    assert not tfn.as_numpy(tensor).flags.aligned
    with pytest.raises(tfn.TensorError, match="in its buffer: its payload is not aligned"):
        tfn.as_numpy(tensor, writable=True, aligned=True)
    assert not lies_within(np.from_dlpack(tensor), buffer)
    assert lies_within(tfn.as_numpy(tensor, writable=True), buffer)


def test_dlpack_shares_the_buffer():
    buffer = laid_out()
    assert lies_within(np.from_dlpack(in_place(buffer).mutable_fetch(0)), buffer)


def test_it_gives_what_upb_gives_for_any_bytes():
    choices, descriptor = random.Random(0), pb2("NodeDef").DESCRIPTOR
    chain = [descriptor.fields_by_name["attr"]]
    for name in "value", "tensor", "tensor_content":
        chain.append(chain[-1].message_type.fields_by_name[name])
    refused = shared = 0
    for _ in range(1500):
        data = bytearray(random_wire(choices, descriptor, chain))
        if data and choices.random() < 0.3:
            del data[choices.randrange(len(data)) :]
        try:
            expected = tfn.parse(bytes(data), tfn.NodeDef)
        except tfn.DecodeError as error:
            with pytest.raises(DecodeError):
                pb2("NodeDef").FromString(bytes(data))
            with pytest.raises(tfn.DecodeError) as failure:
                in_place(data, tfn.NodeDef)
            assert str(failure.value) == str(error)
            refused += 1
            continue
        node = in_place(data, tfn.NodeDef)
        assert node == expected
        theirs = pb2("NodeDef").FromString(bytes(data)).attr
        for key, value in theirs.items():
            content = np.asarray(tfn.view(node.attr()[key].tensor(), "tensor_content"))
            assert not content.size or lies_within(content, data)
            shared += bool(value.tensor.tensor_content)
    assert refused > 100 and shared > 100


def test_payloads_at_any_depth():
    choices = random.Random(1)
    for _ in range(50):
        message = tfn.AttrValue(**random_attr(choices, depth=4))
        with assert_no_copy():
            assert (
                in_place(bytearray().join(tfn.serialize_chunks(message, align=64)), tfn.AttrValue)
                == message
            )
    fields = {"tensor": {"tensor_content": b"deepest"}}
    for _ in range(33):
        fields = {"func": {"attr": {"": fields}}}
    deepest = tfn.AttrValue(**fields)
    assert in_place(bytearray(tfn.serialize(deepest)), tfn.AttrValue) == deepest


@pytest.mark.parametrize("align", [None, 64])
def test_a_message_can_be_written_over_its_own_bytes(align):
    frames = [np.full(1000, n, np.int32) for n in range(3)]
    buffer = bytearray(20_000)
    size = tfn.serialize_into(buffer, Response(fetch=frames), align=align)
    response = in_place(memoryview(buffer)[:size])
    response.mutable_metadata()
    with assert_no_copy():
        assert tfn.serialize_into(buffer, response, align=align) == size + 2
    response.mutable_fetch().reverse()
    response.mutable_fetch().insert(0, frames[1][:200])
    size = tfn.serialize_into(buffer, response, align=align)
    assert stored_in(buffer[:size]) == [a.tobytes() for a in [frames[1][:200], *frames[::-1]]]


def test_what_cannot_be_written_in_place_is_refused():
    buffer = laid_out()
    for alias in None, False:
        with pytest.raises(ValueError, match="needs alias=True"):
            tfn.parse(buffer, Response, alias=alias, writable=True)
    for data in bytes(buffer), memoryview(buffer).toreadonly(), np.zeros(8, np.uint8)[::2]:
        with pytest.raises(tfn.ReadOnlyError, match="writable and contiguous"):
            in_place(data)
    with pytest.raises(tfn.ReadOnlyError, match="Java message"):
        in_place(buffer, java.RunCallableResponse)
    with pytest.raises(ValueError, match="pins a field"):
        in_place(tfn.allocate(tfn.TensorProto(), 8, np.uint8))
    with pytest.raises(tfn.DecodeError, match="zeros follow; give the message's own bytes"):
        in_place(buffer + bytes(100))


def test_a_mapped_file_cannot_close_while_it_is_used(tmp_path):
    (path := tmp_path / "slot").write_bytes(laid_out())
    with path.open("r+b") as file:
        mapping = mmap.mmap(file.fileno(), 0)
    frame, _ = views_of(response := in_place(mapping))
    assert address_of(frame) % 64 == 0
    assert in_a_fork(partial(frame.fill, 2)) == "None"
    del response, _
    with pytest.raises(BufferError):
        mapping.close()
    del frame
    mapping.close()
    assert stored_in(path.read_bytes())[0] == (FRAME + 2).tobytes()


CONSUMER = """
from multiprocessing.shared_memory import SharedMemory
import tfnative as tfn

memory = SharedMemory(name)
with tfn.testing.assert_no_copy():
    slot = tfn.parse(memory.buf[:size], tfn.RunCallableResponse, alias=True, writable=True)
    frame, label = tfn.as_numpy(slot.fetch(0)), tfn.as_numpy(slot.mutable_fetch(1), writable=True)
    while pipe.recv():
        label[()] = frame.argmax()
        pipe.send("done")
del slot, frame, label
memory.close()
"""


def test_frames_cross_to_another_process_and_back():
    layout, context = Response(fetch=[FRAME, LABEL]), multiprocessing.get_context("spawn")
    memory = SharedMemory(create=True, size=tfn.serialized_size(layout, align=64) + 100)
    try:
        size = tfn.serialize_into(memory.buf, layout, align=64)
        ours, theirs = context.Pipe()
        names = {"name": memory.name, "size": size, "pipe": theirs}
        consumer = context.Process(target=exec, args=(CONSUMER, names), daemon=True)
        consumer.start()
        theirs.close()
        frame, label = views_of(in_place(memory.buf[:size]))
        for peak in 5, 1234, 77:
            frame.flat[peak] = frame.max() + 1
            ours.send(True)
            assert (ours.recv(), label) == ("done", peak)
        ours.send(False)
        consumer.join(60)
        assert consumer.exitcode == 0
        with pytest.raises(BufferError):
            memory.close()
        assert frame.argmax() == 77
        del frame, label
        memory.close()
    finally:
        memory.unlink()


@pytest.mark.parametrize("call", ["serialize_into", "parse"])
def test_an_error_does_not_keep_the_memory_from_closing(call):
    with pytest.raises(tfn.Error), mmap.mmap(-1, 100) as mapping:
        tfn.serialize_into(mapping, Response(fetch=[FRAME])) if call != "parse" else in_place(
            mapping
        )
