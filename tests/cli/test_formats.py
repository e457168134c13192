"""Every command takes every format, and replaces only a file of the format that it writes."""

import itertools
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, needs_module
from support.bundles import holds
from support.command import run
from support.models import snapshot, stand_in
from tfnative import checkpoints, records

pytestmark = needs_module("pyarrow")
ARRAYS = {"w": np.float32([[1, 2], [3, 4]])}
WEIGHTS = ["model", "ckpt", "w.safetensors", "w.npz"]
ROWS = ["rows.tfrecord", "rows.parquet"]
MESSAGES = ["g.pb", "g.pbtxt", "g.json"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stand_in(tmp_path / "model", ARRAYS)
    for name in WEIGHTS[1:]:
        checkpoints.save(name, ARRAYS)
    with records.Writer("rows.tfrecord") as writer:
        writer.write_batch(ARRAYS)
    node = {"name": "w", "op": "Const", "attr": {"value": {"tensor": ARRAYS["w"]}}}
    for name in MESSAGES:
        tfn.save(tfn.GraphDef(node=[node]), name)


@pytest.fixture(autouse=True)
def table(files):
    records.to_parquet("rows.tfrecord", "rows.parquet")


@pytest.mark.parametrize("name", WEIGHTS + ROWS + MESSAGES)
def test_every_command_takes_it(name):
    assert run("show", name).status == run("show", name, "--json").status == 0
    assert run("diff", name, name) == (0, b"", "")
    for command, output in itertools.product(["extract", "convert"], ["o.npz", "o.safetensors"]):
        assert run(command, name, output).status == 0
        assert holds(checkpoints.load(output), ARRAYS)
    if os.path.isfile(name):
        with open(name, "rb") as file:
            data = file.read()
        assert run("diff", "-", name, stdin=data) == (0, b"", "")
        assert run("show", "-", stdin=data).out == run("show", name).out
        assert "/dev/fd" not in run("show", "-", stdin=data[:-9]).err


@pytest.mark.parametrize("family", [WEIGHTS, ROWS, MESSAGES])
def test_each_format_agrees_with_its_kin(family):
    for left, right in itertools.permutations(family, 2):
        assert run("diff", left, right) == (0, b"", "")
    other = "g.pb" if family is not MESSAGES else "w.npz"
    assert "holds" in run("diff", family[-1], other).err


def test_weights_and_rows_convert_within_their_kind():
    for name in [*WEIGHTS, "g.pb"]:
        assert run("convert", name, f"{name}-new", "--to", "checkpoint").status == 0
        assert holds(checkpoints.load(f"{name}-new"), ARRAYS)
    for name in ROWS:
        assert run("convert", name, "new.tfrecord.gz").status == 0
        assert run("diff", "new.tfrecord.gz", "rows.tfrecord").status == 0
    for name in WEIGHTS[1:] + ROWS:
        done = run("convert", name, "o.json")
        assert done.status == 1 and "become" in done.err


JOBS = {
    "g.pb": ["convert", "g.json", "out", "--to", "binary"],
    "g.pbtxt": ["convert", "g.pb", "out", "--to", "text"],
    "g.json": ["convert", "g.pb", "out", "--json"],
    "w.npz": ["convert", "ckpt", "out", "--to", "npz"],
    "w.safetensors": ["convert", "ckpt", "out", "--to", "safetensors"],
    "rows.tfrecord": ["convert", "rows.parquet", "out"],
    "rows.parquet": ["convert", "rows.tfrecord", "out", "--to", "parquet"],
}
OTHERS = {"notes": b"Buy milk.\n", "package": b'{"private": true}', "noise": b"\x07\xf0" * 99}


@pytest.mark.parametrize("own", JOBS)
def test_only_a_file_of_the_same_format_is_replaced(own, tmp_path):
    for name, data in (snapshot(tmp_path) | OTHERS).items():
        (tmp_path / "out").write_bytes(data)
        done = run(*JOBS[own])
        if name == own or (own, name) == ("g.pb", "model/saved_model.pb"):
            assert done.status == 0
        else:
            assert done.status == 1 and "--force" in done.err, name
            assert (tmp_path / "out").read_bytes() == data
            assert run(*JOBS[own], "--force").status == 0
        assert run("diff", "out", own).status == 0


def test_a_checkpoint_does_not_replace_another_program_s_index(tmp_path):
    (tmp_path / "train.index").write_text("0 17\n")
    before = snapshot(tmp_path)
    for output in "train", "rows.tfrecord":
        assert "not a checkpoint" in run("convert", "w.npz", output).err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["g.pb", "w.safetensors", "rows.tfrecord"])
def test_a_pattern_that_fits_two_numbered_files_overwrites_neither(name):
    first, second = (shutil.copy(name, f"{number}-{name}") for number in (1, 2))
    assert "second input" in run("convert", first, second).err
    assert run("convert", first, second, "--force").status == 0


def test_a_shard_is_not_replaced_by_its_folder(tmp_path):
    (tmp_path / "shards").mkdir()
    shutil.copy("rows.tfrecord", "shards/a")
    assert "is the input" in run("convert", "shards", "shards/a").err


def test_stubs_replaces_only_its_own_output(tmp_path):
    (tmp_path / "m.proto").write_text('syntax = "proto3"; message M {}')
    for mine in tmp_path / "m.py", tmp_path / "m.pyi":
        mine.write_text("print('mine')\n")
        before = snapshot(tmp_path)
        assert "--force" in run("stubs", "m.proto", "m.py").err and snapshot(tmp_path) == before
        assert run("stubs", "m.proto", "m.py", "--force").status == 0
        assert run("stubs", "m.proto", "m.py").status == 0


def test_a_saved_model_and_a_prefix_of_one_name_are_not_guessed():
    checkpoints.save("model.index", {"other": 1})
    assert "name model/ or model.index" in run("show", "model").err
    assert "other" in run("show", "model.index").out and "SavedModel" in run("show", "model/").out


def test_extract_gives_ragged_columns_as_values_and_splits():
    assert run("convert", DATA / "examples.tfrecord", "e.parquet").status == 0
    expected = next(records.batches(DATA / "examples.tfrecord", batch_size=999))
    for name in DATA / "examples.tfrecord", "e.parquet":
        assert run("extract", name, "o.npz").status == 0
        found = checkpoints.load("o.npz")
        assert np.array_equal(found["embedding"], expected["embedding"])
        assert found["blob"].tolist() == expected["blob"].tolist()
        ragged = records.RaggedArray(found["tokens"], found["tokens.row_splits"])
        assert ragged.tolist() == expected["tokens"].tolist()


def test_extract_names_the_columns_that_no_tensor_holds():
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {"x": [0.1, 0.2], "n": [1, None], "when": pa.array([1, 2], pa.timestamp("s"))}
    pq.write_table(pa.table(columns), "t.parquet")
    done = run("extract", "t.parquet", "o.npz")
    assert done.status == 1 and "n: it has nulls" in done.err and "when: no tensor" in done.err
    assert holds(checkpoints.load("o.npz"), {"x": np.array([0.1, 0.2])})


def test_parquet_from_python():
    with open("rows.tfrecord", "rb") as file:
        records.to_parquet(file, "a.parquet")
    records.to_parquet("rows.tfrecord", "b.parquet", {"w": records.Dense("float32", 2)})
    records.from_parquet(["a.parquet", "b.parquet"], "both.tfrecord")
    assert list(records.diff("both.tfrecord", ["rows.tfrecord"] * 2)) == []
    with pytest.raises(ValueError, match="is the input"):
        records.to_parquet("rows.tfrecord", "rows.tfrecord")
    with pytest.raises(tfn.DecodeError, match="not a Parquet file: it is a record file"):
        records.from_parquet("rows.tfrecord", "out")


@pytest.mark.parametrize("name", ["ckpt.index", *WEIGHTS[2:], *ROWS, *MESSAGES])
def test_a_changed_file_gives_a_result_or_one_line(name, tmp_path):
    import random

    whole, chance = (tmp_path / name).read_bytes(), random.Random(0)
    for _ in range(60):
        data, at = bytearray(whole), chance.randrange(len(whole))
        data[at : at + chance.choice([1, 1, 9, len(data)])] = chance.randbytes(chance.randrange(2))
        (tmp_path / name).write_bytes(data)
        for words in ["show", name], ["diff", name, name], ["convert", name, "o.npz"]:
            done = run(*words)
            assert done.status in (0, 1, 2) and (done.status == 0 or done.err)
            assert done.err.count("\n") <= 1 or name == "rows.tfrecord"


def test_one_long_name_is_not_repeated():
    one = {"int64_list": {"value": [1]}}
    features = {"x" * 200_000: one, **{f"f{n}": one for n in range(1000)}}
    with records.Writer("a.tfrecord") as writer:
        writer.write(tfn.Example(features={"feature": features}))
    assert len(run("show", "a.tfrecord").raw) < 300_000
    nodes = [{"name": f"n{n}", "attr": {"value": {"tensor": np.ones(1)}}} for n in range(200)]
    function = {"signature": {"name": "f" * 200_000}, "node_def": nodes}
    tfn.save(tfn.GraphDef(library={"function": [function]}), "f.pb")
    done = run("extract", "f.pb", "o.safetensors")
    assert done.status == 0 and len(done.raw) < 10**6 > os.path.getsize("o.safetensors")


def test_an_endless_device_is_refused_at_once():
    command = [sys.executable, "-m", "tfnative", "show", "/dev/zero"]
    assert b"starts with zeros" in subprocess.run(command, capture_output=True, timeout=60).stderr


def test_a_schema_s_name_need_not_be_utf8_and_its_size_has_a_limit(tmp_path):
    (tmp_path / "caf\udce9.proto").write_text("message M {}")
    assert run("stubs", "caf\udce9.proto", "m.py").status == 0
    (tmp_path / "many.proto").write_text("".join(f"message M{n}{{}}" for n in range(131_073)))
    command = [sys.executable, "-m", "tfnative", "stubs", "many.proto", "m.py"]
    printed = subprocess.run(command, capture_output=True, timeout=600).stderr
    assert printed.startswith(b"tfnative: many.proto: a process can load at most")
