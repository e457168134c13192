import hashlib
import io
import json
import os
import re
import zipfile

import ml_dtypes
import numpy as np

import tfnative as tfn
from support import DATA
from support.command import run


def constants(named):
    return [{"name": n, "op": "Const", "attr": {"value": {"tensor": t}}} for n, t in named.items()]


def extract(message, *options):
    done = run("extract", "-", "-", *options, stdin=tfn.serialize(message))
    return dict(np.load(io.BytesIO(done.raw))), done


def test_a_responses_tensors_are_tensorflows(tmp_path):
    done = run("extract", DATA / "run_callable_response.pb", tmp_path / "t.npz")
    assert done.status == 0
    assert "fetch_1 float32 [4, 8] fetch[1]" in done.rows
    expected = json.loads((DATA / "expected.json").read_text())["run_callable_response.pb"]["fetch"]
    with np.load(tmp_path / "t.npz") as arrays:
        for index, fetch in enumerate(expected):
            array = arrays[f"fetch_{index}"]
            assert list(array.shape) == fetch["shape"]
            if "strings" in fetch:
                assert [string.hex() for string in array] == fetch["strings"]
                continue
            if fetch["dtype"] == "bfloat16":
                assert array.dtype == np.float32
                array = array.astype(ml_dtypes.bfloat16)
            assert hashlib.sha256(array.tobytes()).hexdigest() == fetch["sha256"]


def test_constants_are_named_after_their_nodes_and_can_be_chosen():
    function = {"signature": {"name": "f"}, "node_def": constants({"w": np.array(3)})}
    nodes = constants({"dense/w": np.array(1), "dense/b": np.array(2)})
    graph = tfn.GraphDef(node=nodes, library={"function": [function]})
    assert extract(graph)[0] == {"dense_w": 1, "dense_b": 2, "f_w": 3}
    assert extract(graph, "--name", "*/w")[0] == {"dense_w": 1, "f_w": 3}
    done = run("extract", "-", "-", "--name", "*/w", "--name", "x", stdin=tfn.serialize(graph))
    assert done == (1, b"", "tfnative: no tensor is named x\n")


def test_a_name_never_becomes_a_path(tmp_path):
    names = [
        "../../up",
        "/etc/up",
        "..",
        "C:\\up",
        "a/b",
        "a_b",
        "A_b",
        "a_b_2",
        "\0\x1b",
        "n" * 999,
    ]
    graph = tfn.GraphDef(node=constants({name: np.array(i) for i, name in enumerate(names)}))
    path = tmp_path / "t.npz"
    report = run("extract", "-", path, "--json", "-t", "GraphDef", stdin=tfn.serialize(graph)).json
    assert os.listdir(tmp_path) == ["t.npz"]
    with zipfile.ZipFile(path) as archive:
        assert all(re.fullmatch(r"\w{1,220}\.npy", member) for member in archive.namelist())
        assert len({member.lower() for member in archive.namelist()}) == len(names)
    with np.load(path) as arrays:
        assert [names[arrays[t["key"]]] for t in report["tensors"]] == names
    assert [t["name"] for t in report["tensors"]] == names


def test_dtypes_that_plain_numpy_lacks():
    fetches = [
        np.array([b"a\0", b"b"], object),
        np.array([1.5], ml_dtypes.float8_e4m3fn),
        np.array([-3], ml_dtypes.int4),
    ]
    arrays, _ = extract(tfn.RunCallableResponse(fetch=fetches))
    assert {key: (array.dtype.name, array.tolist()) for key, array in arrays.items()} == {
        "fetch_0": ("bytes16", [b"a", b"b"]),
        "fetch_0.lengths": ("int64", [2, 1]),
        "fetch_1": ("float32", [1.5]),
        "fetch_2": ("int8", [-3]),
    }


def test_a_tensor_that_cannot_be_decoded_is_reported(tmp_path):
    bad = {"dtype": tfn.DT_FLOAT, "tensor_content": b"abc"}
    arrays, done = extract(tfn.RunCallableResponse(fetch=[bad, np.array(1)]))
    assert arrays == {"fetch_1": 1}
    assert done.status == 1 and done.err.startswith("tfnative: skipped fetch[0]: ")
    (path := tmp_path / "t.npz").write_bytes(b"old")
    only_bad = tfn.serialize(tfn.RunCallableResponse(fetch=[bad]))
    assert run("extract", "-", path, stdin=only_bad).status == 1
    assert path.read_bytes() == b"old"


def test_the_input_is_not_overwritten(tmp_path):
    data = (DATA / "cond_graph.pb").read_bytes()
    (path := tmp_path / "g.pb").write_bytes(data)
    assert "is the input" in run("extract", path, path).err
    assert path.read_bytes() == data
