"""`diff` exits with 0 only if it has compared everything."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import needs_module
from support.command import run
from support.models import stand_in
from support.records import EVENTS, EXAMPLES
from tfnative import checkpoints, records


@pytest.fixture(autouse=True)
def in_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def found(*arguments):
    done = run("diff", *arguments)
    assert (done.status, done.err) == (1 if done.out else 0, "")
    return done.out.splitlines()


def test_assets():
    stand_in(Path("a"), {"w": 1}, words="cat\ndog\n", same="x", only="y")
    stand_in(Path("b"), {"w": 1}, words="cat\ncow\n", same="x", **{".DS_Store": "z"})
    assert found("a", "b") == found("a/saved_model.pb", "b/saved_model.pb")
    assert found("a", "b") == [
        "assets/only: 1 B != (absent)",
        "assets/words: 8 B != 8 B (they part at byte 4)",
    ]


def test_a_run_s_weights_its_subfolders_and_its_exports():
    checkpoints.save("a/ckpt-1", {"w": 1})
    for folder in "a", "a/train":
        Path(folder).mkdir(exist_ok=True)
        shutil.copy(EVENTS, folder)
    stand_in(Path("a/export"), {"w": 1})
    shutil.copytree("a", "b")
    Path("b/notes.txt").write_text("A stray file is no part of a run.")
    Path("b/train/up").symlink_to("..")
    assert found("a", "b") == []
    for path in "b", "b/export":
        checkpoints.update(path, {"w": 2})
    shutil.move("b/train", "b/test")
    assert [line.partition(":")[0] for line in found("a", "b")] == [
        'variables["w"]',
        'export/variables["w"]',
        "test/records",
        "train/records",
    ]


def test_several_checkpoints_pair_by_name_and_a_missing_one_is_named():
    for folder, value in ("a", 1), ("b", 2):
        checkpoints.save(f"{folder}/first", {"w": 1})
        checkpoints.save(f"{folder}/second", {"w": value})
    assert found("a", "b")[0].startswith('second.index/variables["w"]: 1 != 2')
    Path("b/checkpoint").write_text('model_checkpoint_path: "gone"')
    assert "variables: not compared" in found("a", "b")[0]


def test_an_index_of_a_record_file_is_no_checkpoint():
    for folder in "a", "b":
        Path(folder).mkdir()
        shutil.copy(EXAMPLES, f"{folder}/train.tfrecord")
        Path(folder, "train.index").write_text("0 17\n")
    assert found("a", "b") == []


def test_the_constants_in_an_npz_file():
    for name, value in ("a.npz", 1), ("b.npz", 2):
        checkpoints.export(name, {"w": 1}, constants={"c": value})
    assert found("a.npz", "b.npz")[0].startswith('constants["c"]: 1 != 2')


@needs_module("onnx")
def test_onnx():
    import onnx

    weights = onnx.numpy_helper.from_array(np.ones(600, np.float32), "w")
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], [weights]))
    onnx.save(model, "inside.onnx")
    onnx.save(model, "outside.onnx", save_as_external_data=True)
    schema = "--schema", Path(onnx.__file__).with_name("onnx-ml.proto"), "-t", "ModelProto"
    assert found("inside.onnx", "inside.onnx", *schema) == []
    assert found("outside.onnx", "outside.onnx", *schema) == [
        "graph.initializer[0].external_data: not compared: ONNX keeps it in an external file"
    ]
    assert "its tensors are ONNX's" in run("extract", "inside.onnx", "w.npz", *schema).err


def test_a_map_key_that_is_not_utf8():
    Path("m.proto").write_text('syntax = "proto2"; message M { map<string, int32> m = 2; }')
    Path("a.pb").write_bytes(b"\x12\x05\x0a\x01\xe9\x10\x01")
    Path("b.pb").write_bytes(b"\x12\x05\x0a\x01e\x10\x01")
    assert len(found("a.pb", "b.pb", "--schema", "m.proto")) == 2


@needs_module("pyarrow")
def test_parquet_is_compared_in_its_own_types():
    import pyarrow as pa
    import pyarrow.parquet as pq

    left = {"x": [0.1, math.nan, 3.0], "l": [[1.0], None, []], "s": ["a", "b", "c"], "n": [1, 2, 3]}
    right = left | {"x": [0.1 + 1e-12, math.nan, 3.0], "l": [[1.0], [], []], "n": [1.0, 2.0, 3.0]}
    pq.write_table(pa.table(left), "a.parquet", row_group_size=2)
    pq.write_table(pa.table(left), "same.parquet")
    pq.write_table(pa.table(right), "b.parquet")
    pq.write_table(pa.table(left).slice(0, 2), "short.parquet")
    assert found("a.parquet", "same.parquet") == []
    assert found("a.parquet", "short.parquet") == ["rows: 3 != 2"]
    paths = [line.partition(":")[0] for line in found("a.parquet", "b.parquet")]
    assert paths == ['columns["n"]', 'row[0]["x"]', 'row[1]["l"]']
    assert len(found("a.parquet", "b.parquet", "--atol", 1e-9)) == 2
    records.from_parquet("a.parquet", "a.tfrecord")
    assert 'columns["x"]: not compared' in found("a.tfrecord", "a.parquet")[0]


def test_older_checkpoints_graphs_and_what_lies_beside_a_model():
    for folder, value in ("a", 1), ("b", 2):
        checkpoints.save(f"{folder}/ckpt-1", {"w": value})
        Path(folder, "checkpoint").write_text('model_checkpoint_path: "ckpt-1"')
        checkpoints.save(f"{folder}/ckpt-2", {"w": 0})
        graph = tfn.MetaGraphDef(graph_def={"node": [{"name": "n", "op": f"Op{value}"}]})
        tfn.save(graph, f"{folder}/ckpt-2.meta")
        checkpoints.save(stand_in(Path(folder, "model"), {"w": 0}) / "w.npz", {"w": value})
    assert [line.partition(":")[0] for line in found("a", "b")] == [
        'ckpt-1.index/variables["w"]',
        "ckpt-2.meta/graph_def.node[0].op",
        'model/w.npz/variables["w"]',
    ]
    assert found("a/checkpoint", "b/checkpoint") == []
    checkpoints.update("b", {"w": 5})
    assert found("a/checkpoint", "b/checkpoint")[0].startswith('variables["w"]: 0 != 5')
