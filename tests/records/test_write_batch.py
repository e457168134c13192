"""`write_batch`, against the bytes of Google's protobuf."""

import io
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfnative as tfn
from support import DATA, needs_module, run_python
from support.faults import Interrupt, Interruption
from support.records import EXAMPLES, example, framed, rows_of, sequence_example, unframed, written
from tfnative.records import FeatureListArray, RaggedArray, Writer, batches, parse_examples

INTEGERS = [*np.typecodes["AllInteger"], "?", ">i4", ml_dtypes.int4, ml_dtypes.uint4]
FLOATS = [*np.typecodes["Float"], ">f4", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]


def ragged(values, *splits, cls=RaggedArray):
    return cls(values if isinstance(values, RaggedArray) else np.array(values), np.array(splits))


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS], ids=str)
def test_every_number_dtype(dtype):
    kind = float if any(dtype is one for one in FLOATS) else int
    column = np.array([[1, 0], [0, 1], [1, 1]]).astype(dtype)
    expected = [example(x=[kind(a), kind(b)]) for a, b in [(1, 0), (0, 1), (1, 1)]]
    assert written({"x": column}) == expected


UNALIGNED = np.frombuffer(b"\0" + np.array([5, -6]).tobytes(), np.int64, offset=1)
COLUMNS = {
    "extremes": (np.array([-(2**63), 2**63 - 1]), [[-(2**63)], [2**63 - 1]]),
    "uint64": (np.array([2**63 - 1], np.uint64), [[2**63 - 1]]),
    "infinity": (np.array([np.inf, -0.0]), [[np.inf], [-0.0]]),
    "images": (np.arange(8).reshape(2, 2, 2), [[0, 1, 2, 3], [4, 5, 6, 7]]),
    "transposed": (np.arange(4).reshape(2, 2).T, [[0, 2], [1, 3]]),
    "reversed": (np.arange(3.0)[::-2], [[2.0], [0.0]]),
    "broadcast": (np.broadcast_to(7, 2), [[7], [7]]),
    "unaligned": (UNALIGNED, [[5], [-6]]),
    "no width": (np.zeros((2, 0), np.float32), [float, float]),
    "range": (range(2), [[0], [1]]),
    "text": (["é", ""], [["é".encode()], [b""]]),
    "unicode array": (np.array([["a", "bc"]]), [[b"a", b"bc"]]),
    "bytes array": (np.array([b"a", b"b\0c"]), [[b"a"], [b"b\0c"]]),
    "objects": (np.array([b"a\0", "b", bytearray(b"c")], object), [[b"a\0"], [b"b"], [b"c"]]),
    "lists": ([[1, 2], [], [2**62 + 1]], [[1, 2], int, [2**62 + 1]]),
    "lists of text": ([["a"], ("b", "c")], [[b"a"], [b"b", b"c"]]),
    "mixed numbers": ([1, 0.5], [[1.0], [0.5]]),
    "arrays": ([np.arange(2.0), np.zeros(0)], [[0.0, 1.0], float]),
    "matrices": ([np.eye(2, dtype=int), np.array(7)], [[1, 0, 0, 1], [7]]),
    "ragged": (ragged([1, 2, 3], 0, 0, 2, 3), [int, [1, 2], [3]]),
    "ragged from the middle": (ragged([1, 2, 3], 1, 2), [[2]]),
    "ragged text": (ragged(["a", "b"], 0, 2, 2), [[b"a", b"b"], bytes]),
    "ragged pairs": (ragged([[1, 2], [3, 4]], 0, 2, 2), [[1, 2, 3, 4], int]),
    "none": ([None, 1, [2, 3]], [None, [1], [2, 3]]),
    "only none": ([None], [None]),
    "masked": (np.ma.array([[1, 2], [3, 4]], mask=[[1, 1], [0, 0]]), [None, [3, 4]]),
}


@pytest.mark.parametrize(("column", "rows"), COLUMNS.values(), ids=COLUMNS)
def test_each_form_of_column(column, rows):
    assert written({"x": column}) == [b"" if row is None else example(x=row) for row in rows]


def test_feature_lists_make_sequence_examples():
    columns = {
        "id": [1, 2],
        "frames": ragged([[0.5, 1.5], [2.5, 3.5]], 0, 2, 2, cls=FeatureListArray),
        "words": ragged(ragged(["a", "b", "c"], 0, 2, 2, 3), 0, 1, 3),
    }
    as_lists = {name: columns[name].tolist() for name in ("frames", "words")}
    assert written(columns | as_lists) == written(columns)
    assert written(columns) == [
        sequence_example(example(id=[1]), frames=[[0.5, 1.5], [2.5, 3.5]], words=[[b"a", b"b"]]),
        sequence_example(example(id=[2]), frames=[], words=[bytes, [b"c"]]),
    ]


VALUES = [st.integers(-(2**63), 2**63 - 1), st.floats(width=32, allow_nan=False), st.binary()]


@given(st.data(), st.integers(0, 5), st.lists(st.text(), unique=True, min_size=1, max_size=4))
def test_random_rows_are_what_protobuf_parses(data, count, names):
    columns = {}
    for name in names:
        row = st.none() | st.lists(data.draw(st.sampled_from(VALUES)), min_size=1, max_size=40)
        columns[name] = data.draw(st.lists(row, min_size=count, max_size=count))
    rows = [{name: rows[i] for name, rows in columns.items() if rows[i]} for i in range(count)]
    found = [tfn.parse(record, tfn.Example) for record in written(columns)]
    assert found == [tfn.parse(example(**row), tfn.Example) for row in rows]


@pytest.mark.parametrize("name", ["copy", "copy.gz"])
def test_what_batches_gives_reads_back_the_same(name, tmp_path):
    with Writer(tmp_path / name) as writer:
        for batch in batches(EXAMPLES, batch_size=64):
            writer.write_batch(batch)
    expected = rows_of(batches(DATA / "examples.tfrecord.gz", batch_size=200))
    assert rows_of(batches(tmp_path / name, batch_size=200)) == expected


FOREIGN = {
    "torch": """{
        "a": lib.tensor([1.5, 2], dtype=lib.bfloat16), "b": [lib.tensor([1]), lib.tensor([2, 3])]
    }""",
    "tensorflow": """{
        "a": lib.constant([1.5, 2], lib.bfloat16), "b": lib.ragged.constant([[1], [2, 3]])
    }""",
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("torch", marks=[needs_module("torch"), pytest.mark.ecosystem]),
        pytest.param("tensorflow", marks=needs_module("tensorflow")),
    ],
)
def test_the_arrays_of_other_libraries(name, tmp_path):
    code = f"""
    import sys, tfnative, {name} as lib
    with tfnative.records.Writer(sys.argv[1]) as writer:
        writer.write_batch({FOREIGN[name]})
    """
    run_python(code, tmp_path / "file")
    expected = framed(example(a=[1.5], b=[1]), example(a=[2.0], b=[2, 3]))
    assert (tmp_path / "file").read_bytes() == expected


def test_batches_and_single_records_keep_their_order(tmp_path):
    with Writer(tmp_path / "file") as writer:
        writer.write(example(x=[-1]))
        writer.write_batch({"x": np.arange(20_000)})
        writer.write_batch({"x": []})
        writer.write_batch({})
        writer.write(example(x=[20_000]))
    assert rows_of(batches(tmp_path / "file", batch_size=999)) == {"x": list(range(-1, 20_001))}


REFUSED = {
    "short": ([1], tfn.EncodeError, "1 rows, and 'good' has 2"),
    "uint64": (np.array([0, 2**63], np.uint64), OverflowError, f"{2**63} does not fit"),
    "large": ([0, 2**63], OverflowError, "does not fit in int64"),
    "large beside negative": ([-1, 2**63], OverflowError, "does not fit in int64"),
    "large in a list": ([[0], [1, -(2**64)]], OverflowError, "does not fit in int64"),
    "large and ragged": (ragged(np.array([2**63], np.uint64), 0, 0, 1), OverflowError, "int64"),
    "float64": (np.array([0, 1e39]), OverflowError, "does not fit in float32"),
    "complex": (np.zeros(2, complex), TypeError, "complex128"),
    "dates": (np.zeros(2, "M8[s]"), TypeError, "datetime64"),
    "mixed": ([1, "a"], TypeError, "int and str"),
    "dicts": ([{}, {}], TypeError, "dict"),
    "one value": (3, TypeError, "one value"),
    "one string": ("ab", TypeError, "one value"),
    "surrogate": (["a", "\ud800"], tfn.EncodeError, "surrogate"),
    "falling splits": (ragged([1, 2], 0, 2, 1), tfn.EncodeError, "row_splits"),
    "splits past the end": (ragged([1], 0, 1, 2), tfn.EncodeError, "row_splits"),
    "negative splits": (ragged([1], -1, 0, 1), tfn.EncodeError, "row_splits"),
    "float splits": (ragged([1], 0.0, 0.5, 1.0), tfn.EncodeError, "row_splits"),
    "three levels": (ragged(ragged(ragged([1], 0, 1), 0, 1), 0, 1, 1), tfn.EncodeError, "deeper"),
    "three levels of lists": ([[[[1]]], []], tfn.EncodeError, "deeper"),
    "half masked": (np.ma.array([[1, 2]] * 2, mask=[[1, 0]] * 2), tfn.EncodeError, "in part"),
    "past 2 GiB": (np.broadcast_to(np.float32(0), (2, 2**30)), tfn.EncodeError, "2 GiB"),
}


@pytest.mark.parametrize(("column", "error", "words"), REFUSED.values(), ids=REFUSED)
def test_a_bad_column_is_named_and_nothing_is_written(column, error, words):
    with Writer(file := io.BytesIO()) as writer:
        with pytest.raises(error, match=f"column 'bad'.*{words}"):
            writer.write_batch({"good": [1, 2], "bad": column})
        writer.write_batch({"good": [3]})
    assert file.getvalue() == framed(example(good=[3]))


@pytest.mark.parametrize("columns", [[[1]], np.zeros(2), None, {1: [1]}], ids=repr)
def test_columns_have_names(columns):
    with pytest.raises(TypeError, match=r"dict of columns|name is a str"):
        written(columns)


def test_a_closed_writer_refuses():
    (writer := Writer(io.BytesIO())).close()
    with pytest.raises(ValueError, match="closed"):
        writer.write_batch({"x": [1]})


def test_an_interrupt_leaves_all_the_rows_or_none(tmp_path):
    path, counts = tmp_path / "file", set()
    for point in itertools.count():
        fault = Interruption(point)
        with Writer(path) as writer:
            writer.write(b"")
            with pytest.raises(Interrupt):
                fault.during(lambda: writer.write_batch({"x": np.arange(5000)}))
                raise Interrupt
        counts.add(len(unframed(path.read_bytes())))
        if not fault.struck:
            break
    assert counts == {1, 5001}


@pytest.mark.linux
def test_a_full_disk_is_reported():
    with pytest.raises(OSError, match="No space"), Writer("/dev/full") as writer:
        writer.write_batch({"x": np.arange(50_000)})


def test_threads_write_whole_batches(tmp_path):
    with Writer(tmp_path / "file") as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: writer.write_batch({"x": np.full(3000, n)}), range(20)))
    found = [set(batch["x"].tolist()) for batch in batches(tmp_path / "file", batch_size=3000)]
    assert sorted(map(sorted, found)) == [[n] for n in range(20)]


def test_a_column_that_another_thread_changes_gives_sound_records_or_an_error():
    values, done = np.zeros(20_000, np.int64), threading.Event()

    def change():
        while not done.is_set():
            np.invert(values, out=values)

    (changer := threading.Thread(target=change)).start()
    try:
        for _ in range(20):
            try:
                rows = parse_examples(written({"x": values}))["x"]
            except tfn.EncodeError as error:
                assert "changed while" in str(error)
            else:
                assert len(rows) == len(values) and set(rows.tolist()) <= {0, -1}
    finally:
        done.set()
        changer.join()
