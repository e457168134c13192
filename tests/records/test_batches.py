import hashlib
import io
import json
import pickle
import struct

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, run_python
from support.records import (
    EVENTS,
    EXAMPLES,
    Trickle,
    example,
    field,
    file_of,
    flipped,
    framed,
    rows_of,
    until_error,
    with_warnings,
)
from tfnative.records import Dense, Ragged, RaggedArray, batches, infer_features

EXPECTED = json.loads((DATA / "expected.json").read_text())["examples.tfrecord"]
INFERRED = {
    "blob": Dense("bytes"),
    "embedding": Dense("float32", (16,)),
    "label": Dense("int64"),
    "tokens": Ragged("int64"),
    "weight": Ragged("float32"),
}


@pytest.mark.parametrize("batch_size", [1, 7, 200, 10**30])
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_the_sample_reads_as_in_tensorflow(suffix, batch_size):
    features = INFERRED | {"weight": Dense("float32", default=1.0)}
    found = list(batches(f"{EXAMPLES}{suffix}", features, batch_size=batch_size))
    assert {len(batch["tokens"]) for batch in found[:-1]} <= {batch_size}
    for name in ("embedding", "label", "weight"):
        column = np.concatenate([batch[name] for batch in found])
        digest = hashlib.sha256(column).hexdigest()
        assert {"dtype": column.dtype, "shape": [*column.shape], "sha256": digest} == EXPECTED[name]
    rows = rows_of(found)
    assert [blob.hex() for blob in rows["blob"]] == EXPECTED["blob"]["strings"]
    assert rows["tokens"] == EXPECTED["tokens"]


def test_batches_span_files_and_pieces(tmp_path):
    (path := tmp_path / "file").write_bytes(EXAMPLES.read_bytes() * 20)
    found = list(batches([path, EXAMPLES, Trickle(EXAMPLES.read_bytes(), 500)], batch_size=3001))
    assert [len(batch["label"]) for batch in found] == [3001, 1399]
    assert rows_of(found)["tokens"] == EXPECTED["tokens"] * 22


def test_inference():
    assert infer_features(EXAMPLES) == INFERRED
    batch = next(batches(EXAMPLES, batch_size=3))
    assert [batch[name].shape for name in ("blob", "embedding", "label")] == [(3,), (3, 16), (3,)]
    assert batch["weight"].row_splits.tolist() == [0, 0, 1, 2]
    arrays = [batch["embedding"], batch["tokens"].values, batch["tokens"].row_splits]
    assert all(array.flags.writeable and array.flags.aligned for array in arrays)


def test_inference_of_empty_and_absent_lists():
    records = [example(empty=int, none=None, once=[1]), example(empty=int, none=None, once=None)]
    assert infer_features(file_of(*records)) == {"empty": Ragged(int), "once": Ragged(int)}
    assert rows_of(batches(file_of(*records), batch_size=5)) == {
        "empty": [[], []],
        "once": [[1], []],
    }
    assert list(batches(file_of(), batch_size=5)) == []


def test_inference_reads_a_thousand_records():
    one, two = framed(example(x=[1])), framed(example(x=[1, 2]))
    assert infer_features(io.BytesIO(one * 999 + two)) == {"x": Ragged(int)}
    assert infer_features(io.BytesIO(one * 1000 + two + b"damage")) == {"x": Dense(int)}
    assert infer_features(io.BytesIO(one * 5000 + two), limit=None) == {"x": Ragged(int)}


def test_inference_refuses_two_kinds():
    with pytest.raises(tfn.RecordError, match=r"record 1 .* 'x' is float32 here and int64 before"):
        infer_features(file_of(example(x=[1]), example(x=[1.0])))


@pytest.mark.parametrize(
    ("late", "cause", "names"),
    [
        ({"x": [1, 2], "y": [b"a"]}, "'x' has 2 values, not 1", "xy"),
        ({"y": [b"a"]}, "'x' is missing", "xy"),
        ({"x": [1], "y": [b"a"], "z": [0.5]}, "'z' is not in the records", "xyz"),
        ({"x": [0.5], "y": bytes}, "'x' holds float32, not int64.*'y' has 0 values", "y"),
    ],
)
@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_a_late_misfit_raises_with_the_features_that_read_it(late, cause, names, on_error):
    usual = framed(example(x=[1], y=[b"a"]))
    data = usual * 1001 + framed(example(**late))
    good, error = until_error(batches(io.BytesIO(data), batch_size=600, on_error=on_error))
    assert [batch["x"].shape for batch in good] == [(600,), (401,)]
    assert (error.record, error.offset) == (1001, 1001 * len(usual))
    with pytest.raises(tfn.RecordError, match=cause):
        raise error
    features = eval(str(error).partition("features=")[2])
    rows = rows_of(batches(io.BytesIO(data), features, batch_size=600))
    assert {name: len(column) for name, column in rows.items()} == dict.fromkeys(names, 1002)


def test_a_wrong_dtype_is_corrected():
    _, error = until_error(batches(EXAMPLES, {"label": Dense("float32")}, batch_size=1))
    assert str(error).endswith("""features={'label': Ragged("int64")}""")


@pytest.mark.parametrize("as_path", [False, True])
def test_damage_in_the_sample_comes_after_the_good_records(as_path, tmp_path):
    records = [example(x=[number]) for number in range(5)]
    data = framed(*records[:3]) + flipped(framed(records[3]), 13) + framed(b"\x0a\x05", records[4])
    (path := tmp_path / "file").write_bytes(data)
    good, error = until_error(batches(path if as_path else Trickle(data), batch_size=2))
    assert ([batch["x"].tolist() for batch in good], error.record) == ([[0, 1], [2]], 3)
    source = path if as_path else Trickle(data)
    good, warnings = with_warnings(batches(source, batch_size=2, on_error="skip"))
    assert [batch["x"].tolist() for batch in good] == [[0, 1], [2, 4]]
    assert [warning.record for warning in warnings] == [3, 4]


def test_other_messages_are_not_taken_for_examples():
    with pytest.raises(tfn.RecordError, match=r"record 0 .* not an Example"):
        next(batches(EVENTS, batch_size=1))


def test_a_context_is_read_without_its_feature_lists():
    sequence = example(x=[1]) + field(2, field(1, field(1, b"frames")))
    assert rows_of(batches(file_of(sequence), {"x": Dense(int)}, batch_size=1)) == {"x": [1]}


def test_names_need_not_be_text():
    record = field(
        1, field(1, field(1, b"\xff\0"), field(2, field(2, b"\x0d", struct.pack("<f", 2))))
    )
    assert rows_of(batches(file_of(record), batch_size=1)) == {"\udcff\0": [2.0]}


def test_very_wide_records():
    record = framed(example(**{f"f{number}": [number] for number in range(5000)}))
    features = {f"f{number}": Dense(int) for number in range(0, 5000, 2)}
    [batch] = batches(io.BytesIO(record * 2), features, batch_size=2)
    assert all(column.tolist() == [int(name[1:])] * 2 for name, column in batch.items())
    sparse = framed(example(f2=[5])) * 1000
    [batch] = batches(io.BytesIO(sparse), dict.fromkeys(features, Ragged(int)), batch_size=1000)
    assert batch["f2"].tolist() == [[5]] * 1000


def test_ragged_array():
    ragged = pickle.loads(pickle.dumps(RaggedArray(np.arange(3), np.array([0, 2, 2, 3]))))
    assert (len(ragged), ragged[0].tolist(), ragged[-1].tolist()) == (3, [0, 1], [2])
    assert ragged.row_lengths().tolist() == [2, 0, 1]
    with pytest.raises(IndexError):
        ragged[3]


def test_features_are_values():
    assert Dense(np.float32, 2, [1, 2]) == Dense(tfn.DT_FLOAT, [2], (1.0, 2.0)) != Dense(float, 2)
    assert Ragged(bytes) == Ragged("string") == Ragged(object) == Ragged(np.bytes_)
    assert Dense(bytes, default="é\0").default.item() == b"\xc3\xa9\0"
    for feature in (Dense(int, (2, 1), [3, 4]), Dense(bytes, (), b"\0"), Ragged(float)):
        assert eval(repr(feature)) == pickle.loads(pickle.dumps(feature)) == feature
        with pytest.raises(AttributeError):
            feature.dtype = None


@pytest.mark.parametrize(
    ("make", "error", "text"),
    [
        (lambda: Dense("float64"), TypeError, '"float32", "int64" or "bytes"'),
        (lambda: Ragged("S5"), TypeError, "not 'S5'"),
        (lambda: Ragged([]), TypeError, r"not \[\]"),
        (lambda: Dense(int, [None]), ValueError, "use Ragged"),
        (lambda: Dense(int, (2**40, 2**40)), ValueError, "limit"),
        (lambda: Dense(int, default=0.5), TypeError, "not int64"),
        (lambda: Dense(int, default=2**63), TypeError, "not int64"),
        (lambda: Dense(bytes, default=1), TypeError, "not bytes"),
        (lambda: Dense(float, 3, [1, 2]), ValueError, "does not fill"),
        (lambda: batches(EXAMPLES, batch_size=0), ValueError, "at least 1"),
        (lambda: batches(EXAMPLES, ["label"], batch_size=1), TypeError, "must map names"),
        (lambda: batches(EXAMPLES, {"label": int}, batch_size=1), TypeError, "'label'"),
        (lambda: infer_features(EXAMPLES, limit=0), ValueError, "at least 1"),
    ],
)
def test_bad_arguments(make, error, text):
    with pytest.raises(error, match=text):
        make()


def test_memory_does_not_grow_with_the_file(tmp_path):
    code = """
        import sys, tracemalloc, zlib
        from tfnative import live_objects, records

        def peak(path):
            tracemalloc.reset_peak()
            held = max(live_objects() for _ in records.batches(path, batch_size=4096))
            return tracemalloc.get_traced_memory()[1], held

        sample, path = open(sys.argv[1], "rb").read(), sys.argv[2]
        for pack in (bytes, lambda data: zlib.compress(data, 1)):
            peaks = []
            for repeats in (60, 600):
                with open(path, "wb") as file:
                    file.write(pack(sample * repeats))
                tracemalloc.start()
                peaks.append(peak(path))
                tracemalloc.stop()
            (small, _), (large, held) = peaks
            print(large < small + (1 << 20) and held < 10)
    """
    assert run_python(code, EXAMPLES, tmp_path / "file").split() == ["True", "True"]
