"""Reading: real checkpoints, the paths that name one, and each kind of damage."""

import gc
import hashlib
import json
import os
import random
import resource
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, SHARED, in_a_fork, needs_shared, run_python
from support.bundles import data_file, edit_index, holds
from support.records import masked_crc
from tfnative import checkpoints
from tfnative._tensors.dtypes import dtype_name
from tfnative.checkpoints import _table

PUBLIC = SHARED / "public" / "checkpoints"
LISTED = json.loads((PUBLIC / "index.json").read_text()) if PUBLIC.is_dir() else [{"name": "none"}]
ARRAYS = {
    "a/w": np.arange(600, dtype=np.float32).reshape(20, 30),
    "s": np.array([b"x\0", b""], object),
}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 2500\n"


@pytest.fixture
def prefix(tmp_path):
    checkpoints.save(tmp_path / "model", ARRAYS)
    return str(tmp_path / "model")


@needs_shared
@pytest.mark.parametrize("listed", LISTED, ids=lambda listed: listed["name"])
@pytest.mark.parametrize("mmap", [False, True])
def test_public_checkpoints_have_tensorflow_s_values(listed, mmap):
    weights, found = checkpoints.load(PUBLIC / listed["prefix"], mmap=mmap), {}
    for key, array in weights.items():
        data = array.tobytes()
        if array.dtype == object:
            data = b"".join(struct.pack("<Q", len(text)) + text for text in array.flat)
        dtype, shape, _ = weights.info(key)
        digest = hashlib.sha256(data).hexdigest()
        found[key] = {"dtype": dtype_name(dtype), "shape": list(shape), "sha256": digest}
        assert array.shape == shape and not array.flags.writeable
    assert found == listed["tensors"]


@pytest.mark.linux
def test_a_mapped_array_points_into_the_file_and_outlives_the_checkpoint(prefix):
    gc.collect()  # an earlier test's garbage may hold files
    before = os.listdir("/proc/self/fd")
    with tfn.testing.assert_no_copy():
        array = checkpoints.load(prefix, mmap=True)["a/w"]
    assert os.listdir("/proc/self/fd") == before
    with data_file(prefix).open("r+b") as file:
        file.write(struct.pack("f", 7))
    assert array[0, 0] == 7
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True
    del array
    assert prefix not in Path("/proc/self/maps").read_text()


def test_snappy_is_imported_only_when_it_is_needed(prefix):
    code = "import sys, tfnative; dict(tfnative.checkpoints.load(sys.argv[1])); print(*sys.modules)"
    assert "cramjam" not in run_python(code, prefix).split()


@pytest.mark.parametrize(
    "state",
    [
        'model_checkpoint_path: "model"\n',
        '\ufeffmodel_checkpoint_path: "/on/another/machine/model"\r\n'
        'all_model_checkpoint_paths: "old"\r\n',
        r'model_checkpoint_path: "C:\\runs\\model"',
    ],
)
def test_every_way_to_name_one(prefix, tmp_path, state):
    for path in prefix, f"{prefix}.index", data_file(prefix), tmp_path:
        assert holds(checkpoints.load(path), ARRAYS)
    checkpoints.save(tmp_path / "other", {})
    (tmp_path / "._model.index").write_bytes(b"\0\5\26\7")
    with pytest.raises(FileNotFoundError, match="several checkpoints"):
        checkpoints.load(tmp_path)
    (tmp_path / "checkpoint").write_text(state, "utf-8")
    assert holds(checkpoints.load(tmp_path), ARRAYS) and holds(
        checkpoints.load(tmp_path / "checkpoint"), ARRAYS
    )
    os.unlink(f"{prefix}.index")
    with pytest.raises(FileNotFoundError, match=r"checkpoint names.*model\.index"):
        checkpoints.load(tmp_path)


def test_what_is_no_checkpoint(tmp_path):
    os.mkfifo(tmp_path / "pipe.index")
    for path, error, words in [
        (tmp_path / "missing", FileNotFoundError, r"missing\.index"),
        (DATA / "graph.pb", tfn.DecodeError, "graph.pb: it is not a checkpoint's index"),
        (tmp_path / "pipe", OSError, "not a regular file"),
    ]:
        with pytest.raises(error, match=words):
            checkpoints.load(path)


def test_load_says_what_to_call(prefix):
    for path, kind in (f"{prefix}.index", "index"), (data_file(prefix), "data file"):
        with pytest.raises(tfn.DecodeError, match=rf"checkpoint's {kind}.*checkpoints\.load"):
            tfn.load(path)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: flipped(data, 20), "the block at byte 0 is damaged"),
        (lambda data: data[:-1], "cut off"),
        (lambda data: b"", "cut off"),
        (lambda data: data[-48:], "past the end"),
        (lambda data: LFS, "Git LFS pointer"),
    ],
)
def test_a_damaged_index(prefix, change, words):
    index = Path(f"{prefix}.index")
    index.write_bytes(change(index.read_bytes()))
    with pytest.raises(tfn.DecodeError, match=rf"model\.index: .*{words}"):
        checkpoints.load(prefix)


@pytest.mark.parametrize(
    ("change", "key", "words", "seen_unverified"),
    [
        (lambda data: flipped(data, 9), "a/w", "'a/w': its data fails its CRC", False),
        (lambda data: flipped(data, len(data) - 1), "s", "'s': its data fails its CRC", False),
        (lambda data: flipped(data, 2432), "s", "lengths fail their CRC", True),
        (lambda data: data[:2000], "a/w", "past the end of the file's 2000", True),
        (lambda data: LFS, "s", "Git LFS pointer", True),
        (None, "a/w", "for a shard of the checkpoint", True),
    ],
)
def test_damaged_data_is_listed_and_raises_when_read(prefix, change, key, words, seen_unverified):
    path = data_file(prefix)
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    for verify in True, False:
        weights = checkpoints.load(prefix, verify=verify)
        assert key in weights and weights.info("a/w") == (tfn.DT_FLOAT, (20, 30), 2400)
        if not (verify or seen_unverified):
            assert weights[key].shape == ARRAYS[key].shape
            continue
        with pytest.raises(tfn.DecodeError if change else FileNotFoundError, match=words) as caught:
            weights[key]
        assert str(path) in str(caught.value)


def with_dims(entry, *sizes):
    entry.shape.ClearField("dim")
    for size in sizes:
        entry.shape.dim.add(size=size)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda e: setattr(e[""], "num_shards", 2**31 - 1), "the limit is 50,000"),
        (lambda e: setattr(e[""].version, "min_consumer", 2), "reader of version 2"),
        (lambda e: e.pop(""), "no header"),
        (lambda e: setattr(e["a/w"], "offset", 2**62), "past the end"),
        (lambda e: setattr(e["a/w"], "offset", -8), "negative"),
        (lambda e: setattr(e["a/w"], "shard_id", 1), "shard 1 of 1"),
        (lambda e: setattr(e["a/w"], "dtype", tfn.DT_VARIANT), "variant has no array form"),
        (lambda e: with_dims(e["a/w"], 2**40, 2**40), "which its shape does not have"),
        (lambda e: with_dims(e["a/w"], 0, 2**40, 2**40), "NumPy cannot hold"),
        (lambda e: with_dims(e["s"], 2**40), "cannot hold 1099511627776 strings"),
        (lambda e: e["a/w"].slices.add(), "another rank"),
    ],
)
def test_sizes_in_the_index_are_checked_first(prefix, edit, words):
    edit_index(prefix, edit)
    with pytest.raises((tfn.DecodeError, tfn.TensorError), match=words):
        dict(checkpoints.load(prefix))


def test_more_shards_than_descriptors(tmp_path):
    checkpoints.save(
        prefix := tmp_path / "many", arrays := {f"k{n}": np.int32(n) for n in range(300)}
    )

    def spread(entries):
        entries[""].num_shards = 300
        for shard in range(300):
            entries[f"k{shard}"].shard_id = shard
            os.link(data_file(prefix), f"{prefix}.data-{shard:05}-of-00300")

    def read():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        return holds(checkpoints.load(prefix), arrays)

    edit_index(prefix, spread)
    assert in_a_fork(read) == "True"


def test_threads_and_forks_share_one(prefix):
    weights = checkpoints.load(prefix)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: holds(weights, ARRAYS), range(200)))
    assert in_a_fork(lambda: holds(weights, ARRAYS)) == "True"


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFNATIVE_FUZZ_SEEDS", "2"))))
def test_a_changed_index_gives_a_typed_error_or_arrays(seed, tmp_path, monkeypatch):
    """Its blocks' CRCs are taken on trust, so that the changes reach what lies behind them."""
    shutil.copytree(DATA / "sliced_checkpoint", tmp_path, dirs_exist_ok=True)
    index, chance, outcomes = tmp_path / "model.index", random.Random(seed), set()
    whole, expected = index.read_bytes(), dict(checkpoints.load(index))

    class AnyCrc:
        __ne__ = lambda self, other: False  # noqa: E731

    monkeypatch.setattr(_table, "masked", lambda crc: AnyCrc())
    for _ in range(1500):
        data = bytearray(whole)
        for at in chance.sample(range(len(data) - 8), chance.randint(1, 3)):
            data[at] = chance.choice([0, 1, 0x7F, 0x80, 0xFF, data[at] ^ 1, chance.randrange(256)])
        index.unlink()
        index.write_bytes(data)
        try:
            weights = checkpoints.load(index)
            assert (
                sum(array.size for array in weights.values())
                <= sum(a.size for a in expected.values()) * 8
            )
            outcomes.add("read")
        except (tfn.DecodeError, tfn.TensorError, FileNotFoundError) as error:
            outcomes.add(type(error))
    assert outcomes >= {"read", tfn.DecodeError}


def table_of(block, kind=0):
    """One block of entries, with the given compression."""

    def framed(body, kind):
        return body + bytes([kind]) + struct.pack("<I", masked_crc(body + bytes([kind])))

    first, encode = framed(block, kind), _table.varint.encode
    listing = _table._pack([(b"z", encode(0) + encode(len(block)))])
    footer = (b"\0\0" + encode(len(first)) + encode(len(listing))).ljust(40, b"\0")
    return first + framed(listing, 0) + footer + _table.TABLE_MAGIC


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (table_of(b"\xff\xff\xff\xff\x0f\0", 1), "claims more bytes than it can hold"),
        (table_of(b"\x05\x10ab", 1), "Snappy block is damaged"),
        (table_of(bytes(8), 2), "unknown compression 2"),
        (
            table_of(
                b"\0\0\2\x08\1"
                + b"\0\xa0\x4e\0"
                + b"k" * 10_016
                + b"".join(b"\xa0\x4e\2\0" + struct.pack(">H", n) for n in range(9000))
                + bytes(4)
            ),
            "does not fit its block",
        ),
    ],
    ids=range(4),
)
def test_a_small_index_cannot_ask_for_much_memory(tmp_path, table, words):
    (tmp_path / "bad.index").write_bytes(table)
    with pytest.raises(tfn.DecodeError, match=words):
        checkpoints.load(tmp_path / "bad")
