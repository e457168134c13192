"""One run of TensorFlow parses sequences, and the records that `write_batch` made."""

import itertools
import pickle

import pytest

import tfnative as tfn
from support import needs_tensorflow, run_python
from support.records import EXAMPLES, example, file_of, rows_of, sequence_example
from tfnative.records import Dense, FeatureList, Ragged, Writer, batches, parse_examples

pytestmark = needs_tensorflow

STEPS = [[1], [-(2**63), 2], int, [0.5], [1.5, 2.5], float, [b"a\0"], [b"", b"b"], bytes, None]
RECORDS = [
    b"",
    sequence_example(example(x=[1]), other=[[1]]),
    sequence_example(x=[]),
    *(sequence_example(example(y=[1]), x=[step]) for step in STEPS),
    *(sequence_example(x=steps, z=[[1]]) for steps in itertools.product(STEPS, repeat=2)),
]
FORMS = list(itertools.product(["int64", "float32", "string"], [None, (), (2,), (1, 2)]))
WORDS = [[[b"a", b"b"], []], [], [[b"c"]]]
FRAMES = [[[1.0, 2.0]], [[3.0, 4.0], [5.0, 6.0]], []]

SCRIPT = """
    import pickle, sys
    from pathlib import Path
    import tensorflow as tf

    folder = Path(sys.argv[1])
    records, forms = pickle.loads((folder / "questions").read_bytes())

    def form(dtype, shape):
        if shape is None:
            return tf.io.RaggedFeature(tf.as_dtype(dtype))
        return tf.io.FixedLenSequenceFeature(shape, tf.as_dtype(dtype), allow_missing=True)

    def plain(columns):
        return {
            name: one.to_list() if isinstance(one, tf.RaggedTensor) else one.numpy().tolist()
            for name, one in columns.items()
        }

    def parsed(record, *given):
        try:
            return plain(tf.io.parse_sequence_example([record], None, {"x": form(*given)})[1])["x"]
        except tf.errors.InvalidArgumentError:
            return None

    def everything(name):
        return next(iter(tf.data.TFRecordDataset(str(folder / name)).batch(1000)))

    features = {
        "blob": tf.io.FixedLenFeature((), tf.string),
        "embedding": tf.io.FixedLenFeature(16, tf.float32),
        "label": tf.io.FixedLenFeature((), tf.int64),
        "tokens": tf.io.RaggedFeature(tf.int64),
        "weight": tf.io.RaggedFeature(tf.float32),
    }
    lists = {"words": form("string", None), "frames": form("float32", 2)}
    answers = {
        "parsed": [[parsed(record, *given) for record in records] for given in forms],
        "examples": plain(tf.io.parse_example(everything("examples"), features)),
        "sequences": list(map(plain, tf.io.parse_sequence_example(
            everything("sequences"), {"label": features["label"]}, lists
        ))),
    }
    (folder / "answers").write_bytes(pickle.dumps(answers))
"""


def sequences():
    records = [
        sequence_example(example(label=[n]), words=[step or bytes for step in WORDS[n]], frames=one)
        for n, one in enumerate(FRAMES)
    ]
    return batches(file_of(*records), batch_size=2)


@pytest.fixture(scope="module")
def tensorflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorflow")
    for name, source in ("examples", batches(EXAMPLES, batch_size=64)), ("sequences", sequences()):
        with Writer(folder / name) as writer:
            for batch in source:
                writer.write_batch(batch)
    (folder / "questions").write_bytes(pickle.dumps((RECORDS, FORMS)))
    run_python(SCRIPT, folder)
    return pickle.loads((folder / "answers").read_bytes())


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_we_parse_and_refuse_what_parse_sequence_example_does(form, tensorflow):
    dtype, shape = form
    features = {"x": FeatureList(Ragged(dtype) if shape is None else Dense(dtype, shape))}

    def parsed(record):
        try:
            return parse_examples([record], features)["x"].tolist()
        except tfn.RecordError:
            return None

    expected = tensorflow["parsed"][FORMS.index(form)]
    assert dict(zip(RECORDS, map(parsed, RECORDS), strict=True)) == dict(
        zip(RECORDS, expected, strict=True)
    )


def test_tensorflow_reads_written_batches_the_same(tensorflow):
    assert tensorflow["examples"] == rows_of(batches(EXAMPLES, batch_size=200))


def test_tensorflow_reads_written_sequences_and_pads_as_we_do(tensorflow):
    context, lists, lengths = tensorflow["sequences"]
    assert (context, lists["words"]) == ({"label": [0, 1, 2]}, WORDS)
    frames = next(sequences())["frames"]
    assert lists["frames"][:2] == frames.padded().tolist()
    assert lengths["frames"] == [*frames.row_lengths(), 0]
