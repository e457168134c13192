import gc
import io
import os
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, run_python

GIB = 1 << 30


def mappings_of(path):
    lines = Path("/proc/self/maps").read_text().splitlines()
    return [[int(a, 16) for a in line.split()[0].split("-")] for line in lines if str(path) in line]


@pytest.mark.linux
def test_tensors_point_into_the_file_until_the_last_view_goes(tmp_path):
    path = tmp_path / "t.pb"
    tfn.save(tfn.RunCallableResponse(fetch=[np.arange(1000)]), path)
    array = tfn.as_numpy(tfn.load(path, mmap=True).fetch(0))
    [(start, end)] = mappings_of(path)
    assert start <= address_of(array) < end
    assert array.tolist() == list(range(1000))
    del array
    tfn.live_objects()  # a finished buffer is let go at the next call
    assert mappings_of(path) == []


def write_sparse_graph(path, count):
    """Constants of zeros, which are holes in the file and so take no disk."""
    weights = tfn.TensorProto()
    tfn.set_numpy(weights, np.zeros(GIB // count, np.uint8))
    nodes = [
        {"name": f"w{i}", "op": "Const", "attr": {"value": {"tensor": weights}}}
        for i in range(count)
    ]
    with open(path, "wb") as file:
        for chunk in tfn.serialize_chunks(tfn.GraphDef(node=nodes, versions={"producer": 1})):
            if len(chunk) == GIB // count:
                file.seek(len(chunk), os.SEEK_CUR)
            else:
                file.write(chunk)


@pytest.mark.linux
def test_listing_the_nodes_of_a_1_gib_graph_touches_under_5_percent(tmp_path):
    path = tmp_path / "frozen.pb"
    write_sparse_graph(path, 256)
    printed = run_python(
        """
        import re, sys, pathlib
        import tfnative as tfn

        def peak():
            status = pathlib.Path("/proc/self/status").read_text()
            return int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])

        load = tfn.load
        before = peak()
        names = [node.name() for node in load(sys.argv[1], mmap=True).node()]
        print(len(names), names[-1], (peak() - before) * 1024)
        """,
        path,
    )
    count, last, touched = printed.split()
    assert (count, last) == ("256", "w255")
    assert path.stat().st_size > GIB
    assert int(touched) < 0.05 * GIB


@pytest.mark.linux
def test_a_mapping_holds_no_descriptor_and_is_private(tmp_path):
    """Some file systems refuse a shared one."""
    tfn.save(tfn.RunCallableResponse(fetch=[np.arange(1000)]), path := tmp_path / "t.pb")
    gc.collect()  # an earlier test's garbage may hold files
    before = os.listdir("/proc/self/fd")
    response = tfn.load(path, mmap=True)
    assert os.listdir("/proc/self/fd") == before
    (line,) = (one for one in Path("/proc/self/maps").read_text().splitlines() if str(path) in one)
    assert line.split()[1] == "r--p"
    with tfn.testing.assert_no_copy():
        tfn.RunCallableResponse().CopyFrom(response)


def test_a_file_that_changes_during_a_plain_load(tmp_path):
    tfn.save(tfn.GraphDef(node=[{"name": "a"}] * 9), path := tmp_path / "g.pb")

    class Cut(io.BufferedReader):
        def read(self, size=-1):
            if size:
                os.truncate(path, 10)
            return super().read(size)

    with Cut(io.FileIO(path)) as file, pytest.raises(tfn.DecodeError, match="has changed"):
        tfn.load(file, tfn.GraphDef)
