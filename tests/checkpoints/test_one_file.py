"""One-file (V1) checkpoints, as TensorFlow writes and reads them."""

import os
import random
import struct

import cramjam
import numpy as np
import pytest

import tfnative as tfn
from support import SHARED, needs_shared, needs_tensorflow, oracle
from support.bundles import holds, same
from support.command import run
from support.records import masked_crc
from tfnative import checkpoints
from tfnative.checkpoints import _table

DTYPES = """float16 float32 float64 int8 int16 int32 int64 uint8 uint16 bool complex64 complex128
qint8 quint8 qint32 string""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


def save_slices(tf, path, *parts):
    names, slices, tensors = zip(*parts, strict=True)
    tf.raw_ops.SaveSlices(
        filename=str(path), tensor_names=names, shapes_and_slices=slices, data=list(tensors)
    )
    return path


def with_snappy(path):
    """The same table with a compressed block for each entry, as Google's own builds write it."""
    table, places, encode = b"", [], _table.varint.encode

    def add(entries):
        nonlocal table
        block = bytes(cramjam.snappy.compress_raw(_table._pack(entries))) + b"\1"
        place = encode(len(table)) + encode(len(block) - 1)
        table += block + struct.pack("<I", masked_crc(block))
        return place

    for entry in _table.read_table(memoryview(path.read_bytes())):
        places.append((entry[0], add([entry])))
    footer = (add([]) + add(places)).ljust(40, b"\0")
    path.write_bytes(table + footer + _table.TABLE_MAGIC)
    return path


@needs_tensorflow
@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype(tf, tmp_path, name):
    dtype, plain = tf.as_dtype(name), np.array([[0, 1, -2], [100, 0, 0]])
    if name == "string":
        values = np.array([[b"", b"a\0"], [b"\xff" * 200, b"z"]], object)
    else:
        values = (plain + (2j if dtype.is_complex else 0)).astype(dtype.as_numpy_dtype)
    tensor = tf.constant(values, dtype)
    weights = checkpoints.load(save_slices(tf, tmp_path / "m.ckpt", ("t", "", tensor)))
    assert weights.info("t")[:2] == (dtype.as_datatype_enum, values.shape)
    assert same(weights["t"], values[name] if name[0] == "q" else values)
    checkpoints.save(tmp_path / "new", weights)
    again = tf.raw_ops.RestoreV2(
        prefix=str(tmp_path / "new"), tensor_names=["t"], shape_and_slices=[""], dtypes=[dtype]
    )
    assert same(again[0].numpy(), tensor.numpy())


@needs_tensorflow
@pytest.mark.parametrize("rewrite", [lambda path: path, with_snappy], ids=["plain", "snappy"])
def test_slices_and_many_blocks(tf, tmp_path, rewrite):
    grid = np.arange(300 * 400, dtype=np.float32).reshape(300, 400)
    arrays = {f"layer{n}/w": np.full(99, n) for n in range(3000)}
    arrays |= {"scalar": np.array(b"s", object), "none": np.zeros((0, 2), np.float32)}
    path = save_slices(
        tf,
        tmp_path / "m.ckpt",
        ("grid", "300 400 0,100:-", grid[:100]),
        ("grid", "300 400 100,200:0,1", grid[100:, :1]),
        ("grid", "300 400 100,200:1,399", grid[100:, 1:]),
        *((key, "", tf.constant(value)) for key, value in arrays.items()),
    )
    weights = checkpoints.load(rewrite(path))
    assert holds(weights, arrays | {"grid": grid}) and weights["grid"].ctypes.data % 64 == 0
    theirs = tf.raw_ops.Restore(file_pattern=str(path), tensor_name="grid", dt=tf.float32)
    assert same(theirs.numpy(), grid)


@needs_tensorflow
def test_a_sharded_saver_and_every_name_for_it(tf, tmp_path):
    v1 = tf.compat.v1
    config = v1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        for shard in 0, 1:
            with tf.device(f"/cpu:{shard}"):
                v1.get_variable(f"w{shard}", initializer=[float(shard)])
        session.run(v1.global_variables_initializer())
        pattern = v1.train.Saver(write_version=1, sharded=True).save(session, str(tmp_path / "m"))
    for path in tmp_path, tmp_path / "m", pattern, tmp_path / "m-00001-of-00002":
        assert holds(checkpoints.load(path), {"w0": np.float32([0]), "w1": np.float32([1])})
    assert "Checkpoint (one-file checkpoint), 2 variables" in run("show", tmp_path).out
    with pytest.raises(ValueError, match="only read"):
        checkpoints.update(tmp_path, {"w0": np.float32([1])})
    (tmp_path / "m-00001-of-00002").unlink()
    with pytest.raises(FileNotFoundError, match="m-00001-of-00002"):
        checkpoints.load(tmp_path)


@needs_shared
@needs_tensorflow
def test_a_public_one(tf):
    path = SHARED / "public" / "formats" / "v1_half_plus_two-00000-of-00001"
    theirs = tf.train.load_checkpoint(str(path))
    keys = theirs.get_variable_to_shape_map()
    assert keys and holds(checkpoints.load(path), {key: theirs.get_tensor(key) for key in keys})


def table_for(*, shape=(3,), extents=({},), values=(1, 2, 3), **listed):
    """The entries for a float32 `w`. The key is that of a whole slice of rank 1."""
    cls = oracle.pb2("SavedTensorSlices")
    dims, slices = [{"size": size} for size in shape], [{"extent": [one]} for one in extents]
    tensor = {"name": "w", "type": 1, "shape": {"dim": dims}, "slice": slices, **listed}
    data = cls(data={"name": "w", "data": {"float_val": values}})
    return {
        b"": cls(meta={"tensor": [tensor]}).SerializeToString(),
        b"\0w\0\1\1\1\x80\x7f": data.SerializeToString(),
    }


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (table_for(values=[1]), "3 elements has 1 values"),
        (table_for(values=[1] * 4), "3 elements has 4 values"),
        (table_for(type=3), "3 elements has 0 values"),
        (table_for(type=21), "variant has no array form"),
        (table_for(shape=[2**40]), "larger than its file"),
        (table_for(shape=[-1]), "negative"),
        (table_for(extents=[]), "do not add up"),
        (table_for(extents=[{"length": 3}]), "has no entry"),
        (table_for(extents=[{"start": 2, "length": 3}]), "outside its variable"),
        (table_for(name="w" * 9999, extents=[{}] * 9999), "more slices than"),
    ],
    ids=range(10),
)
def test_a_listing_that_does_not_fit_its_values(tmp_path, table, words):
    (tmp_path / "m").write_bytes(_table.write_table(table.items()))
    with pytest.raises((tfn.DecodeError, tfn.TensorError), match=words):
        dict(checkpoints.load(tmp_path / "m"))


@needs_tensorflow
@pytest.mark.parametrize("seed", range(int(os.environ.get("TFNATIVE_FUZZ_SEEDS", "2"))))
def test_a_changed_file_gives_a_typed_error_or_arrays(tf, seed, tmp_path, monkeypatch):
    """The blocks' CRCs are taken on trust, so that the changes reach what lies behind them."""
    path = save_slices(
        tf,
        tmp_path / "m.ckpt",
        ("a", "4 2 0,1:-", np.ones((1, 2), np.float32)),
        ("a", "4 2 1,3:-", np.ones((3, 2), np.float32)),
        ("c", "", np.complex64([1j])),
        ("h", "", np.float16([1, 2])),
        ("s", "", tf.constant([b"x", b""])),
    )
    whole = (with_snappy(path) if seed % 2 else path).read_bytes()
    chance, outcomes = random.Random(seed), set()

    class AnyCrc:
        __ne__ = lambda self, other: False  # noqa: E731

    monkeypatch.setattr(_table, "masked", lambda crc: AnyCrc())
    for _ in range(1500):
        data = bytearray(whole)
        for at in chance.sample(range(len(data) - 8), chance.randint(1, 3)):
            data[at] = chance.choice([0, 1, 0x7F, 0x80, 0xFF, data[at] ^ 1, chance.randrange(256)])
        path.unlink()
        path.write_bytes(data)
        try:
            weights = checkpoints.load(path)
            assert all(weights[key].shape == weights.info(key).shape for key in weights)
            outcomes.add("read")
        except (tfn.DecodeError, tfn.TensorError, FileNotFoundError) as error:
            outcomes.add(type(error))
    assert outcomes >= {"read", tfn.DecodeError}
