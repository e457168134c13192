"""One run of TensorFlow reads what we wrote, parses what we parse, and writes summaries."""

import itertools
import pickle

import pytest

from support import needs_tensorflow, run_python
from support.records import example, file_of, rows_of, until_error
from tfnative.records import Dense, Ragged, Writer, batches, scalars

pytestmark = needs_tensorflow

LISTS = [
    *([1], [-(2**63), 2**63 - 1], [1, 2, 3, 4], int),
    *([0.5], [float("inf"), -0.0], float),
    *([b"a\0\0"], [b"", b"\xff"], bytes),
    None,
]
RECORDS = [
    b"",
    example(other=[1]),
    *(example(x=values, other=[b"z"]) for values in LISTS),
    # Joined Examples are one Example, with the name twice.
    *(
        example(x=a) + example(x=b)
        for a, b in itertools.permutations([[1], [2, 3], [0.5], None], 2)
    ),
]
# A dtype, a shape or None for ragged, and a default.
FORMS = [
    *itertools.product(["int64", "float32", "string"], [None, (), (1,), (2,), (2, 2)], [None]),
    ("int64", (), 7),
    ("int64", (2, 2), [[5, 6], [7, 8]]),
    ("float32", (2,), [1.5, 2.5]),
    ("string", (), b"default\0"),
    ("string", (2,), [b"p", b"q\0"]),
]
COMPRESSIONS = {"": None, "GZIP": "gzip", "ZLIB": "zlib"}

SCRIPT = """
    import pickle, sys
    from pathlib import Path
    import tensorflow as tf

    folder = Path(sys.argv[1])
    records, forms, compressions = pickle.loads((folder / "questions").read_bytes())

    def parsed(record, dtype, shape, default):
        dtype = tf.as_dtype(dtype)
        if shape is None:
            feature = tf.io.RaggedFeature(dtype)
        else:
            feature = tf.io.FixedLenFeature(shape, dtype, default)
        try:
            column = tf.io.parse_example([record], {"x": feature})["x"]
        except tf.errors.InvalidArgumentError:
            return None
        return column.to_list() if shape is None else column.numpy().tolist()

    writer = tf.summary.create_file_writer(str(folder / "logs"))
    with writer.as_default():
        for step in range(3):
            tf.raw_ops.WriteScalarSummary(
                writer=writer._resource, step=step, tag="simple", value=step / 2
            )
            metadata = tf.compat.v1.SummaryMetadata(plugin_data={"plugin_name": "scalars"})
            tf.summary.write("tensor", step / 4, step=step, metadata=metadata)
            metadata.plugin_data.plugin_name = "text"
            tf.summary.write("note", "text", step=step, metadata=metadata)
            tf.raw_ops.WriteHistogramSummary(
                writer=writer._resource, step=step, tag="weights", values=[1.0, 2.0]
            )
    writer.close()

    answers = {
        "parsed": [[parsed(record, *form) for record in records] for form in forms],
        "read": {
            name: list(tf.data.TFRecordDataset(f"{folder}/out{name}", name).as_numpy_iterator())
            for name in compressions
        },
    }
    (folder / "answers").write_bytes(pickle.dumps(answers))
"""


@pytest.fixture(scope="module")
def tensorflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorflow")
    for name, compression in COMPRESSIONS.items():
        with Writer(folder / f"out{name}", compression=compression) as writer:
            for record in RECORDS:
                writer.write(record)
                writer.flush()
    (folder / "questions").write_bytes(pickle.dumps((RECORDS, FORMS, COMPRESSIONS)))
    run_python(SCRIPT, folder)
    return pickle.loads((folder / "answers").read_bytes()) | {"logs": folder / "logs"}


def test_tensorflow_reads_what_we_write(tensorflow):
    assert tensorflow["read"] == dict.fromkeys(COMPRESSIONS, RECORDS)


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_we_parse_and_refuse_what_parse_example_does(form, tensorflow):
    dtype, shape, default = form
    features = {"x": Ragged(dtype) if shape is None else Dense(dtype, shape, default)}
    expected = tensorflow["parsed"][FORMS.index(form)]
    found = [until_error(batches(file_of(data), features, batch_size=1))[0] for data in RECORDS]
    assert [rows_of(batch).get("x") for batch in found] == expected
    accepted = file_of(*itertools.compress(RECORDS, expected))
    rows = rows_of(batches(accepted, features, batch_size=4)).get("x", [])
    assert rows == [row[0] for row in expected if row]


def test_scalars_that_tensorflow_wrote(tensorflow):
    found = scalars(tensorflow["logs"])
    assert {tag: (each.steps.tolist(), each.values.tolist()) for tag, each in found.items()} == {
        "simple": ([0, 1, 2], [0, 0.5, 1]),
        "tensor": ([0, 1, 2], [0, 0.25, 0.5]),
    }
