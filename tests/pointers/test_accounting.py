import io
import re
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import run_python
from tfnative import Pointer
from tfnative._core import abi, lib
from tfnative.testing._watches import Watch

pytestmark = pytest.mark.pointer_api

MIB = 1 << 20


@pytest.fixture(autouse=True)
def no_caps_afterwards():
    Pointer.deallocateReferences()
    yield
    Pointer.maxBytes(0)
    Pointer.maxPhysicalBytes(0)


def tensor_of(size):
    tfn.set_numpy(tensor := tfn.TensorProto(), np.ones(size, np.uint8))
    return tensor


def kernel_figure(path, name):
    return int(re.search(rf"{name}:\s*(\d+) kB", Path(path).read_text())[1]) * 1024


@pytest.mark.cords
def test_totals_follow_each_allocation():
    for make, size in [
        (tfn.NodeDef, tfn.NodeDef.sizeof()),
        (lambda: tfn.NodeDef(100), 100 * tfn.NodeDef.sizeof()),
        (lambda: Pointer.malloc(12345), 12345),
        (lambda: tensor_of(MIB), MIB + tfn.TensorProto.sizeof()),
    ]:
        held, count = Pointer.totalBytes(), Pointer.totalCount()
        with make():
            assert Pointer.totalBytes() == held + size
            assert Pointer.totalCount() > count
        assert (Pointer.totalBytes(), Pointer.totalCount()) == (held, count)


@pytest.mark.linux_calls
def test_physical_figures_agree_with_the_kernel():
    assert Pointer.totalPhysicalBytes() >= Pointer.availablePhysicalBytes() > 0
    assert Pointer.totalPhysicalBytes() >= kernel_figure("/proc/meminfo", "MemTotal") * 0.99
    before = Pointer.physicalBytes()
    assert abs(before - kernel_figure("/proc/self/status", "RssAnon")) < 8 * MIB
    with tfn.BytePointer(64 * MIB):
        assert Pointer.physicalBytesInaccurate(0) - before > 48 * MIB


@pytest.mark.linux_calls
@pytest.mark.no_asan("it holds freed memory back")
def test_trimming_gives_freed_memory_back():
    code = """
        import tfnative as tfn

        nodes = [tfn.NodeDef(name="n" * 50_000) for _ in range(1000)]
        del nodes[:-1]  # the last one keeps the heap from shrinking by itself
        before = tfn.Pointer.physicalBytes()
        print(tfn.Pointer.trimMemory(), before - tfn.Pointer.physicalBytes() > 32 << 20)
    """
    assert run_python(code) == "True True\n"


def fill_an_arena():
    with tfn.Arena() as arena:
        for _ in range(100_000):
            tfn.NodeDef.default_instance().New(arena)


@pytest.mark.cords
@pytest.mark.parametrize(
    "allocate",
    [
        lambda: Pointer.malloc(2 * MIB),
        lambda: tfn.NodeDef(MIB),
        lambda: tensor_of(2 * MIB),
        lambda: tfn.TensorProto(tensor_content=bytes(2 * MIB)),
        lambda: [tfn.NodeDef() for _ in range(100_000)],
        fill_an_arena,
    ],
)
def test_max_bytes_is_enforced(allocate):
    cap = Pointer.totalBytes() + MIB
    assert Pointer.maxBytes(cap) == Pointer.maxBytes() == cap
    with pytest.raises(MemoryError, match=f"maxBytes is {cap}"):
        allocate()
    Pointer.deallocateReferences()
    assert Pointer.malloc(MIB // 2).capacity() == MIB // 2


@pytest.mark.linux_calls
def test_max_physical_bytes_is_enforced():
    Pointer.maxPhysicalBytes(Pointer.physicalBytes() + 64 * MIB)
    assert Pointer.malloc(MIB).capacity() == MIB
    with pytest.raises(MemoryError, match="maxPhysicalBytes"):
        Pointer.malloc(256 * MIB)


def test_caps_take_units_and_refuse_nonsense():
    assert Pointer.maxBytes("3 GB") == 3 << 30
    for cap in Pointer.maxBytes, Pointer.maxPhysicalBytes:
        for bad in -1, "-1", "1.5G", "", "5B":
            with pytest.raises(ValueError):
                cap(bad)
    assert Pointer.maxBytes() == 3 << 30


def test_bytes_are_written_and_read_as_in_javacpp():
    written = {102399: "102399", 102400: "100K", 100 * MIB: "100M", 1 << 60: "1048576T"}
    assert {count: Pointer.formatBytes(count) for count in written} == written
    assert {Pointer.parseBytes(text, 0): text for text in written.values()} == written
    assert Pointer.parseBytes("25%", 1000) == 250


def test_deallocate_references_frees_cycles():
    before = Pointer.totalCount()
    cycle = [tfn.NodeDef()]
    cycle.append(cycle)
    del cycle
    Pointer.deallocateReferences()
    assert Pointer.totalCount() == before


@pytest.mark.cords
@pytest.mark.parametrize("size", [1000, MIB])
@pytest.mark.parametrize(
    ("write", "copies"),
    [
        (tfn.serialize, 1),
        (lambda message: message.SerializeToArray(bytearray(3 * MIB)), 1),
        (lambda message: message.SerializeToCodedStream(tfn.CodedOutputStream(io.BytesIO())), 1),
        (tfn.serialize_chunks, 0),
        (tfn.MessageLite.ByteSizeLong, 0),
    ],
)
def test_serializing_counts_payloads_while_watched(write, copies, size):
    node = tfn.NodeDef(attr={key: {"tensor": tensor_of(size)} for key in "ab"})
    before = lib.tfn_read_counter(abi.TFN_COPIED_BYTES)
    write(node)
    with Watch(abi.TFN_WATCH_COPIES):
        write(node)
    assert lib.tfn_read_counter(abi.TFN_COPIED_BYTES) - before == copies * 2 * size
