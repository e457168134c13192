"""tfnative and TensorFlow in one process."""

import pytest

from support import DATA, needs_tensorflow, run_python

pytestmark = needs_tensorflow

CHECKS = """
import sys, numpy as np

rng = np.random.default_rng(0)
checked = 0
for number in tfn.DataType:
    if not 0 < number < 100 or number in (tfn.DT_RESOURCE, tfn.DT_VARIANT):
        continue
    dtype = tf.as_dtype(int(number))
    if dtype == tf.string:
        array = np.array([[b"a\\0", b""], [b"\\xff", b"x" * 300]], object)
    else:
        array = rng.integers(0, 2, (30, 40)).astype(np.float32).astype(dtype.as_numpy_dtype).T
    tensor = tfn.TensorProto()
    tfn.set_numpy(tensor, array)
    theirs = tf.io.parse_tensor(tensor.SerializeAsString(), dtype).numpy()
    for got in (theirs, tfn.as_numpy(tensor)):
        assert got.shape == array.shape, dtype
        assert got.tolist() == array.tolist() if dtype == tf.string else (
            got.tobytes() == array.tobytes()), dtype
    checked += 1

response = tfn.parse(open(sys.argv[1], "rb").read(), tfn.RunCallableResponse)
doubled = tfn.as_numpy(response.fetch(1)) * 2
tfn.set_numpy(response.add_fetch(), doubled)
response.mutable_metadata().mutable_step_stats().add_dev_stats().set_device("/cpu:0")
moved = response.New(tfn.Arena())
moved.Swap(response)
names = ["fetch", "metadata"]
fetches, metadata = tf.io.decode_proto(
    moved.SerializeAsString(), response.GetTypeName(), names, [tf.string] * 2).values
assert np.array_equal(tf.io.parse_tensor(fetches[-1], tf.float32), doubled)
trace = tf.compat.v1.RunMetadata.FromString(metadata[0].numpy()).step_stats
assert trace.dev_stats[-1].device == "/cpu:0"
print(checked)
"""


@pytest.mark.parametrize(
    "imports",
    [
        "import tensorflow as tf; import tfnative as tfn",
        "import tfnative as tfn; early = tfn.RunCallableResponse(); import tensorflow as tf",
    ],
    ids=["tensorflow first", "tfnative first"],
)
def test_tensorflow_reads_what_we_write(imports):
    assert run_python(imports + CHECKS, DATA / "run_callable_response.pb") == "31\n"
