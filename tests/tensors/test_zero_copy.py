"""Each "no copy", proved by address."""

import copy
import gc
import weakref

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, lies_within

VALUES = np.arange(4096, dtype=np.float32)


@pytest.fixture
def wire():
    return tfn.serialize(tfn.RunCallableResponse(fetch=[VALUES, VALUES + 1]))


def filled(array=VALUES, **options):
    tfn.set_numpy(tensor := tfn.TensorProto(), array, **options)
    return tensor


@pytest.mark.parametrize("on_arena", [False, True])
def test_parsed_tensors_point_into_the_bytes(wire, on_arena):
    arena = tfn.Arena() if on_arena else None
    response, refilled = (
        tfn.parse(wire, tfn.RunCallableResponse, arena=arena),
        tfn.RunCallableResponse(),
    )
    refilled.ParseFromString(wire)
    refilled.MergeFromString(wire)
    for index, tensor in enumerate([*response.fetch(), *refilled.fetch()]):
        array = tfn.as_numpy(tensor, copy=False)
        assert lies_within(array, wire)
        assert np.array_equal(array, VALUES + index % 2)
        assert address_of(np.asarray(tensor)) == address_of(array)
        assert address_of(tfn.view(tensor, "tensor_content")) == address_of(array)


@pytest.mark.parametrize(
    ("wrap", "alias", "shared"),
    [
        (bytes, False, False),
        (memoryview, None, True),
        (bytearray, None, False),
        (bytearray, False, False),
        (bytearray, True, True),
    ],
)
def test_what_is_aliased(wire, wrap, alias, shared):
    data = wrap(wire)
    array = tfn.as_numpy(tfn.parse(data, tfn.RunCallableResponse, alias=alias).fetch(0))
    assert lies_within(array, data) == shared
    assert np.array_equal(array, VALUES)


def test_an_aliased_buffer_is_locked_until_its_last_payload_goes(wire):
    data = bytearray(wire)
    array = tfn.as_numpy(tfn.parse(data, tfn.RunCallableResponse, alias=True).fetch(0))
    with pytest.raises(BufferError):
        data.clear()
    del array
    data.clear()


def test_a_view_is_read_only_and_outlives_its_message(wire):
    with tfn.Arena() as arena:
        response = tfn.parse(wire, tfn.RunCallableResponse, arena=arena, alias=False)
        array = tfn.as_numpy(response.fetch(0))
        tfn.set_numpy(response.mutable_fetch(0), VALUES * 0)
        arena.Reset()
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True
    with pytest.raises(TypeError):
        copy.copy(array.base)
    assert not isinstance(array.base, memoryview)  # which could be released under the array
    assert memoryview(array.base).readonly
    assert np.array_equal(array, VALUES)


def test_copies_and_swaps_share_a_frozen_payload():
    tensor = filled()
    address = address_of(tfn.as_numpy(tensor))
    merged, swapped = tfn.TensorProto(), tensor.New(tfn.Arena())
    merged.MergeFrom(tensor)
    swapped.Swap(tfn.TensorProto(tensor))
    assert address % 64 == 0
    assert address != address_of(VALUES)
    for other in (merged, swapped, tfn.TensorProto().put(tensor)):
        assert address_of(tfn.as_numpy(other)) == address


def test_alias_points_at_the_array_and_keeps_it_alive():
    array = VALUES.copy()
    tensor, alive = filled(array, alias=True), weakref.ref(array)
    snapshot = tfn.TensorProto(tensor)
    array[0] = 7
    assert address_of(tfn.as_numpy(tensor)) == address_of(array)
    del array
    assert (tfn.as_numpy(tensor)[0], tfn.as_numpy(snapshot)[0]) == (7, 0)
    assert alive() is not None
    tensor.Clear()
    assert alive() is None


def test_aliasing_a_view_of_the_same_message_makes_no_cycle():
    before = tfn.live_objects()
    response = tfn.RunCallableResponse(fetch=[{"float_val": VALUES}])
    tfn.set_numpy(response.add_fetch(), np.asarray(response.fetch(0).float_val()), alias=True)
    del response
    gc.collect()
    assert tfn.live_objects() == before


def test_a_long_chain_of_aliases_is_freed_without_recursion():
    array = VALUES.copy()
    alive = weakref.ref(array)
    for _ in range(50_000):
        array = tfn.as_numpy(filled(array, alias=True))
    del array
    assert alive() is None


def test_chunks_share_the_big_payloads(wire):
    response = tfn.parse(wire, tfn.RunCallableResponse)
    chunks = tfn.serialize_chunks(response)
    addresses = [address_of(tfn.as_numpy(tensor)) for tensor in response.fetch()]
    response.close()
    assert b"".join(chunks) == wire
    assert [address_of(chunk) for chunk in chunks if len(chunk) > 512] == addresses
    assert all(chunk.readonly for chunk in chunks)


@pytest.mark.parametrize("offset", range(4))
def test_aligned_copies_only_if_it_must(offset):
    memory = np.zeros(VALUES.size + 1, np.float32).view(np.uint8)
    source = memory[offset : offset + VALUES.nbytes].view(np.float32)
    tensor = filled(source, alias=True)
    array = tfn.as_numpy(tensor, aligned=True)
    assert array.flags.aligned
    assert (address_of(array) == address_of(source)) == (offset == 0)


def test_copy_false_refuses_values_that_are_stored_another_way():
    tensor = tfn.TensorProto(dtype=1, float_val=[1])
    with pytest.raises(tfn.TensorError, match="without a copy"):
        tfn.as_numpy(tensor, copy=False)
    tfn.as_numpy(tensor)[()] = 2
    assert tensor.float_val() == [1]


def test_a_writable_view_pins_its_own_storage_and_no_copy_ever_changes():
    tensor = filled()
    earlier, earlier_view = tfn.TensorProto(tensor), tfn.as_numpy(tensor)
    array = tfn.as_numpy(tensor, writable=True)
    later, merged = tfn.RunCallableResponse(fetch=[tensor]), tfn.TensorProto()
    merged.MergeFrom(tensor)
    array[0] = 7
    assert address_of(tfn.as_numpy(tensor, writable=True)) == address_of(array)
    assert tfn.as_numpy(tfn.TensorProto.FromString(tfn.serialize(tensor)))[0] == 7
    assert [np.asarray(t)[0] for t in (earlier, earlier_view, later.fetch(0), merged)] == [0] * 4
    with pytest.raises(BufferError):
        tfn.set_numpy(tensor, VALUES)
    with pytest.raises(tfn.ReadOnlyError):
        tfn.as_numpy(later.fetch(0), writable=True)


def test_writable_copies_only_a_payload_that_is_aliased_or_shared():
    tensor = filled()
    address = address_of(tfn.as_numpy(tensor))
    assert address_of(tfn.as_numpy(tensor, writable=True)) == address
    aliasing = filled(tfn.as_numpy(tensor), alias=True)
    tfn.as_numpy(aliasing, writable=True)[0] = 7
    assert tfn.as_numpy(tensor)[0] == 0
