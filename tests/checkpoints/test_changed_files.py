"""Weights whose file is written over give their own values or an error, and never a signal."""

import gc
import os
import resource
import shutil
import threading

import numpy as np
import pytest

import tfnative as tfn
from support import in_a_fork, needs_module, run_python
from support.bundles import data_file, holds
from support.command import run
from tfnative import checkpoints

NAMES = ["m", "m.safetensors", "m.npz"]
SIZE = 3 << 20  # of float32, so that two threads share a read


def values_file(path):
    return path if path.suffix else data_file(path)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize("size", [SIZE, 8])
def test_cp_over_it(tmp_path, name, verify, size):
    checkpoints.save(other := tmp_path / f"other{name}", {"w": np.full(size, 2, np.float32)})
    checkpoints.save(path := tmp_path / name, {"w": np.ones(SIZE, np.float32)})
    weights = checkpoints.load(path, verify=verify)
    held = weights["w"]
    shutil.copyfile(values_file(other), values_file(path))
    with pytest.raises(tfn.DecodeError, match=rf"{values_file(path).name}: the file has changed"):
        weights["w"]
    assert held.min() == held.max() == 1


@pytest.mark.parametrize("name", NAMES)
def test_deleting_it_or_saving_over_it_changes_nothing(tmp_path, name):
    checkpoints.save(path := tmp_path / name, old := {"w": np.arange(9.0)})
    weights = checkpoints.load(path)
    checkpoints.save(path, {"w": np.zeros(9)})
    assert holds(weights, old)
    shutil.rmtree(tmp_path)
    assert holds(weights, old)


@pytest.mark.parametrize("name", NAMES)
def test_a_writer_in_place_during_the_reads(tmp_path, name):
    versions = []
    for value in 1, 2:
        checkpoints.save(path := tmp_path / name, {"w": np.full(SIZE, value, np.float32)})
        versions.append(values_file(path).read_bytes())
    outcomes, stop = set(), threading.Event()

    def copy():
        while not stop.wait(0.02):
            values_file(path).write_bytes(versions[0])
            versions.reverse()

    (writer := threading.Thread(target=copy)).start()
    try:
        for _ in range(60):
            try:
                array = checkpoints.load(path, verify=False)["w"]
            except tfn.DecodeError:
                outcomes.add("error")
            else:
                outcomes.add((array.min(), array.max()))
    finally:
        stop.set()
        writer.join()
    assert outcomes <= {"error", (1, 1), (2, 2)}


@pytest.mark.linux
@pytest.mark.parametrize("name", NAMES)
def test_an_array_is_aligned_read_only_memory_of_its_own(tmp_path, name):
    arrays = {"a": np.int8([1, 2, 3]), "b": np.arange(SIZE + 1, dtype=np.float32), "c": np.int8(4)}
    checkpoints.save(path := tmp_path / name, arrays)
    gc.collect()  # an earlier test's garbage may hold files
    before = os.listdir("/proc/self/fd")
    weights = checkpoints.load(path)
    assert holds(weights, arrays) and not np.shares_memory(weights["b"], weights["b"])
    assert {(a.ctypes.data % 64, a.flags.writeable) for a in weights.values()} == {(0, False)}
    with open("/proc/self/maps") as maps:
        assert str(tmp_path) not in maps.read()
    del weights
    assert os.listdir("/proc/self/fd") == before


def test_more_checkpoints_than_descriptors(tmp_path):
    checkpoints.save(path := tmp_path / "m", arrays := {"w": np.arange(3)})

    def load_many():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        loaded = [checkpoints.load(path, mmap=mapped) for mapped in [False, True] * 250]
        assert all(holds(weights, arrays) for weights in loaded)
        checkpoints.save(path, {"w": np.zeros(3, int)})
        assert holds(loaded[0], arrays) and holds(loaded[-1], arrays)
        return loaded[-2]["w"]

    assert "has changed since it was opened" in in_a_fork(load_many)


@pytest.mark.ecosystem
@needs_module("torch")
def test_pytorch_may_write_to_an_array(tmp_path):
    checkpoints.save(path := tmp_path / "m", arrays := {"w": np.ones((64, 64), np.float32)})
    code = """
        import sys, torch, tfnative
        weights = tfnative.checkpoints.load(sys.argv[1])
        print(torch.from_numpy(weights["w"]).add_(1).sum().item(), weights["w"].sum())
    """
    assert run_python(code, path) == "8192.0 4096.0\n" and holds(checkpoints.load(path), arrays)


def test_no_command_maps_a_file(tmp_path, monkeypatch):
    checkpoints.save(tmp_path / "m", {"w": np.ones(9999)})
    tfn.save(tfn.RunCallableResponse(fetch=[np.ones(9999)]), tmp_path / "r.pb")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfnative._io.mapped_file.own", None)
    with pytest.raises(TypeError):
        tfn.load("r.pb", mmap=True)
    for name in "m", "r.pb":
        for words in ["show"], ["extract", "o.npz"], ["diff", name], ["convert", "o.safetensors"]:
            assert run(words[0], name, *words[1:]).status == 0


@pytest.mark.linux
@pytest.mark.no_asan("a cap on the address space hangs it")
def test_refused_memory_is_a_memory_error(tmp_path):
    checkpoints.save(tmp_path / "m", {"big": np.zeros(200 << 20, np.uint8), "small": np.ones(SIZE)})
    code = """
        import re, resource, sys, tfnative
        weights = tfnative.checkpoints.load(sys.argv[1])
        used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        resource.setrlimit(resource.RLIMIT_AS, (used + (30 << 20),) * 2)
        try:
            weights["big"]
        except MemoryError:
            print(weights["small"].sum())
    """
    assert float(run_python(code, tmp_path / "m")) == SIZE
