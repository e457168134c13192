"""Other people's buffers in our hands, and ours in theirs."""

import pickle

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, lies_within, run_python
from tfnative import java

pytestmark = pytest.mark.pointer_api

WIRE = tfn.serialize(tfn.AttrValue(tensor=np.arange(500, dtype=np.int32)))


class Foreign:
    """Another library's array, which hides whose memory it has."""

    def __init__(self, array):
        self.kept, self.__array_interface__ = array, array.__array_interface__


@pytest.mark.parametrize("count", [np.array(3), np.array([3]), np.array(True)])
def test_an_array_is_not_a_count(count):
    with pytest.raises(TypeError, match="takes no array"):
        tfn.TensorProto(count)
    assert tfn.TensorProto(np.int64(3)).capacity() == 3


@pytest.mark.parametrize(
    "disguise",
    [np.asarray, memoryview, lambda array: memoryview(array).toreadonly(), lambda array: array[:]],
)
def test_an_unpickled_array_is_copied_though_bytes_own_it(disguise):
    array = pickle.loads(pickle.dumps(np.frombuffer(WIRE, np.uint8).copy(), 4))
    source = disguise(array)
    streamed = tfn.AttrValue()
    streamed.ParseFromZeroCopyStream(tfn.ArrayInputStream(source))
    messages = tfn.parse(source, tfn.AttrValue), java.AttrValue.parseFrom(source), streamed
    array[:] = 0
    assert [tfn.serialize(message) for message in messages] == [WIRE] * 3


@pytest.mark.cords
def test_a_read_only_array_over_bytes_is_still_aliased():
    attr = tfn.parse(np.frombuffer(WIRE, np.uint8), tfn.AttrValue)
    assert lies_within(tfn.as_numpy(attr.tensor()), WIRE)


@pytest.mark.parametrize("block_size", [-1, 3])
@pytest.mark.parametrize(
    ("method", "argument", "expected"),
    [
        ("WriteLittleEndian32", 1, b"\1\0\0\0"),
        ("WriteLittleEndian64", 1, b"\1" + bytes(7)),
        ("WriteVarint32", 300, b"\xac\2"),
        ("WriteVarint64", 1, b"\1"),
        ("WriteRaw", b"ab", b"ab"),
        ("message", tfn.NodeDef, b"\n\1n"),
    ],
)
def test_a_stream_writes_no_byte_past_its_position(method, argument, expected, block_size):
    for size in len(expected), len(expected) + 5, 64:
        memory = bytearray(b"?" * size)
        with tfn.CodedOutputStream(tfn.ArrayOutputStream(memory, None, block_size)) as output:
            if method == "message":
                argument(name="n").SerializeToCodedStream(output)
            else:
                getattr(output, method)(argument)
        assert memory == expected.ljust(size, b"?")


@pytest.mark.cords
@pytest.mark.parametrize(
    "again",
    [lambda array: array.reshape(-1, 1), lambda array: array.ravel()[1:], memoryview, Foreign],
)
@pytest.mark.parametrize("alias", [False, True])
def test_aliasing_a_payload_again_builds_no_chain(again, alias):
    tfn.set_numpy(tensor := tfn.TensorProto(), np.arange(4096, dtype=np.float32), alias=alias)
    end, before = address_of(tfn.as_numpy(tensor)) + 4096 * 4, tfn.live_objects()
    for _ in range(1000):
        tfn.set_numpy(tensor, again(tfn.as_numpy(tensor)), alias=True)
    assert tfn.live_objects() <= before + 1
    array = tfn.as_numpy(tensor)
    assert address_of(array) + array.nbytes == end and array.flat[-1] == 4095


@pytest.mark.parametrize("make", ["response", "tfn.java.builder_of(response).build()"])
def test_pickle_buffers_survive_the_collector(make):
    code = f"""
        import gc, pickle, sys, numpy as np, tfnative as tfn
        sys.unraisablehook = print
        response = tfn.RunCallableResponse(fetch=[np.zeros(2**14)])
        message = {make}
        before = tfn.live_objects()
        for _ in range(2000):
            cycle = []
            pickle.dumps(message, 5, buffer_callback=cycle.append)
            cycle += [cycle, tfn.serialize_chunks(message), cycle[0].raw()]
        del cycle
        gc.collect()
        print(tfn.live_objects() - before)
    """
    assert run_python(code) == "0\n"
