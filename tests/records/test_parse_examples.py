import pickle

import numpy as np
import pytest

import tfnative as tfn
from support import oracle
from support.records import EXAMPLES, example, rows_of, sequence_example, unframed, written
from tfnative.records import Dense, FeatureList, Ragged, batches, parse_examples

RECORDS = [example(x=[1], y=[b"a"]), example(x=[256]), example(x=[0])]  # the last ends in a NUL
FEATURES = {"x": Dense("int64"), "y": Ragged("bytes")}


def request_input(records):
    tensor = tfn.TensorProto(tensor_shape={"dim": [{"size": len(records)}]}, string_val=records)
    tensor.set_dtype(tfn.DT_STRING)
    return tfn.serving.PredictRequest(inputs={"examples": tensor}).inputs()["examples"]


def example_list(records):
    messages = [tfn.parse(record, tfn.Example) for record in records]
    return tfn.serving.Input(example_list={"examples": messages}).example_list().examples()


SOURCES = {
    "list": list,
    "iterator": iter,
    "buffers": lambda records: [memoryview(bytearray(record)) for record in records],
    "objects": lambda records: np.array(records, object),
    "protobuf's messages": lambda records: map(oracle.pb2("Example").FromString, records),
    "a request's tensor": request_input,
    "a request's strings": lambda records: request_input(records).string_val(),
    "a request's Examples": example_list,
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize("features", [FEATURES, None], ids=["given", "inferred"])
def test_records_from_anywhere(source, features):
    found = parse_examples(source(RECORDS), features)
    assert rows_of([found]) == {"x": [1, 256, 0], "y": [[b"a"], [], []]}


def test_it_is_one_batch_of_batches():
    records = unframed(EXAMPLES.read_bytes()) * 500  # more than one native call takes
    found = rows_of([parse_examples(records)])
    assert found == rows_of(batches([EXAMPLES] * 500, batch_size=4096))


def test_no_records_give_empty_columns():
    batch = parse_examples([], {"x": Dense("float32", 3), "y": Ragged("bytes")})
    assert (batch["x"].shape, len(batch["y"])) == ((0, 3), 0)


@pytest.mark.parametrize(
    ("bad", "words"), [(b"\x0a\x05", "it is not an Example"), (b"", "the feature 'x' is missing")]
)
def test_a_bad_record_is_named_by_its_place(bad, words):
    with pytest.raises(tfn.RecordError, match=f"^record 3: {words}") as caught:
        parse_examples([*RECORDS, bad], FEATURES)
    assert caught.value.record == 3


@pytest.mark.parametrize(
    "records", [RECORDS[0], "text", None, ["text"], [1], np.zeros(2)], ids=repr
)
def test_what_is_not_a_list_of_records(records):
    with pytest.raises(TypeError, match="record"):
        parse_examples(records, FEATURES)


SEQUENCES = [
    sequence_example(example(id=[1]), frames=[[1.0, 2.0], [3.0, 4.0]], words=[[b"a", b"b"], bytes]),
    sequence_example(example(id=[2])),
    sequence_example(example(id=[3]), frames=[[5.0, 6.0]], words=[None, [b"c"]]),
]


def test_feature_lists_are_inferred():
    batch = pickle.loads(pickle.dumps(parse_examples(SEQUENCES)))
    assert batch["frames"].values.shape == (3, 2)
    assert rows_of([batch]) == {
        "id": [1, 2, 3],
        "frames": [[[1, 2], [3, 4]], [], [[5, 6]]],
        "words": [[[b"a", b"b"], []], [], [[], [b"c"]]],
    }
    assert rows_of([parse_examples(written(batch))]) == rows_of([batch])


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Dense("float32"), "has a step of 2 values, not 1"),
        (Ragged("int64"), "holds float32, not int64"),
    ],
)
def test_a_step_that_does_not_fit_gives_the_features_that_would(step, words):
    with pytest.raises(tfn.RecordError, match=f"feature list 'frames' {words}") as caught:
        parse_examples(SEQUENCES, {"frames": FeatureList(step)})
    assert str(caught.value).endswith("""features={'frames': FeatureList(Ragged("float32"))}""")


def test_a_name_in_both_places_must_be_picked():
    records = [sequence_example(example(x=[1]), x=[[2], [3]])]
    with pytest.raises(tfn.RecordError, match="both a feature and a feature list"):
        parse_examples(records)
    assert parse_examples(records, {"x": Dense(int)})["x"].tolist() == [1]
    assert parse_examples(records, {"x": FeatureList(Dense(int))})["x"].tolist() == [[2, 3]]
