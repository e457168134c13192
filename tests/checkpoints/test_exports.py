"""The .safetensors and .npz formats from Python, beside their own libraries."""

import io
import json
import os
import random
import struct
import zipfile
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import tfnative as tfn
from support import DATA, in_a_fork, needs_module
from support.bundles import edit_index, holds
from support.command import run
from support.models import key_of, with_names
from tfnative import checkpoints

NUMBERS = {
    "a/b": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "a_b": np.array([1, 2], ">i2"),
    "half": np.array([1.5], ml_dtypes.bfloat16),
    "none": np.zeros((0, 2), bool),
}
READ_BACK = NUMBERS | {"a_b": np.int16([1, 2])}


@pytest.mark.parametrize("name", ["w.safetensors", "w.npz"])
@pytest.mark.parametrize("mmap", [False, True])
def test_export_and_load(tmp_path, name, mmap):
    written = checkpoints.export(tmp_path / name, NUMBERS)
    assert sorted(one.name for one in written.tensors) == sorted(NUMBERS)
    weights = checkpoints.load(tmp_path, mmap=mmap)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: holds(weights, READ_BACK), range(50)))
    assert in_a_fork(lambda: holds(weights, READ_BACK)) == "True"


def test_what_a_format_cannot_hold_writes_nothing(tmp_path):
    with pytest.raises(tfn.TensorError, match=r"'s': a \.safetensors file cannot hold string"):
        checkpoints.export(tmp_path / "w.safetensors", NUMBERS | {"s": "text"})
    with pytest.raises(ValueError, match="give `format`"):
        checkpoints.export(tmp_path / "w.pb", NUMBERS)
    assert os.listdir(tmp_path) == []


def test_damage_does_not_replace_a_sound_export(tmp_path):
    checkpoints.save(tmp_path / "m", {"a": np.ones(3), "b": np.ones(3)})
    assert run("extract", tmp_path / "m", tmp_path / "w.npz").status == 0
    edit_index(tmp_path / "m", lambda entries: setattr(entries["b"], "crc32c", 0))
    assert "CRC" in run("extract", tmp_path / "m", tmp_path / "w.npz").err
    assert list(checkpoints.load(tmp_path / "w.npz")) == ["a", "b"]


def test_a_message_s_tensors(tmp_path):
    node = {"name": "a/w", "op": "Const", "attr": {"value": {"tensor": np.arange(3)}}}
    model = tfn.SavedModel(meta_graphs=[{"graph_def": {"node": [node]}}] * 2)
    for message in model, tfn.java.SavedModel.parseFrom(tfn.serialize(model)):
        found = tfn.tensors(message)
        assert {name: tfn.as_numpy(t).tolist() for name, t in found.items()} == {
            "a/w": [0, 1, 2],
            "a/w#2": [0, 1, 2],
        }
    for name in "w.npz", "w.safetensors", "w":
        checkpoints.save(tmp_path / name, found)
        assert holds(checkpoints.load(tmp_path / name), dict.fromkeys(found, np.arange(3)))
    with pytest.raises(TypeError, match="takes a message"):
        tfn.tensors({})


def test_diff_of_messages_and_of_weights(tmp_path):
    left, right = tfn.NodeDef(op="a"), tfn.NodeDef(op="b")
    assert tfn.diff(left, right) == [tfn.Difference("op", "'a'", "'b'")]
    checkpoints.save(tmp_path / "a", with_names(w=("kernel", np.float32([1, 2]))))
    checkpoints.save(tmp_path / "b.npz", with_names(w=("kernel", np.float32([1, 2.5]))))
    first, second = checkpoints.load(tmp_path / "a"), checkpoints.load(tmp_path / "b.npz")
    assert [one.path for one in tfn.diff(first, second)] == [f'variables["{key_of("w")}"][1]']
    assert tfn.diff(first, second, atol=0.5) == []
    for pair in (first, left), ("a", "b"), (left, tfn.GraphDef()):
        with pytest.raises(TypeError):
            tfn.diff(*pair)


def test_numpy_s_own_files(tmp_path):
    arrays = {"f": np.ones((2, 3), order="F"), "x": np.ones(2), "x.lengths": np.int8([1, 1])}
    np.savez_compressed(tmp_path / "w.npz", text=np.array(["é"]), **arrays)
    expected = arrays | {"text": np.array(["é".encode()], object)}
    assert holds(checkpoints.load(tmp_path / "w.npz"), expected)
    checkpoints.update(tmp_path / "w.npz", {"x": np.zeros(2)})
    with np.load(tmp_path / "w.npz") as again:
        assert (again["x"].tolist(), again["text"].tolist(), len(again)) == ([0, 0], ["é"], 4)


@needs_module("safetensors")
def test_a_sharded_model(tmp_path):
    from safetensors.numpy import save_file

    places = {key: f"model-0000{n}-of-00002.safetensors" for n, key in enumerate("ab", 1)}
    for key, name in places.items():
        save_file({key: np.ones(2, np.float32)}, tmp_path / name, {"format": "pt"})
    (tmp_path / "config.json").write_text("{}")
    index = tmp_path / "model.safetensors.index.json"
    for encoding in "utf-8-sig", "utf-16":
        index.write_text(json.dumps({"metadata": {}, "weight_map": places}, indent=2), encoding)
        for path in index, tmp_path:
            assert holds(checkpoints.load(path), dict.fromkeys("ab", np.ones(2, np.float32)))
    assert run("show", tmp_path).out.startswith("Checkpoint (safetensors), 2 variables")
    assert "is the input" in run("extract", index, tmp_path / places["a"]).err
    assert "second input" in run("convert", *(tmp_path / name for name in places.values())).err
    for wrong, error, words in [
        (places | {"c": places["a"]}, tfn.DecodeError, "for 'c', .* lacks it"),
        (places | {"b": "../b.safetensors"}, tfn.DecodeError, "not a file beside it"),
        (places | {"b": "gone.safetensors"}, FileNotFoundError, "gone"),
    ]:
        index.write_text(json.dumps({"weight_map": wrong}))
        with pytest.raises(error, match=words):
            checkpoints.load(index)


@pytest.mark.parametrize(
    ("offsets", "size", "words"),
    [((0, 1), 3, "overlaps"), ((0, 3), 5, "after a gap"), ((0, 2), 5, "1 bytes after its last")],
)
def test_safetensors_fill_their_file(tmp_path, offsets, size, words):
    places = zip("ab", offsets, strict=True)
    entries = {k: {"dtype": "U8", "shape": [2], "data_offsets": [at, at + 2]} for k, at in places}
    header = json.dumps(entries).encode()
    (tmp_path / "w").write_bytes(struct.pack("<Q", len(header)) + header + bytes(size))
    with pytest.raises(tfn.DecodeError, match=words):
        checkpoints.load(tmp_path / "w")


def header_of(descr, shape):
    return repr({"descr": descr, "fortran_order": False, "shape": shape})


def npz_of(path, header, data, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
    return path


@pytest.mark.parametrize(
    ("header", "data", "words"),
    [
        (header_of("<f4", (2,))[:-1], bytes(8), "w.npz: a: "),
        (header_of("<f4", (2**70,)), bytes(8), "not one that an array can have"),
        (header_of("<f4", (2**40,)), bytes(8), "does not fit its 8 bytes"),
        (header_of("|S0", (10**9,)), b"", "does not fit its 0 bytes"),
        (header_of("<U1", (1,)), b"\xff" * 4, "not Unicode"),
        (header_of("<M8[D]", (1,)), bytes(8), "no dtype"),
    ],
    ids=range(6),
)
def test_a_bad_npz_header(tmp_path, header, data, words):
    with pytest.raises((tfn.DecodeError, tfn.TensorError), match=words):
        dict(checkpoints.load(npz_of(tmp_path / "w.npz", header.encode(), data)))


@pytest.mark.filterwarnings("ignore")  # NumPy and Python both warn of odd headers
@pytest.mark.parametrize("seed", range(int(os.environ.get("TFNATIVE_FUZZ_SEEDS", "1"))))
def test_a_changed_npy_member_gives_a_typed_error_or_an_array(tmp_path, seed):
    """The zip's CRC is right, so that the changes reach the member's own header."""
    chance, outcomes = random.Random(seed), set()
    for _ in range(1500):
        header = bytearray(header_of(chance.choice(["<f4", "<U1", "|S4"]), (1, 2)).encode())
        for at in chance.sample(range(len(header)), chance.randint(0, 2)):
            header[at] = chance.choice(b"\0\xff019-()[]{}',<>UVOSL\\\n")
        try:
            dict(checkpoints.load(npz_of(tmp_path / "w.npz", header, b"a\0\0\0" * 2)))
            outcomes.add("read")
        except (tfn.DecodeError, tfn.TensorError) as error:
            outcomes.add(type(error))
    assert outcomes >= {"read", tfn.DecodeError}


def test_variables_that_share_their_bytes_are_not_multiplied(tmp_path):
    checkpoints.save(tmp_path / "m", {"w": np.ones(9999)})
    edit_index(tmp_path / "m", lambda e: e.update({f"w{n}": e["w"] for n in range(99)}))
    for output in "w.npz", "w.safetensors", "copy":
        assert "overlap" in run("convert", tmp_path / "m", tmp_path / output).err


def test_an_error_says_what_the_file_is(tmp_path):
    with zipfile.ZipFile(tmp_path / "epoch=3.ckpt", "w") as archive:
        archive.writestr("epoch=3/data.pkl", b"\x80\x02}q\x00.")
    np.save(tmp_path / "w.npy", np.ones(1))
    tfn.save(tfn.MetaGraphDef(graph_def=tfn.load(DATA / "graph.pb")), tmp_path / "m.meta")
    for path, words in [
        (tmp_path / "epoch=3.ckpt", "PyTorch"),
        (tmp_path / "w.npy", r"\.npy file"),
        (tmp_path / "m.meta", "MetaGraphDef, for tfnative.load"),
        (DATA / "examples.tfrecord.gz", "record file"),
    ]:
        with pytest.raises(tfn.DecodeError, match=words):
            checkpoints.load(path)
    checkpoints.export(file := io.BytesIO(), NUMBERS, format="npz")
    checkpoints.save(tmp_path / "c", NUMBERS)
    for read in tfn.load, lambda given: list(tfn.records.read(given)):
        for given in io.BytesIO(file.getvalue()), tmp_path / "c.index":
            with pytest.raises(tfn.DecodeError, match=r"for tfnative\.checkpoints\.load"):
                read(given)
