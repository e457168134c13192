"""The command line on checkpoints and SavedModels' weights."""

import json
import random
import shutil
import struct

import ml_dtypes
import numpy as np
import pytest

import tfnative as tfn
from support import DATA, needs_module, run_python
from support.bundles import data_file, holds
from support.command import run
from tfnative import checkpoints

GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
KEY = "layer/w/.ATTRIBUTES/VARIABLE_VALUE"
NAMED = tfn.serialize(
    tfn.TrackableObjectGraph(
        nodes=[{"attributes": [{"checkpoint_key": KEY, "full_name": "dense/kernel"}]}]
    )
)
NUMBERS = {
    KEY: np.arange(6, dtype=np.float32).reshape(2, 3),
    "step": np.array(-5, np.int64),
    "flags": np.array([True, False, True]),
    "half": np.array([1.5, -2], ml_dtypes.bfloat16),
    "tiny": np.array([0.5], ml_dtypes.float8_e4m3fn),
    "none": np.zeros((0, 2), np.uint16),
}
WEIGHTS = NUMBERS | {GRAPH: np.array(NAMED, object)}
OTHERS = {"words": np.array([b"a\0", b"bc"], object), "wide": np.array([1j])}


def model(folder, arrays):
    folder.mkdir()
    tfn.save(
        tfn.SavedModel(
            meta_graphs=[
                {
                    "graph_def": {
                        "node": [
                            {"name": "c", "op": "Const", "attr": {"value": {"tensor": np.ones(2)}}}
                        ]
                    }
                }
            ]
        ),
        folder,
    )
    if arrays:
        checkpoints.save(folder, arrays)
    return folder


def test_show(tmp_path):
    folder = model(tmp_path / "m", WEIGHTS | {"\x1b[2J": np.int8(1)})
    size = sum(checkpoints.load(folder).info(key).nbytes for key in checkpoints.load(folder))
    for path in (
        folder,
        folder / "variables",
        folder / "variables/variables.index",
        folder / "variables/variables",
    ):
        shown = run("show", path)
        assert (
            shown.status == 0 and f"8 variables, {size} B" in shown.out and "\x1b" not in shown.out
        )
        assert f"float32 [2, 3] 24 B dense/kernel {KEY}" in shown.rows
    listed = run("show", folder, "--json").json["variables"]
    assert {"key": "step", "name": "step", "dtype": "int64", "shape": [], "bytes": 8} in listed
    data_file(folder / "variables/variables").unlink()
    for path, status in (folder, 0), (folder / "variables", 1):
        shown = run("show", path)
        assert (
            shown.status,
            "8 variables" in shown.out,
            "of-00001: No such file" in shown.err,
        ) == (status, True, True)


def test_a_run_s_folder_shows_its_events_and_extracts_its_weights(tmp_path):
    checkpoints.save(tmp_path / "ckpt-1", NUMBERS)
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "ckpt-1"')
    assert run("show", tmp_path).out.startswith("Checkpoint")
    assert run("show", tmp_path / "checkpoint").out.startswith("CheckpointState")
    shutil.copy(DATA / "examples.tfrecord.gz", tmp_path)
    assert run("show", tmp_path).out.startswith("1 record file")
    assert run("extract", tmp_path, tmp_path / "w.npz").status == 0


def test_diff_gives_the_largest_difference_of_each(tmp_path):
    changed = {
        KEY: NUMBERS[KEY] + np.float32([[0, 0.25, 0], [0, 0, 3]]),
        "step": np.array(2**63 - 1),
        "half": np.array([1.5, -4], ml_dtypes.bfloat16),
        "flags": np.ones(2, bool),
        "new": np.float32(1),
    }
    first, second = model(tmp_path / "a", WEIGHTS), model(tmp_path / "b", WEIGHTS | changed)
    done = run("diff", first, second)
    assert (done.status, done.out.splitlines()) == (
        1,
        [
            'variables["flags"]: bool [3] != bool [2]',
            'variables["half"][1]: -2.0 != -4.0 (1 of 2 elements differ, by up to 2)',
            f'variables["{KEY}"][0, 1]: 1.0 != 1.25 (2 of 6 elements differ, by up to 3, '
            "in 'dense/kernel')",
            'variables["new"]: (absent) != float32 []',
            'variables["step"]: -5 != 9223372036854775807 '
            "(1 of 1 elements differ, by up to 9.22337e+18)",
        ],
    )
    assert run("diff", first, second, "--atol", 3, "--json").json["count"] == 3
    assert run("diff", first / "variables/variables", second, "--json").json["count"] == 5
    assert run("diff", first, first) == (0, b"", "")


def test_diff_is_never_silent_about_weights(tmp_path):
    first, bare = model(tmp_path / "a", WEIGHTS), model(tmp_path / "b", None)
    assert run("diff", bare, first)[:2] == (1, b"variables: (absent) != 7 variables\n")
    done = run("diff", first, bare / "saved_model.pb")
    assert done.status == 1 and done.out.startswith("variables: not compared: ")
    assert run("diff", first / "variables", DATA / "graph.pb").status == 2
    shutil.copytree(first, tmp_path / "c")
    data_file(tmp_path / "c/variables/variables").write_bytes(bytes(999))
    done = run("diff", first, tmp_path / "c")
    assert done.status == 2 and "CRC" in done.err


def test_npz_keeps_everything(tmp_path):
    quantized = np.array([1, -2], [("qint8", np.int8)])
    folder = model(tmp_path / "m", WEIGHTS | OTHERS | {"q": quantized})
    assert run("extract", folder, tmp_path / "w.npz").status == 0
    with np.load(tmp_path / "w.npz") as plain:
        assert (
            plain["c"].tolist() == [1, 1]
            and plain["dense_kernel"].tolist() == NUMBERS[KEY].tolist()
        )
        assert plain["half"].dtype == np.float32
    assert run("convert", tmp_path / "w.npz", tmp_path / "again").status == 0
    again = checkpoints.load(tmp_path / "again")
    assert holds(again, dict(checkpoints.load(folder))) and again.info("q").dtype == tfn.DT_QINT8
    chosen = run("extract", folder, tmp_path / "w.npz", "--name", "dense/*", "--json").json[
        "tensors"
    ]
    assert [tensor["name"] for tensor in chosen] == [KEY]


def test_any_npz_converts(tmp_path):
    arrays = {"a/b": np.ones((2, 3), order="F"), "n": np.int8(3)}
    np.savez_compressed(tmp_path / "plain.npz", **arrays)
    assert run("convert", tmp_path / "plain.npz", tmp_path / "m").status == 0
    np.savez(tmp_path / "pickled.npz", bad=np.array([{}]))
    done = run("convert", tmp_path / "pickled.npz", tmp_path / "m")
    assert done.status == 1 and "bad: Object arrays" in done.err
    assert "name their prefix" in run("convert", tmp_path / "plain.npz").err
    assert holds(checkpoints.load(tmp_path / "m"), arrays)


@pytest.mark.ecosystem
@needs_module("safetensors")
@needs_module("torch")
def test_safetensors_agrees_with_its_own_package(tmp_path):
    import safetensors.torch
    import torch

    more = {
        f"{kind}{bits}": np.ones(3, f"{kind}{bits}")
        for kind in ("int", "uint")
        for bits in (8, 16, 32, 64)
    }
    more |= {name: np.ones(3, name) for name in ("float16", "float64", "complex64")}
    more |= {
        name: np.ones(3, getattr(ml_dtypes, name))
        for name in ("float8_e5m2", "float8_e5m2fnuz", "float8_e4m3fnuz")
    }
    path = tmp_path / "w.safetensors"
    done = run("extract", model(tmp_path / "m", WEIGHTS | OTHERS | more), path)
    assert done.status == 1 and sorted(done.err.splitlines()) == [
        "tfnative: skipped wide: a .safetensors file cannot hold complex128",
        "tfnative: skipped words: a .safetensors file cannot hold string",
    ]
    theirs = safetensors.torch.load_file(path)
    assert theirs.keys() == (NUMBERS | more).keys()
    for key, array in (NUMBERS | more).items():
        assert (str(theirs[key].dtype), theirs[key].shape) == (
            f"torch.{array.dtype.name}",
            array.shape,
        )
        assert theirs[key].reshape(-1).view(torch.uint8).numpy().tobytes() == array.tobytes()
    with safetensors.safe_open(path, "torch") as file:
        safetensors.torch.save_file(theirs, tmp_path / "theirs", file.metadata())
    assert run("convert", tmp_path / "theirs", tmp_path / "again").status == 0
    assert holds(checkpoints.load(tmp_path / "again"), WEIGHTS | more)


def test_constants_and_quantized_dtypes_go_through_safetensors(tmp_path):
    graph = tfn.GraphDef(
        node=[
            {
                "name": "q",
                "op": "Const",
                "attr": {"value": {"tensor": np.array([1, -2], [("qint8", np.int8)])}},
            }
        ]
    )
    tfn.save(graph, tmp_path / "g.pb")
    assert run("extract", tmp_path / "g.pb", tmp_path / "w.SafeTensors").status == 0
    assert (
        run("convert", "-", tmp_path / "m", stdin=(tmp_path / "w.SafeTensors").read_bytes()).status
        == 0
    )
    assert checkpoints.load(tmp_path / "m").info("q") == (tfn.DT_QINT8, (2,), 2)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"dtype": "F32", "shape": [2**40], "data_offsets": [0, 2**42]}, "cut off"),
        ({"dtype": "F32", "shape": [3], "data_offsets": [0, 8]}, "does not fit"),
        ({"dtype": "F8_E8M0", "shape": [], "data_offsets": [0, 1]}, "no dtype for 'F8_E8M0'"),
        ([], "malformed"),
    ],
)
def test_a_bad_safetensors_header(tmp_path, entry, words):
    header = json.dumps({"t": entry}).encode()
    (tmp_path / "bad").write_bytes(struct.pack("<Q", len(header)) + header + bytes(8))
    done = run("convert", tmp_path / "bad", tmp_path / "m")
    assert done.status == 1 and words in done.err and not (tmp_path / "m.index").exists()


@pytest.mark.parametrize("name", ["w.safetensors", "w.npz"])
def test_a_changed_file_converts_or_gives_one_line(tmp_path, name):
    run("extract", model(tmp_path / "m", WEIGHTS), path := tmp_path / name)
    whole, chance, statuses = path.read_bytes(), random.Random(0), set()
    for _ in range(300):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.choice(b'\0\xff019-[]{}",')
        path.write_bytes(data)
        done = run("convert", path, tmp_path / "out")
        assert done.err.count("\n") == done.status
        statuses.add(done.status)
    assert statuses == {0, 1}


@pytest.mark.linux
@pytest.mark.parametrize(
    "command",
    ["diff m m", "extract m w.npz", "extract m w.safetensors", "convert in.safetensors n"],
)
@pytest.mark.no_asan("it holds freed memory back")
def test_memory_is_that_of_a_few_tensors(tmp_path, command):
    checkpoints.save(tmp_path / "m", dict.fromkeys(map(str, range(32)), np.ones(4 << 20, np.uint8)))
    run("extract", tmp_path / "m", tmp_path / "in.safetensors")
    code = """
        import os, re, sys
        from tfnative._cli import main
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        os.chdir(sys.argv[1])
        before = peak()
        assert main(sys.argv[2:]) == 0
        print((peak() - before) >> 10)
    """
    assert int(run_python(code, tmp_path, *command.split()).split()[-1]) < 40
