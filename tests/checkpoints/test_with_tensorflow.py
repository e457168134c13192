"""Each kind of checkpoint that TensorFlow writes, and TensorFlow reading ours."""

import glob
import io
import struct

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, needs_tensorflow
from support.bundles import data_file, holds, make_big_endian, same
from support.command import run
from tfnative import checkpoints, records

pytestmark = needs_tensorflow
DTYPES = """float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool complex64
complex128 bfloat16 qint8 quint8 qint16 quint16 qint32 string""".split()  # noqa: SIM905
SMALL = """float8_e5m2 float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4
int2 uint2"""


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


def sample(tf, name):
    if name == "string":
        return tf.constant([[b"", b"a\0"], [b"\xff" * 200, b"z" * 20_000]])
    dtype = tf.as_dtype(name)
    plain = np.arange(6).reshape(2, 3) % 2 + (2j if dtype.is_complex else 0)
    return tf.constant(plain.astype(dtype.as_numpy_dtype), dtype)


def save_v2(tf, prefix, tensors, slices=None):
    names = list(tensors)
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=names,
        shape_and_slices=slices or [""] * len(names),
        tensors=list(tensors.values()),
    )


def restore(tf, prefix, key, dtype, part=""):
    return tf.raw_ops.RestoreV2(
        prefix=str(prefix), tensor_names=[key], shape_and_slices=[part], dtypes=[dtype]
    )[0]


@pytest.mark.parametrize("name", DTYPES + SMALL.split())
def test_every_dtype_goes_there_and_back(tf, tmp_path, name):
    tensor = sample(tf, name)
    save_v2(tf, tmp_path / "theirs", {"t": tensor})
    weights = checkpoints.load(tmp_path / "theirs")
    assert weights.info("t").dtype == tensor.dtype.as_datatype_enum
    assert same(
        weights["t"],
        tfn.as_numpy(tfn.interop.from_pb2(tf.make_tensor_proto(tensor.numpy(), tensor.dtype))),
    )
    for form in dict(weights), weights, {"t": tensor}:
        checkpoints.save(tmp_path / "ours", form)
        assert same(restore(tf, tmp_path / "ours", "t", tensor.dtype).numpy(), tensor.numpy())


def test_many_index_blocks_both_ways(tf, tmp_path):
    arrays = {f"{'layer/' * 30}{n}": np.int32(n) for n in range(20_000)}
    save_v2(tf, tmp_path / "theirs", arrays)
    assert (tmp_path / "theirs.index").stat().st_size > 2 * (256 << 10)
    assert holds(checkpoints.load(tmp_path / "theirs"), arrays)
    checkpoints.save(tmp_path / "ours", arrays)
    reader = tf.train.load_checkpoint(str(tmp_path / "ours"))
    assert len(reader.get_variable_to_shape_map()) == len(arrays)
    assert all(reader.get_tensor(key) == arrays[key] for key in list(arrays)[::37])


def test_big_endian(tf, tmp_path):
    arrays = {
        name: sample(tf, name).numpy()
        for name in ("float32", "int16", "complex64", "bfloat16", "float64")
    }
    arrays["string"] = np.array([b"ab", b""], object)
    checkpoints.save(prefix := tmp_path / "big", arrays)
    make_big_endian(prefix, arrays)
    assert all(
        same(restore(tf, prefix, name, name).numpy(), array) for name, array in arrays.items()
    )
    assert all(holds(checkpoints.load(prefix, mmap=mmap), arrays) for mmap in (False, True))


def test_a_partitioned_variable_of_tensorflow_1(tf, tmp_path):
    v1, values = tf.compat.v1, np.arange(70_000 * 2, dtype=np.float32).reshape(70_000, 2)
    with tf.Graph().as_default(), v1.Session() as session:
        partitioner = v1.fixed_size_partitioner(3)
        variable = v1.get_variable(
            "table", initializer=tf.constant(values), partitioner=partitioner
        )
        session.run(v1.global_variables_initializer())
        v1.train.Saver(sharded=True).save(session, str(tmp_path / "model"), global_step=3)
        (tmp_path / "old").mkdir()
        v1.train.Saver([variable], write_version=1).save(session, str(tmp_path / "old" / "model"))
    weights = checkpoints.load(tmp_path)
    assert holds(weights, {"table": values}) and weights.info("table").nbytes == values.nbytes
    checkpoints.save(tmp_path / "whole", weights)
    assert same(
        restore(tf, tmp_path / "whole", "table", tf.float32, "70000 2 5,2:-").numpy(), values[5:7]
    )
    for path in tmp_path / "old", tmp_path / "old" / "model":
        assert holds(checkpoints.load(path), {"table": values})


def test_a_sharding_policy_and_names(tf, tmp_path):
    root = tf.train.Checkpoint(
        w=tf.Variable(np.arange(3 * 50 * 7.0).reshape(3, 50, 7), name="dense/kernel"),
        text=tf.Variable([b"%d" % n * 40 for n in range(50)]),
    )
    policy = tf.train.experimental.MaxShardSizePolicy(1000)
    root.write(
        str(tmp_path / "m"), tf.train.CheckpointOptions(experimental_sharding_callback=policy)
    )
    weights, key = checkpoints.load(tmp_path / "m"), "w/.ATTRIBUTES/VARIABLE_VALUE"
    assert len(glob.glob(f"{tmp_path}/m.data-*")) > 8
    assert (
        weights.keys()
        == tf.train.load_checkpoint(str(tmp_path / "m")).get_variable_to_shape_map().keys()
    )
    assert same(weights[key], root.w.numpy()) and weights.name(key) == "dense/kernel"
    assert same(weights["text/.ATTRIBUTES/VARIABLE_VALUE"], root.text.numpy())


def test_a_variant_is_listed_and_not_read(tf, tmp_path):
    tf.train.Checkpoint(rows=iter(tf.data.Dataset.range(3))).write(str(tmp_path / "m"))
    weights = checkpoints.load(tmp_path / "m")
    (variant,) = (key for key in weights if weights.info(key).dtype == tfn.DT_VARIANT)
    with pytest.raises(tfn.TensorError, match="variant has no array form"):
        weights[variant]
    assert run("diff", tmp_path / "m", tmp_path / "m.index").status == 0


def test_the_stored_sample_has_tensorflow_s_values(tf):
    prefix = DATA / "sliced_checkpoint" / "model"
    dtypes = tf.train.load_checkpoint(str(prefix)).get_variable_to_dtype_map()
    weights = checkpoints.load(DATA / "sliced_checkpoint")
    assert weights.keys() == dtypes.keys()
    numbers = [key for key in weights if dtypes[key] != tf.string]  # it cannot join strings
    assert numbers
    assert all(same(weights[key], restore(tf, prefix, key, dtypes[key]).numpy()) for key in numbers)


@pytest.mark.parametrize(
    ("parts", "words"), [(["0,2", "1,2"], "overlap"), (["0,2"], "do not add up")]
)
def test_slices_must_cover_their_variable(tf, tmp_path, parts, words):
    tensors, slices = [tf.ones(2)] * len(parts), [f"4 {part}" for part in parts]
    tf.raw_ops.SaveV2(
        prefix=f"{tmp_path}/m",
        tensor_names=["v"] * len(parts) + ["pad"],
        shape_and_slices=[*slices, ""],
        tensors=[*tensors, tf.ones(9)],
    )
    with pytest.raises(tfn.DecodeError, match=words):
        checkpoints.load(tmp_path / "m")["v"]


def saved_model(tf, folder):
    model = tf.Module()
    model.w = tf.Variable([1.0, 2.0], name="scale")
    model.count = tf.Variable(tf.constant([7], tf.bfloat16), name="count")
    model.run = tf.function(lambda x: x * model.w, input_signature=[tf.TensorSpec([], tf.float32)])
    tf.saved_model.save(model, str(folder))
    return folder


def test_tensorflow_runs_a_model_with_a_changed_weight(tf, tmp_path):
    weights = checkpoints.load(saved_model(tf, tmp_path))
    (key,) = (key for key in weights if weights.name(key) == "scale")
    checkpoints.save(tmp_path, {**weights, key: weights[key] * 10})
    assert tf.saved_model.load(str(tmp_path)).run(2.0).numpy().tolist() == [20, 40]


@pytest.mark.parametrize("suffix", [".safetensors", ".npz"])
def test_tensorflow_runs_a_model_whose_weights_were_extracted_and_converted(tf, tmp_path, suffix):
    first, second = saved_model(tf, tmp_path / "a"), saved_model(tf, tmp_path / "b")
    checkpoints.update(second, {"scale": np.float32([0, 0])})
    assert run("extract", first, tmp_path / f"w{suffix}").status == 0
    assert run("convert", tmp_path / f"w{suffix}", second).status == 0
    assert holds(checkpoints.load(second), dict(checkpoints.load(first)))
    assert tf.saved_model.load(str(second)).run(2.0).numpy().tolist() == [2, 4]
    assert "float32 [2] 8 B scale w/.ATTRIBUTES/VARIABLE_VALUE" in run("show", second).rows


def test_a_profiler_s_trace_is_recognized(tf, tmp_path):
    with tf.profiler.experimental.Profile(str(tmp_path)), tf.profiler.experimental.Trace("step"):
        tf.matmul(tf.ones((99, 99)), tf.ones((99, 99)))
    (path,) = tmp_path.rglob("*.xplane.pb")
    trace = tfn.load(path)
    assert type(trace) is tfn.profiler.XSpace
    tfn.save(trace, tmp_path / "trace.pbtxt")
    for shown in run("show", path), run("show", tmp_path / "trace.pbtxt"):
        assert "/host:CPU: " in shown.out and any(row.endswith("us step") for row in shown.rows)


def test_snappy_record_files(tf, tmp_path):
    written = [np.random.default_rng(n).bytes(n * 50) + bytes(n * 500) for n in range(120)]
    path = tmp_path / "snappy"
    tf.raw_ops.DatasetToTFRecord(
        input_dataset=tf.data.Dataset.from_tensor_slices(written)._variant_tensor,
        filename=str(path),
        compression_type="SNAPPY",
    )
    data = path.read_bytes()
    assert list(records.read(tmp_path)) == written and "120 records" in run("show", path).out
    with pytest.raises(tfn.RecordError, match="Snappy stream is cut off"):
        list(records.read(io.BytesIO(data[:-1])))

    import cramjam

    hadoop = b""
    while data:
        (size,) = struct.unpack_from(">I", data)
        hadoop += (
            struct.pack(">I", cramjam.snappy.decompress_raw_len(data[4 : 4 + size]))
            + data[: 4 + size]
        )
        data = data[4 + size :]
    assert list(records.read(io.BytesIO(hadoop))) == written


@pytest.mark.parametrize("size", [(4 << 20) - 1, 4 << 20, (4 << 20) + 1, (8 << 20) - 1, 11_184_810])
def test_the_crc_covers_both_halves_of_a_large_tensor(tf, tmp_path, size):
    values = np.random.default_rng(size).integers(256, size=size, dtype=np.uint8)
    save_v2(tf, prefix := tmp_path / "m", {"w": tf.constant(values)})
    assert np.array_equal(checkpoints.load(prefix)["w"], values)
    for place in 0, size - 1:
        damaged = values.copy()
        damaged[place] ^= 1
        data_file(prefix).write_bytes(damaged.tobytes())
        with pytest.raises(tfn.DecodeError, match="CRC"):
            checkpoints.load(prefix)["w"]
