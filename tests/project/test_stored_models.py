"""The loaded types, weights and tables that a release stored open whole in every later release."""

import pickle
import runpy
import subprocess
import sys

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, ROOT, needs_module, needs_tensorflow, oracle, run_python
from support import stored_models as stored
from support.bundles import same
from support.records import unframed
from tfnative import checkpoints, java


def stored_files(pattern):
    paths = sorted(DATA.glob(f"stored/*/{pattern}"))
    assert paths, f"no {pattern} is stored"
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


def is_the_scene(wire):
    expected = stored.google_scene()
    return type(expected).FromString(bytes(wire)) == expected


def assert_holds(path, expected):
    found = checkpoints.load(path)
    assert found.info("quantized").dtype == tfn.DT_QINT8
    expected = expected | {"quantized": expected["quantized"]["qint8"]}  # read as plain integers
    assert sorted(found) == sorted(expected)
    assert [key for key in expected if not same(found[key], expected[key])] == []
    assert found.name("dense/kernel") == "kernel"


@stored_files("loaded.*.pickle")
def test_a_loaded_type_s_pickle(path):
    found = pickle.loads(path.read_bytes())
    scene = found["message"]
    assert (scene.name(), scene.boxes(0).label(), scene.class_()) == ("street", "cat", "outdoor")
    assert tfn.as_numpy(scene.image()).tobytes() == b"i" * 600
    wire = tfn.serialize(scene)
    assert is_the_scene(wire)
    assert is_the_scene(found["built"].toByteArray())
    assert is_the_scene(found.pop("builder").build().toByteArray())

    expected = stored.loaded_values(found["schema"], wire)
    del expected["builder"]
    assert found == expected
    assert [value.name for value in found["enums"]] == ["REAR", "FRONT", "kDistance"]


@stored_files("scenes.py")
def test_a_stubs_module(path):
    module = runpy.run_path(str(path))
    scene = tfn.parse(stored.google_scene().SerializeToString(), module["Scene"])
    assert scene.camera() == module["FRONT"] == module["Camera"].FRONT == 1
    assert type(scene.taken()) is module["Timestamp"]
    assert is_the_scene(java.builder_of(scene).build().toByteArray())


@pytest.mark.no_asan("only mypy runs")
@stored_files("scenes.pyi")
def test_a_stubs_module_s_types(path, tmp_path):
    (program := tmp_path / "use.py").write_text(
        "import scenes\n"
        "scene = scenes.Scene(camera=scenes.REAR)\n"
        "label: str = scene.add_boxes().label()\n"
        "seconds: str = scene.taken().seconds()\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", program, path]
    report = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    assert "use.py:4: error: Incompatible types" in report and "Found 1 error" in report


@stored_files("weights.index")
def test_a_checkpoint(path):
    assert_holds(path, stored.WEIGHTS)


@needs_tensorflow
@stored_files("weights.index")
def test_tensorflow_reads_the_checkpoint(path):
    code = """
        import sys, tensorflow as tf
        read = tf.train.load_checkpoint(sys.argv[1]).get_tensor
        print(read("dense/kernel").tolist(), read("step"), read("words").tolist())
    """
    values = (stored.WEIGHTS[key].tolist() for key in ("dense/kernel", "step", "words"))
    assert run_python(code, path.with_suffix("")) == " ".join(map(str, values)) + "\n"


@stored_files("weights.npz")
def test_an_npz_export_gives_its_checkpoint_back(path, tmp_path):
    stored.command("convert", path, tmp_path / "again")
    assert_holds(tmp_path / "again", stored.WEIGHTS)


@stored_files("weights.safetensors")
def test_a_safetensors_export_gives_its_checkpoint_back(path, tmp_path):
    stored.command("convert", path, tmp_path / "again")
    assert_holds(tmp_path / "again", stored.IN_SAFETENSORS)


@stored_files("weights.npz")
def test_numpy_reads_the_export(path):
    with np.load(path) as archive:
        assert archive["step"] == 2**53 + 1
        assert same(archive["brain"], np.array([1.5, -2], np.float32))
        assert archive["words.lengths"].tolist() == [2, 0, 1]


@needs_module("pyarrow")
@stored_files("*.parquet")
def test_a_parquet_file_gives_its_records_back(path, tmp_path):
    stored.command("convert", path, tmp_path / "rows.tfrecord")
    parse = oracle.pb2("SequenceExample").FromString
    found = unframed((tmp_path / "rows.tfrecord").read_bytes())
    assert list(map(parse, found)) == list(map(parse, stored.TABLES[path.name]))
