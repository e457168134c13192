"""With no GIL, each use of shared memory takes its own view. These tests force that way."""

import gc
import struct

import pytest

from tfnative import BytePointer, IntPointer, ReadOnlyError
from tfnative._pointer import exporters
from tfnative.java import ByteBuffer


@pytest.fixture(autouse=True)
def without_the_gil(monkeypatch):
    monkeypatch.setattr(exporters, "_HAS_GIL", False)


def test_a_view_outlives_its_pointer_and_the_release_of_another():
    pointer = IntPointer(1, 2, 3)
    pointer.asBuffer().release()
    view = pointer.getPointer(1).put(0, 5).asBuffer()
    assert bytes(pointer) == struct.pack("3i", 1, 5, 3)
    pointer.close()
    assert view.tolist() == [5, 3]


def test_borrowed_memory_is_pinned_only_while_it_is_used():
    pointer = BytePointer(data := bytearray(b"abc"))
    with pytest.raises(BufferError):
        data.clear()
    pointer.close()
    data.clear()


def test_slices_of_slices_keep_their_place_and_build_no_chain():
    buffer = ByteBuffer.wrap(data := bytearray(range(250)) * 8)
    tracked = len(gc.get_objects())
    for _ in range(1990):
        buffer = buffer.position(1).slice().duplicate()
    assert len(gc.get_objects()) < tracked + 500
    buffer.put(0, 7)
    assert bytes(buffer) == data[1990:] == bytes([7, *range(241, 250)])
    assert bytes(buffer.position(10).slice()) == b""
    with pytest.raises(ReadOnlyError):
        buffer.rewind().asReadOnlyBuffer().slice().put(1)
